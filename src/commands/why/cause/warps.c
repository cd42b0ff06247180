#include "commands/why/cause/warps.h"

#include "analysis/control_dependence.h"
#include "commands/why/cause/shape.h"
#include "commands/why/input/linking.h"
#include "ptx/instruction.h"

enum { DEEPEST_EXPRESSION = 6, WARP_BITS = 5, MOST_ROUNDS = 6 };

static const PtxStatement *source_of(const Analysis *analysis, const PtxStatement *statement, int operand) {
    const PtxStatement *source = ptx_only_definition(analysis->function, ptx_register_at(statement, operand));
    for (int steps = 0; source && steps < DEEPEST_EXPRESSION; steps++) {
        bool copies = source->op == OP_MOV || (source->op == OP_CVT && ptx_can_evaluate(source));
        if (!copies || ptx_register_at(source, 1) == NONE) break;
        source = ptx_only_definition(analysis->function, ptx_register_at(source, 1));
    }
    return source;
}

static bool reads_special(const PtxStatement *statement, const char *names) {
    return statement && statement->op == OP_MOV && statement->operand_count == 2 &&
           str_in(statement->operands[1].name, names);
}

static Value constant_at(const Analysis *analysis, const PtxStatement *statement, int operand) {
    if (operand >= statement->operand_count) return (Value){0};
    if (reads_special(source_of(analysis, statement, operand), "WARP_SZ")) return value_of(WARP_SIZE);
    return operand_value(&statement->operands[operand], ptx_type(statement, 0), analysis->constants);
}

// These two take the rows of a block to be whole warps.
static bool is_whole_warps(const Analysis *analysis, const PtxStatement *statement, int operand, int depth);

static bool is_same_in_row(const Analysis *analysis, const PtxStatement *statement, int operand) {
    int reg = ptx_register_at(statement, operand);
    return reg == NONE || !(analysis->dependence.of_register[reg] & DIVERGENT) ||
           reads_special(source_of(analysis, statement, operand), "%tid.y %tid.z");
}

static bool is_product_of_warps(const Analysis *analysis, const PtxStatement *product, int depth) {
    return !ptx_has(product, "hi") &&
           ((is_whole_warps(analysis, product, 1, depth) && is_same_in_row(analysis, product, 2)) ||
            (is_whole_warps(analysis, product, 2, depth) && is_same_in_row(analysis, product, 1)));
}

static bool is_whole_warps(const Analysis *analysis, const PtxStatement *statement, int operand, int depth) {
    Value value = constant_at(analysis, statement, operand);
    const PtxStatement *source = source_of(analysis, statement, operand);
    if (value.is_known || !source || depth == DEEPEST_EXPRESSION)
        return value.is_known && value.bits % WARP_SIZE == 0;
    if (source->op == OP_SHL)
        return constant_at(analysis, source, 2).bits >= WARP_BITS && is_same_in_row(analysis, source, 1);
    return source->op == OP_MUL ? is_product_of_warps(analysis, source, depth + 1)
                                : reads_special(source, "%ntid.x");
}

// Before it shifts, a signed division adds a few bits that are made from the sign, which no rank has.
static bool is_sign_correction(const Analysis *analysis, const PtxStatement *shift) {
    const PtxStatement *sign = shift && shift->op == OP_SHR ? source_of(analysis, shift, 1) : NULL;
    return sign && sign->op == OP_SHR && ptx_type(sign, 0).kind == 's' &&
           constant_at(analysis, sign, 2).bits + 1 == 8 * (uint64_t)ptx_type(sign, 0).bytes;
}

// Whether the operand is the lane's number plus whole warps, as blockIdx.x * blockDim.x + threadIdx.x is.
static bool is_rank(const Analysis *analysis, const PtxStatement *statement, int operand, int depth) {
    const PtxStatement *source = source_of(analysis, statement, operand);
    if (!source || depth == DEEPEST_EXPRESSION) return false;
    if (source->op == OP_MAD)
        return is_product_of_warps(analysis, source, 0) && is_rank(analysis, source, 3, depth + 1);
    for (int side = 1; side <= 2 && (source->op == OP_ADD || source->op == OP_OR); side++)
        if (is_whole_warps(analysis, source, side, 0) ||
            is_sign_correction(analysis, source_of(analysis, source, side)))
            return is_rank(analysis, source, 3 - side, depth + 1);
    return reads_special(source, "%tid.x");
}

