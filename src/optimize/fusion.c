// A statement may have many copies in the machine code, or none. One pin must describe them all.
#include "optimize/fusion.h"

#include "analysis/calls.h"
#include "analysis/products.h"
#include "optimize/fusion_reader.h"
#include "optimize/rounding.h"

static Reason obstacle_in(const Analysis *analysis, const CallGraph *graph) {
    for (size_t f = 1; f < graph->functions.count; f++)
        VEC_EACH (statement, &analysis->module->functions.items[graph->functions.items[f]].statements)
            if (is_fusable(statement) || is_approximate(statement) || is_packed(statement))
                return reason_of(REASON_CALLEE_FUSES);
    for (int i = 0; i < (int)analysis->function->statements.count; i++) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        // A narrow sum has nothing to fuse with, unless there is a narrow product.
        if (is_packed(statement) || (ptx_is_unrounded(statement) && !statement->is_known) ||
            (is_product(statement) && !is_plain(statement)))
            return reason_at(analysis, REASON_TYPE_NOT_DECODED, i);
    }
    return rounding_hazard_in_comparisons(analysis);
}

Reason fusion_obstacle(const Analysis *analysis) {
    Arena scratch = {0};
    CallGraph graph;
    calls_walk(&scratch, analysis->module, analysis_function_index(analysis), &graph);
    Reason obstacle = obstacle_in(analysis, &graph);
    arena_free(&scratch);
    return obstacle;
}

static bool is_vanished_product(const Reader *reader, int index) {
    return index != NONE && is_product(analysis_statement(reader->analysis, index)) &&
           !copies_of(&reader->records[index]);
}

// The instructions that ptxas computes with FMAs of their own.
static bool has_own_fmas(const PtxStatement *statement) {
    return ptx_is(statement, "fma mad div rem rcp sqrt") || is_approximate(statement);
}

// ptxas computes -(a * b) as fma(-a, b, -0), and |a * a| likewise. That is the product's
// multiply.
static MachineFloat without_sign_change(const Analysis *analysis, MachineFloat made) {
    if (made.kind != SASS_FMA || !ptx_is(analysis_statement(analysis, made.statement), "neg abs"))
        return made;
    int source = fusion_source_of(analysis, made.statement, 1).statement;
    if (source == NONE || !is_product(analysis_statement(analysis, source))) return made;
    return (MachineFloat){SASS_MULTIPLY, source, NONE};
}

static Reason count_instructions(Arena *arena, Reader *reader, const TaggedKernel *tagged) {
    const Analysis *analysis = reader->analysis;
    VEC_EACH (made, &tagged->floats) {
        if (made->kind == SASS_SCALED_MULTIPLY)
            return reason_at(analysis, REASON_SCALING_MERGED, made->statement);
        if (made->statement == NONE && made->kind == SASS_FMA) return reason_of(REASON_PRODUCT_UNCLEAR);
        if (made->statement == NONE) continue;
        MachineFloat counted = without_sign_change(analysis, *made);
        const PtxStatement *statement = analysis_statement(analysis, counted.statement);
        Record *record = &reader->records[counted.statement];
        record->made[counted.kind]++;
        if (counted.kind != SASS_FMA || has_own_fmas(statement)) continue;
        if (!is_sum(statement) || !is_plain(statement))
            return reason_at(analysis, REASON_PRODUCT_UNCLEAR, counted.statement);
        VEC_PUSH(arena, &record->addends, counted.addend_from);
    }
    return reason_of(REASON_NONE);
}

// Whether every FMA of the sum adds something other than `product`. A product without code of its own may
// still have been folded, or shared with an equal one, and its rival fused instead.
static bool addends_agree(const Reader *reader, int sum, int product, int other) {
    const Record *record = &reader->records[sum];
    if (record->products.count == 1) return true;
    const Analysis *analysis = reader->analysis;
    // Other approximate operations may end in a step that is no multiply.
    bool has_rival = other != NONE && ints_contain(&record->products, other) &&
                     (reader->records[other].made[SASS_MULTIPLY] ||
                      ptx_is(analysis_statement(analysis, other), "mul div"));
    const PtxStatement *statement = analysis_statement(analysis, product);
    if (!has_rival && fusion_operand_constants(reader, statement, 1) &&
        fusion_operand_constants(reader, statement, 2))
        return false;
    // With fewer multiplies than FMAs, one copy of the rival may stand in for `product` in the next.
    if (has_rival && loop_of(analysis, other) == loop_of(analysis, sum) &&
        reader->records[other].made[SASS_MULTIPLY] < record->made[SASS_FMA])
        return false;
    VEC_EACH (from, &record->addends) {
        bool may_be_twin = *from != NONE && is_product(analysis_statement(analysis, *from)) &&
                           !ints_contain(&record->products, *from);
        if (has_rival ? *from != other : *from == product || may_be_twin) return false;
    }
    return true;
}

