// Puts into the cache what each cubin was made from. A framework that caches cubins loads them in later runs
// without compiling. All of these leave errno alone.
#pragma once
#include "base/str.h"
#include "runtime/cuda_abi.h"

void source_from_ptx(const char *maker, const char *ptx, const void *cubin);
// `function` is any of that copy of NVRTC.
void source_from_nvrtc(const void *function, Handle program, const void *cubin);

// `function` is any of that copy of nvJitLink, or NULL for the driver's linker. Calls for a link that was not
// started here do nothing.
void link_start(Handle handle, const void *function, uint32_t option_count, const char **options);
void link_add(Handle handle, int kind, Str input);
void link_add_file(Handle handle, int kind, const char *path);
void link_finish(Handle handle, const void *cubin);
void link_forget(Handle handle);
