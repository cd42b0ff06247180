#include "optimize/shields.h"

#include "analysis/merges.h"
#include "analysis/products.h"
#include "optimize/rounding.h"
#include "passes/specialise.h"
#include "ptx/instruction.h"

// An operand's bit must fit its statement's entry.
enum { MOST_OPERANDS = 8 };

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    const Constants *given;
    ValueFlow flow;
    const bool *was_foldable; // for each register: ptxas may have found it constant in the original
    // For each place:
    bool *is_fresh;          // ptxas may find it constant in the variant
    bool *holds_approximate; // it may hold the very result of an approximate operation
    bool *holds_product;     // or that of a multiply
    IntVec pending;
    unsigned char *shields;
    Reason problem;
} Finder;

static Reason reason_at(const Analysis *analysis, ReasonCode code, int statement) {
    return (Reason){.code = code, .ptx_line = analysis_statement(analysis, statement)->line};
}

static void mark(Finder *finder, bool *marks, int place) {
    if (marks[place]) return;
    marks[place] = true;
    VEC_PUSH(finder->arena, &finder->pending, place);
}

static void mark_results(Finder *finder, bool *marks, int index) {
    VEC_EACH (place, &finder->flow.written[index]) mark(finder, marks, *place);
}

static bool is_multiply(const PtxStatement *statement) {
    return statement->op == OP_MUL && ptx_type(statement, 0).kind == 'f';
}

static bool *find_holders(Finder *finder, bool (*is_source)(const PtxStatement *)) {
    const Analysis *analysis = finder->analysis;
    bool *holds = ARENA_ARRAY(finder->arena, bool, finder->flow.places);
    for (int i = 0; i < (int)analysis->function->statements.count; i++)
        if (is_source(analysis_statement(analysis, i))) mark_results(finder, holds, i);
    while (finder->pending.count) {
        int place = finder->pending.items[--finder->pending.count];
        VEC_EACH (reader, &finder->flow.readers[place])
            if (may_pass_on(&finder->flow, analysis_statement(analysis, *reader), place))
                mark_results(finder, holds, *reader);
    }
    return holds;
}

static bool may_be_constant(const Finder *finder, const PtxOperand *operand) {
    for (int i = 0; i < operand->count; i++)
        if (may_be_constant(finder, &operand->items[i])) return true;
    if (operand->kind != PTX_REGISTER) return operand->kind == PTX_INTEGER || operand->kind == PTX_OTHER;
    return finder->is_fresh[operand->reg] || finder->was_foldable[operand->reg] ||
           !finder->analysis->dependence.of_register[operand->reg];
}

static bool all_may_be_constant(const Finder *finder, const PtxStatement *statement) {
    for (int i = 1; i < statement->operand_count; i++)
        if (!may_be_constant(finder, &statement->operands[i])) return false;
    return statement->operand_count > 1;
}

static bool converts_integer(const PtxStatement *statement) {
    return statement->op == OP_CVT && ptx_type(statement, 0).kind == 'f' &&
           ptx_type(statement, 1).kind != 'f';
}

static bool operand_holds(const bool *holds, const PtxStatement *statement, int position) {
    int reg = ptx_register_at(statement, position);
    return reg != NONE && holds[reg];
}

// Whether ptxas would compute other bits for knowing this operand.
static bool is_sensitive(const Finder *finder, const PtxStatement *statement, int position) {
    return is_approximate(statement) ||
           (is_multiply(statement) && operand_holds(finder->holds_approximate, statement, 3 - position));
}

// Pinning leaves a sum to fuse with a quotient. With a fixed operand, that quotient could leave its loop.
static bool feeds_unrounded_sum(const Analysis *analysis, const PtxStatement *statement) {
    VEC_EACH (result, &statement->writes)
        VEC_EACH (use, &analysis->function->registers.items[*result].uses)
            if (is_fusable(analysis_statement(analysis, *use)) &&
                analysis_statement(analysis, *use)->op != OP_MUL)
                return true;
    return false;
}

// A shield must not hide what the original showed: a constant, or the first of two operations that merge.
static bool may_shield(const Finder *finder, const PtxStatement *statement, int position) {
    int reg = statement->operands[position].reg;
    if (finder->was_foldable[reg] || !statement->is_known || position >= MOST_OPERANDS ||
        !can_shield(&finder->analysis->function->registers.items[reg]))
        return false;
    if (!ptx_is(statement, "rcp div mul")) return true;
    if (statement->op == OP_DIV && feeds_unrounded_sum(finder->analysis, statement)) return false;
    bool is_divisor = statement->op != OP_MUL && position == statement->operand_count - 1;
    if (is_divisor) return !finder->holds_approximate[reg];
    if (!finder->holds_approximate[reg] && !finder->holds_product[reg]) return true;
    // It could have been scaled only by something constant.
    int other = ptx_register_at(statement, 3 - position);
    return other != NONE && !finder->was_foldable[other] && finder->analysis->dependence.of_register[other];
}

