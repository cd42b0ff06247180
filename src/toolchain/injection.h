#pragma once
#include "base/error.h"
#include "base/vec.h"

// Adds the variables that make the CUDA driver load our library into `program`, with its records in
// `folder`. Fails if the library is missing, or another profiler has its place.
bool injection_variables(Arena *arena, const char *program, const char *folder, StringVec *variables,
                         Error *error);

// One of the libraries that come with kernfit, by its file's name.
bool injection_find_library(Arena *arena, const char *name, const char **path, Error *error);
