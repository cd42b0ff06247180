// The variables of a Python function that could be in local memory, and how statements use them.
#pragma once
#include "binary/framework.h"
#include "commands/why/debug/variables.h"
#include "commands/why/syntax/python.h"

typedef struct {
    const char *name;
    StringVec views; // other names for it, or for a part of it
    PythonFunction function;
    const PythonStatement *declaration;
    TypeFacts type;   // zeroed as far as the source does not show it
    bool is_certain;  // it is no view of an argument
    PythonList shape; // of cuda.local.array, as written
    Str dtype;
} PythonArray;

typedef VEC(PythonArray) PythonArrays;

// For Numba, each cuda.local.array. For Warp, each wp.zeros, and whatever else is indexed and may be a
// vector.
PythonArrays python_arrays(Arena *arena, Framework framework, const PythonFunction *function);

// TOUCH_LOAD and TOUCH_STORE for its subscripts in the statement, and TOUCH_ADDRESS for other mentions.
unsigned python_touches(const PythonStatement *statement, const char *name);
