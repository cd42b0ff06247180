// The choices tried for one kernel, their times, and which of them wins. Pure functions.
#pragma once
#include "commands/tune/values.h"
#include "optimize/plan.h"

enum { MOST_VARIANTS = 3 }; // of one kernel in one build

typedef struct {
    PlanEntry choice;
    VEC(double) times; // the kernel's total in each run, in nanoseconds
    bool is_rejected;  // a run with it went wrong, so it has no times and gets none
    // The original has been timed since its first run. Until then, a GPU that became quieter looks like a
    // gain.
    bool is_bracketed;
} Candidate;

typedef struct {
    const char *mangled;
    int threads;               // only launches with this block size count
    bool is_secondary;         // another size takes more of the time, and decides what runs without constants
    VEC(Candidate) candidates; // the first is the original
    PlanEntry variants[MOST_VARIANTS]; // what each number runs in the present build; zeroed if not known
    WatchedVec watched;
    LaunchesVec launches; // of the original
    VEC(Constants) sets;  // a choice with the first of these stands for an entry for each
} Contest;

Contest contest_start(Arena *arena, const PlanEntry *any_choice, int threads);
bool choice_is_original(const PlanEntry *choice);
// Whether two choices for one kernel ask for the same, however their arrays are spelt.
bool choices_are_alike(const PlanEntry *a, const PlanEntry *b);

// NULL if that choice was never timed.
Candidate *contest_find(const Contest *contest, const PlanEntry *choice);
void contest_add_time(Arena *arena, Contest *contest, const PlanEntry *choice, double time);
// Rules out, for good, a choice whose run went wrong.
void contest_reject(Arena *arena, Contest *contest, const PlanEntry *choice);

// The plan's entries that ask for this choice, for the contest's block size.
Plan contest_entries(Arena *arena, const Contest *contest, const PlanEntry *choice);

// 0 if it has no times.
double candidate_median(const Candidate *candidate);

// The fastest, if it might beat the original but more runs are needed to tell; else NULL.
const Candidate *contest_open_question(const Contest *contest);
// Whether the next run to settle that question is the original's.
bool contest_needs_original(const Contest *contest, const Candidate *open);
// The fastest that stands clear of the noise, or the original.
const Candidate *contest_winner(const Contest *contest);
// The same among those without constants, for the launches that have other values.
const Candidate *contest_general_winner(const Contest *contest);
double contest_gain(const Contest *contest, const Candidate *candidate);
