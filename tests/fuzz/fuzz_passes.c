// Every pass, on PTX that the validator accepts. What a pass writes must be valid, unless ptxas rejects the
// input.
//
// The input's first two lines are comments, whose numbers stand in for the user and for ptxas:
//
//   // SOURCE LINK ANCHORS CAP SPILLS BLOCK VALUE... PLACEMENT...
//   // READING...
//
// The first six are as in `Setup`. If BLOCK is not 0, the kernel is specialised for it, and for a VALUE of
// each integer argument. Each placement is forced on all objects in turn, and then each object gets its own.
// A READING says what ptxas made of a floating-point instruction; without any, nothing is pinned.
#include "fuzz.h"

#include "base/file.h"
#include "optimize/fusion.h"
#include "optimize/plan_check.h"
#include "optimize/prepare.h"
#include "optimize/select.h"
#include "passes/pipeline.h"
#include "ptx/instruction.h"
#include "ptx/parse.h"
#include "ptx/validate.h"
#include "toolchain/locate.h"

typedef struct {
    SlabSource source;
    bool awaits_link, anchors_loads;
    int register_cap;
    bool spills_to_shared;
    int block;
} Setup;

static Str whole_input;
static bool is_rejected; // by ptxas

// 0 once the line has run out.
static uint64_t next_number(Str *line) {
    int64_t number = 0;
    while (line->size && !str_to_int(str_split(line, ' '), &number)) number = 0;
    return (uint64_t)number;
}

static Setup read_setup(Str *line) {
    Setup setup;
    setup.source = (SlabSource)(next_number(line) % 3);
    setup.awaits_link = next_number(line) % 2;
    setup.anchors_loads = next_number(line) % 2;
    setup.register_cap = (int)(next_number(line) % 256);
    setup.spills_to_shared = next_number(line) % 2;
    setup.block = (int)(next_number(line) % 1025);
    return setup;
}

static bool ptxas_rejects(Str ptx) {
    Arena arena = {0};
    Ptxas ptxas = {0};
    VEC_PUSH(&arena, &ptxas.flags, "-arch=sm_90");
    const char *folder = NULL;
    Error error;
    bool rejects =
        locate_tool(&arena, "ptxas", &ptxas.path, &error) && temp_folder_create(&arena, &folder, &error) &&
        !assembly_make(&arena, &ptxas, ptx, arena_printf(&arena, "%s/input", folder), &(Assembly){0});
    if (folder) folder_remove(folder);
    arena_free(&arena);
    return rejects;
}

// The passes get only what ptxas has accepted. Asking it is slow, so that is left until it matters.
static void require_valid(Reason reason) {
    if (reason.code != REASON_INVALID_PTX || is_rejected || (is_rejected = ptxas_rejects(whole_input)))
        return;
    note("%s", reason.detail);
    abort();
}

// The two lowest bits give the kind, the next asks for a second copy, and the rest names the addend's source.
static TaggedKernel read_tags(Arena *arena, const PtxFunction *function, Str line) {
    static const SassFloatKind kinds[] = {SASS_OTHER, SASS_ADD, SASS_MULTIPLY, SASS_FMA};
    TaggedKernel tagged = {0};
    for (int i = 0; i < (int)function->statements.count; i++) {
        const PtxStatement *statement = &function->statements.items[i];
        if (!ptx_is(statement, "add sub mul fma div neg") || !ptx_has(statement, "f32 f64")) continue;
        uint64_t reading = next_number(&line);
        MachineFloat made = {kinds[reading % 4], i, (int)(reading / 8 % function->statements.count) - 1};
        for (uint64_t copies = 1 + reading / 4 % 2; made.kind != SASS_OTHER && copies; copies--)
            VEC_PUSH(arena, &tagged.floats, made);
    }
    return tagged;
}

// Replaces the kernel by its pinned form, if these readings allow one.
static void pin(Arena *arena, const PtxModule *module, PtxFunction *function, Str readings) {
    Analysis analysis;
    ptx_analyse(arena, module, function, &analysis);
    TaggedKernel tagged = read_tags(arena, function, readings);
    Pin *pins = ARENA_ARRAY(arena, Pin, function->statements.count);
    if (!tagged.floats.count || fusion_obstacle(&analysis).code ||
        fusion_read(&analysis, &tagged, pins).refusal.code)
        return;
    Clone clone = clone_kernel(function);
    bool has_changed = false;
    PassInput input = {
        .module = module, .original = function, .recipe = &(Recipe){.id = "all"}, .pins = pins};
    require_valid(run_pass(arena, input, pin_fusion, "pin_fusion", 0, &clone, &has_changed));
    *function = clone.function;
}

static Constants read_constants(Arena *arena, const Analysis *analysis, int block, Str *line) {
    const PtxFunction *function = analysis->function;
    Constants constants = {0};
    if (!function->max_threads || block <= function->max_threads)
        constants = (Constants){.block = {block, 1, 1}};
    Arguments arguments = arguments_find(arena, function, analysis->constants);
    VEC_EACH (argument, &arguments) {
        if (argument->kind != ARGUMENT_INTEGER) continue;
        ConstantArgument constant = argument_as_constant(argument);
        constant_set_bits(&constant, next_number(line), argument->bytes);
        constants_add(arena, &constants, constant);
    }
    return constants;
}

