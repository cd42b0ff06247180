#include "toolchain/assemble.h"

#include "base/file.h"
#include "base/process.h"
#include "binary/ptxas_log.h"

bool cubin_read_file(Arena *arena, const char *path, Cubin *cubin, Error *error) {
    Str bytes;
    return file_read(arena, path, &bytes, error) && cubin_read(arena, bytes, cubin, error);
}

static Str first_complaint(Str log) {
    for (Str rest = log; rest.size;) {
        Str line = str_split(&rest, '\n');
        if (str_contains(line, "error") || str_contains(line, "fatal")) return str_trim(line);
    }
    return str_of("ptxas failed without a message");
}

bool ptxas_assemble(Arena *arena, const Ptxas *ptxas, const char *ptx_path, const char *cubin_path,
                    Cubin *cubin, Error *error) {
    Process process = {.capture = true};
    VEC_PUSH(arena, &process.arguments, ptxas->path);
    VEC_EACH (flag, &ptxas->flags) VEC_PUSH(arena, &process.arguments, *flag);
    const char *ours[] = {"-v", ptx_path, "-o", cubin_path};
    for (size_t i = 0; i < COUNT_OF(ours); i++) VEC_PUSH(arena, &process.arguments, ours[i]);
    ProcessResult result;
    if (!process_run(arena, &process, &result, error)) return false;
    if (result.status != 0) return FAIL(error, "%.*s", STR_ARG(first_complaint(result.errors)));
    if (!cubin_read_file(arena, cubin_path, cubin, error)) return false;
    PtxasLog log = ptxas_log_read(arena, result.errors);
    ptxas_log_fill_spills(&log, &cubin->kernels);
    return true;
}
