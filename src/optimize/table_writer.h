#pragma once
#include "base/str.h"
#include "render/json.h"

// The bytes of the runtime's VariantTable for a manifest's kernels; empty if none has a variant.
Str table_write(Arena *arena, const json_t *kernels);
