#pragma once
#include "base/error.h"
#include "ptx/module.h"

// The module points into `text`, which must outlive it. An error reads "NAME:LINE: what is wrong".
// Unknown instructions and directives are no error: only broken structure is.
bool ptx_parse(Arena *arena, const char *name, Str text, PtxModule *module, Error *error);

// The text without the byte-order mark that editors add, or the NULs that end NVRTC's output and PTX from
// a fatbin. The parser carries those along, but ptxas rejects them.
Str ptx_bare(Str text);

// As PtxModule.version, from the start of the text alone; 0 if it has none.
int ptx_version(Str text);
