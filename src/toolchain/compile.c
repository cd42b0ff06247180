#include "toolchain/compile.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/process.h"
#include "binary/ptxas_log.h"
#include "toolchain/locate.h"
#include "toolchain/nvcc_command.h"

static void add(Arena *arena, Process *process, const char *argument) {
    VEC_PUSH(arena, &process->arguments, argument);
}

static bool begin(Arena *arena, const char *program, Process *process, const char **folder, Error *error) {
    if (!temp_folder_create(arena, folder, error)) return false;
    process_defer_signals();
    *process = (Process){.capture = true};
    add(arena, process, program);
    VEC_PUSH(arena, &process->variables, arena_printf(arena, "TMPDIR=%s", *folder));
    return true;
}

static void end(const char *folder) {
    folder_remove(folder);
    process_resume_signals();
}

bool compile_failed(Arena *arena, const char *tool, const char *what, Str log, Error *error) {
    const char *cause = ptxas_log_failure_cause(arena, log);
    return FAIL(error, "%s could not compile %s%s%s", tool, what, cause ? ": " : "", cause ? cause : "");
}

static bool run(Arena *arena, const Process *process, const char *output, Compiled *compiled, Error *error) {
    ProcessResult result;
    if (!process_run(arena, process, &result, error)) return false;
    compiled->log = str_of(arena_printf(arena, "%.*s%.*s", STR_ARG(result.output), STR_ARG(result.errors)));
    const char *tool = path_name(process->arguments.items[0]);
    if (result.status) return compile_failed(arena, tool, "it", compiled->log, error);
    if (!file_exists(output)) return FAIL(error, "%s wrote no code with these flags", tool);
    return file_read(arena, output, &compiled->code, error);
}

bool compile_source(Arena *arena, const char *path, const StringVec *archs, const StringVec *flags,
                    Compiled *compiled, Error *error) {
    *compiled = (Compiled){0};
    if (!nvcc_check_source_name(path, error)) return false;
    Process process;
    const char *folder = NULL, *nvcc = NULL;
    if (!locate_tool(arena, "nvcc", &nvcc, error) || !begin(arena, nvcc, &process, &folder, error))
        return false;
    const char *output = arena_printf(arena, "%s/code.fatbin", folder);
    StringVec kept = nvcc_flags_without_outputs(arena, flags);
    VEC_EACH (flag, &kept) add(arena, &process, *flag);
    for (size_t i = 0; i < archs->count && !nvcc_flags_name_arch(flags); i++) {
        const char *number = archs->items[i] + strlen("sm_");
        add(arena, &process, arena_printf(arena, "-gencode=arch=compute_%s,code=sm_%s", number, number));
    }
    const char *const own[] = {"-fatbin", "-Xptxas=-v", "-o", output,
                               path[0] == '-' ? arena_printf(arena, "./%s", path) : path};
    for (size_t i = 0; i < COUNT_OF(own); i++) add(arena, &process, own[i]);
    bool done = run(arena, &process, output, compiled, error);
    end(folder);
    return done;
}

bool compile_ptx(Arena *arena, const char *name, Str ptx, const char *arch, const StringVec *flags,
                 Compiled *compiled, Error *error) {
    *compiled = (Compiled){0};
    Process process;
    const char *folder = NULL, *ptxas = NULL;
    if (!locate_ptxas(arena, ptx, &ptxas, error) || !begin(arena, ptxas, &process, &folder, error))
        return false;
    const char *input = arena_printf(arena, "%s/code.ptx", folder),
               *output = arena_printf(arena, "%s/code.cubin", folder);
    VEC_EACH (flag, flags) add(arena, &process, *flag);
    const char *const own[] = {"-v", "-arch", arch, "-o", output, input};
    for (size_t i = 0; i < COUNT_OF(own); i++) add(arena, &process, own[i]);
    bool done = file_write(input, ptx, error) && run(arena, &process, output, compiled, error);
    if (!done && str_contains(compiled->log, "Unresolved extern")) { // it was written for -rdc
        add(arena, &process, "--compile-only");
        done = run(arena, &process, output, compiled, error);
    }
    compiled->log = text_replace_all(arena, compiled->log, input, name);
    end(folder);
    return done;
}
