#include "commands/why/advice/wrapper.h"

#include "base/file.h"
#include "base/process.h"
#include "commands/why/advice/sample_plan.h"
#include "toolchain/locate.h"

// The command that nvcc prints is "#$ ptxas FLAGS INPUT -o OUTPUT".
static bool ptxas_of_nvcc(Arena *arena, const Unit *unit, Ptxas *ptxas, Error *error) {
    static const char *const words[] = {"--dryrun", "-cubin", "-lineinfo", "in.ptx", "-o", "out.cubin"};
    static const char folder_mark[] = "#$ _HERE_=", command_mark[] = "#$ ptxas ";
    StringVec arguments = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++) VEC_PUSH(arena, &arguments, words[i]);
    Str log;
    if (!nvcc_command_run(arena, unit->command, unit->arch, &arguments, &log, error)) return false;
    while (log.size) {
        Str line = str_split(&log, '\n');
        if (str_starts_with(line, folder_mark))
            ptxas->path = process_find(
                arena, arena_printf(arena, "%.*s/ptxas", STR_ARG(str_drop(line, strlen(folder_mark)))));
        if (!str_starts_with(line, command_mark)) continue;
        StringVec flags = shell_words(arena, str_drop(line, strlen(command_mark)));
        VEC_EACH (flag, &flags)
            if (!str_in(str_of(*flag), "in.ptx -o out.cubin")) VEC_PUSH(arena, &ptxas->flags, *flag);
    }
    if (!ptxas->flags.count) return FAIL(error, "nvcc does not say how it runs ptxas");
    return ptxas->path || locate_tool(arena, "ptxas", &ptxas->path, error);
}

static bool ptxas_of_toolkit(Arena *arena, const Unit *unit, Ptxas *ptxas, Error *error) {
    VEC_PUSH(arena, &ptxas->flags, arena_printf(arena, "-arch=%s", unit->arch));
    VEC_EACH (flag, &unit->ptxas_flags) VEC_PUSH(arena, &ptxas->flags, *flag);
    if (unit_has_lines(unit)) VEC_PUSH(arena, &ptxas->flags, "-lineinfo");
    return locate_ptxas(arena, unit->ptx, &ptxas->path, error);
}

// A built file does not keep its flags, and another toolkit may have made it, so it is assembled again.
static bool assemble_again(Arena *arena, const Unit *unit, const Kernel *kernel, const char *cubin_path,
                           Ptxas *ptxas, Cubin *cubin, Error *error) {
    if (kernel->provisional || !unit->code.bytes.size) VEC_PUSH(arena, &ptxas->flags, "--compile-only");
    if (kernel->register_cap > 0 && kernel_thread_bound(kernel) <= 0)
        VEC_PUSH(arena, &ptxas->flags, arena_printf(arena, "-maxrregcount=%d", kernel->register_cap));
    const char *path = arena_printf(arena, "%s.ptx", cubin_path);
    return file_write(path, unit->ptx, error) && ptxas_assemble(arena, ptxas, path, cubin_path, cubin, error);
}

static bool ask(WrapperAnswer *answer, Unit *unit, const Kernel *kernel, const char *folder, Error *error) {
    Arena *arena = &unit->arena;
    const char *path = arena_printf(arena, "%s/before.cubin", folder);
    Ptxas ptxas = {0};
    Cubin cubin = unit->code.cubin;
    bool is_open = (unit->command ? ptxas_of_nvcc : ptxas_of_toolkit)(arena, unit, &ptxas, error) &&
                   (unit->code.log.size ? file_write(path, unit->code.bytes, error)
                                        : assemble_again(arena, unit, kernel, path, &ptxas, &cubin, error)) &&
                   assembly_open(arena, path, &cubin, &answer->before, error);
    if (!is_open) return false;
    answer->sample = sample_plan(arena, &unit->module, &cubin.kernels);
    OptimizeOptions options = {
        .slab_source = SLAB_FROM_RUNTIME, .skips_covered = !answer->is_thorough, .plan = &answer->sample};
    return optimize(arena, &ptxas, &unit->module, &answer->before, &options,
                    arena_printf(arena, "%s/after", folder), &answer->optimized, error);
}

static void ask_once(WrapperAnswer *answer, Unit *unit, const Kernel *kernel) {
    if (answer->was_asked) return;
    answer->was_asked = true;
    const char *folder = NULL;
    Error error;
    // Compiling a source has deferred them already.
    if (!unit->command) process_defer_signals();
    if (!temp_folder_create(&unit->arena, &folder, &error) || !ask(answer, unit, kernel, folder, &error))
        answer->failure = arena_strdup(&unit->arena, error.message);
    if (folder) folder_remove(folder);
    if (!unit->command) process_resume_signals();
}

void wrapper_ask_early(WrapperAnswer *answer, Unit *unit) {
    VEC_EACH (kernel, &unit->code.cubin.kernels)
        if (unit->naming && !unit->command->uses_lto && kernel->frame_bytes > 0)
            ask_once(answer, unit, kernel);
}

const KernelVariants *wrapper_variants(WrapperAnswer *answer, Unit *unit, const Kernel *kernel) {
    ask_once(answer, unit, kernel);
    VEC_EACH (variants, &answer->optimized.kernels)
        if (!answer->failure && str_is(variants->original->name, kernel->mangled)) return variants;
    return NULL;
}