// Whether the statement's result may be a constant, now that `place` may be.
static bool passes_constant(Finder *finder, int index, int place) {
    const PtxStatement *statement = analysis_statement(finder->analysis, index);
    bool is_visible = false, is_operand = false;
    for (int i = 1; i < statement->operand_count; i++) {
        if (ptx_register_at(statement, i) != place) continue;
        is_operand = true;
        // A conversion is the cheapest place, as one shield serves all that is computed from it.
        bool is_needed = is_sensitive(finder, statement, i),
             is_wanted = is_needed || converts_integer(statement);
        if (is_wanted && may_shield(finder, statement, i))
            finder->shields[index] |= 1U << (unsigned)i;
        else if (is_needed)
            finder->problem = reason_at(finder->analysis, REASON_GAINS_CONSTANT_OPERAND, index);
        else
            is_visible = true;
    }
    if (is_operand && !is_visible) return false;
    if (!is_operand && is_approximate(statement))
        finder->problem = reason_at(finder->analysis, REASON_GAINS_CONSTANT_OPERAND, index);
    if (statement->op == OP_SELP && ptx_register_at(statement, 3) == place)
        return may_be_constant(finder, &statement->operands[1]) ||
               may_be_constant(finder, &statement->operands[2]);
    // Integer operations fold in too many ways, and a bound or a comparison may be decided by one side.
    bool needs_all = statement->is_known && ptx_type(statement, 0).kind == 'f' &&
                     ptx_is(statement, "add sub mul fma mad div");
    return !needs_all || all_may_be_constant(finder, statement);
}

// Behind `if (x == n)`, ptxas knows x.
static void mark_compared(Finder *finder, const PtxStatement *statement) {
    for (int i = 1; i <= 2 && statement->op == OP_SETP && ptx_has(statement, "eq ne equ neu"); i++) {
        int reg = ptx_register_at(statement, i);
        if (reg != NONE && !finder->analysis->constants[reg].is_known &&
            finder->analysis->dependence.of_register[reg])
            mark(finder, finder->is_fresh, reg);
    }
}

// Any one definition may become the only one, and any store may be forwarded to a load.
static void mark_sources(Finder *finder, int index) {
    const Analysis *analysis = finder->analysis;
    const PtxFunction *kernel = analysis->function;
    const PtxStatement *statement = analysis_statement(analysis, index);
    if (statement->kind != PTX_INSTRUCTION) return;
    bool is_replaced = false;
    for (int i = 0; i < ptx_vector_width(statement); i++)
        is_replaced |= specialised_value(kernel, analysis->constants, finder->given, statement, i).is_known;
    bool is_constant = !ptx_does(statement, DOES_LOAD) && all_may_be_constant(finder, statement);
    VEC_EACH (place, &finder->flow.written[index]) {
        bool is_register = (size_t)*place < kernel->registers.count;
        bool has_rivals = !is_register || (kernel->registers.items[*place].definitions.count > 1 &&
                                           !analysis->constants[*place].is_known);
        if (is_replaced || (is_constant && has_rivals)) mark(finder, finder->is_fresh, *place);
    }
}

static void find_fresh(Finder *finder) {
    const Analysis *analysis = finder->analysis;
    for (int i = 0; i < (int)analysis->function->statements.count; i++) mark_sources(finder, i);
    while (finder->pending.count) {
        int place = finder->pending.items[--finder->pending.count];
        VEC_EACH (reader, &finder->flow.readers[place]) {
            if (!cfg_is_reachable(&analysis->cfg, *reader)) continue;
            mark_compared(finder, analysis_statement(analysis, *reader));
            if (passes_constant(finder, *reader, place)) mark_results(finder, finder->is_fresh, *reader);
        }
    }
}

// ptxas may unroll the variant otherwise, and then fold other copies than it did in the original.
static Reason find_folded_before(const Finder *finder) {
    const Analysis *analysis = finder->analysis;
    for (int i = 0; i < (int)analysis->function->statements.count; i++) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        VEC_EACH (reg, &statement->reads)
            if (is_approximate(statement) && *reg != statement->guard && finder->was_foldable[*reg])
                return reason_at(analysis, REASON_FOLDS_IF_UNROLLED, i);
    }
    return reason_of(REASON_NONE);
}

static Reason find_merge(const Finder *finder) {
    const PtxFunction *kernel = finder->analysis->function;
    bool *is_carried = ARENA_ARRAY(finder->arena, bool, kernel->registers.count),
         *is_foldable = ARENA_ARRAY(finder->arena, bool, kernel->registers.count);
    for (size_t reg = 0; reg < kernel->registers.count; reg++) {
        is_carried[reg] = kernel->registers.items[reg].definitions.count > 1;
        is_foldable[reg] = finder->is_fresh[reg] || finder->was_foldable[reg];
    }
    int second = merge_find(finder->analysis,
                            (Change){.promotes = true, .carried = is_carried, .foldable = is_foldable});
    return second == NONE ? reason_of(REASON_NONE)
                          : reason_at(finder->analysis, REASON_OPERATIONS_MERGE, second);
}

Reason shields_find(const Legality *legality, const Constants *given, unsigned char *shields) {
    const Analysis *analysis = legality->analysis;
    bool has_any = false;
    VEC_EACH (statement, &analysis->function->statements) has_any |= may_merge(statement);
    if (!has_any) return reason_of(REASON_NONE);
    Arena scratch = {0};
    Finder finder = {&scratch,
                     analysis,
                     given,
                     value_flow_build(&scratch, analysis, true),
                     .was_foldable = rounding_foldable_as_it_stands(&scratch, analysis, !legality->has_frame),
                     .shields = shields};
    finder.is_fresh = ARENA_ARRAY(&scratch, bool, finder.flow.places);
    finder.holds_approximate = find_holders(&finder, is_approximate);
    finder.holds_product = find_holders(&finder, is_multiply);
    finder.problem = find_folded_before(&finder);
    if (!finder.problem.code) find_fresh(&finder);
    if (!finder.problem.code) finder.problem = find_merge(&finder);
    arena_free(&scratch);
    return finder.problem;
}
