#include "commands/jit/reproduce.h"

#include "base/file.h"
#include "base/process.h"
#include "commands/jit/nvjitlink.h"
#include "gpu/arch.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *path;
    int release, doubt;
} Candidate;

typedef VEC(Candidate) Candidates;

const char *release_name(Arena *arena, int release) {
    return release > 0 ? arena_printf(arena, "%d.%d", release / 10, release % 10) : "of an unknown release";
}

static int release_of(Arena *arena, const char *ptxas) {
    Process process = {.capture = true};
    VEC_PUSH(arena, &process.arguments, ptxas);
    VEC_PUSH(arena, &process.arguments, "--version");
    ProcessResult result;
    const char *found = process_run(arena, &process, &result, &(Error){0}) && result.output.size
                            ? strstr(result.output.data, "release ")
                            : NULL;
    Str rest = str_of(found ? found + strlen("release ") : "");
    int release = UNKNOWN;
    return arch_parse_name(str_split(&rest, ','), &release, NULL) ? release : UNKNOWN;
}

static int by_doubt(const void *left, const void *right) {
    return ((const Candidate *)left)->doubt - ((const Candidate *)right)->doubt;
}

// The nearest release first. The driver loads no code from a newer major one.
static Candidates find_candidates(Arena *arena, int wanted, int driver_version) {
    enum { MOST_CANDIDATES = 100 };
    const char *list = getenv(JIT_PTXAS_VARIABLE);
    Candidates candidates = {0};
    for (Str rest = str_of(list ? list : ""); rest.size && candidates.count < MOST_CANDIDATES;) {
        Str line = str_split(&rest, '\n');
        const char *path = arena_copy(arena, line.data, line.size);
        int release = release_of(arena, path),
            doubt = abs(release - wanted) * MOST_CANDIDATES + (int)candidates.count;
        if (release != UNKNOWN && release / 10 <= driver_version / 1000)
            VEC_PUSH(arena, &candidates, (Candidate){path, release, doubt});
    }
    if (candidates.count) qsort(candidates.items, candidates.count, sizeof(Candidate), by_doubt);
    return candidates;
}

bool assembly_of_bytes(Arena *arena, Str bytes, Assembly *assembly, Error *error) {
    Cubin cubin;
    return cubin_read(arena, bytes, &cubin, error) &&
           assembly_from_bytes(arena, bytes, &cubin, assembly, error);
}

bool is_reproduced(Arena *arena, const Reproduction *reproduction, const Assembly *loaded,
                   const char *kernel) {
    if (!assembly_kernel(loaded, kernel)) return false;
    StringVec changed = verify_originals(arena, loaded, &reproduction->linked);
    VEC_EACH (name, &changed)
        if (strcmp(*name, kernel) == 0 || !assembly_kernel(loaded, *name)) return false;
    return true;
}

static bool assemble(Arena *arena, const JitJob *job, const Origin *origin, const char *ptx_path,
                     Reproduction *made, Error *error) {
    const char *path = arena_printf(arena, "%s/original.cubin", job->folder);
    Cubin cubin;
    Str linked;
    if (!ptxas_assemble(arena, &made->ptxas, ptx_path, path, &cubin, error) ||
        !assembly_open(arena, path, &cubin, &made->assembly, error))
        return false;
    made->linked = made->assembly;
    return !origin->link ||
           (nvjitlink_cubin(arena, origin->link, made->assembly.sections.elf.bytes, &linked, error) &&
            assembly_of_bytes(arena, linked, &made->linked, error));
}

static bool reproduces_a_frame(Arena *arena, const Reproduction *reproduction, const Assembly *loaded) {
    VEC_EACH (kernel, &loaded->cubin.kernels)
        if ((kernel->frame_bytes || kernel->stack_bytes) &&
            is_reproduced(arena, reproduction, loaded, kernel->mangled))
            return true;
    return false;
}

static const char *how_to_get(Arena *arena, int release) {
    if (release <= 0) return "";
    return arena_printf(arena, "; to get ptxas %s, run: pip install 'nvidia-cuda-nvcc%s==%s.*'",
                        release_name(arena, release), release < 130 ? "-cu12" : "",
                        release_name(arena, release));
}

Reason reproduce(Arena *arena, const JitJob *job, const Origin *origin, const char *ptx_path,
                 Reproduction *reproduction) {
    Assembly loaded;
    Error error;
    if (!origin->is_drivers && !assembly_of_bytes(arena, job->request->parts[KEY_IMAGE], &loaded, &error))
        return (Reason){REASON_NOT_REPRODUCED, 0, arena_strdup(arena, error.message)};
    Candidates candidates = find_candidates(arena, origin->release, job->facts.driver_version);
    const char *problem = "there is no ptxas for this driver";
    VEC_EACH (candidate, &candidates) {
        *reproduction =
            (Reproduction){.ptxas = {candidate->path, origin->flags}, .release = candidate->release};
        bool is_assembled = assemble(arena, job, origin, ptx_path, reproduction, &error);
        if (is_assembled && (origin->is_drivers || reproduces_a_frame(arena, reproduction, &loaded)))
            return reason_of(REASON_NONE);
        if (candidate != candidates.items) continue;
        const char *release = release_name(arena, candidate->release);
        problem = is_assembled
                      ? arena_printf(arena, "ptxas %s makes other code than %s %s did", release,
                                     origin->maker, release_name(arena, origin->release))
                      : arena_printf(arena, "ptxas %s refuses it (%s)", release,
                                     text_replace_all(arena, str_of(error.message), job->folder, "").data);
    }
    bool has_release = candidates.count && candidates.items[0].release == origin->release;
    return (Reason){
        REASON_NOT_REPRODUCED, 0,
        arena_printf(arena, "%s%s", problem, has_release ? "" : how_to_get(arena, origin->release))};
}
