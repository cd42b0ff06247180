#include "commands/tune/search.h"

#include "commands/tune/alternatives.h"

enum { MOST_RUNS_OF_A_PROGRAM = 15, MOST_REPEATS_OF_A_BUILD = 3, MOST_RUNS_TO_AGREE = 5 };
enum { MOST_BLOCK_SIZES = 4 }; // of one kernel, that get constants
// A kernel with less of the time than this gets no builds of its own.
static const double LEAST_SHARE = 0.01;
// Percentages that select each size of shared memory from 228 KiB down to 64 on a large GPU.
static const int carveouts[] = {100, 71, 57, 43, 28};
static const Setting originals = {.variant = 0, .carveout = -1};

static bool uses_slab(const PlanEntry *choice) {
    VEC_EACH (placement, &choice->arrays)
        if (placement_uses_slab(*placement)) return true;
    return false;
}

static const Built *built_kernel(const Tuner *tuner, const char *mangled) {
    VEC_EACH (built, &tuner->built)
        if (strcmp(built->choice.mangled, mangled) == 0) return built;
    return NULL;
}

// What the variant with this number was last seen to be, or NULL.
static const PlanEntry *numbered(const Contest *contest, int variant) {
    return contest->variants[variant - 1].mangled ? &contest->variants[variant - 1] : NULL;
}

// How many of the kernel's block sizes take more of its time.
static int rank_of(const Timings *timings, const Timing *timing) {
    int rank = 0;
    VEC_EACH (other, timings)
        rank += (other->time > timing->time || (other->time == timing->time && other < timing)) &&
                strcmp(other->choice.mangled, timing->choice.mangled) == 0;
    return rank;
}

// Without a build, nothing tells yet which kernels have variants.
static void start_contests(Tuner *tuner, const Timings *timings) {
    VEC_EACH (timing, timings) {
        const Built *built = built_kernel(tuner, timing->choice.mangled);
        int rank = rank_of(timings, timing);
        if (built ? rank >= MOST_BLOCK_SIZES : tuner->builds || rank) continue;
        Contest contest =
            contest_start(tuner->arena, built ? &built->choice : &timing->choice, timing->threads);
        contest.is_secondary = rank;
        if (built) contest.watched = built->arguments;
        VEC_PUSH(tuner->arena, &tuner->contests, contest);
    }
}

static void drop_contests_without_variants(Tuner *tuner) {
    size_t kept = 0;
    VEC_EACH (contest, &tuner->contests)
        if (contest->candidates.items[0].choice.arch) tuner->contests.items[kept++] = *contest;
    tuner->contests.count = kept;
}

static const char *describe(Tuner *tuner, Setting setting) {
    const char *run =
        setting.variant ? arena_printf(tuner->arena, "variant %d", setting.variant) : "originals";
    if (setting.carveout >= 0)
        run = arena_printf(tuner->arena, "%s with a carve-out of %d%%", run, setting.carveout);
    return tuner->builds ? arena_printf(tuner->arena, "build %d, %s", tuner->builds, run) : run;
}

static void reject(Tuner *tuner, const char *what, const Error *error) {
    // An interrupted program is not at fault.
    if (!process_pending_signal())
        VEC_PUSH(tuner->arena, &tuner->rejections,
                 arena_printf(tuner->arena, "%s: %s", what, error->message));
}

// One kernel's part in a run. Launches that its variant cannot take run the original, and count too.
typedef struct {
    double time;
    const PlanEntry *variant; // the one that took most of the time; NULL if only the original ran
    bool is_specialised;      // any of the variants that ran
} Outcome;

// Also tells the original its architecture and code, which only a variant's name holds, and keeps the values.
static Outcome read_outcome(Arena *arena, Contest *contest, const Timings *timings) {
    Outcome outcome = {0};
    double longest = 0;
    PlanEntry *original = &contest->candidates.items[0].choice;
    VEC_EACH (timing, timings) {
        if (strcmp(timing->choice.mangled, contest->mangled) != 0) continue;
        if (timing->is_variant && !original->arch) {
            original->arch = timing->choice.arch;
            original->code = timing->choice.code;
        }
        if (timing->threads != contest->threads) continue;
        outcome.time += timing->time;
        outcome.is_specialised |= timing->is_specialised;
        VEC_EACH (launches, &timing->launches) VEC_PUSH(arena, &contest->launches, *launches);
        if (!timing->is_variant || timing->time <= longest) continue;
        longest = timing->time;
        outcome.variant = &timing->choice;
    }
    return outcome;
}

