// A file of CuPy's kernel cache. It is named HASH.cubin, but the cubin or PTX comes after a header.
#pragma once
#include "base/str.h"

bool cupy_cache_has_magic(Str bytes);

// Empty if the header is cut short.
Str cupy_cache_code(Str bytes);
