// A Python file as statements: enough to find a kernel's arrays, their sizes and their subscripts.
#pragma once
#include "commands/why/model/source.h"

typedef struct {
    const char *text; // its lines joined, without comments and strings
    int line, last_line, indent;
} PythonStatement;

typedef struct {
    const char *path;
    VEC(PythonStatement) statements;
} PythonFile;

// The statements of a function, from its "def" on. Both are NULL if there is no such function.
typedef struct {
    const PythonFile *file;
    const PythonStatement *first, *end;
} PythonFunction;

typedef VEC(Str) PythonList;

PythonFile python_read(Arena *arena, Sources *sources, const char *path);

// The statement that covers the line, or NULL. A decorator counts as the "def" below it.
const PythonStatement *python_statement_at(const PythonFile *file, int line);
// The innermost statement that starts with the keyword and whose block holds this one, or NULL.
const PythonStatement *python_enclosing(const PythonFile *file, const PythonStatement *statement,
                                        const char *keyword);
PythonFunction python_function_around(const PythonFile *file, const PythonStatement *statement);
PythonFunction python_function_named(const PythonFile *file, Str name);
Str python_function_name(const PythonFunction *function);

// The parts between the commas that are outside all brackets.
PythonList python_split(Arena *arena, Str text);
// What is inside the first pair of brackets.
Str python_inside(Str text);
// The "=" of an assignment, also of one such as "+="; NULL if it is none.
const char *python_equals(const PythonStatement *statement);

typedef struct {
    Str name, value; // the value is empty if it is a part of another, as in "a, b = pair"
} PythonBinding;

typedef VEC(PythonBinding) PythonBindings;

// The plain names that an assignment binds.
PythonBindings python_bindings(Arena *arena, const PythonStatement *statement);
// The value of a name that is bound just once, in the function or else in a scope around it. Empty otherwise.
Str python_value(Arena *arena, const PythonFunction *function, Str name);
// Evaluates sums and products of whole numbers, and of names that have such a value.
bool python_number(Arena *arena, const PythonFunction *function, Str text, int64_t *number);