// As if ptxas kept every frame of the module, and used few registers.
static Kernel assembled(const PtxModule *module, bool awaits_link) {
    Kernel kernel = kernel_named("k");
    kernel.arch = 90;
    kernel.toolkit = 130;
    kernel.registers = 32;
    kernel.provisional = awaits_link;
    kernel.frame_bytes = 0;
    VEC_EACH (function, &module->functions)
        VEC_EACH (variable, &function->variables)
            if (variable->space == PTX_LOCAL) kernel.frame_bytes += variable->bytes;
    kernel.stack_bytes = kernel.frame_bytes;
    return kernel;
}

static void build_variants(const OptimizeOptions *options, KernelVariants kernel) {
    Arena arena = {0};
    select_variants(&arena, options, &kernel);
    const Legality *legality = &kernel.legality;
    VEC_EACH (variant, &kernel.variants) {
        Clone clone;
        variant->recipe.copies_shared =
            options->slab_source == SLAB_FROM_RUNTIME && legality->before->provisional;
        require_valid(run_passes(&arena, legality->analysis->module, legality->analysis->function,
                                 &variant->recipe, &clone));
    }
    arena_free(&arena);
}

static void rewrite(Arena *arena, const PtxModule *module, const PtxFunction *function, Str line) {
    Setup setup = read_setup(&line);
    Analysis analysis;
    ptx_analyse(arena, module, function, &analysis);
    Kernel before = assembled(module, setup.awaits_link);
    PlanEntry entry = {.registers = setup.register_cap, .spills_to_shared = setup.spills_to_shared};
    if (setup.block && setup.source == SLAB_FROM_RUNTIME)
        entry.constants = read_constants(arena, &analysis, setup.block, &line);
    KernelVariants kernel = {.original = function,
                             .legality = legality_of_kernel(arena, &analysis, &before, setup.source),
                             .entry = &entry,
                             .setbacks.anchors_loads = setup.anchors_loads};
    // An assembly of no architecture cannot be decoded, so no ptxas is asked.
    Optimized optimized = {.module = module,
                           .options = {.slab_source = setup.source, .block_threads = 64},
                           .before = ARENA_NEW(arena, Assembly),
                           .kernels = {&kernel, 1, 1}};
    if (setup.source == SLAB_FROM_RUNTIME) prepare_kernels(arena, NULL, NULL, &optimized);
    require_valid(kernel.constants_declined);
    VEC_EACH (callee, &kernel.not_inlined) require_valid(callee->reason);

    VEC_PUSH(arena, &entry.arrays, PLACE_LOCAL);
    for (Placement placement = PLACE_LOCAL + 1; placement < PLACE_COUNT; placement++) {
        entry.arrays.items[0] = placement;
        build_variants(&optimized.options, kernel);
    }
    for (entry.arrays.count = 0; line.size;)
        VEC_PUSH(arena, &entry.arrays, (Placement)(next_number(&line) % PLACE_COUNT));
    build_variants(&optimized.options, kernel);
}

// Whether each register is as wide as the instruction's type, where no operand may be of another.
static bool has_right_widths(const PtxFunction *function, const PtxStatement *statement) {
    if (!ptx_is(statement, "add sub and or xor not neg div rem fma cvta") &&
        !str_starts_with(statement->opcode, "mul.lo"))
        return true;
    for (int i = 0; i < statement->operand_count; i++) {
        int reg = ptx_register_at(statement, i);
        if (reg != NONE && function->registers.items[reg].type.bytes != ptx_type(statement, 0).bytes)
            return false;
    }
    return true;
}

// Only calls and moves may name what the function does not declare. This keeps the search near real PTX.
static bool is_valid(Arena *arena, const PtxModule *module) {
    VEC_EACH (function, &module->functions) {
        PtxFunction excused = {0};
        VEC_EACH (statement, &function->statements) {
            if (!has_right_widths(function, statement)) return false;
            if (statement->is_known && ptx_is(statement, "call mov"))
                VEC_PUSH(arena, &excused.statements, *statement);
        }
        Error error;
        if (!ptx_validate(module, function, &excused, &error)) return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    whole_input = (Str){(const char *)data, size};
    is_rejected = false;
    Str rest = whole_input;
    Str setup = str_split(&rest, '\n'), readings = str_split(&rest, '\n');
    Arena arena = {0};
    PtxModule module;
    Error error;
    if (ptx_parse(&arena, "input", whole_input, &module, &error) && is_valid(&arena, &module)) {
        VEC_EACH (function, &module.functions) {
            if (!function->is_kernel || !function->is_defined) continue;
            pin(&arena, &module, function, readings);
            rewrite(&arena, &module, function, setup);
        }
    }
    arena_free(&arena);
    return 0;
}
