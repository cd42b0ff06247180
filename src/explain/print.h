// The explanations, for people and for programs.
#pragma once
#include "explain/explanation.h"

#include <stdio.h>

// Unless `shows_all` is set, a finding that repeats is explained once, and clean kernels are only counted.
void explanations_print(FILE *out, const Explanations *explanations, bool shows_all);
void explanations_print_json(const Explanations *explanations);

// One finding in the manner of a compiler's diagnostic. `before` is its kernel.
void finding_print(FILE *out, Arena *arena, const Kernel *before, const Finding *finding);
