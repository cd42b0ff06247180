#include "commands/tune/alternatives.h"

enum { MOST_ARRAYS_VARIED = 6, MOST_SETS = 3 };
// Shares of a contest's time.
static const double NEARLY_ALL = 0.9, LARGE_SHARE = 0.3, LEAST_REST = 0.05;

static PlanEntry blank(const Built *kernel) {
    const PlanEntry *built = &kernel->choice;
    return (PlanEntry){.mangled = built->mangled, .arch = built->arch, .code = built->code, .carveout = -1};
}

static bool is_usable(const Contest *contest, const Built *kernel, const Constants *constants) {
    bool has_block = constants->block[0];
    // Without the block, two of a kernel's entries might have the same constants.
    return (has_block || !contest->is_secondary) &&
           (constants->arguments.count || (has_block && kernel->reads_block));
}

// The values of a large part of the time, then those of a large part of the rest, and so on.
static void split_launches(Arena *arena, Contest *contest, const Built *kernel, size_t most_sets) {
    LaunchesVec rest = contest->launches;
    double least_time = LEAST_REST * launches_time(&rest);
    while (contest->sets.count < most_sets && launches_time(&rest) > least_time) {
        Constants set = values_that_stay(arena, &rest, &contest->watched, LARGE_SHARE);
        if (!is_usable(contest, kernel, &set)) return;
        VEC_PUSH(arena, &contest->sets, set);
        rest = launches_without(arena, &rest, &contest->watched, &set);
    }
}

// More values gain more on the launches that have them, and fewer serve more launches. Only a trial can tell.
Plan specialised_alternatives(Arena *arena, Contest *contest, const Built *kernel, int most_entries) {
    Plan choices = {0};
    PlanEntry choice = blank(kernel);
    choice.constants = values_that_stay(arena, &contest->launches, &contest->watched, NEARLY_ALL);
    if (is_usable(contest, kernel, &choice.constants)) VEC_PUSH(arena, &choices, choice);
    split_launches(arena, contest, kernel, most_entries < MOST_SETS ? (size_t)most_entries : MOST_SETS);
    if (contest->sets.count && constants_equal(contest->sets.items, &choice.constants))
        contest->sets.count = 0;
    if (!contest->sets.count) return choices;
    choice.constants = contest->sets.items[0];
    VEC_PUSH(arena, &choices, choice);
    return choices;
}

static void add_placements(Arena *arena, const Built *kernel, Plan *choices) {
    static const Placement for_all[] = {PLACE_SHARED, PLACE_PREFIX};
    for (size_t i = 0; kernel->objects && i < COUNT_OF(for_all); i++) {
        PlanEntry all = blank(kernel);
        VEC_PUSH(arena, &all.arrays, for_all[i]);
        VEC_PUSH(arena, choices, all);
    }
    for (int varied = 0; kernel->objects > 1 && varied < kernel->objects && varied < MOST_ARRAYS_VARIED;
         varied++) {
        PlanEntry one = blank(kernel);
        for (int object = 0; object < kernel->objects; object++) {
            Placement placement = plan_entry_placement(&kernel->choice, object);
            if (object == varied) placement = placement == PLACE_LOCAL ? PLACE_SHARED : PLACE_LOCAL;
            VEC_PUSH(arena, &one.arrays, placement);
        }
        VEC_PUSH(arena, choices, one);
    }
}

static void add_cap(Arena *arena, const Built *kernel, int registers, bool spills_to_shared, Plan *choices) {
    PlanEntry capped = blank(kernel);
    capped.registers = registers;
    capped.spills_to_shared = spills_to_shared;
    VEC_PUSH(arena, choices, capped);
}

// The next count below at which more warps fit the register file.
static int next_lower_cap(int registers) {
    static const int steps[] = {168, 128, 96, 80, 64, 48, 40, 32};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i] < registers) return steps[i];
    return 0;
}

Plan general_alternatives(Arena *arena, const Built *kernel) {
    Plan choices = {0};
    add_placements(arena, kernel, &choices);
    // The planner lowers a cap to what the kernel's largest block allows.
    if ((kernel->spills || kernel->objects) && kernel->registers < 255)
        add_cap(arena, kernel, 255, false, &choices);
    if (kernel->spills) add_cap(arena, kernel, 0, true, &choices);
    if (kernel->spills && kernel->registers < 255) add_cap(arena, kernel, 255, true, &choices);
    int lower = next_lower_cap(kernel->registers);
    if (lower) add_cap(arena, kernel, lower, false, &choices);
    if (lower && kernel->spills) add_cap(arena, kernel, lower, true, &choices);
    return choices;
}
