#include "commands/tune/alternatives.h"

enum { MOST_ARRAYS_VARIED = 6 };

static Choice blank(const Built *kernel) {
    const Choice *built = &kernel->choice;
    return (Choice){.mangled = built->mangled, .arch = built->arch, .code = built->code, .carveout = -1};
}

// First the values of nearly all of the time. Then as many as a large part of it has, which may gain more
// there than it misses elsewhere.
static void add_constants(Arena *arena, const Contest *contest, const Built *kernel, Choices *choices) {
    static const double shares[] = {0.9, 0.4};
    Constants last = {0};
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        Choice choice = blank(kernel);
        choice.constants = values_that_stay(arena, &contest->launches, &contest->watched, shares[i]);
        bool has_block = choice.constants.block[0];
        // Without the block, two of a kernel's entries might have the same constants.
        if (constants_equal(&choice.constants, &last) || (contest->is_secondary && !has_block)) continue;
        if (choice.constants.arguments.count || (has_block && kernel->reads_block))
            VEC_PUSH(arena, choices, choice);
        last = choice.constants;
    }
}

static void add_placements(Arena *arena, const Built *kernel, Choices *choices) {
    static const Placement for_all[] = {PLACE_SHARED, PLACE_PREFIX};
    for (size_t i = 0; kernel->objects && i < COUNT_OF(for_all); i++) {
        Choice all = blank(kernel);
        VEC_PUSH(arena, &all.arrays, for_all[i]);
        VEC_PUSH(arena, choices, all);
    }
    for (int varied = 0; kernel->objects > 1 && varied < kernel->objects && varied < MOST_ARRAYS_VARIED;
         varied++) {
        Choice one = blank(kernel);
        for (int object = 0; object < kernel->objects; object++) {
            Placement placement = choice_placement(&kernel->choice, object);
            if (object == varied) placement = placement == PLACE_LOCAL ? PLACE_SHARED : PLACE_LOCAL;
            VEC_PUSH(arena, &one.arrays, placement);
        }
        VEC_PUSH(arena, choices, one);
    }
}

static void add_cap(Arena *arena, const Built *kernel, int registers, bool spills_to_shared,
                    Choices *choices) {
    Choice capped = blank(kernel);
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

Choices alternatives_of(Arena *arena, const Contest *contest, const Built *kernel) {
    Choices choices = {0};
    add_constants(arena, contest, kernel, &choices);
    if (contest->is_secondary) return choices;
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
