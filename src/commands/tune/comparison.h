// Holds each run's results against the originals'. Pure functions.
#pragma once
#include "base/arena.h"
#include "base/str.h"

// What one run copied back from the device.
typedef struct {
    uint64_t copies, bytes, digest;
    uint64_t unread, unawaited; // copies that are in none of the above
} Results;

typedef struct {
    Results expected;
    int runs;     // of the originals
    bool varies;  // two of those disagreed
    bool is_late; // variants ran before two of them had
} Comparison;

// Adds the lines that the injected library wrote.
void results_add_lines(Results *results, Str text);

void comparison_add_originals(Comparison *comparison, const Results *results);
// False only if the originals agree with each other, and not with these.
bool comparison_accepts(const Comparison *comparison, const Results *results);
// A sentence that says what was compared, or why nothing was.
const char *comparison_summary(Arena *arena, const Comparison *comparison, bool has_check);
