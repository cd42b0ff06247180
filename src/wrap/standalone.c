#include "wrap/standalone.h"

#include "base/demangle.h"
#include "base/file.h"
#include "base/process.h"
#include "ptx/parse.h"
#include "render/terminal.h"
#include "toolchain/locate.h"
#include "wrap/decisions.h"

static bool choose_ptxas(Arena *arena, const PtxJob *job, const PtxModule *module, Ptxas *ptxas,
                         Error *error) {
    int number = 0;
    char suffix = 0;
    if (job->arch && !arch_parse_name(str_of(job->arch), &number, &suffix))
        return FAIL(error, "'%s' is not an architecture such as sm_90", job->arch);
    if (!job->arch && !arch_parse_name(module->target, &number, &suffix))
        return FAIL(error, "%s has no .target; give --arch", job->input);
    VEC_PUSH(arena, &ptxas->flags, arena_printf(arena, "-arch=%s", arch_name(number, suffix).text));
    VEC_EACH (flag, &job->ptxas_flags) VEC_PUSH(arena, &ptxas->flags, *flag);
    return locate_tool(arena, "ptxas", &ptxas->path, error);
}

// ptxas reads a copy, which its message should not name.
static void name_the_input(const PtxJob *job, const char *copy, Error *error) {
    const char *found = strstr(error->message, copy);
    if (found)
        error_set(error, "%.*s%s%s", (int)(found - error->message), error->message, job->input,
                  found + strlen(copy));
}

static bool optimize_in(Arena *arena, const PtxJob *job, const char *folder, Str text,
                        const PtxModule *module, Optimized *optimized, Error *error) {
    const char *copy = arena_printf(arena, "%s/input.ptx", folder),
               *cubin = arena_printf(arena, "%s/input.cubin", folder);
    Ptxas ptxas = {0};
    Cubin *before = ARENA_NEW(arena, Cubin);
    if (!choose_ptxas(arena, job, module, &ptxas, error) || !file_write(copy, text, error)) return false;
    if (!ptxas_assemble(arena, &ptxas, copy, cubin, before, error)) {
        // It may refer to other modules, and be meant for linking.
        VEC_PUSH(arena, &ptxas.flags, "--compile-only");
        name_the_input(job, copy, error);
        if (!ptxas_assemble(arena, &ptxas, copy, cubin, before, &(Error){0})) return false;
    }
    return optimize(arena, &ptxas, module, before, &job->options, arena_printf(arena, "%s/output", folder),
                    optimized, error);
}

static bool report(Arena *arena, const PtxJob *job, const Optimized *optimized, Error *error) {
    json_t *document = json_document(), *kernels = json_set_array(document, "kernels");
    decisions_add(arena, optimized, kernels);
    if (job->prints_remarks) decisions_print_remarks(arena, kernels);
    VEC_EACH (plan, &optimized->plans)
        if (job->options.supply == SUPPLY_CALLER && plan->slab_bytes)
            note("launch %s with %lld bytes of dynamic shared memory for each warp of the block",
                 terminal_safe(arena, demangle(arena, plan->before->mangled)), (long long)plan->slab_bytes);
    if (job->json_path) return json_save(document, job->json_path, error);
    json_decref(document);
    return true;
}

bool standalone_run(Arena *arena, const PtxJob *job, Error *error) {
    Str text;
    PtxModule module;
    if (!file_read(arena, job->input, &text, error) || !ptx_parse(arena, job->input, text, &module, error))
        return false;
    const char *folder = NULL;
    Optimized optimized;
    process_defer_signals();
    bool done = temp_folder_create(arena, &folder, error) &&
                optimize_in(arena, job, folder, text, &module, &optimized, error);
    if (folder) folder_remove(folder);
    process_resume_signals();
    return done && file_write(job->output, optimized.ptx.size ? optimized.ptx : text, error) &&
           report(arena, job, &optimized, error);
}
