// Writes a function anew, from statements of the old one and new ones with fresh scratch registers.
#pragma once
#include "base/buffer.h"
#include "ptx/module.h"

typedef struct {
    char text[64];
} Name;

typedef struct {
    const PtxFunction *function;
    const char *tag; // names the scratch registers; a pass that takes any must set its own
    Buffer declarations, text;
    int scratch_counts[4]; // of predicates, and of 2, 4 and 8 bytes
    Name guard;            // if it is set, emit writes this guard in place of that of `like`
} Builder;

Name name_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

Name builder_scratch(Builder *builder, int bytes);
Name builder_predicate(Builder *builder);

// A declaration for the whole function, without its semicolon.
void builder_declare(Builder *builder, const char *format, ...) __attribute__((format(printf, 2, 3)));
// One instruction, without its semicolon. It has the guard of `like`, which may be NULL.
void emit(Builder *builder, const PtxStatement *like, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// The statement as it stands. A declaration outside any braces goes to the top.
void builder_copy(Builder *builder, const PtxStatement *statement);
// The same, but arithmetic that ptxas may fuse gets .rn.
void builder_copy_rounded(Builder *builder, const PtxStatement *statement);
void builder_copy_all(Builder *builder);
// The same instruction with another operand in its brackets, such as "table+16".
void builder_readdress(Builder *builder, const PtxStatement *statement, const char *address);

// The function's text under this header. It frees the builder.
Str builder_finish(Builder *builder, Arena *arena, Str header);