static bool numbers_warps(const Analysis *analysis, const PtxStatement *statement) {
    if (statement->op != OP_SHR && statement->op != OP_DIV && statement->op != OP_AND &&
        statement->op != OP_BFE)
        return false;
    Value by = constant_at(analysis, statement, 2);
    bool drops_lane =
        statement->op == OP_SHR || statement->op == OP_BFE ? by.bits >= WARP_BITS : by.bits % WARP_SIZE == 0;
    return by.is_known && drops_lane && is_rank(analysis, statement, 1, 0);
}

unsigned warps_of_argument(Graph *graph, Node *caller, int call, int number) {
    const Analysis *analysis = node_analysis(caller);
    const PtxOperand *arguments = ptx_call_arguments(analysis_statement(analysis, call));
    if (!arguments || number >= arguments->count) return DIVERGENT;
    const Dependence *dependence = warps_dependence(graph, caller);
    const PtxOperand *argument = &arguments->items[number];
    unsigned flags = argument->reg != NONE ? dependence->of_register[argument->reg] : 0;
    for (int i = call - 1; i >= 0; i--) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        if (statement->kind == PTX_SCOPE_OPEN || statement->op == OP_CALL) break;
        if (statement->op != OP_ST || !ints_contain(&statement->variables, argument->variable)) continue;
        // An address in the frame is the same in every lane, but what it points to is not.
        VEC_EACH (reg, &statement->reads)
            flags |=
                dependence->of_register[*reg] | (analysis->frame.object_of[*reg] != NONE ? DIVERGENT : 0);
    }
    return flags;
}

static bool *find_uniform_parameters(Graph *graph, const Node *node) {
    int first = function_first_argument(node->function), count = ptx_parameter_count(node->function);
    bool *is_uniform = ARENA_ARRAY(&graph->scratch, bool, node->function->variables.count);
    for (int i = first; i < count; i++) is_uniform[i] = true;
    VEC_EACH (caller, &graph->nodes) {
        VEC_EACH (edge, &caller->calls)
            for (int i = first; edge->callee == node - graph->nodes.items && i < count; i++)
                is_uniform[i] = is_uniform[i] &&
                                !(warps_of_argument(graph, caller, edge->statement, i - first) & DIVERGENT);
    }
    return is_uniform;
}

static bool is_early_return(const Cfg *cfg, const Block *branch) {
    VEC_EACH (to, &branch->successors) {
        int at = cfg->blocks.items[*to].first, end = cfg->blocks.items[*to].end;
        while (at < end && cfg->function->statements.items[at].kind != PTX_INSTRUCTION) at++;
        if (at < end && ptx_does(&cfg->function->statements.items[at], DOES_END)) return true;
    }
    return false;
}

// For each block: whether only some of a warp's lanes may run it, and then meet the others again.
static bool *find_partial_blocks(Arena *arena, const Cfg *cfg, const ControlDependences *controls,
                                 const Dependence *dependence) {
    bool *splits = ARENA_ARRAY(arena, bool, controls->count);
    VEC_EACH (control, controls)
        splits[control - controls->items] = dependence->of_register[control->condition] & DIVERGENT &&
                                            !is_early_return(cfg, &cfg->blocks.items[control->branch]);
    bool *is_partial = control_dependent_blocks(arena, cfg, controls, splits);
    for (size_t loop = 0; loop < cfg->loops.count; loop++)
        if (dependence->of_loop_exit[loop] & DIVERGENT)
            VEC_EACH (block, &cfg->loops.items[loop].blocks) is_partial[*block] = true;
    return is_partial;
}

