// The values of options, read from optarg. Each of these complains before it returns false.
#pragma once
#include "cli/command.h"
#include "optimize/variant.h"

bool parse_count(const Command *command, const char *option, int64_t largest, int64_t *count);
// Also takes units, as in "48K" or "1.5 GiB".
bool parse_size(const Command *command, const char *option, int64_t largest, int64_t *bytes);
// "X", "X,Y" or "X,Y,Z"; "XxY" too.
bool parse_sides(const Command *command, const char *option, int64_t sides[3]);
bool parse_placement(const Command *command, OptimizeOptions *options);

// For Option.choices.
const char *arch_choices(Arena *arena);
const char *gpu_choices(Arena *arena);
const char *placement_choices(Arena *arena);
