#include "analysis/clamps.h"

#include "ptx/instruction.h"

enum { LONGEST_CHAIN = 8, MOST_DEFINITIONS = 64 };

// ptxas makes a minimum of no other width.
static bool compares_order(const PtxStatement *statement) {
    return statement->op == OP_SETP && statement->operand_count >= 3 && ptx_type(statement, 0).bytes == 4 &&
           ptx_has(statement, "lt le gt ge ltu leu gtu geu lo ls hi hs");
}

bool may_clamp_float(const PtxStatement *statement) {
    return (statement->op == OP_MIN || statement->op == OP_MAX || compares_order(statement)) &&
           ptx_type(statement, 0).kind == 'f';
}

static int before_copies(const PtxFunction *function, int reg) {
    for (int step = 0; step < LONGEST_CHAIN; step++) {
        const PtxStatement *source = ptx_only_definition(function, reg);
        if (!source || source->op != OP_MOV || ptx_register_at(source, 1) == NONE) break;
        reg = source->operands[1].reg;
    }
    return reg;
}

// The object that one of the statements stores to, or loads from; or NONE.
static int object_accessed(const Frame *frame, const IntVec *statements, bool is_store) {
    VEC_EACH (index, statements)
        if (frame->access_of[*index] != NONE &&
            frame->accesses.items[frame->access_of[*index]].is_store == is_store)
            return frame->accesses.items[frame->access_of[*index]].object;
    return NONE;
}

// Whether `loaded` comes from an array that `other` was stored in, or came from too.
static bool may_be_reloaded(const Analysis *analysis, int loaded, int other) {
    const PtxRegister *registers = analysis->function->registers.items;
    int object = object_accessed(&analysis->frame, &registers[loaded].definitions, false);
    return object != NONE &&
           (object == object_accessed(&analysis->frame, &registers[other].definitions, false) ||
            object_accessed(&analysis->frame, &registers[other].uses, true) != NONE);
}

typedef struct {
    const ValueFlow *flow;
    const PtxStatement *select;
    int sides[2]; // the operands that it chooses between
    int budget;
    Clamp clamp;
} Matcher;

// `compared` is an operand of the comparison, and `side` one of the select's sides. The others are the
// bounds.
static void match_operands(Matcher *matcher, const PtxStatement *comparison, int compared, int side) {
    const Analysis *analysis = matcher->flow->analysis;
    const PtxStatement *select = matcher->select;
    int bound = matcher->sides[1 - side];
    unsigned bounds = operand_constants(matcher->flow, comparison, 3 - compared) &
                      operand_constants(matcher->flow, select, bound) & ~(unsigned)OTHER;
    int left = before_copies(analysis->function, ptx_register_at(comparison, compared)),
        right = before_copies(analysis->function, ptx_register_at(select, matcher->sides[side]));
    if (!bounds || left == NONE || right == NONE) return;
    // What the target of a guarded move held before is not followed.
    if (left != right && matcher->sides[side] != 0 && !may_be_reloaded(analysis, left, right) &&
        !may_be_reloaded(analysis, right, left))
        return;
    Clamp *clamp = &matcher->clamp;
    clamp->bounds |= bounds;
    if (clamp->is_float) return;
    clamp->is_float = ptx_type(comparison, 0).kind == 'f';
    clamp->comparison = comparison;
    clamp->has_literal_bounds =
        ptx_register_at(comparison, 3 - compared) == NONE && ptx_register_at(select, bound) == NONE;
    clamp->has_two_values = left != right;
}

// The other side of an `and` or an `or` may become a constant.
static void match_condition(Matcher *matcher, int predicate, int depth) {
    const Analysis *analysis = matcher->flow->analysis;
    if (predicate == NONE || depth == LONGEST_CHAIN) return;
    VEC_EACH (index, &analysis->function->registers.items[predicate].definitions) {
        const PtxStatement *source = analysis_statement(analysis, *index);
        // In PTX that reuses its predicates, the search would take the square of its length.
        if (depth && --matcher->budget < 0) return;
        for (int i = 0; i < 4 && compares_order(source); i++)
            match_operands(matcher, source, 1 + i / 2, i % 2);
        for (int i = 1; i < source->operand_count && ptx_is(source, "mov not and or xor"); i++)
            match_condition(matcher, ptx_register_at(source, i), depth + 1);
    }
}

Clamp clamp_at(const ValueFlow *flow, const PtxStatement *statement) {
    Matcher matcher = {flow, statement, {1, statement->op == OP_SELP ? 2 : 0}, MOST_DEFINITIONS, {0}};
    if (statement->op == OP_MIN || statement->op == OP_MAX) {
        matcher.clamp.is_float = ptx_type(statement, 0).kind == 'f';
        for (int i = 1; i < statement->operand_count; i++)
            matcher.clamp.bounds |= operand_constants(flow, statement, i);
    } else if ((statement->op == OP_SELP || statement->op == OP_MOV) && ptx_type(statement, 0).bytes == 4) {
        match_condition(&matcher, statement->op == OP_SELP ? ptx_register_at(statement, 3) : statement->guard,
                        0);
    }
    return matcher.clamp;
}
