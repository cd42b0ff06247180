// The document of --json-out.
#pragma once
#include "commands/nvcc/units.h"
#include "render/json.h"

// The document of one command. It takes over `kernels`, whose "source" is still a unit_ptx_name.
// `passed_through` is NULL, or why nothing was looked at.
json_t *decisions_of_command(const UnitVec *units, json_t *kernels, const char *passed_through);