// For each object of the frame: whether every lane keeps the same contents in it.
static bool *find_uniform_objects(Arena *arena, const Analysis *analysis, const ControlDependences *controls,
                                  const Dependence *dependence) {
    const Frame *frame = &analysis->frame;
    const bool *is_partial = find_partial_blocks(arena, &analysis->cfg, controls, dependence);
    bool *is_uniform = ARENA_ARRAY(arena, bool, frame->objects.count);
    for (size_t i = 0; i < frame->objects.count; i++)
        is_uniform[i] = frame->objects.items[i].escape == ESCAPE_NONE;
    VEC_EACH (access, &frame->accesses) {
        if (!access->is_store) continue;
        const PtxStatement *store = analysis_statement(analysis, access->statement);
        is_uniform[access->object] &= !is_partial[analysis->cfg.block_of[access->statement]];
        VEC_EACH (reg, &store->reads)
            is_uniform[access->object] &= !(dependence->of_register[*reg] & DIVERGENT);
    }
    VEC_EACH (escape, &frame->escapes)
        if (frame->access_of[escape->statement] != NONE)
            is_uniform[frame->accesses.items[frame->access_of[escape->statement]].object] = false;
    return is_uniform;
}

// Takes back the guess for each load that the result contradicts, or for all if `gives_up`.
static bool drop_wrong_guesses(const Analysis *analysis, const Dependence *dependence,
                               const bool *is_uniform_object, const IntVec *loads, bool gives_up,
                               bool *is_uniform) {
    bool has_dropped = false;
    VEC_EACH (load, loads) {
        if (!is_uniform[*load]) continue;
        is_uniform[*load] = !gives_up;
        VEC_EACH (reg, &analysis_statement(analysis, *load)->reads) {
            int object = analysis->frame.object_of[*reg];
            if (dependence->of_register[*reg] & DIVERGENT || (object != NONE && !is_uniform_object[object]))
                is_uniform[*load] = false;
        }
        int access = analysis->frame.access_of[*load];
        if (access != NONE && !is_uniform_object[analysis->frame.accesses.items[access].object])
            is_uniform[*load] = false;
        has_dropped |= !is_uniform[*load];
    }
    return has_dropped;
}

// Marks what is sure to be uniform. Returns the loads that are only guessed to be.
static IntVec mark_uniform(Graph *graph, const Node *node, Arena *arena, bool *is_uniform) {
    const Analysis *analysis = node_analysis(node);
    const bool *is_uniform_parameter = find_uniform_parameters(graph, node);
    bool has_whole_rows = graph->block[0] % WARP_SIZE == 0 || graph->block[1] * graph->block[2] == 1;
    shape_mark_uniform(analysis, graph->block, is_uniform);
    IntVec loads = {0};
    for (int i = 0; i < (int)node->function->statements.count; i++) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        is_uniform[i] |= has_whole_rows && numbers_warps(analysis, statement);
        if (statement->op != OP_LD || !statement->is_known) continue;
        PtxSpace space = ptx_space(statement);
        if (space == PTX_PARAM && statement->variables.count && !statement->reads.count)
            is_uniform[i] = is_uniform_parameter[statement->variables.items[0]];
        if (space == PTX_GENERIC || analysis->frame.access_of[i] != NONE) {
            is_uniform[i] = true;
            VEC_PUSH(arena, &loads, i);
        }
    }
    return loads;
}

const Dependence *warps_dependence(Graph *graph, Node *node) {
    if (node->dependence) return node->dependence;
    const Analysis *analysis = node_analysis(node);
    node->dependence = &analysis->dependence; // for a recursive call to go by
    Arena scratch = {0};
    bool *is_uniform = ARENA_ARRAY(&scratch, bool, node->function->statements.count);
    IntVec loads = mark_uniform(graph, node, &scratch, is_uniform);
    ControlDependences controls =
        loads.count ? control_dependences_find(&scratch, &analysis->cfg) : (ControlDependences){0};
    Dependence *dependence = ARENA_NEW(&graph->scratch, Dependence);
    for (int round = 1;; round++) {
        dependence_find_given(&graph->scratch, &analysis->cfg, 0, is_uniform, dependence);
        const bool *is_uniform_object = find_uniform_objects(&scratch, analysis, &controls, dependence);
        if (!drop_wrong_guesses(analysis, dependence, is_uniform_object, &loads, round == MOST_ROUNDS,
                                is_uniform))
            break;
    }
    arena_free(&scratch);
    return node->dependence = dependence;
}
