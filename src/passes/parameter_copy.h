// Finds the objects that are only a copy of one of the kernel's parameters.
//
//   ld.param.u64 %rd1, [table];        st.local.u64 [%rd9], %rd1;
//   ld.param.u64 %rd2, [table+8];      st.local.u64 [%rd9+8], %rd2;
//
// The object at %rd9 is a copy of `table`, if these are its only stores.
#pragma once
#include "analysis/analysis.h"
#include "passes/reason.h"

typedef struct {
    int parameter; // a variable
    int64_t start; // the position of its first byte in the object
} ParameterCopy;

// Says why the object is no such copy, if it is none. The object's address must not escape.
Reason parameter_copied_to(Arena *arena, const Analysis *analysis, int object, ParameterCopy *copy);
