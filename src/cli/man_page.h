#pragma once
#include "cli/command.h"

// Writes kernfit.1 to standard output. `commands` ends with NULL.
void man_page_print(const Command *const *commands);
