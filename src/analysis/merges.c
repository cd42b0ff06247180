#include "analysis/merges.h"

#include "analysis/clamps.h"
#include "analysis/products.h"
#include "ptx/instruction.h"

typedef struct {
    bool (*is_first)(const ValueFlow *flow, const PtxStatement *statement);
    bool (*is_second)(const ValueFlow *flow, const PtxStatement *statement);
    bool needs_divisor;  // the second must divide by the first one's result
    bool needs_only_use; // any other use of that result keeps them apart
} Merge;

enum { ZEROS = PLUS_ZERO | MINUS_ZERO };

static bool converts_float(const PtxStatement *statement) {
    return statement->op == OP_CVT && ptx_has(statement, "rni rzi rmi rpi");
}

bool may_merge(const PtxStatement *statement) {
    return is_approximate(statement) || may_clamp_float(statement) || converts_float(statement);
}

static bool bounds_by_one(const ValueFlow *flow, const PtxStatement *statement) {
    return clamp_at(flow, statement).bounds & UNIT;
}

static bool bounds_by_zero(const ValueFlow *flow, const PtxStatement *statement) {
    return clamp_at(flow, statement).bounds & ZEROS;
}

static bool bounds_float_by_one(const ValueFlow *flow, const PtxStatement *statement) {
    Clamp clamp = clamp_at(flow, statement);
    return clamp.is_float && clamp.bounds & UNIT;
}

static bool bounds_float_by_zero(const ValueFlow *flow, const PtxStatement *statement) {
    Clamp clamp = clamp_at(flow, statement);
    return clamp.is_float && clamp.bounds & ZEROS;
}

static bool approximates(const ValueFlow *flow, const PtxStatement *statement) {
    (void)flow;
    return is_approximate(statement);
}

static bool has_simple_reciprocal(const ValueFlow *flow, const PtxStatement *statement) {
    return is_approximate(statement) && (ptx_is(statement, "rcp ex2 sqrt rsqrt") ||
                                         (statement->op == OP_DIV && operand_constants(flow, statement, 1)));
}

static bool exponentiates(const ValueFlow *flow, const PtxStatement *statement) {
    return approximates(flow, statement) && statement->op == OP_EX2;
}

static bool takes_reciprocal(const ValueFlow *flow, const PtxStatement *statement) {
    return approximates(flow, statement) && ptx_is(statement, "rcp div");
}

static bool converts_flushing(const ValueFlow *flow, const PtxStatement *statement) {
    (void)flow;
    return converts_float(statement) && ptx_has(statement, "ftz");
}

static bool converts_exactly(const ValueFlow *flow, const PtxStatement *statement) {
    return converts_float(statement) && !converts_flushing(flow, statement);
}

// One of two clamps may treat the bits as an integer.
static const Merge merges[] = {
    {bounds_float_by_one, bounds_by_zero, false, false},
    {bounds_by_one, bounds_float_by_zero, false, false},
    {bounds_float_by_zero, bounds_by_one, false, false},
    {bounds_by_zero, bounds_float_by_one, false, false},
    {has_simple_reciprocal, takes_reciprocal, true, false},
    {exponentiates, takes_reciprocal, true, true},
    {approximates, may_scale_slightly, false, false},
    {converts_exactly, converts_flushing, false, false},
    {converts_flushing, converts_exactly, false, false},
};

typedef struct {
    const ValueFlow *flow;
    Change change;
    const Merge *merge;
    bool may_lose_uses;  // a store to an array in registers may be dead, and so may code behind a constant
    bool *is_open;       // for each place: whether a value can pass through it
    bool *is_reached[2]; // for each place: by an old way, and by a new one
    IntVec pending[2];
} Search;

static bool reads_foldable(const Search *search, const PtxStatement *statement) {
    VEC_EACH (reg, &statement->reads)
        if (search->change.foldable && search->change.foldable[*reg]) return true;
    return false;
}

// Whether the result is used outside the source's loop or, with `or_inside`, in a loop without the source.
static bool crosses_loop(const Search *search, const PtxStatement *source, bool or_inside) {
    const PtxFunction *function = search->flow->analysis->function;
    const Cfg *cfg = &search->flow->analysis->cfg;
    if (!search->change.carried) return false;
    int loop = cfg->blocks.items[cfg->block_of[source - function->statements.items]].loop;
    VEC_EACH (reg, &source->writes)
        VEC_EACH (use, &function->registers.items[*reg].uses)
            if (or_inside ? cfg->blocks.items[cfg->block_of[*use]].loop != loop
                          : loop != NONE && !loop_contains_statement(cfg, loop, *use))
                return true;
    return false;
}

// Whether the result may be left with one use of several, or have its one use copied with a loop.
static bool may_change_uses(const Search *search, const PtxStatement *source) {
    VEC_EACH (reg, &source->writes)
        if (search->may_lose_uses && search->flow->analysis->function->registers.items[*reg].uses.count > 1)
            return true;
    return crosses_loop(search, source, true);
}

