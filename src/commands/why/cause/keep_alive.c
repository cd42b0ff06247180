#include "commands/why/cause/keep_alive.h"

#include "ptx/instruction.h"

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    bool *is_tainted;  // for each register
    bool *is_affected; // for each statement
    bool *holds_taint; // for each object of the frame
    IntVec pending;    // statements
} Flow;

static void affect(Flow *flow, int statement) {
    if (flow->is_affected[statement]) return;
    flow->is_affected[statement] = true;
    VEC_PUSH(flow->arena, &flow->pending, statement);
}

static void taint(Flow *flow, int reg) {
    if (flow->is_tainted[reg]) return;
    flow->is_tainted[reg] = true;
    VEC_EACH (use, &flow->analysis->function->registers.items[reg].uses) affect(flow, *use);
}

static bool is_write(const PtxStatement *statement) {
    return ptx_does(statement, DOES_STORE) || statement->op == OP_CALL ||
           (statement->kind == PTX_INSTRUCTION && !statement->is_known && !statement->writes.count);
}

static void affect_writes(Flow *flow, const IntVec *blocks) {
    VEC_EACH (b, blocks) {
        const Block *block = &flow->analysis->cfg.blocks.items[*b];
        for (int i = block->first; i < block->end; i++)
            if (is_write(analysis_statement(flow->analysis, i))) affect(flow, i);
    }
}

static void spread(Flow *flow) {
    const Frame *frame = &flow->analysis->frame;
    while (flow->pending.count) {
        int index = flow->pending.items[--flow->pending.count];
        VEC_EACH (reg, &analysis_statement(flow->analysis, index)->writes) taint(flow, *reg);
        const FrameAccess *store =
            frame->access_of[index] == NONE ? NULL : &frame->accesses.items[frame->access_of[index]];
        if (!store || !store->is_store || flow->holds_taint[store->object]) continue;
        flow->holds_taint[store->object] = true;
        VEC_EACH (other, &frame->objects.items[store->object].accesses)
            if (!frame->accesses.items[*other].is_store)
                affect(flow, frame->accesses.items[*other].statement);
    }
}

IntVec keep_alive_find(Arena *arena, const Analysis *analysis, const ControlDependences *controls,
                       const Uses *uses) {
    const PtxFunction *function = analysis->function;
    Flow flow = {.arena = arena,
                 .analysis = analysis,
                 .is_tainted = ARENA_ARRAY(arena, bool, function->registers.count),
                 .is_affected = ARENA_ARRAY(arena, bool, function->statements.count),
                 .holds_taint = ARENA_ARRAY(arena, bool, analysis->frame.objects.count)};
    bool *is_applied = ARENA_ARRAY(arena, bool, controls->count);
    bool *is_walked = ARENA_ARRAY(arena, bool, controls->count);
    VEC_EACH (use, uses)
        if (use->kind == USE_LOAD) affect(&flow, use->statement);
    while (flow.pending.count) {
        spread(&flow);
        for (size_t i = 0; i < controls->count; i++) {
            const ControlDependence *control = &controls->items[i];
            if (is_applied[i] || !flow.is_tainted[control->condition]) continue;
            is_applied[i] = true;
            VEC_EACH (reg, &control->registers) taint(&flow, *reg);
            for (int part = (int)i; part != NONE && !is_walked[part]; part = controls->items[part].inner) {
                is_walked[part] = true;
                affect_writes(&flow, &controls->items[part].blocks);
            }
            VEC_EACH (loop, &control->loops) affect_writes(&flow, &analysis->cfg.loops.items[*loop].blocks);
        }
    }
    IntVec writes = {0};
    for (int i = 0; i < (int)function->statements.count; i++)
        if (flow.is_affected[i] && is_write(analysis_statement(analysis, i)) &&
            analysis->frame.access_of[i] == NONE)
            VEC_PUSH(arena, &writes, i);
    return writes;
}
