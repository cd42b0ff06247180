// The PTX parser, its printer, every analysis, and the preview with its manifest, on any text that parses.
#include "fuzz.h"

#include "analysis/analysis.h"
#include "analysis/calls.h"
#include "binary/device_code.h"
#include "optimize/manifest.h"
#include "optimize/table_writer.h"
#include "ptx/parse.h"
#include "ptx/print.h"

static void analyse(Arena *arena, const PtxModule *module) {
    for (size_t i = 0; i < module->functions.count; i++) {
        if (!module->functions.items[i].is_defined) continue;
        Analysis analysis;
        CallGraph calls;
        ptx_analyse(arena, module, &module->functions.items[i], &analysis);
        VEC_EACH (access, &analysis.frame.accesses) address_dependence(&analysis, access->statement);
        calls_walk(arena, module, (int)i, &calls);
    }
}

static void rewrite(const PtxModule *module, OptimizeOptions options) {
    Arena arena = {0};
    Optimized optimized;
    optimize_preview(&arena, module, 90, &options, &optimized);
    optimized_ptx(&arena, &optimized, false);
    json_t *kernels = json_array();
    manifest_add_kernels(&arena, &optimized, kernels);
    manifest_add_candidates(module, kernels);
    table_write(&arena, kernels);
    json_decref(kernels);
    arena_free(&arena);
}

static void rewrite_in_every_way(const PtxModule *module) {
    rewrite(module, (OptimizeOptions){.slab_source = SLAB_FROM_RUNTIME});
    rewrite(module, (OptimizeOptions){.slab_source = SLAB_DECLARED, .block_threads = 64});
    for (Placement placement = PLACE_LOCAL + 1; placement < PLACE_COUNT; placement++)
        rewrite(module,
                (OptimizeOptions){.slab_source = SLAB_FROM_CALLER, .is_forced = true, .forced = placement});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Str input = {(const char *)data, size};
    Arena arena = {0};
    PtxModule module;
    Image target;
    Error error;
    ptx_target(input, &target);
    if (ptx_parse(&arena, "input", input, &module, &error)) {
        Buffer printed = {0};
        ptx_print(&printed, &module, NULL);
        require(str_equal(buffer_view(&printed), input)); // printing is lossless
        buffer_free(&printed);
        analyse(&arena, &module);
        rewrite_in_every_way(&module);
    }
    arena_free(&arena);
    return 0;
}