// Whether a select and its comparison may merge or part for another reason than a new constant.
static bool may_join_comparison(const Search *search, Clamp clamp) {
    bool knows_bound = false;
    for (int i = 1; i <= 2; i++)
        knows_bound |= operand_value(&clamp.comparison->operands[i], ptx_type(clamp.comparison, 0),
                                     search->flow->analysis->constants)
                           .is_known;
    return (clamp.has_two_values && search->change.promotes) ||
           (knows_bound && may_change_uses(search, clamp.comparison));
}

// Whether ptxas may see more in the statement than it did in the original.
static bool gains_operand(const Search *search, const PtxStatement *statement) {
    if (reads_foldable(search, statement)) return true;
    Clamp clamp = clamp_at(search->flow, statement);
    return clamp.comparison &&
           (reads_foldable(search, clamp.comparison) || may_join_comparison(search, clamp));
}

static bool is_object_place(const Analysis *analysis, int place) {
    return place >= object_place(analysis, NONE) - (int)analysis->frame.objects.count;
}

static void reach_results(Search *search, int index, bool is_new) {
    const Analysis *analysis = search->flow->analysis;
    size_t registers = analysis->function->registers.count;
    const PtxStatement *statement = analysis_statement(analysis, index);
    // What leaves an unrolled loop may come from any of several copies.
    is_new |= search->change.is_everything || gains_operand(search, statement) ||
              (search->merge->needs_only_use ? may_change_uses(search, statement)
                                             : crosses_loop(search, statement, false));
    VEC_EACH (place, &search->flow->written[index]) {
        bool by_new =
            is_new || ((size_t)*place < registers ? search->change.carried && search->change.carried[*place]
                                                  : is_object_place(analysis, *place));
        if (!search->is_open[*place] || search->is_reached[by_new][*place]) continue;
        search->is_reached[by_new][*place] = true;
        VEC_PUSH(search->flow->arena, &search->pending[by_new], *place);
    }
}

static int find(Search *search, const Merge *merge) {
    const ValueFlow *flow = search->flow;
    const Analysis *analysis = flow->analysis;
    search->merge = merge;
    for (int is_new = 0; is_new < 2; is_new++)
        search->is_reached[is_new] = ARENA_ARRAY(flow->arena, bool, flow->places);
    for (int i = 0; i < (int)analysis->function->statements.count; i++)
        if (merge->is_first(flow, analysis_statement(analysis, i))) reach_results(search, i, false);
    for (int is_new = 0; is_new < 2; is_new++) {
        while (search->pending[is_new].count) {
            int place = search->pending[is_new].items[--search->pending[is_new].count];
            VEC_EACH (reader, &flow->readers[place]) {
                const PtxStatement *user = analysis_statement(analysis, *reader);
                if (merge->is_second(flow, user) && (is_new || gains_operand(search, user)) &&
                    (!merge->needs_divisor || ptx_register_at(user, user->operand_count - 1) == place))
                    return *reader;
                if (may_pass_on(flow, user, place)) reach_results(search, *reader, is_new);
            }
        }
    }
    return NONE;
}

// A select that merges with its comparison no longer flushes.
static int find_flushing_select(const Search *search) {
    const Analysis *analysis = search->flow->analysis;
    for (int i = 0; i < (int)analysis->function->statements.count; i++) {
        const PtxStatement *select = analysis_statement(analysis, i);
        Clamp clamp = clamp_at(search->flow, select);
        if (!clamp.comparison || !(clamp.bounds & ZEROS) || !ptx_has(clamp.comparison, "ftz")) continue;
        if (clamp.has_literal_bounds ? may_join_comparison(search, clamp)
                                     : search->change.is_everything || gains_operand(search, select))
            return i;
    }
    return NONE;
}

int merge_find(const Analysis *analysis, Change change) {
    bool has_any = false;
    VEC_EACH (statement, &analysis->function->statements) has_any |= may_merge(statement);
    if (!has_any) return NONE;
    Arena scratch = {0};
    ValueFlow flow = value_flow_build(&scratch, analysis, change.promotes);
    Search search = {&flow, change,
                     .may_lose_uses = change.promotes ||
                                      (change.foldable &&
                                       memchr(change.foldable, true, analysis->function->registers.count)),
                     .is_open = memset(ARENA_ARRAY(&scratch, bool, flow.places), true, flow.places)};
    for (int object = 0; change.promoted && object < (int)analysis->frame.objects.count; object++)
        search.is_open[object_place(analysis, object)] = change.promoted[object];
    int found = find_flushing_select(&search);
    for (size_t i = 0; i < COUNT_OF(merges) && found == NONE; i++) found = find(&search, &merges[i]);
    arena_free(&scratch);
    return found;
}
