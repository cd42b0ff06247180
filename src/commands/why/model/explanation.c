#include "commands/why/model/explanation.h"

#include <stdlib.h>
#include <unistd.h>

const char *cause_name(Cause cause) {
#define CAUSE_NAME(constant, name) [constant] = (name),
    static const char *const names[] = {FOR_EACH_CAUSE(CAUSE_NAME)};
#undef CAUSE_NAME
    return names[cause];
}

const char *heat_name(Heat heat) {
    return heat == HEAT_HOT ? "hot" : heat == HEAT_COLD ? "cold" : heat == HEAT_HARMLESS ? "harmless" : NULL;
}

const char *rolled_reason_name(RolledReason reason) {
    static const char *const names[] = {
        [ROLLED_BLOCK_COPY] = "block-copy",
        [ROLLED_FOLLOWS_OUTER] = "follows-outer-loop",
        [ROLLED_TOO_LONG] = "too-long",
        [ROLLED_PRAGMA] = "pragma",
        [ROLLED_RUN_TIME_BOUND] = "run-time-bound",
        [ROLLED_NO_COUNT] = "no-count",
    };
    return names[reason];
}

const Location *location_in_own_code(const Location *location) {
    for (const Location *at = location; at; at = at->caller)
        if (at->file && !at->is_library) return at;
    return location;
}

bool findings_match(const Finding *a, const Finding *b) {
    if (a->cause != b->cause || !a->name != !b->name) return false;
    if (a->name) return strcmp(a->name, b->name) == 0 && location_same_line(&a->declaration, &b->declaration);
    // The line at which spills fall most can differ between the instances of one template.
    if (a->cause == CAUSE_SPILL)
        return a->declaration.file && location_same_line(&a->declaration, &b->declaration);
    return a->location.file && location_same_line(&a->location, &b->location);
}

const char *path_for_people(Arena *arena, const char *path) {
    char *here = getcwd(NULL, 0);
    const char *prefix = here ? arena_printf(arena, "%s/", here) : NULL;
    free(here);
    return prefix && str_starts_with(str_of(path), prefix) ? path + strlen(prefix) : path;
}
