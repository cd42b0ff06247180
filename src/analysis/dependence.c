#include "analysis/dependence.h"

#include "analysis/control_dependence.h"
#include "ptx/instruction.h"

typedef struct {
    const Cfg *cfg;
    Dependence *result;
    unsigned from_calls;
    bool *is_fenced;                  // for each block: in a loop where even a plain load can be a poll
    bool polled_local, polled_shared; // something that depends on a poll was stored there
    bool changed;
} Solver;

static bool may_be_global(const PtxStatement *statement) {
    return ptx_space(statement) == PTX_GLOBAL || ptx_space(statement) == PTX_GENERIC;
}

bool ptx_is_poll(const PtxStatement *statement) {
    if (statement->kind != PTX_INSTRUCTION || !statement->writes.count || !may_be_global(statement))
        return false;
    if (!statement->is_known) return ptx_address(statement) != NULL;
    return statement->op == OP_ATOM ||
           (statement->op == OP_LD && ptx_has(statement, "volatile relaxed acquire mmio cv cg"));
}

static unsigned of_special_register(Str name) {
    if (!str_starts_with(name, "%")) return 0;
    if (str_starts_with(name, "%tid") || str_starts_with(name, "%lane")) return ON_THREAD | DIVERGENT;
    return str_is(name, "%warpid") ? ON_THREAD : ON_BLOCK;
}

static unsigned of_load(const Solver *solver, int index) {
    const PtxFunction *function = solver->cfg->function;
    const PtxStatement *statement = &function->statements.items[index];
    unsigned polled_local = solver->polled_local ? ON_POLL : 0,
             polled_shared = solver->polled_shared ? ON_POLL : 0;
    unsigned fenced =
        solver->is_fenced[solver->cfg->block_of[index]] && !ptx_has(statement, "nc") ? ON_POLL : 0;
    switch (ptx_space(statement)) {
    case PTX_PARAM: {
        bool is_result = statement->variables.count &&
                         function->variables.items[statement->variables.items[0]].statement != NONE;
        if (is_result) return ON_LOAD | DIVERGENT | solver->from_calls | polled_local;
        return function->is_kernel ? ON_PARAMETER : ON_PARAMETER | DIVERGENT | solver->from_calls;
    }
    case PTX_LOCAL: return ON_LOAD | DIVERGENT | polled_local;
    case PTX_SHARED: return ON_LOAD | polled_shared;
    case PTX_GENERIC: return ON_LOAD | DIVERGENT | polled_local | polled_shared | fenced;
    case PTX_GLOBAL: return ON_LOAD | fenced;
    case PTX_CONST: return ON_LOAD;
    }
    return ON_LOAD;
}

// threadIdx.x / 32 is the usual way to number warps, in blocks whose rows are whole warps.
static bool is_warp_number(const PtxFunction *function, const PtxStatement *statement) {
    if (statement->op != OP_SHR || statement->operand_count != 3 || statement->operands[2].value < 5)
        return false;
    const PtxStatement *source = ptx_only_definition(function, ptx_register_at(statement, 1));
    return source && source->op == OP_MOV && source->operand_count == 2 &&
           str_is(source->operands[1].name, "%tid.x");
}

// With a width below 32, each part of the warp reads a lane of its own. Bits 8 to 12 of c say so.
static bool spans_warp(const PtxFunction *function, const PtxStatement *shuffle) {
    if (shuffle->operand_count < 4) return false;
    const PtxOperand *c = &shuffle->operands[3];
    const PtxStatement *source = ptx_only_definition(function, c->reg);
    if (source && source->op == OP_MOV && source->operand_count == 2) c = &source->operands[1];
    return c->kind == PTX_INTEGER && !(c->value & 0x1f00);
}

static unsigned of_reads(const Solver *solver, const PtxStatement *statement) {
    unsigned found = 0;
    VEC_EACH (reg, &statement->reads) found |= solver->result->of_register[*reg];
    return found;
}

static unsigned of_result(const Solver *solver, int index) {
    const PtxFunction *function = solver->cfg->function;
    const PtxStatement *statement = &function->statements.items[index];
    unsigned found = of_reads(solver, statement) | (ptx_is_poll(statement) ? ON_POLL : 0);
    for (int i = 1; i < statement->operand_count; i++)
        if (statement->operands[i].kind == PTX_SYMBOL)
            found |= of_special_register(statement->operands[i].name);
    if (ptx_does(statement, DOES_TEXTURE)) return found | ON_LOAD;
    if (statement->op == OP_CALL) return found | ON_LOAD | DIVERGENT | solver->from_calls;
    if (!statement->is_known || ptx_does(statement, DOES_PER_LANE))
        return found | of_load(solver, index) | DIVERGENT;
    if (ptx_does(statement, DOES_LOAD)) return found | of_load(solver, index);
    int lane = ptx_register_at(statement, 2);
    bool broadcasts = statement->op == OP_SHFL && ptx_has(statement, "idx") &&
                      spans_warp(function, statement) &&
                      (lane == NONE || !(solver->result->of_register[lane] & DIVERGENT));
    if (broadcasts || ptx_does(statement, DOES_UNIFORM) || is_warp_number(function, statement))
        return found & ~(unsigned)DIVERGENT;
    return found;
}

