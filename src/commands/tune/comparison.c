#include "commands/tune/comparison.h"

#include "base/vec.h"
#include "render/terminal.h"

void results_add_lines(Results *results, Str text) {
    uint64_t *sums[] = {&results->copies, &results->bytes, &results->digest, &results->unread,
                        &results->unawaited};
    while (text.size) {
        Str line = str_split(&text, '\n');
        for (size_t i = 0; i < COUNT_OF(sums); i++) {
            int64_t number = 0;
            if (str_to_int(str_split(&line, ' '), &number)) *sums[i] += (uint64_t)number;
        }
    }
}

static bool are_equal(const Results *a, const Results *b) {
    return a->copies == b->copies && a->bytes == b->bytes && a->digest == b->digest;
}

void comparison_add_originals(Comparison *comparison, const Results *results) {
    if (comparison->runs++ == 0) comparison->expected = *results;
    comparison->varies |= !are_equal(&comparison->expected, results);
}

static bool is_trusted(const Comparison *comparison) {
    return comparison->runs > 1 && !comparison->varies && !comparison->is_late;
}

bool comparison_accepts(const Comparison *comparison, const Results *results) {
    return !is_trusted(comparison) || are_equal(&comparison->expected, results);
}

static const char *count_copies(Arena *arena, uint64_t count) {
    return arena_printf(arena, "%s %s", format_count((int64_t)count).text, count == 1 ? "copy" : "copies");
}

const char *comparison_summary(Arena *arena, const Comparison *comparison, bool has_check) {
    const Results *expected = &comparison->expected;
    uint64_t missed = expected->unread + expected->unawaited;
    if (is_trusted(comparison) && expected->copies)
        return arena_printf(
            arena, "Compared results with the originals': %s from the device, %s.%s",
            count_copies(arena, expected->copies), format_bytes((int64_t)expected->bytes).text,
            missed ? arena_printf(arena, " Left out: %s that could not be read.", count_copies(arena, missed))
                   : "");
    const char *reason = comparison->varies                      ? "two runs of the originals disagree"
                         : expected->copies || !comparison->runs ? "the originals did not finish a second run"
                         : missed ? "the program's copies from the device could not be read"
                                  : "the program copies nothing back from the device";
    return arena_printf(arena, "Results were not compared, since %s. %s", reason,
                        has_check ? "Only --check tested them." : "--check can test them.");
}
