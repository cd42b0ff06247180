#pragma once
#include "base/vec.h"

// The CUPTI libraries on this machine, best first: in the program's own Python or conda environment, in
// the active one, and in toolkits. The injected library takes the first that suits the driver.
StringVec cupti_paths(Arena *arena, const char *program);
