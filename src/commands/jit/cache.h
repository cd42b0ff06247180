// The cache's folder: where it is, who may read it, and how large it gets.
//
// A framework that finds a cubin in its own cache does not compile, and the PTX is then never seen. So under
// `jit` it gets a cache of its own in this folder, and what is there has its source beside it.
#pragma once
#include "base/error.h"
#include "base/str.h"
#include "base/vec.h"

// Makes it if need be, and gives its absolute path. Fails if another user could change it.
bool cache_open(Arena *arena, const char **folder, Error *error);
void cache_add_framework_variables(Arena *arena, const char *folder, StringVec *variables);

// Removes what was used longest ago, until the rest is within the limit.
void cache_trim(Arena *arena, const char *folder);
// The same, unless that was done within the hour.
void cache_trim_now_and_then(Arena *arena, const char *folder);

// Has the frameworks compile this cubin anew in their next run. False if none of them had it.
bool cache_forget_cubin(Arena *arena, const char *folder, Str cubin);
