#include "commands/tune/values.h"

#include <stdlib.h>

enum { BLOCK_COLUMN = 0, SIDE_BITS = 16, SIDE_MASK = (1U << SIDE_BITS) - 1 };

static int64_t pack_sides(const int sides[3]) {
    return (int64_t)((uint64_t)sides[0] | (uint64_t)sides[1] << SIDE_BITS |
                     (uint64_t)sides[2] << 2 * SIDE_BITS);
}

bool launches_read(Arena *arena, Str text, Launches *launches) {
    int sides[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t side = 0;
        if (!str_to_int(str_split(&text, ' '), &side) || side < 1 || side > SIDE_MASK) return false;
        sides[axis] = (int)side;
    }
    VEC_PUSH(arena, &launches->values, (Value){true, pack_sides(sides)});
    while (text.size) {
        Value value = {0};
        value.is_known = str_to_int(str_split(&text, ' '), &value.number);
        VEC_PUSH(arena, &launches->values, value);
    }
    return true;
}

static Value value_in(const Launches *launches, size_t column) {
    return column < launches->values.count ? launches->values.items[column] : (Value){0};
}

// A value, and the time of the launches that have it.
typedef struct {
    size_t column;
    int64_t number;
    double time;
    int run;
} Tally;

static int by_number(const void *left, const void *right) {
    const Tally *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static int by_falling_time(const void *left, const void *right) {
    const Tally *a = left, *b = right;
    return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
                              : (a->column > b->column) - (a->column < b->column);
}

// The wrapper offers no argument that the kernel uses as an address, but it may only store or compare one.
static bool looks_like_address(int64_t number) {
    return number > UINT32_MAX && number < INT64_C(1) << 57;
}

// Its time is 0 if no value will do. `tallies` is room for one for each of `all`.
static Tally busiest_value(const LaunchesVec *all, size_t column, Tally *tallies) {
    size_t count = 0;
    VEC_EACH (launches, all) {
        Value value = value_in(launches, column);
        if (value.is_known && (column == BLOCK_COLUMN || !looks_like_address(value.number)))
            tallies[count++] = (Tally){column, value.number, launches->time, launches->run};
    }
    qsort(tallies, count, sizeof *tallies, by_number);
    Tally best = {.column = column};
    for (size_t next = 0; next < count;) {
        Tally sum = tallies[next++];
        bool recurs = false;
        for (; next < count && tallies[next].number == sum.number; next++) {
            sum.time += tallies[next].time;
            recurs |= tallies[next].run != sum.run;
        }
        if (recurs && sum.time > best.time) best = sum;
    }
    return best;
}

static bool has_value(const Launches *launches, const Tally *tally) {
    Value value = value_in(launches, tally->column);
    return value.is_known && value.number == tally->number;
}

// Marks the launches that lack this value as missed, unless too little time would then be left.
static bool narrow(const LaunchesVec *all, const Tally *tally, double least_time, bool *is_missed) {
    double time = 0;
    for (size_t i = 0; i < all->count; i++)
        if (!is_missed[i] && has_value(&all->items[i], tally)) time += all->items[i].time;
    if (time < least_time) return false;
    for (size_t i = 0; i < all->count; i++) is_missed[i] |= !has_value(&all->items[i], tally);
    return true;
}

static void add_constant(Arena *arena, const WatchedVec *watched, const Tally *tally, Constants *constants) {
    if (tally->column == BLOCK_COLUMN) {
        for (unsigned axis = 0; axis < 3; axis++)
            constants->block[axis] = (int)((uint64_t)tally->number >> axis * SIDE_BITS & SIDE_MASK);
        return;
    }
    Watched argument = watched->items[tally->column - 1];
    constant_set_bits(&argument.field, (uint64_t)tally->number, argument.bytes);
    constants_add(arena, constants, argument.field);
}

Constants values_that_stay(Arena *arena, const LaunchesVec *all, const WatchedVec *watched,
                           double least_share) {
    Constants constants = {0};
    if (!all->count) return constants;
    Arena scratch = {0};
    size_t columns = watched->count + 1;
    Tally *busiest = ARENA_ARRAY(&scratch, Tally, columns), *room = ARENA_ARRAY(&scratch, Tally, all->count);
    bool *is_missed = ARENA_ARRAY(&scratch, bool, all->count);
    double total = launches_time(all);
    for (size_t column = 0; column < columns; column++) busiest[column] = busiest_value(all, column, room);
    qsort(busiest, columns, sizeof *busiest, by_falling_time);
    for (const Tally *tally = busiest; tally < busiest + columns && tally->time > 0; tally++)
        if (narrow(all, tally, least_share * total, is_missed))
            add_constant(arena, watched, tally, &constants);
    arena_free(&scratch);
    return constants;
}

static bool contradicts(const Launches *launches, const WatchedVec *watched,
                        const ConstantArgument *constant) {
    for (size_t i = 0; i < watched->count; i++) {
        const Watched *argument = &watched->items[i];
        Value value = value_in(launches, i + 1);
        if (value.is_known && argument->field.position == constant->position &&
            argument->field.offset == constant->offset)
            return ((uint64_t)value.number ^ constant->value) << (64 - 8 * argument->bytes) != 0;
    }
    return false;
}

LaunchesVec launches_without(Arena *arena, const LaunchesVec *all, const WatchedVec *watched,
                             const Constants *constants) {
    LaunchesVec others = {0};
    VEC_EACH (launches, all) {
        bool differs =
            constants->block[0] && value_in(launches, BLOCK_COLUMN).number != pack_sides(constants->block);
        VEC_EACH (constant, &constants->arguments)
            differs = differs || contradicts(launches, watched, constant);
        if (differs) VEC_PUSH(arena, &others, *launches);
    }
    return others;
}

double launches_time(const LaunchesVec *all) {
    double time = 0;
    VEC_EACH (launches, all) time += launches->time;
    return time;
}
