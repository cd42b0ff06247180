#include "analysis/calls.h"

#include "ptx/instruction.h"

enum { UNSEEN = NONE, RUNNING, FINISHED };

typedef struct {
    int function, statement;
    size_t next_target; // in an indirect call
} Position;

static int parameters_passed(const PtxStatement *call) {
    int count = 0;
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i].kind == PTX_LIST) count += call->operands[i].count;
    return count;
}

// The next function that the indirect call may reach, or NONE.
static int next_target(const PtxModule *module, const PtxStatement *call, Position *at) {
    while (at->next_target < module->pointer_targets.count) {
        int target = module->pointer_targets.items[at->next_target++];
        const PtxFunction *function = &module->functions.items[target];
        // Parameters in registers are not counted.
        if (!function->is_defined || str_contains(function->header, ".reg") ||
            ptx_parameter_count(function) == parameters_passed(call))
            return target;
    }
    return NONE;
}

// Moves past the function's next call, or next target of one. False at the function's end.
static bool next_call(const PtxModule *module, Position *at, Call *call) {
    const PtxFunction *caller = &module->functions.items[at->function];
    for (; at->statement < (int)caller->statements.count; at->statement++, at->next_target = 0) {
        const PtxStatement *statement = &caller->statements.items[at->statement];
        const PtxOperand *target = ptx_callee(statement);
        if (!target) continue;
        bool is_first = !at->next_target;
        *call = (Call){at->function, at->statement, .is_indirect = target->kind != PTX_SYMBOL};
        call->callee = call->is_indirect ? next_target(module, statement, at)
                                         : map_get(&module->function_index, target->name);
        if (call->is_indirect && call->callee != NONE) return true;
        if (!is_first) continue;
        *at = (Position){at->function, at->statement + 1, 0};
        return true;
    }
    return false;
}

void calls_walk(Arena *arena, const PtxModule *module, int function, CallGraph *graph) {
    *graph = (CallGraph){0};
    Arena scratch = {0};
    // By name, so that the work does not grow with the functions that are not reached.
    Map visits = {0};
    VEC(Position) stack = {0};
    VEC_PUSH(&scratch, &stack, (Position){.function = function});
    VEC_PUSH(arena, &graph->functions, function);
    map_put(&scratch, &visits, module->functions.items[function].name, RUNNING);
    while (stack.count) {
        Position *at = &stack.items[stack.count - 1];
        Call call;
        if (!next_call(module, at, &call)) {
            map_put(&scratch, &visits, module->functions.items[at->function].name, FINISHED);
            stack.count--;
            continue;
        }
        const PtxFunction *callee = call.callee == NONE ? NULL : &module->functions.items[call.callee];
        int visit = callee && callee->is_defined ? map_get(&visits, callee->name) : FINISHED;
        call.closes_cycle = visit == RUNNING;
        VEC_PUSH(arena, &graph->calls, call);
        if (!callee || visit != UNSEEN) continue;
        map_put(&scratch, &visits, callee->name, RUNNING);
        VEC_PUSH(arena, &graph->functions, call.callee);
        VEC_PUSH(&scratch, &stack, (Position){.function = call.callee});
    }
    arena_free(&scratch);
}

bool calls_any_statement(const PtxModule *module, const CallGraph *graph, CallsFrom from,
                         bool (*test)(const PtxStatement *)) {
    for (size_t i = from == FROM_CALLEES; i < graph->functions.count; i++)
        VEC_EACH (statement, &module->functions.items[graph->functions.items[i]].statements)
            if (test(statement)) return true;
    return false;
}

int call_taking(const PtxFunction *function, int statement) {
    const PtxStatement *statements = function->statements.items, *store = &statements[statement];
    // A parameter that the body does not declare is the function's own result.
    if (store->op != OP_CALL &&
        (!store->variables.count || function->variables.items[store->variables.items[0]].statement == NONE))
        return NONE;
    for (int i = statement; i < (int)function->statements.count && statements[i].depth >= store->depth; i++)
        if (ptx_callee(&statements[i])) return i;
    return NONE;
}

bool is_system_call(Str name) {
    return str_in(name, "vprintf malloc free __assertfail");
}