static void add_to(Solver *solver, unsigned *flags, unsigned more) {
    solver->changed |= (more & ~*flags) != 0;
    *flags |= more;
}

static void note_polled_store(Solver *solver, const PtxStatement *statement) {
    if (!ptx_does(statement, DOES_STORE) || ptx_does(statement, DOES_TEXTURE)) return;
    PtxSpace space = ptx_space(statement);
    bool local = space == PTX_LOCAL || space == PTX_PARAM || space == PTX_GENERIC;
    bool shared = space == PTX_SHARED || space == PTX_GENERIC;
    solver->changed |= (local && !solver->polled_local) || (shared && !solver->polled_shared);
    solver->polled_local |= local;
    solver->polled_shared |= shared;
}

static void apply_control(Solver *solver, const ControlDependences *controls) {
    const Cfg *cfg = solver->cfg;
    Arena scratch = {0};
    bool *is_polled = ARENA_ARRAY(&scratch, bool, controls->count);
    for (size_t i = controls->count; i-- > 0;) {
        const ControlDependence *control = &controls->items[i];
        unsigned flags = solver->result->of_register[control->condition];
        VEC_EACH (reg, &control->registers) add_to(solver, &solver->result->of_register[*reg], flags);
        VEC_EACH (loop, &control->loops) add_to(solver, &solver->result->of_loop_exit[*loop], flags);
        is_polled[i] = flags & ON_POLL;
    }
    const bool *is_under_poll = control_dependent_blocks(&scratch, cfg, controls, is_polled);
    for (size_t i = 0; i < cfg->function->statements.count; i++)
        if (is_under_poll[cfg->block_of[i]]) note_polled_store(solver, &cfg->function->statements.items[i]);
    arena_free(&scratch);
}

// A fence makes a plain load see other blocks' writes. A poll with a barrier lets one thread pass on
// what it saw, through any memory.
static bool can_watch_with_plain_loads(const Cfg *cfg, int loop, bool callee_polls) {
    bool polls = false, meets = false;
    VEC_EACH (b, &cfg->loops.items[loop].blocks) {
        for (int i = cfg->blocks.items[*b].first; i < cfg->blocks.items[*b].end; i++) {
            const PtxStatement *statement = &cfg->function->statements.items[i];
            if (ptx_does(statement, DOES_FENCE) || (callee_polls && statement->op == OP_CALL)) return true;
            polls |= ptx_is_poll(statement);
            meets |= ptx_does(statement, DOES_SYNC) || statement->op == OP_CALL;
        }
    }
    return polls && meets;
}

static bool *find_fenced_blocks(Arena *arena, const Cfg *cfg, bool callee_polls) {
    bool *is_fenced = ARENA_ARRAY(arena, bool, cfg->blocks.count);
    for (int loop = 0; loop < (int)cfg->loops.count; loop++)
        if (can_watch_with_plain_loads(cfg, loop, callee_polls))
            VEC_EACH (b, &cfg->loops.items[loop].blocks) is_fenced[*b] = true;
    return is_fenced;
}

void dependence_find(Arena *arena, const Cfg *cfg, unsigned from_calls, Dependence *dependence) {
    dependence_find_given(arena, cfg, from_calls, NULL, dependence);
}

void dependence_find_given(Arena *arena, const Cfg *cfg, unsigned from_calls, const bool *is_uniform,
                           Dependence *dependence) {
    const PtxFunction *function = cfg->function;
    *dependence = (Dependence){ARENA_ARRAY(arena, unsigned, function->registers.count),
                               ARENA_ARRAY(arena, unsigned, cfg->loops.count)};
    Arena scratch = {0};
    ControlDependences controls = control_dependences_find(&scratch, cfg);
    bool callee_polls = from_calls & ON_POLL;
    Solver solver = {cfg,          dependence,   from_calls, find_fenced_blocks(&scratch, cfg, callee_polls),
                     callee_polls, callee_polls, true};
    while (solver.changed) {
        solver.changed = false;
        VEC_EACH (b, &cfg->order) {
            for (int i = cfg->blocks.items[*b].first; i < cfg->blocks.items[*b].end; i++) {
                const PtxStatement *statement = &function->statements.items[i];
                unsigned flags = statement->writes.count ? of_result(&solver, i) : 0;
                if (is_uniform && is_uniform[i]) flags &= ~(unsigned)DIVERGENT;
                VEC_EACH (reg, &statement->writes) add_to(&solver, &dependence->of_register[*reg], flags);
                if (of_reads(&solver, statement) & ON_POLL) note_polled_store(&solver, statement);
            }
        }
        apply_control(&solver, &controls);
    }
    arena_free(&scratch);
}
