// Explains the kernels of one program. What the drivers for each kind of input share.
#pragma once
#include "binary/mapping.h"
#include "explain/graph.h"
#include "explain/why.h"

// One thread's results, and where they are kept.
typedef struct {
    const WhyOptions *options;
    Arena *arena;
    Sources sources;
    Explanations results;
} Session;

void program_explain(Session *session, const Program *program);

void session_note(Session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));
// `complaint` is what the compiler said, and may be empty.
void session_fail(Session *session, Str complaint, const Error *error);

// The drivers.
void explain_sources(Session *session, const StringVec *paths);
void explain_ptx(Session *session, const char *path, Str text);
void explain_binary(Session *session, const char *path, const Mapping *file);
