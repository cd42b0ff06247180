// The real ptxas runs first, exactly as nvcc asked, so its messages, its status and (if nothing moves)
// its cubin are its own.
#include "base/file.h"
#include "commands/nvcc/shims.h"
#include "optimize/manifest.h"
#include "optimize/plan_check.h"
#include "ptx/parse.h"

#include <stdlib.h>

typedef struct {
    Ptxas ptxas;
    const char *input, *output;
} PtxasCall;

static bool has_frame(const Cubin *cubin, bool *lacks_spills) {
    bool found = false;
    VEC_EACH (kernel, &cubin->kernels) {
        found |= kernel->frame_bytes > 0 || kernel->stack_bytes > 0;
        *lacks_spills |= kernel->frame_bytes > 0 && !kernel_spills_are_known(kernel);
    }
    return found;
}

// Kernels of which there is nothing to say are left out.
static const char *manifest_text(Arena *arena, const json_t *kernels) {
    json_t *listed = json_array(), *kernel = NULL;
    size_t index = 0;
    json_array_foreach (kernels, index, kernel)
        if (json_integer_value(json_object_get(kernel, "original_frame_bytes")) ||
            json_array_size(json_object_get(kernel, "objects")) ||
            json_array_size(json_object_get(kernel, "variants")))
            json_array_append(listed, kernel);
    char *text = json_dumps(listed, JSON_COMPACT);
    const char *copy = text ? arena_strdup(arena, text) : NULL;
    free(text);
    json_decref(listed);
    return copy;
}

static bool write_portable_ptx(Shim *shim, const Optimized *optimized, const char *stem, Outcome *outcome,
                               Error *error) {
    Str ptx = optimized_ptx(shim->arena, optimized, true);
    if (ptx.size) outcome->portable_ptx = arena_printf(shim->arena, "%s.portable.ptx", stem);
    return !ptx.size || file_write(outcome->portable_ptx, ptx, error);
}

static bool deliver(Shim *shim, const Optimized *optimized, const char *cubin_path, Outcome *outcome,
                    Error *error) {
    Arena *arena = shim->arena;
    const Workspace *workspace = &shim->workspace;
    json_t *kernels = json_array();
    manifest_add_kernels(arena, optimized, kernels);
    outcome->manifest = manifest_text(arena, kernels);
    Str cubin;
    if (optimized->cubin_path) workspace_mark_changed(arena, workspace);
    bool done =
        write_portable_ptx(shim, optimized, workspace_stem(arena, workspace, cubin_path), outcome, error) &&
        (!optimized->cubin_path ||
         (file_read(arena, optimized->cubin_path, &cubin, error) && file_write(cubin_path, cubin, error))) &&
        workspace_save_outcome(arena, workspace, cubin_path, outcome, error);
    if (done && workspace->wants_decisions) {
        manifest_add_candidates(optimized->module, kernels);
        return workspace_save_decisions(arena, workspace, outcome->source, kernels, error);
    }
    json_decref(kernels);
    return done;
}

bool shim_improve(Shim *shim, const Ptxas *ptxas, const char *ptx_path, const char *cubin_path,
                  Error *error) {
    Arena *arena = shim->arena;
    const Workspace *workspace = &shim->workspace;
    Cubin before;
    if (!cubin_read_file(arena, cubin_path, &before, error)) return false;
    Outcome outcome = {.source = ptx_path, .arch = before.arch};
    // Saved at once, so that after a failure below the fatbinary shim does not try the same again.
    if (!workspace_save_outcome(arena, workspace, cubin_path, &outcome, error)) return false;
    bool lacks_spills = false;
    if (!has_frame(&before, &lacks_spills) && !workspace->wants_decisions && !workspace->options.plan)
        return true;

    const char *stem = workspace_stem(arena, workspace, cubin_path);
    Str text;
    PtxModule module;
    Optimized optimized;
    if (!file_read(arena, ptx_path, &text, error) ||
        !ptx_parse(arena, path_name(ptx_path), text, &module, error))
        return false;
    if (workspace->options.plan && !plan_fits_module(workspace->options.plan, &module, before.arch, error))
        return workspace_save_refusal(arena, workspace, error->message, error);
    if (lacks_spills && str_contains(text, ".local") &&
        !ptxas_assemble(arena, ptxas, ptx_path, arena_printf(arena, "%s.cubin", stem), &before, error))
        return false;
    Assembly original;
    return assembly_open(arena, cubin_path, &before, &original, error) &&
           optimize(arena, ptxas, &module, &original, &workspace->options, stem, &optimized, error) &&
           deliver(shim, &optimized, cubin_path, &outcome, error);
}

// nvcc always ends the command with: INPUT -o OUTPUT, and perhaps some flags.
static bool read_call(Shim *shim, PtxasCall *call) {
    const StringVec *arguments = &shim->tool.arguments;
    *call = (PtxasCall){.ptxas.path = arguments->items[0]};
    for (size_t i = 1; i < arguments->count; i++) {
        if (i + 2 < arguments->count && !call->input && strcmp(arguments->items[i + 1], "-o") == 0 &&
            str_ends_with(str_of(arguments->items[i]), ".ptx")) {
            call->input = arguments->items[i];
            call->output = arguments->items[i + 2];
            i += 2;
        } else {
            VEC_PUSH(shim->arena, &call->ptxas.flags, arguments->items[i]);
        }
    }
    return call->input != NULL;
}

static bool improve_call(Shim *shim, const void *argument, Error *error) {
    const PtxasCall *call = argument;
    return shim_improve(shim, &call->ptxas, call->input, call->output, error);
}

int shim_ptxas(Shim *shim) {
    int status = shim_run_tool(shim);
    PtxasCall call;
    if (status == 0 && read_call(shim, &call)) shim_attempt(shim, improve_call, &call);
    return status;
}