static bool may_multiply_by_one(const Reader *reader, int index) {
    const PtxStatement *product = analysis_statement(reader->analysis, index);
    return (fusion_operand_constants(reader, product, 1) | fusion_operand_constants(reader, product, 2)) &
           MAY_BE_UNIT;
}

// A copy whose operands are all constants is folded, unfused, and leaves no code. One that multiplies another
// product by one is dropped, and the sum then fuses with that other product.
static bool may_fold_unseen(const Reader *reader, int sum, const Pin *pin) {
    const PtxStatement *product = analysis_statement(reader->analysis, pin->product);
    if (may_multiply_by_one(reader, pin->product) && reader->records[pin->product].products.count)
        return true;
    return fusion_operand_constants(reader, product, 1) && fusion_operand_constants(reader, product, 2) &&
           fusion_operand_constants(reader, analysis_statement(reader->analysis, sum), 3 - pin->operand);
}

// A quotient that only a sum in its block uses is fused with it wherever nothing else can be.
static bool is_private_quotient(const Reader *reader, int index, int sum) {
    const Analysis *analysis = reader->analysis;
    if (index == NONE || analysis->cfg.block_of[index] != analysis->cfg.block_of[sum]) return false;
    const PtxStatement *statement = analysis_statement(analysis, index);
    if (statement->op != OP_DIV || !is_approximate(statement) || !is_plain(statement)) return false;
    const PtxRegister *result = &analysis->function->registers.items[statement->operands[0].reg];
    return result->definitions.count == 1 && result->uses.count == 1 && result->uses.items[0] == sum &&
           analysis_statement(analysis, sum)->guard == NONE;
}

static bool agree_on_flushing(const PtxStatement *product, const PtxStatement *sum) {
    return ptx_has(product, "ftz") == ptx_has(sum, "ftz") && !ptx_has(product, "sat") &&
           ptx_type(product, 0).bytes == ptx_type(sum, 0).bytes;
}

static void note_doubt(Reader *reader, ReasonCode code, int statement) {
    if (!reader->doubt.code) reader->doubt = reason_at(reader->analysis, code, statement);
}

static void set_pin(Reader *reader, int sum, Pin pin) {
    reader->pins[sum] = pin;
    if (pin.action == PIN_FUSE) reader->pins[pin.product].action = PIN_FACTOR;
}

// False if neither operand is a product that can be inside the sum.
static bool read_fused_sum(Reader *reader, int sum) {
    const Analysis *analysis = reader->analysis;
    Source sources[] = {fusion_source_of(analysis, sum, 1), fusion_source_of(analysis, sum, 2)};
    bool vanished[] = {is_vanished_product(reader, sources[0].statement),
                       is_vanished_product(reader, sources[1].statement)};
    if (vanished[0] && vanished[1]) note_doubt(reader, REASON_PRODUCT_UNCLEAR, sum);
    bool has_product = vanished[0] || vanished[1];
    Pin guess = {0};
    for (int side = 0; side < 2; side++) {
        Pin pin = {has_product ? PIN_FUSE : PIN_LEAVE, sources[side].statement, side + 1,
                   sources[side].is_negated};
        if (!(has_product ? vanished[side] : is_private_quotient(reader, pin.product, sum)) ||
            !agree_on_flushing(analysis_statement(analysis, pin.product), analysis_statement(analysis, sum)))
            continue;
        if (addends_agree(reader, sum, pin.product, sources[1 - side].statement)) {
            if (may_fold_unseen(reader, sum, &pin)) note_doubt(reader, REASON_FUSED_UNEVENLY, sum);
            set_pin(reader, sum, pin);
            return true;
        }
        if (!guess.operand) guess = pin;
    }
    note_doubt(reader, REASON_PRODUCT_UNCLEAR, sum);
    set_pin(reader, sum, guess);
    return guess.operand;
}