// A run that goes wrong cannot be pinned on one kernel, so it rules out the choice of each.
static void record(Tuner *tuner, Contest *contest, Setting setting, const Timings *timings, bool went_well) {
    Outcome outcome = read_outcome(tuner->arena, contest, timings);
    const PlanEntry *variant = outcome.variant;
    // A variant's name does not hold its constants. They are known only if the last build asked for them.
    if (outcome.is_specialised || (setting.variant && tuner->has_constants)) {
        variant = numbered(contest, 1);
        if (!variant || !plan_entry_is_specialised(variant) || (went_well && !outcome.is_specialised)) return;
    }
    if (setting.variant && setting.carveout < 0 && (variant || went_well))
        contest->variants[setting.variant - 1] = variant ? *variant : (PlanEntry){0};
    // A program that dies may leave no timings.
    if (setting.variant && !variant && !went_well) variant = numbered(contest, setting.variant);
    // A carve-out is a choice only for a variant with a slab.
    if (variant && setting.carveout >= 0 && !uses_slab(variant)) return;
    PlanEntry choice = variant ? *variant : contest->candidates.items[0].choice;
    if (variant) choice.carveout = setting.carveout;
    if (!went_well)
        contest_reject(tuner->arena, contest, &choice);
    else if (outcome.time > 0)
        contest_add_time(tuner->arena, contest, &choice, outcome.time);
}

static bool run_announced(Tuner *tuner, Setting setting, Run *run, Error *error) {
    note("run %d: %s", tuner->runs + 1, describe(tuner, setting));
    return tuner_run(tuner, setting, run, error);
}

static bool try_setting(Tuner *tuner, Setting setting);

static bool has_right_results(Tuner *tuner, const Results *results, Error *error) {
    Comparison *comparison = &tuner->comparison;
    // The originals may have agreed by chance, as sums of atomic additions can.
    if (!comparison_accepts(comparison, results) && comparison->runs < MOST_RUNS_TO_AGREE)
        try_setting(tuner, originals);
    return comparison_accepts(comparison, results) ||
           FAIL(error, "what the program copied back from the device differs from the originals' results");
}

static bool try_setting(Tuner *tuner, Setting setting) {
    Run run;
    Error error;
    if (tuner_must_stop(tuner)) return false;
    bool went_well = run_announced(tuner, setting, &run, &error) &&
                     (!setting.variant || has_right_results(tuner, &run.results, &error));
    if (!went_well && process_pending_signal()) return false;
    if (!went_well) reject(tuner, describe(tuner, setting), &error);
    if (went_well && !setting.variant) comparison_add_originals(&tuner->comparison, &run.results);
    VEC_EACH (contest, &tuner->contests) record(tuner, contest, setting, &run.timings, went_well);
    return went_well;
}

// The lowest number that runs this choice in the program as it is built, or 0.
static int number_of(const Contest *contest, PlanEntry choice) {
    choice.carveout = -1;
    for (int variant = 1; variant <= MOST_VARIANTS; variant++)
        if (numbered(contest, variant) && choices_are_alike(numbered(contest, variant), &choice))
            return variant;
    return 0;
}

// The setting whose run would help to settle a contest; false if this build has none to offer.
static bool next_repeat(const Tuner *tuner, Setting *setting) {
    size_t fewest = SIZE_MAX;
    VEC_EACH (contest, &tuner->contests) {
        const Candidate *open = contest_open_question(contest), *original = contest->candidates.items;
        int variant = open ? number_of(contest, open->choice) : 0;
        if (!variant) continue;
        bool needs_original = contest_needs_original(contest, open);
        size_t runs = needs_original ? original->times.count : open->times.count;
        if (runs >= fewest) continue;
        fewest = runs;
        *setting = needs_original ? originals : (Setting){variant, open->choice.carveout};
    }
    return fewest != SIZE_MAX;
}

static void repeat_until_clear(Tuner *tuner, int most_runs) {
    Setting setting = originals;
    while (tuner->runs < most_runs && !tuner_must_stop(tuner) && next_repeat(tuner, &setting))
        try_setting(tuner, setting);
}

// 0 unless the variant with this number has a slab and was timed.
static double time_with_slab(const Contest *contest, int variant) {
    const PlanEntry *choice = numbered(contest, variant);
    const Candidate *candidate = choice && uses_slab(choice) ? contest_find(contest, choice) : NULL;
    return candidate ? candidate_median(candidate) : 0;
}

