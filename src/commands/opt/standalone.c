#include "commands/opt/standalone.h"

#include "base/buffer.h"
#include "base/demangle.h"
#include "base/file.h"
#include "base/process.h"
#include "optimize/manifest.h"
#include "optimize/remarks.h"
#include "ptx/parse.h"
#include "render/terminal.h"
#include "toolchain/locate.h"

typedef struct {
    const PtxJob *job;
    Str text;
    PtxModule module;
    int arch;
    char arch_suffix;
} Input;

static bool read_input(Arena *arena, const PtxJob *job, Input *input, Error *error) {
    input->job = job;
    if (!file_read_as(arena, job->input, FILE_TEXT, &input->text, error) ||
        !ptx_parse(arena, job->input, input->text, &input->module, error))
        return false;
    if (arch_parse_name(job->arch ? str_of(job->arch) : input->module.target, &input->arch,
                        &input->arch_suffix))
        return true;
    if (job->arch) return FAIL(error, "'%s' is not an architecture such as sm_90", job->arch);
    return FAIL(error, "%s has no .target; give --arch", job->input);
}

static bool optimize_in(Arena *arena, const Input *input, const char *folder, Optimized *optimized,
                        Error *error) {
    const PtxJob *job = input->job;
    const char *copy = arena_printf(arena, "%s/input.ptx", folder),
               *cubin = arena_printf(arena, "%s/input.cubin", folder);
    Ptxas ptxas = {0};
    VEC_PUSH(arena, &ptxas.flags,
             arena_printf(arena, "-arch=%s", arch_name(input->arch, input->arch_suffix).text));
    VEC_EACH (flag, &job->ptxas_flags) VEC_PUSH(arena, &ptxas.flags, *flag);
    Cubin *before = ARENA_NEW(arena, Cubin);
    if (!locate_ptxas(arena, input->text, &ptxas.path, error) ||
        !file_write(copy, ptx_bare(input->text), error))
        return false;
    if (!ptxas_assemble(arena, &ptxas, copy, cubin, before, error)) {
        // It may refer to other modules, and be meant for linking.
        VEC_PUSH(arena, &ptxas.flags, "--compile-only");
        if (!ptxas_assemble(arena, &ptxas, copy, cubin, before, &(Error){0}))
            return FAIL(error, "%s", text_replace_all(arena, str_of(error->message), copy, job->input).data);
    }
    // Any newer GPU can load PTX, unless its target is such as sm_90a.
    OptimizeOptions options = job->options;
    options.must_be_portable = !job->arch && input->arch_suffix != 'a';
    Assembly *original = ARENA_NEW(arena, Assembly);
    return assembly_open(arena, cubin, before, original, error) &&
           optimize(arena, &ptxas, &input->module, original, &options,
                    arena_printf(arena, "%s/output", folder), optimized, error);
}

static bool optimize_checked(Arena *arena, const Input *input, Optimized *optimized, Error *error) {
    const char *folder = NULL;
    process_defer_signals();
    bool done =
        temp_folder_create(arena, &folder, error) && optimize_in(arena, input, folder, optimized, error);
    if (folder) folder_remove(folder);
    process_resume_signals();
    return done;
}

static bool report(Arena *arena, const PtxJob *job, const Optimized *optimized, Error *error) {
    json_t *document = json_document(), *kernels = json_set_array(document, "kernels");
    manifest_add_kernels(arena, optimized, kernels);
    if (job->prints_remarks) remarks_print(arena, kernels);
    VEC_EACH (kernel, &optimized->kernels) {
        const Variant *variant = variant_first(kernel);
        if (job->options.slab_source == SLAB_FROM_CALLER && variant && variant->recipe.slab_bytes)
            note("launch %s with %lld bytes of dynamic shared memory for each warp of the block",
                 terminal_safe(arena, demangle(arena, variant->symbol)),
                 (long long)variant->recipe.slab_bytes);
    }
    if (job->json_path) return json_save(document, job->json_path, error);
    json_decref(document);
    return true;
}

bool standalone_run(Arena *arena, const PtxJob *job, Error *error) {
    Input input;
    Optimized optimized;
    if (!read_input(arena, job, &input, error)) return false;
    if (job->is_preview) {
        note("this is a preview that ptxas has not checked; do not run it");
        optimize_preview(arena, &input.module, input.arch, &job->options, &optimized);
    } else if (!optimize_checked(arena, &input, &optimized, error)) {
        return false;
    }
    Str changed = optimized_ptx(arena, &optimized, false);
    if (changed.size && job->is_preview)
        changed = str_of(arena_printf(
            arena, "// Unchecked: a preview by kernfit, which ptxas has not seen. Do not run it.\n%.*s",
            STR_ARG(ptx_bare(changed))));
    return file_write(job->output, changed.size ? changed : input.text, error) &&
           report(arena, job, &optimized, error);
}
