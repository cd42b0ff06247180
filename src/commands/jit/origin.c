#include "commands/jit/origin.h"

#include "binary/bytes.h"
#include "binary/cubin_format.h"
#include "commands/jit/nvjitlink.h"
#include "gpu/arch.h"
#include "ptx/parse.h"

static Reason no_ptx(const char *why) {
    return (Reason){REASON_NO_PTX, 0, why};
}

// The driver compiles for the GPU at hand, with the features of the PTX's own target.
static Reason flags_of_driver(Arena *arena, const JitFacts *facts, Str ptx, StringVec *flags) {
    enum {
        MAX_REGISTERS = 0,
        OPTIMIZATION = 7,
        DEBUG_INFO = 11,
        LINE_INFO = 13,
        CACHE_MODE = 14,
        BEST_LEVEL = 4
    };
    PtxModule module;
    Error error;
    char suffix = 0;
    if (!ptx_parse(arena, "the PTX", ptx, &module, &error))
        return (Reason){REASON_OPTIMIZER_FAILED, 0, arena_strdup(arena, error.message)};
    arch_parse_name(module.target, &(int){0}, &suffix);
    VEC_PUSH(arena, flags, arena_printf(arena, "-arch=%s", arch_name(facts->arch, suffix).text));
    if (facts->option_count > MOST_JIT_OPTIONS)
        return (Reason){REASON_NOT_REPRODUCED, 0, "the driver was given too many options"};
    for (int i = 0; i < facts->option_count; i++) {
        int id = facts->options[i].id, value = facts->options[i].value;
        if (id == DEBUG_INFO && value) return reason_of(REASON_DEBUG_BUILD);
        if (id == MAX_REGISTERS && value)
            VEC_PUSH(arena, flags, arena_printf(arena, "-maxrregcount=%d", value));
        if (id == LINE_INFO && value) VEC_PUSH(arena, flags, "-lineinfo");
        if (id != MAX_REGISTERS && id != LINE_INFO && id != DEBUG_INFO && !(id == CACHE_MODE && !value) &&
            !(id == OPTIMIZATION && value == BEST_LEVEL))
            return (Reason){REASON_NOT_REPRODUCED, 0,
                            arena_printf(arena, "the driver was given the CUjit_option %d", id)};
    }
    return reason_of(REASON_NONE);
}

// A cubin notes the options that it was assembled with, from CUDA 12.8 on.
static void read_cubin(Arena *arena, const ElfView *elf, Origin *origin) {
    Cubin target = {0};
    cubin_read_target(elf, &target);
    origin->release = target.toolkit;
    for (Str rest = cubin_assembler_options(elf); rest.size;) {
        Str word = str_split(&rest, ' ');
        if (word.size && !str_in(word, "-c --compile-only -v --verbose"))
            VEC_PUSH(arena, &origin->flags, arena_copy(arena, word.data, word.size));
    }
    if (!origin->flags.count)
        VEC_PUSH(arena, &origin->flags,
                 arena_printf(arena, "-arch=%s", arch_name(target.arch, target.arch_suffix).text));
}

// Empty unless there is one input, of this kind.
static Str only_input(const Record *source, uint32_t kind) {
    bool is_one = source->count == SOURCE_INPUTS + 2 && bytes_u32(source->parts[SOURCE_INPUTS], 0) == kind;
    return is_one ? source->parts[SOURCE_INPUTS + 1] : (Str){0};
}

static Reason read_source(Arena *arena, const Record *source, Origin *origin) {
    origin->source = source;
    origin->maker = source->parts[SOURCE_MAKER].data;
    origin->is_drivers = strcmp(origin->maker, MAKER_DRIVER) == 0;
    if (strcmp(origin->maker, MAKER_NVRTC) == 0 || strcmp(origin->maker, MAKER_WARP) == 0) {
        origin->ptx = source->parts[SOURCE_INPUTS + 1];
    } else if (origin->is_drivers) {
        origin->ptx = only_input(source, CU_INPUT_PTX);
    } else if (nvjitlink_optimizes(source)) {
        origin->is_from_lto = true;
    } else {
        origin->ptx = only_input(source, NVJITLINK_INPUT_PTX);
        origin->needs_link = true;
        VEC_PUSH(arena, &origin->flags, "--compile-only");
    }
    if (origin->ptx.size || origin->is_from_lto) return reason_of(REASON_NONE);
    return no_ptx(arena_printf(arena, "%s joined several inputs, or one that was no PTX", origin->maker));
}

Reason origin_find(Arena *arena, const JitJob *job, Origin *origin) {
    Str image = job->request->parts[KEY_IMAGE];
    *origin = (Origin){0};
    if (!elf_view_has_magic(image)) {
        int version = job->facts.driver_version;
        *origin =
            (Origin){.ptx = image, .release = version / 1000 * 10 + version % 1000 / 10, .is_drivers = true};
        return flags_of_driver(arena, &job->facts, image, &origin->flags);
    }
    // It lasts as long as this process.
    static Record source;
    Record key = source_key(image);
    ElfView elf;
    if (!store_load(job->cache, &key, &source) || source.count < SOURCE_INPUTS + 2 ||
        !elf_view_open(image, &elf, &(Error){0}))
        return no_ptx("it was loaded as a cubin, whose compile kernfit has not seen");
    read_cubin(arena, &elf, origin);
    return read_source(arena, &source, origin);
}