// Each kernel votes, with its original's time, for the numbers that run its fastest variant with a slab.
// Returns 0 if there is none.
static int number_for_carveouts(const Tuner *tuner) {
    double votes[MOST_VARIANTS + 1] = {0};
    VEC_EACH (contest, &tuner->contests) {
        double times[MOST_VARIANTS + 1] = {0}, least = 0;
        for (int variant = 1; variant <= MOST_VARIANTS; variant++) {
            times[variant] = time_with_slab(contest, variant);
            if (times[variant] > 0 && (least == 0 || times[variant] < least)) least = times[variant];
        }
        for (int variant = 1; variant <= MOST_VARIANTS && least > 0; variant++)
            if (times[variant] == least) votes[variant] += candidate_median(contest->candidates.items);
    }
    int best = 0;
    for (int variant = 1; variant <= MOST_VARIANTS; variant++)
        if (votes[variant] > votes[best]) best = variant;
    return best;
}

static void try_carveouts(Tuner *tuner) {
    int variant = number_for_carveouts(tuner);
    for (size_t i = 0; variant && i < COUNT_OF(carveouts); i++)
        try_setting(tuner, (Setting){variant, carveouts[i]});
}

static bool shows_new_variant(const Tuner *tuner, int variant) {
    VEC_EACH (contest, &tuner->contests)
        if (numbered(contest, variant) && number_of(contest, *numbered(contest, variant)) == variant)
            return true;
    return false;
}

static bool has_values(const Tuner *tuner) {
    VEC_EACH (contest, &tuner->contests)
        if (contest->launches.count) return true;
    return false;
}

// Runs the originals again, to see whether their results and their arguments recur. Holding up a stream hangs
// a program whose own host functions wait for it. So that starts once there is a time limit, and ends if it
// harms.
static void repeat_originals(Tuner *tuner, const Results *first) {
    Comparison *comparison = &tuner->comparison;
    tuner->awaits_copies = true;
    if (first->unawaited && !try_setting(tuner, originals)) tuner->awaits_copies = false;
    if (!comparison->runs) comparison_add_originals(comparison, first);
    bool is_needed = comparison->expected.copies || has_values(tuner);
    for (int tries = 0; is_needed && tries < 2 && comparison->runs < 2; tries++)
        try_setting(tuner, originals);
    comparison->is_late = comparison->runs < 2;
    tuner_stop_watching(tuner);
}

static bool may_have_variants(const Tuner *tuner) {
    VEC_EACH (contest, &tuner->contests) {
        const Built *built = built_kernel(tuner, contest->mangled);
        if (!built || !choice_is_original(&built->choice)) return true;
    }
    return false;
}

// Times the originals, then all that the program as it is built has to offer.
static bool explore_program(Tuner *tuner, Error *error) {
    Run run;
    if (!run_announced(tuner, originals, &run, error)) return false;
    start_contests(tuner, &run.timings);
    VEC_EACH (contest, &tuner->contests) record(tuner, contest, originals, &run.timings, true);
    if (tuner->contests.count) repeat_originals(tuner, &run.results);
    // A run that goes wrong does not show whether there are more variants.
    for (int variant = 1; variant <= MOST_VARIANTS && may_have_variants(tuner); variant++)
        if (try_setting(tuner, (Setting){variant, -1}) && !shows_new_variant(tuner, variant)) break;
    drop_contests_without_variants(tuner);
    try_carveouts(tuner);
    repeat_until_clear(tuner, MOST_RUNS_OF_A_PROGRAM);
    return true;
}

bool search_without_building(Tuner *tuner, Error *error) {
    return explore_program(tuner, error);
}

static bool build_with(Tuner *tuner, const Plan *choices, Error *error) {
    const char *path = arena_printf(tuner->arena, "%s/trial.plan", tuner->folder);
    note("build %d", tuner->builds + 1);
    return plan_write(tuner->arena, path, choices, error) && tuner_build(tuner, path, true, error);
}

// What the build made of the choice that it was asked for, or NULL. The wrapper may have declined part of it.
static const PlanEntry *built_choice(const Tuner *tuner, const Contest *contest, const PlanEntry *asked) {
    const Built *built = built_kernel(tuner, contest->mangled);
    if (!built) return NULL;
    if (!plan_entry_is_specialised(asked)) return choice_is_original(&built->choice) ? NULL : &built->choice;
    VEC_EACH (choice, &built->specialised)
        if (constants_equal(&choice->constants, &asked->constants)) return choice;
    return NULL;
}

