// --remarks and --json-out. Each module is reported by its optimiser, as the program first uses it.
#pragma once
#include "base/str.h"
#include "render/json.h"

// Before the program starts: checks that the file can be written, and makes the path absolute.
bool decisions_start(Arena *arena, const StringVec *command, const char **path, Error *error);

// Does what the options asked for, if anything. `manifest` is that of a result.
void decisions_report(Arena *arena, Str image, Str manifest);
