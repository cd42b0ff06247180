#include "toolchain/assemble.h"

#include "base/file.h"
#include "base/map.h"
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

// Before CUDA 12.6 only the log tells of spills.
static void take_spills_from_log(Arena *arena, Str text, Cubin *cubin) {
    PtxasLog log = ptxas_log_read(arena, text);
    Map logged = {0};
    for (size_t i = 0; i < log.kernels.count; i++)
        map_put(arena, &logged, str_of(log.kernels.items[i].mangled), (int)i);
    VEC_EACH (kernel, &cubin->kernels) {
        int index = map_get(&logged, str_of(kernel->mangled));
        if (index < 0 || kernel_all_spill_stores(kernel) != UNKNOWN) continue;
        const Kernel *found = &log.kernels.items[index];
        kernel->spill_store_bytes = found->spill_store_bytes;
        kernel->spill_load_bytes = found->spill_load_bytes;
        kernel->callee_spill_store_bytes =
            found->callee_spill_store_bytes > 0 ? found->callee_spill_store_bytes : 0;
        kernel->callee_spill_load_bytes =
            found->callee_spill_load_bytes > 0 ? found->callee_spill_load_bytes : 0;
    }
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
    take_spills_from_log(arena, result.errors, cubin);
    return true;
}
