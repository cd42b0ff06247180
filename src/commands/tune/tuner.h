// The state of one tuning, and its two actions: run the program, and build it.
#pragma once
#include "base/process.h"
#include "commands/tune/comparison.h"
#include "commands/tune/contest.h"
#include "commands/tune/tune.h"

// What a build tells of one kernel.
typedef struct {
    PlanEntry choice; // its first variant without constants, or the original if it has none
    Plan specialised;
    WatchedVec arguments;
    int objects, registers;
    bool spills, reads_block;
} Built;

typedef VEC(Built) BuiltVec;

// The launches of one original or variant with one block size.
typedef struct {
    PlanEntry choice; // for an original, only `mangled` is known; a variant's lacks its constants
    bool is_variant, is_specialised;
    int threads;
    double time;
    LaunchesVec launches; // if the kernel is watched
} Timing;

typedef VEC(Timing) Timings;

// What the injected library saw of one run.
typedef struct {
    Timings timings;
    Results results;
} Run;

// What the program's runtime is told to launch.
typedef struct {
    int variant;  // counted from 1; 0 for the originals
    int carveout; // a percentage, or -1
} Setting;

typedef struct {
    Arena *arena;
    const TuneOptions *options;
    const char *folder;
    StringVec variables; // for the injected library
    double deadline;

    int runs, builds;
    int expected_status;
    double time_limit;  // of one run; without --timeout, 0 until the first has shown what is normal
    bool awaits_copies; // the injected library may hold up a stream, to read an asynchronous copy
    Comparison comparison;
    int gpu_arch; // 0 if unknown
    StringVec sources;
    BuiltVec built;     // the program as it is now
    bool has_constants; // that build was a trial of constants
    VEC(Contest) contests;
    StringVec rejections;
} Tuner;

// Whether to stop: the time is up, or the user interrupted.
bool tuner_must_stop(const Tuner *tuner);

// Runs the program and the check. On failure the error says what went wrong, and `run` has what there was.
bool tuner_run(Tuner *tuner, Setting setting, Run *run, Error *error);

// Runs the build command with a trial plan, or the finished one, and sets `built`.
bool tuner_build(Tuner *tuner, const char *plan_path, bool is_trial, Error *error);

// Has the runs from now on record the arguments of the kernels in `built`, or no longer.
bool tuner_watch_arguments(Tuner *tuner, Error *error);
void tuner_stop_watching(Tuner *tuner);

// Takes away the files in the folder that have this ending, and returns their contents.
StringVec tuner_collect(const Tuner *tuner, Arena *arena, const char *ending);
// The end of what a command printed.
const char *tuner_last_words(Tuner *tuner, const ProcessResult *result);
// The user's own command line, which is meant for a shell.
Process tuner_shell(Tuner *tuner, const char *command);
