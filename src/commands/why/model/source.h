// The user's source as text: its lines, and enough scanning to point at the right part of one.
#pragma once
#include "base/map.h"
#include "commands/why/model/explanation.h"

typedef struct {
    const char *path;  // without "." and ".."
    StringVec lines;   // empty if it cannot be read
    StringVec written; // as Place has it
    bool is_library;
} SourceFile;

// Reads each file once. Zero it and set the arena to start.
typedef struct {
    Arena *arena;
    VEC(SourceFile) files;
    Map index;
    StringVec copies;
} Sources;

bool source_is_python(const char *path);
// From now on, reads `path` for a file of the same name that is gone.
void source_add_copy(Sources *sources, const char *path);

// A place that underlines the whole line. Unknown if `file` is NULL or `line` is not positive.
Location source_location(Sources *sources, const char *file, int line);
// NULL if there is no such line.
const char *source_line(Sources *sources, const char *file, int line);

// The first use of `word` as a whole identifier, outside comments and strings; NULL if there is none.
const char *text_find_word(const char *text, const char *word);
// The same for any of the space-separated words.
const char *text_find_any(const char *text, const char *words);
// The next identifier from `*text` on, which is moved past it; empty at the end.
Str text_next_word(const char **text);
// Just past the bracket that closes the one at `open`, or NULL.
const char *text_past_brackets(const char *open);
const char *text_skip_space(const char *text);

// Each narrows the place's underline if the line has such a thing, and says whether it has.
bool point_at_word(Location *location, const char *word);
// A call to one of the space-separated functions, or a loop that starts with one of the keywords.
bool point_at_call(Location *location, const char *words);
// A subscript that is not a plain number, by preference one of the variable `name`, which may be NULL.
bool point_at_subscript(Location *location, const char *name);
