// The temporary folder through which the wrapper and its shims talk.
#pragma once
#include "optimize/variant.h"
#include "render/json.h"

// Names the folder to the shims.
#define WORKSPACE_VARIABLE "KERNFIT_WORKSPACE"

typedef struct {
    const char *folder;
    const char *tool_path; // PATH as nvcc would have had it
    OptimizeOptions options;
    const char *plan_path; // or NULL
    bool wants_decisions;
} Workspace;

// What the ptxas shim leaves for the fatbinary shim about one cubin.
typedef struct {
    const char *source; // the PTX file that it was made from
    int arch;
    const char *portable_ptx; // the path of the PTX to embed in its place, or NULL
    const char *manifest;     // a JSON array of its kernels that have a frame or a variant, or NULL
} Outcome;

// Makes the folder, with the shims in it. The other fields must be set.
bool workspace_create(Arena *arena, Workspace *workspace, Error *error);
bool workspace_open(Arena *arena, Workspace *workspace, Error *error);
void workspace_remove(const Workspace *workspace);

// A path in the folder, without an ending, that stands for one of nvcc's files.
const char *workspace_stem(Arena *arena, const Workspace *workspace, const char *file);

bool workspace_save_outcome(Arena *arena, const Workspace *workspace, const char *cubin,
                            const Outcome *outcome, Error *error);
// Returns false if there is none. It is removed, since nvcc may use the name again for another source.
bool workspace_take_outcome(Arena *arena, const Workspace *workspace, const char *cubin, Outcome *outcome);

// Gives each of `kernels` the PTX file's name as its "source", and releases them.
bool workspace_save_decisions(Arena *arena, const Workspace *workspace, const char *ptx_path, json_t *kernels,
                              Error *error);
// Appends all that were saved to `kernels`, in an order that does not depend on timing.
void workspace_collect_decisions(Arena *arena, const Workspace *workspace, json_t *kernels);

// Whether a shim has run at all.
void workspace_mark_used(Arena *arena, const Workspace *workspace);
bool workspace_was_used(Arena *arena, const Workspace *workspace);

// Whether a shim has changed anything that nvcc goes on to use.
void workspace_mark_changed(Arena *arena, const Workspace *workspace);
bool workspace_was_changed(Arena *arena, const Workspace *workspace);

// What is wrong with the user's plan, which fails the build. The getter gives NULL if nothing is.
bool workspace_save_refusal(Arena *arena, const Workspace *workspace, const char *message, Error *error);
const char *workspace_refusal(Arena *arena, const Workspace *workspace);
