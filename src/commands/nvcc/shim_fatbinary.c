// fatbinary runs once all of a file's targets are assembled. The shim swaps in the PTX with its variants, and
// appends the manifest and the runtime to the C file that the host code includes.
#include "base/file.h"
#include "commands/nvcc/host_code.h"
#include "commands/nvcc/shims.h"

typedef struct {
    size_t argument; // its place on the command line
    Str prefix;      // that argument up to the path
    const char *path;
    bool is_ptx;
    Str arch; // "90a"
} Image;

typedef struct {
    VEC(Image) images;
    VEC(Outcome) outcomes;
    const char *c_file;
    Str ptxas_flags; // for the driver's compiler
    const Image *lone_ptx;
} Packing;

static Str field_of(Str text, const char *name) {
    const char *start = memmem(text.data, text.size, name, strlen(name));
    Str rest = start ? str_between(start + strlen(name), text.data + text.size) : (Str){0};
    return str_split(&rest, ',');
}

// --image3=kind=ptx,sm=90,file=PATH
static void read_arguments(Shim *shim, Packing *packing) {
    for (size_t i = 1; i < shim->tool.arguments.count; i++) {
        const char *argument = shim->tool.arguments.items[i], *file = strstr(argument, ",file=");
        Str text = str_of(argument);
        if (str_starts_with(text, "--embedded-fatbin=")) packing->c_file = strchr(argument, '=') + 1;
        if (str_starts_with(text, "--cmdline=")) packing->ptxas_flags = str_of(strchr(argument, '=') + 1);
        if (!str_starts_with(text, "--image3=") || !file) continue;
        Image image = {.argument = i,
                       .prefix = str_between(argument, file + strlen(",file=")),
                       .path = file + strlen(",file=")};
        image.is_ptx = str_contains(image.prefix, "kind=ptx");
        image.arch = field_of(image.prefix, ",sm=");
        VEC_PUSH(shim->arena, &packing->images, image);
        Outcome outcome;
        if (workspace_take_outcome(shim->arena, &shim->workspace, image.path, &outcome))
            VEC_PUSH(shim->arena, &packing->outcomes, outcome);
    }
}

// The newest architecture's, since the driver compiles the PTX for GPUs that are newer still.
static const Outcome *outcome_for_ptx(const Packing *packing, const Image *image) {
    const Outcome *newest = NULL;
    VEC_EACH (outcome, &packing->outcomes)
        if (strcmp(outcome->source, image->path) == 0 && (!newest || outcome->arch > newest->arch))
            newest = outcome;
    return newest;
}

static const char *trial_cubin(Shim *shim, const Image *image) {
    return arena_printf(shim->arena, "%s.trial", workspace_stem(shim->arena, &shim->workspace, image->path));
}

// nvcc does not assemble PTX that is only embedded, so it is assembled here to be judged.
static bool improve_lone_ptx(Shim *shim, const void *argument, Error *error) {
    const Packing *packing = argument;
    const Image *image = packing->lone_ptx;
    Str text;
    if (!file_read(shim->arena, image->path, &text, error)) return false;
    if (!str_contains(text, ".local") && !shim->workspace.wants_decisions && !shim->workspace.options.plan)
        return true;
    Ptxas ptxas = {.path = "ptxas"};
    VEC_PUSH(shim->arena, &ptxas.flags, arena_printf(shim->arena, "-arch=sm_%.*s", STR_ARG(image->arch)));
    for (Str rest = packing->ptxas_flags; rest.size;) {
        Str flag = str_split(&rest, ' ');
        if (flag.size) VEC_PUSH(shim->arena, &ptxas.flags, arena_copy(shim->arena, flag.data, flag.size));
    }
    // PTX that this ptxas rejects is left for the driver, as nvcc would leave it.
    if (!ptxas_assemble(shim->arena, &ptxas, image->path, trial_cubin(shim, image), &(Cubin){0}, error))
        return true;
    // Only PTX is shipped, so the runtime must hear of nothing that holds for this cubin alone.
    shim->workspace.options.must_be_portable = true;
    return shim_improve(shim, &ptxas, image->path, trial_cubin(shim, image), error);
}

static void swap_ptx(Shim *shim, Packing *packing) {
    VEC_EACH (image, &packing->images) {
        if (!image->is_ptx) continue;
        Outcome made;
        packing->lone_ptx = image;
        if (!outcome_for_ptx(packing, image) && shim_attempt(shim, improve_lone_ptx, packing) &&
            workspace_take_outcome(shim->arena, &shim->workspace, trial_cubin(shim, image), &made))
            VEC_PUSH(shim->arena, &packing->outcomes, made);
        const Outcome *outcome = outcome_for_ptx(packing, image);
        if (outcome && outcome->portable_ptx)
            shim->tool.arguments.items[image->argument] =
                arena_printf(shim->arena, "%.*s%s", STR_ARG(image->prefix), outcome->portable_ptx);
    }
}

static bool append_host_code(Shim *shim, const void *argument, Error *error) {
    const Packing *packing = argument;
    json_t *kernels = json_array();
    VEC_EACH (outcome, &packing->outcomes) {
        json_t *listed = outcome->manifest ? json_loads(outcome->manifest, 0, NULL) : NULL;
        json_array_extend(kernels, listed);
        json_decref(listed);
    }
    Buffer added = {0};
    host_code_write(shim->arena, kernels, host_code_read(shim->arena, packing->c_file), &added);
    json_decref(kernels);
    Str generated, more = buffer_finish(&added, shim->arena);
    if (!more.size) return true;
    workspace_mark_changed(shim->arena, &shim->workspace);
    if (!file_read(shim->arena, packing->c_file, &generated, error)) return false;
    buffer_add(&added, generated);
    buffer_add(&added, more);
    return file_write(packing->c_file, buffer_finish(&added, shim->arena), error);
}

int shim_fatbinary(Shim *shim) {
    Packing packing = {0};
    read_arguments(shim, &packing);
    if (packing.c_file) swap_ptx(shim, &packing);
    // Failing here leaves no object behind for a build system to take as up to date.
    if (workspace_refusal(shim->arena, &shim->workspace)) return 1;
    int status = shim_run_tool(shim);
    if (status == 0 && packing.c_file) shim_attempt(shim, append_host_code, &packing);
    return status;
}