static ReasonCode read_sum(Reader *reader, int sum) {
    const Record *record = &reader->records[sum];
    for (int position = 1; position <= 2 && !copies_of(record); position++) {
        if (!is_vanished_product(reader, fusion_source_of(reader->analysis, sum, position).statement))
            continue;
        // Most likely it shares the FMA of an equal sum.
        note_doubt(reader, REASON_SUM_VANISHED, sum);
        return read_fused_sum(reader, sum) ? REASON_NONE : REASON_SUM_VANISHED;
    }
    if (!record->made[SASS_FMA]) return REASON_NONE;
    if (record->made[SASS_FMA] < copies_of(record)) return REASON_FUSED_UNEVENLY;
    return read_fused_sum(reader, sum) ? REASON_NONE : REASON_PRODUCT_UNCLEAR;
}

// Whether all that reads the result of `definition`, which holds `product`, is sums that are fused with it.
static bool is_only_fused(const Reader *reader, int product, int definition, int depth) {
    const Analysis *analysis = reader->analysis;
    int reg = ptx_register_at(analysis_statement(analysis, definition), 0);
    VEC_EACH (use, &analysis->function->registers.items[reg].uses) {
        int reaching = fusion_definition_at(analysis, *use, reg);
        if (!cfg_is_reachable(&analysis->cfg, *use) || (reaching != NONE && reaching != definition)) continue;
        const Pin *pin = &reader->pins[*use];
        if (reaching == NONE) return false;
        if (is_copy(analysis_statement(analysis, *use))
                ? depth == LONGEST_CHAIN || !is_only_fused(reader, product, *use, depth + 1)
                : pin->action != PIN_FUSE || pin->product != product)
            return false;
    }
    return true;
}

// Otherwise a product vanishes by being unused, or equal to another. Rounding it is then right, provided that
// no FMA can hold it unseen, and that it was not dropped as a multiplication by one.
static bool is_accounted_for(const Reader *reader, int product) {
    if (is_only_fused(reader, product, product, 0)) return true;
    VEC_EACH (sum, &reader->records[product].sums)
        if (reader->records[*sum].made[SASS_FMA] && reader->pins[*sum].product != product) return false;
    return !may_multiply_by_one(reader, product);
}

static Reason read_statements(Reader *reader) {
    const Analysis *analysis = reader->analysis;
    int count = (int)analysis->function->statements.count;
    for (int i = 0; i < count; i++) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        if (!is_sum(statement) || !is_plain(statement) || !cfg_is_reachable(&analysis->cfg, i)) continue;
        ReasonCode problem = read_sum(reader, i);
        if (problem) return reason_at(analysis, problem, i);
    }
    for (int i = 0; i < count; i++)
        if (is_vanished_product(reader, i) && cfg_is_reachable(&analysis->cfg, i) &&
            !is_accounted_for(reader, i))
            note_doubt(reader, REASON_PRODUCT_VANISHED, i);
    return reason_of(REASON_NONE);
}

static bool leaves_a_sum_unrounded(const Reader *reader) {
    for (size_t i = 0; i < reader->analysis->function->statements.count; i++)
        if (reader->pins[i].action == PIN_LEAVE) return true;
    return false;
}

FusionReading fusion_read(const Analysis *analysis, const TaggedKernel *tagged, Pin *pins) {
    if (tagged->refusal.code) return (FusionReading){.refusal = tagged->refusal};
    Arena scratch = {0};
    Reader reader = {analysis,
                     ARENA_ARRAY(&scratch, Record, analysis->function->statements.count),
                     ARENA_ARRAY(&scratch, unsigned char, analysis->function->registers.count),
                     pins,
                     NULL,
                     {0}};
    Pairs pairs = pairs_find(&scratch, analysis, PAIRS_ANY_MULTIPLY);
    VEC_EACH (pair, &pairs.list) {
        VEC_PUSH(&scratch, &reader.records[pair->sum].products, pair->product);
        VEC_PUSH(&scratch, &reader.records[pair->product].sums, pair->sum);
    }
    fusion_find_constants(&scratch, &reader);
    Reason problem = pairs.overflow == NONE ? count_instructions(&scratch, &reader, tagged)
                                            : reason_at(analysis, REASON_PRODUCT_UNCLEAR, pairs.overflow);
    if (!problem.code) problem = read_statements(&reader);
    if (!problem.code && !reader.doubt.code) reader.doubt = fusion_find_hidden_copy(&scratch, &reader);
    // Only pins that leave ptxas no choice can be proved.
    if (!problem.code && leaves_a_sum_unrounded(&reader)) problem = reader.doubt;
    arena_free(&scratch);
    return (FusionReading){problem, reader.doubt};
}
