#pragma once
#include "base/error.h"
#include "ptx/module.h"

// The module points into `text`, which must outlive it. An error reads "NAME:LINE: what is wrong".
// Unknown instructions and directives are no error: only broken structure is.
bool ptx_parse(Arena *arena, const char *name, Str text, PtxModule *module, Error *error);
