#include "commands/why/advice/sample_plan.h"

#include "optimize/plan_check.h"
#include "ptx/instruction.h"

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    bool *has; // for each register
    IntVec pending;
} Slice;

static void add(Slice *slice, int reg) {
    if (reg == NONE || slice->has[reg]) return;
    slice->has[reg] = true;
    VEC_PUSH(slice->arena, &slice->pending, reg);
}

static bool is_set_outside(const Cfg *cfg, const PtxRegister *reg, int loop) {
    VEC_EACH (definition, &reg->definitions)
        if (!loop_contains_statement(cfg, loop, *definition)) return true;
    return false;
}

// Adds what the pending registers are computed from, and what ends the loops that they count with.
static void close_slice(Slice *slice) {
    const Cfg *cfg = &slice->analysis->cfg;
    while (slice->pending.count) {
        const PtxRegister *reg =
            &cfg->function->registers.items[slice->pending.items[--slice->pending.count]];
        VEC_EACH (definition, &reg->definitions) {
            const PtxStatement *statement = analysis_statement(slice->analysis, *definition);
            if (ptx_address(statement)) continue;
            VEC_EACH (source, &statement->reads) add(slice, *source);
            for (int loop = cfg->blocks.items[cfg->block_of[*definition]].loop;
                 loop != NONE && is_set_outside(cfg, reg, loop); loop = cfg->loops.items[loop].parent)
                VEC_EACH (block, &cfg->loops.items[loop].blocks)
                    if (loop_exits_from(cfg, loop, *block)) add(slice, cfg_condition(cfg, *block));
        }
    }
}

static bool is_indexed_by_arguments(const Analysis *analysis, const FrameObject *object) {
    unsigned dependence = 0;
    VEC_EACH (index, &object->accesses)
        dependence |= address_dependence(analysis, analysis->frame.accesses.items[*index].statement);
    return object->escape == ESCAPE_NONE && dependence == ON_PARAMETER;
}

static void add_entry(Arena *arena, const PtxModule *module, const PtxFunction *function,
                      const Kernel *kernel, Plan *plan) {
    Arena scratch = {0};
    Analysis analysis;
    ptx_analyse(&scratch, module, function, &analysis);
    Slice slice = {&scratch, &analysis, ARENA_ARRAY(&scratch, bool, function->registers.count), {0}};
    VEC_EACH (object, &analysis.frame.objects) {
        if (!is_indexed_by_arguments(&analysis, object)) continue;
        VEC_EACH (index, &object->accesses)
            add(&slice,
                ptx_address(analysis_statement(&analysis, analysis.frame.accesses.items[*index].statement))
                    ->reg);
    }
    Arguments arguments =
        slice.pending.count ? arguments_find(&scratch, function, analysis.constants) : (Arguments){0};
    close_slice(&slice);
    PlanEntry entry = {
        .mangled = kernel->mangled, .arch = kernel->arch, .code = plan_fingerprint(function), .carveout = -1};
    VEC_EACH (argument, &arguments) {
        bool is_needed = false;
        VEC_EACH (reg, &argument->registers) is_needed |= slice.has[*reg];
        ConstantArgument constant = argument_as_constant(argument);
        constant.value = SAMPLE_VALUE;
        if (is_needed && argument->kind == ARGUMENT_INTEGER) constants_add(arena, &entry.constants, constant);
    }
    if (plan_entry_is_specialised(&entry)) VEC_PUSH(arena, plan, entry);
    arena_free(&scratch);
}

Plan sample_plan(Arena *arena, const PtxModule *module, const KernelVec *kernels) {
    Plan plan = {0};
    VEC_EACH (kernel, kernels) {
        int index = map_get(&module->function_index, str_of(kernel->mangled));
        if (kernel->frame_bytes > 0 && index != NONE)
            add_entry(arena, module, &module->functions.items[index], kernel, &plan);
    }
    return plan;
}
