#include "commands/jit/reproduce.h"

#include "analysis/calls.h"
#include "base/file.h"
#include "base/process.h"
#include "commands/jit/nvjitlink.h"
#include "gpu/arch.h"
#include "ptx/instruction.h"
#include "ptx/parse.h"

#include <stdlib.h>

typedef struct {
    const char *path;
    int release, doubt;
} Candidate;

typedef VEC(Candidate) Candidates;

static const char *release_name(Arena *arena, int release) {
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

// With all that it calls.
static bool is_reproduced(Arena *arena, const Reproduction *reproduction, const Assembly *loaded,
                          const char *kernel) {
    if (!assembly_kernel(loaded, kernel)) return false;
    StringVec changed = verify_originals(arena, loaded, &reproduction->linked);
    VEC_EACH (name, &changed)
        if (strcmp(*name, kernel) == 0 || !assembly_kernel(loaded, *name)) return false;
    return true;
}

static bool may_round(const PtxStatement *statement) {
    return statement->kind == PTX_INSTRUCTION && !ptx_is(statement, "ld st mov selp") &&
           (!statement->is_known || ptx_type(statement, 0).kind == 'f' || ptx_type(statement, 1).kind == 'f');
}

bool is_exact(Arena *arena, const PtxModule *module, const char *kernel) {
    int function = map_get(&module->function_index, str_of(kernel));
    if (function == NONE) return false;
    CallGraph graph;
    calls_walk(arena, module, function, &graph);
    return !calls_any_statement(module, &graph, FROM_START, may_round);
}

bool stands_for(Arena *arena, const Reproduction *reproduction, const Assembly *loaded, const char *kernel) {
    return is_reproduced(arena, reproduction, loaded, kernel) ||
           (reproduction->is_linked_anew && is_exact(arena, &reproduction->module, kernel));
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
    return !origin->needs_link ||
           (nvjitlink_cubin(arena, origin->source, made->assembly.sections.elf.bytes, &linked, error) &&
            assembly_of_bytes(arena, linked, &made->linked, error));
}

static bool stands_for_a_frame(Arena *arena, const Reproduction *reproduction, const Assembly *loaded) {
    VEC_EACH (kernel, &loaded->cubin.kernels)
        if ((kernel->frame_bytes || kernel->stack_bytes) &&
            stands_for(arena, reproduction, loaded, kernel->mangled))
            return true;
    return false;
}

static const char *how_to_get(Arena *arena, int release, int at_hand) {
    if (release <= 0 || release == at_hand) return "";
    return arena_printf(arena, "; to get ptxas %s, run: pip install 'nvidia-cuda-nvcc%s==%s.*'",
                        release_name(arena, release), release < 130 ? "-cu12" : "",
                        release_name(arena, release));
}

const char *describe_mismatch(Arena *arena, const Origin *origin, int release) {
    return arena_printf(arena, "ptxas %s makes other code than %s %s did%s", release_name(arena, release),
                        origin->maker ? origin->maker : "the driver for CUDA",
                        release_name(arena, origin->release), how_to_get(arena, origin->release, release));
}

// `loaded` is NULL for the driver's code.
static Reason try_ptx(Arena *arena, const JitJob *job, const Origin *origin, const Candidates *candidates,
                      Str ptx, const Assembly *loaded, Reproduction *reproduction) {
    const char *ptx_path = arena_printf(arena, "%s/original.ptx", job->folder),
               *problem = arena_printf(arena, "there is no ptxas for this driver%s",
                                       how_to_get(arena, origin->release, UNKNOWN));
    Error error;
    if (!file_write(ptx_path, ptx_bare(ptx), &error) ||
        !ptx_parse(arena, "the PTX", ptx, &reproduction->module, &error))
        return (Reason){REASON_OPTIMIZER_FAILED, 0, arena_strdup(arena, error.message)};
    VEC_EACH (candidate, candidates) {
        reproduction->ptxas = (Ptxas){candidate->path, origin->flags};
        reproduction->release = candidate->release;
        bool is_assembled = assemble(arena, job, origin, ptx_path, reproduction, &error);
        if (is_assembled && (!loaded || stands_for_a_frame(arena, reproduction, loaded)))
            return reason_of(REASON_NONE);
        if (candidate != candidates->items) continue;
        problem =
            is_assembled
                ? describe_mismatch(arena, origin, candidate->release)
                : arena_printf(arena, "ptxas %s refuses it (%s)%s", release_name(arena, candidate->release),
                               text_replace_all(arena, str_of(error.message), ptx_path, "PTX").data,
                               how_to_get(arena, origin->release, candidate->release));
    }
    return (Reason){REASON_NOT_REPRODUCED, 0, problem};
}

// nvJitLink 13.0 can make other code each time, as where it joins loads. So the link is repeated until it
// comes out as the program's did, or seems steady.
static Reason try_links(Arena *arena, const JitJob *job, const Origin *origin, const Candidates *candidates,
                        const Assembly *loaded, Reproduction *reproduction) {
    enum { MOST_STEADY_LINKS = 3, MOST_LINKS = 10 };
    Reason problem = {0};
    Str last = {0}, ptx;
    Error error;
    bool varies = false;
    reproduction->is_linked_anew = true;
    for (int count = 0; count < (varies ? MOST_LINKS : MOST_STEADY_LINKS); count++, last = ptx) {
        if (!nvjitlink_ptx(arena, origin->source, &ptx, &error))
            return (Reason){REASON_NO_PTX, 0, arena_strdup(arena, error.message)};
        if (str_equal(ptx, last)) continue;
        varies = count > 0;
        problem = try_ptx(arena, job, origin, candidates, ptx, loaded, reproduction);
        if (problem.code != REASON_NOT_REPRODUCED || !candidates->count) return problem;
    }
    if (varies && candidates->items[0].release == origin->release)
        problem.detail = "nvJitLink makes other code each time, and none was the program's";
    return problem;
}

Reason reproduce(Arena *arena, const JitJob *job, const Origin *origin, Reproduction *reproduction) {
    Assembly loaded = {0};
    Error error;
    *reproduction = (Reproduction){0};
    if (!origin->is_drivers && !assembly_of_bytes(arena, job->request->parts[KEY_IMAGE], &loaded, &error))
        return (Reason){REASON_NOT_REPRODUCED, 0, arena_strdup(arena, error.message)};
    Candidates candidates = find_candidates(arena, origin->release, job->facts.driver_version);
    if (origin->is_from_lto) return try_links(arena, job, origin, &candidates, &loaded, reproduction);
    return try_ptx(arena, job, origin, &candidates, origin->ptx, origin->is_drivers ? NULL : &loaded,
                   reproduction);
}
