#include "commands/tune/tune.h"

#include "base/demangle.h"
#include "base/file.h"
#include "commands/tune/search.h"
#include "commands/tune/winners.h"
#include "render/terminal.h"
#include "toolchain/injection.h"
#include "toolchain/locate.h"

#include <limits.h>
#include <stdlib.h>

// The fields of its entry that say what was done.
static const char *fields_of(Arena *arena, PlanEntry choice) {
    choice.block = 0;
    const char *text = plan_entry_text(arena, &choice);
    return strchr(strstr(text, " code=") + 1, ' ') + 1;
}

static void print_row(Arena *arena, const Contest *contest, const Candidate *winner) {
    bool is_helped = !choice_is_original(&winner->choice);
    printf("%-9s %11.3f %9.3f %8.2f  %s\n", is_helped ? "helped" : "unchanged",
           candidate_median(contest->candidates.items) / 1e6, candidate_median(winner) / 1e6,
           contest_gain(contest, winner), terminal_safe(arena, demangle(arena, contest->mangled)));
    Plan entries = contest_entries(arena, contest, &winner->choice);
    VEC_EACH (entry, &entries)
        if (is_helped) printf("%41s%s\n", "", fields_of(arena, *entry));
}

static void print_table(const Tuner *tuner) {
    Arena *arena = tuner->arena;
    if (tuner->contests.count)
        printf("%-9s %11s %9s %8s  %s\n", "", "original ms", "tuned ms", "speed-up", "kernel");
    for (int helped = 1; helped >= 0; helped--) {
        VEC_EACH (contest, &tuner->contests) {
            const Candidate *winner = contest_winner(contest);
            if (choice_is_original(&winner->choice) != helped &&
                (!contest->is_secondary || plan_entry_is_specialised(&winner->choice)))
                print_row(arena, contest, winner);
        }
    }
    VEC_EACH (rejection, &tuner->rejections) printf("rejected: %s\n", terminal_safe(arena, *rejection));
}

static bool finish(Tuner *tuner, Plan *plan, Error *error) {
    const TuneOptions *options = tuner->options;
    bool was_cut_short = tuner_must_stop(tuner);
    winners_add(tuner, plan);
    print_table(tuner);
    if (tuner->contests.count) puts(comparison_summary(tuner->arena, &tuner->comparison, options->check));
    if (was_cut_short)
        puts(process_pending_signal() ? "Interrupted: this is the best so far."
                                      : "The time ran out: this is the best so far.");
    if (!tuner->contests.count && !tuner->rejections.count && !was_cut_short)
        puts(options->build ? "None of the kernels that ran was compiled through 'kernfit nvcc'."
                            : "No variant ran: either the kernels have none that fits, or the program "
                              "was not built with 'kernfit nvcc'. --build tries more.");
    if (!plan_write(tuner->arena, options->plan_path, plan, error)) return false;
    const char *path = terminal_safe(tuner->arena, options->plan_path);
    printf("Wrote %s after %d %s. Build with 'kernfit --plan %s nvcc ...'.\n", path, tuner->runs,
           tuner->runs == 1 ? "run" : "runs", path);
    fflush(stdout);
    char absolute[PATH_MAX];
    if (!options->build || !realpath(options->plan_path, absolute)) return true;
    note(process_pending_signal() ? "the program is left as the last trial built it"
                                  : "building with the plan");
    return process_pending_signal() || tuner_build(tuner, absolute, false, error);
}

static bool tune_in_folder(Tuner *tuner, Plan *plan, Error *error) {
    const TuneOptions *options = tuner->options;
    if (!injection_variables(tuner->arena, options->command.items[0], tuner->folder, &tuner->variables,
                             error))
        return false;
    LocalGpu gpu;
    if (options->build && locate_gpu(&gpu)) tuner->gpu_arch = gpu.arch;
    return (options->build ? search_with_building : search_without_building)(tuner, error) &&
           finish(tuner, plan, error);
}

bool tune(Arena *arena, const TuneOptions *options, Error *error) {
    // Whatever would stop the plan being written is found before any time is spent.
    Plan plan = {0};
    if (file_exists(options->plan_path) && !plan_read(arena, options->plan_path, &plan, error)) return false;
    Tuner tuner = {.arena = arena,
                   .options = options,
                   .time_limit = options->time_limit,
                   .deadline = monotonic_seconds() + options->budget};
    process_defer_signals();
    bool done = temp_folder_create(arena, &tuner.folder, error) && tune_in_folder(&tuner, &plan, error);
    if (tuner.folder) folder_remove(tuner.folder);
    process_resume_signals();
    return done;
}