// A trial plan gives each contest at most one variant.
static void explore_trial_build(Tuner *tuner, const Plan *lists, size_t round) {
    bool is_new = false;
    for (size_t i = 0; i < tuner->contests.count; i++) {
        Contest *contest = &tuner->contests.items[i];
        const PlanEntry *built =
            round < lists[i].count ? built_choice(tuner, contest, &lists[i].items[round]) : NULL;
        memset(contest->variants, 0, sizeof contest->variants);
        if (!built) continue;
        contest->variants[0] = *built;
        contest->variants[0].carveout = -1;
        is_new |= !contest_find(contest, &contest->variants[0]);
    }
    if (!is_new || !try_setting(tuner, (Setting){1, -1})) return;
    try_carveouts(tuner);
    repeat_until_clear(tuner, tuner->runs + MOST_REPEATS_OF_A_BUILD);
}

static int count_block_sizes(const Tuner *tuner, const Contest *contest) {
    int count = 1;
    VEC_EACH (other, &tuner->contests)
        count += other != contest && strcmp(other->mangled, contest->mangled) == 0;
    return count;
}

// For each contest, the choices to build that have not been tried.
static Plan *list_trials(Tuner *tuner, bool with_constants) {
    Arena *arena = tuner->arena;
    Plan *lists = ARENA_ARRAY(arena, Plan, tuner->contests.count);
    double total = 0;
    VEC_EACH (contest, &tuner->contests) total += candidate_median(contest->candidates.items);
    for (size_t i = 0; i < tuner->contests.count; i++) {
        Contest *contest = &tuner->contests.items[i];
        const Built *built = built_kernel(tuner, contest->mangled);
        if (!built || candidate_median(contest->candidates.items) < LEAST_SHARE * total) continue;
        if (with_constants) {
            int most_entries = MOST_SPECIALISED_ENTRIES / count_block_sizes(tuner, contest);
            lists[i] = specialised_alternatives(arena, contest, built, most_entries);
        } else if (!contest->is_secondary) {
            Plan alternatives = general_alternatives(arena, built);
            VEC_EACH (choice, &alternatives)
                if (!contest_find(contest, choice)) VEC_PUSH(arena, &lists[i], *choice);
        }
    }
    return lists;
}

// `choice` may be NULL. Launches that constants miss run the best so far, as they would under the finished
// plan.
static void add_trial(const Tuner *tuner, const Contest *contest, const PlanEntry *choice, Plan *plan) {
    Arena *arena = tuner->arena;
    const PlanEntry *general = tuner->has_constants ? &contest_general_winner(contest)->choice
                               : choice             ? choice
                                                    : &contest->candidates.items[0].choice;
    if (!contest->is_secondary) VEC_PUSH(arena, plan, *general);
    if (!choice || !tuner->has_constants) return;
    Plan entries = contest_entries(arena, contest, choice);
    VEC_EACH (entry, &entries) VEC_PUSH(arena, plan, *entry);
}

static void build_in_rounds(Tuner *tuner, const Plan *lists, bool with_constants) {
    tuner->has_constants = with_constants;
    for (size_t round = 0; !tuner_must_stop(tuner); round++) {
        Plan trial = {0};
        Error error;
        bool has_variant = false;
        for (size_t i = 0; i < tuner->contests.count; i++) {
            const PlanEntry *choice = round < lists[i].count ? &lists[i].items[round] : NULL;
            has_variant |= choice != NULL;
            add_trial(tuner, &tuner->contests.items[i], choice, &trial);
        }
        if (!has_variant) break;
        if (build_with(tuner, &trial, &error))
            explore_trial_build(tuner, lists, round);
        else
            reject(tuner, arena_printf(tuner->arena, "build %d", tuner->builds), &error);
    }
}

// The wrapper's likeliest placements have been tried by now, and no other is apt to be twice as fast as they.
static bool is_decided(const Contest *contest) {
    return 2 * candidate_median(contest_winner(contest)) <= candidate_median(contest_general_winner(contest));
}

bool search_with_building(Tuner *tuner, Error *error) {
    if (!build_with(tuner, &(Plan){0}, error) || !tuner_watch_arguments(tuner, error) ||
        !explore_program(tuner, error))
        return false;
    // Both lists come from the first build. Constants gain most often, so they go before the budget can end.
    Plan *specialised = list_trials(tuner, true), *general = list_trials(tuner, false);
    build_in_rounds(tuner, specialised, true);
    for (size_t i = 0; i < tuner->contests.count; i++)
        if (is_decided(&tuner->contests.items[i])) general[i].count = 0;
    build_in_rounds(tuner, general, false);
    return true;
}
