#include "optimize/rounding.h"

#include "analysis/calls.h"
#include "analysis/merges.h"
#include "analysis/products.h"
#include "ptx/instruction.h"

static bool function_is_fragile(const PtxFunction *function) {
    VEC_EACH (statement, &function->statements)
        if (may_end_in_product(statement) || may_merge(statement)) return true;
    return false;
}

bool has_fragile_arithmetic(const Analysis *analysis) {
    return ptx_makes_calls(analysis->function) || function_is_fragile(analysis->function);
}

bool product_may_cross_call(const Analysis *analysis) {
    if (!ptx_makes_calls(analysis->function)) return false;
    Arena scratch = {0};
    CallGraph graph;
    calls_walk(&scratch, analysis->module, analysis_function_index(analysis), &graph);
    Pairs pairs = pairs_find(&scratch, analysis, PAIRS_THROUGH_FRAME);
    bool may_cross = pairs.overflow != NONE;
    for (size_t i = 1; i < graph.functions.count; i++)
        may_cross |= function_is_fragile(&analysis->module->functions.items[graph.functions.items[i]]);
    for (size_t i = 0; i < analysis->function->statements.count; i++)
        may_cross |= analysis->function->statements.items[i].op == OP_CALL && pairs.may_forward[i];
    arena_free(&scratch);
    return may_cross;
}

static bool any_marked(const IntVec *registers, const bool *marked) {
    VEC_EACH (reg, registers)
        if (marked[*reg]) return true;
    return false;
}

static bool all_foldable(const Analysis *analysis, const PtxStatement *statement, const bool *foldable) {
    VEC_EACH (reg, &statement->reads)
        if (*reg != statement->guard && !foldable[*reg] && !analysis->constants[*reg].is_known) return false;
    for (int i = 1; i < statement->operand_count; i++)
        if (statement->operands[i].kind == PTX_SYMBOL) return false;
    return true;
}

static bool stores_foldable(const Analysis *analysis, int object, const bool *foldable) {
    if (analysis->frame.objects.items[object].escape != ESCAPE_NONE) return true;
    VEC_EACH (index, &analysis->frame.objects.items[object].accesses) {
        const FrameAccess *access = &analysis->frame.accesses.items[*index];
        const PtxOperand *data = &analysis_statement(analysis, access->statement)->operands[1];
        for (int i = 0; access->is_store && i < access->width; i++) {
            int reg = data->count ? data->items[i].reg : data->reg;
            if (reg == NONE || foldable[reg] || analysis->constants[reg].is_known) return true;
        }
    }
    return false;
}

static bool may_fold(const Analysis *analysis, int index, const bool *foldable, const bool *object_folds) {
    const PtxStatement *statement = analysis_statement(analysis, index);
    int access = analysis->frame.access_of[index];
    if (access != NONE) return object_folds[analysis->frame.accesses.items[access].object];
    if (ptx_address(statement)) return false;
    if (all_foldable(analysis, statement, foldable)) return true;
    // One constant operand can be enough: 0 * x, 0 & x, a select whose condition is known.
    if (statement->op == OP_SELP) return any_marked(&statement->reads, foldable);
    return ptx_type(statement, 0).kind != 'f' &&
           ptx_is(statement, "mul mad and or shl shr min max div rem") &&
           any_marked(&statement->reads, foldable);
}

// ptxas moves a loop's test to its end, and puts a copy of all before the test in front of the loop.
static bool may_be_inverted(const Cfg *cfg, int loop) {
    VEC_EACH (latch, &cfg->loops.items[loop].latches) {
        const Block *block = &cfg->blocks.items[*latch];
        bool only_jumps = block->first == block->branch && block->predecessors.count == 1;
        if (!loop_exits_from(cfg, loop, *latch) &&
            !(only_jumps && loop_exits_from(cfg, loop, block->predecessors.items[0])))
            return true;
    }
    return false;
}

// The registers that may turn into constants when the loops are unrolled and the objects (NULL for none)
// are promoted. It errs towards too many.
static bool *find_foldable(Arena *arena, const Analysis *analysis, const bool *unrolled,
                           const bool *promoted) {
    const PtxFunction *function = analysis->function;
    bool *foldable = ARENA_ARRAY(arena, bool, function->registers.count);
    bool *is_touched = ARENA_ARRAY(arena, bool, function->registers.count);
    for (int i = 0; i < (int)function->statements.count; i++) {
        bool is_inside = false;
        for (int loop = analysis->cfg.blocks.items[analysis->cfg.block_of[i]].loop; loop != NONE;
             loop = analysis->cfg.loops.items[loop].parent)
            is_inside |= unrolled[loop];
        VEC_EACH (reg, &analysis_statement(analysis, i)->writes) is_touched[*reg] |= is_inside;
    }
    bool *object_folds = ARENA_ARRAY(arena, bool, analysis->frame.objects.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (int object = 0; promoted && object < (int)analysis->frame.objects.count; object++)
            object_folds[object] = promoted[object] && stores_foldable(analysis, object, foldable);
        for (int i = 0; i < (int)function->statements.count; i++) {
            const PtxStatement *statement = analysis_statement(analysis, i);
            if (!statement->writes.count || !may_fold(analysis, i, foldable, object_folds)) continue;
            bool is_new = analysis->frame.access_of[i] != NONE || any_marked(&statement->reads, foldable);
            VEC_EACH (reg, &statement->writes) {
                if (foldable[*reg] || analysis->constants[*reg].is_known || !(is_new || is_touched[*reg]))
                    continue;
                foldable[*reg] = changed = true;
            }
        }
    }
    return foldable;
}

static bool approximates_foldable(const Analysis *analysis, const bool *foldable) {
    VEC_EACH (statement, &analysis->function->statements)
        if (is_approximate(statement) && any_marked(&statement->reads, foldable)) return true;
    return false;
}

// The registers with several definitions, of which one is in the loops, or anywhere if those are NULL.
static bool *find_carried(Arena *arena, const Analysis *analysis, const bool *loops) {
    const Cfg *cfg = &analysis->cfg;
    bool *is_carried = ARENA_ARRAY(arena, bool, analysis->function->registers.count);
    VEC_EACH (reg, &analysis->function->registers) {
        bool is_inside = !loops;
        VEC_EACH (definition, &reg->definitions)
            for (int loop = cfg->blocks.items[cfg->block_of[*definition]].loop; !is_inside && loop != NONE;
                 loop = cfg->loops.items[loop].parent)
                is_inside = loops[loop];
        is_carried[reg - analysis->function->registers.items] = is_inside && reg->definitions.count > 1;
    }
    return is_carried;
}

bool may_unroll_fully(const Analysis *analysis, int loop) {
    // What a register depends on is known only for all its definitions together. LLVM reuses none, and others
    // may.
    if (analysis->trips[loop].most || !analysis->module->is_from_llvm) return true;
    VEC_EACH (b, &analysis->cfg.loops.items[loop].blocks) {
        int condition = cfg_condition(&analysis->cfg, *b);
        if (condition != NONE && loop_exits_from(&analysis->cfg, loop, *b) &&
            !analysis->dependence.of_register[condition])
            return true;
    }
    return false;
}

// Whether all that uses the register is a sum later in the same block, directly or through copies.
static bool feeds_sums_alone(const Analysis *analysis, int definition, int reg, int depth) {
    const PtxRegister *info = &analysis->function->registers.items[reg];
    if (info->definitions.count != 1 || depth > 4) return false;
    VEC_EACH (use, &info->uses) {
        const PtxStatement *user = analysis_statement(analysis, *use);
        if (*use <= definition || analysis->cfg.block_of[*use] != analysis->cfg.block_of[definition] ||
            user->guard != NONE)
            return false;
        bool is_copy = ptx_is(user, "mov neg") && ptx_register_at(user, 0) != NONE;
        if (is_copy ? !feeds_sums_alone(analysis, *use, user->operands[0].reg, depth + 1)
                    : !is_fusable(user) || user->op == OP_MUL)
            return false;
    }
    return true;
}

// For each statement, whether it is a product that is fused however its loop is unrolled: only sums in its
// own block use it, and none of them has another product to choose from.
static bool *find_always_fused(Arena *arena, const Analysis *analysis, Pairs pairs) {
    int count = (int)analysis->function->statements.count;
    bool *is_fused = ARENA_ARRAY(arena, bool, (size_t)count);
    for (int i = 0; i < count; i++) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        int reg = ptx_register_at(statement, 0);
        is_fused[i] = may_end_in_product(statement) && reg != NONE && statement->guard == NONE &&
                      feeds_sums_alone(analysis, i, reg, 0);
    }
    int *product_of_sum = indexes_of_none(arena, (size_t)count); // `count` if there are several
    VEC_EACH (pair, &pairs.list) {
        int *product = &product_of_sum[pair->sum];
        *product = *product == NONE || *product == pair->product ? pair->product : count;
    }
    VEC_EACH (pair, &pairs.list)
        if (product_of_sum[pair->sum] != pair->product ||
            analysis->cfg.block_of[pair->sum] != analysis->cfg.block_of[pair->product] ||
            pair->sum <= pair->product)
            is_fused[pair->product] = false;
    return is_fused;
}

// Whether the statement's result goes into a store to the frame, in its own block.
static bool feeds_frame_store(const Analysis *analysis, Pairs pairs, int index, bool is_product,
                              int *budget) {
    const PtxStatement *statement = analysis_statement(analysis, index);
    int reg = statement->writes.count == 1 ? statement->writes.items[0] : NONE;
    if (statement->guard != NONE || --*budget < 0) return false;
    if (analysis->frame.access_of[index] != NONE) return statement->op == OP_ST;
    if (reg == NONE || !ptx_only_definition(analysis->function, reg)) return false;
    VEC_EACH (use, &analysis->function->registers.items[reg].uses) {
        if (*use <= index || analysis->cfg.block_of[*use] != analysis->cfg.block_of[index]) continue;
        if (is_product && pairs.may_forward[*use] && analysis->frame.access_of[*use] == NONE) continue;
        if (feeds_frame_store(analysis, pairs, *use, false, budget)) return true;
    }
    return false;
}

// A product that every iteration needs for something other than a sum is never fused.
static bool is_needed_whole(const Analysis *analysis, Pairs pairs, int product) {
    int budget = 200;
    return feeds_frame_store(analysis, pairs, product, true, &budget);
}

// Whether the product lies in the loop, or the loop may vanish from between the two. A product from before
// a loop that stays is fused into every copy of its sum or into none.
static bool pair_meets_loop(const Cfg *cfg, Pair pair, int loop, bool may_vanish) {
    int from = cfg->block_of[pair.product], to = cfg->block_of[pair.sum];
    if (loop_contains(cfg, loop, from) || (may_vanish && loop_contains(cfg, loop, to))) return true;
    if (!may_vanish || (from == to && pair.product < pair.sum)) return false;
    int order = cfg->blocks.items[cfg->loops.items[loop].header].order;
    int from_order = cfg->blocks.items[from].order, to_order = cfg->blocks.items[to].order;
    return to_order <= from_order || (from_order < order && order < to_order);
}

// Returns a product that ptxas may treat differently according to how it unrolls the loop, or NONE.
// Where the counter becomes constant, any product in the loop may fold into the way of another.
static int find_unsteady_product(const Analysis *analysis, Pairs pairs, int loop, const bool *always_fuses,
                                 const bool *foldable) {
    const Cfg *cfg = &analysis->cfg;
    bool may_vanish = may_unroll_fully(analysis, loop), has_pair = false;
    VEC_EACH (pair, &pairs.list) {
        if (!pair_meets_loop(cfg, *pair, loop, may_vanish)) continue;
        const PtxStatement *product = analysis_statement(analysis, pair->product);
        has_pair = true;
        if (!may_vanish && is_needed_whole(analysis, pairs, pair->product)) continue;
        if (!always_fuses[pair->product] ||
            (any_marked(&product->reads, foldable) && all_foldable(analysis, product, foldable)))
            return pair->product;
    }
    if (!has_pair || !may_vanish) return NONE;
    VEC_EACH (b, &cfg->loops.items[loop].blocks)
        for (int i = cfg->blocks.items[*b].first; i < cfg->blocks.items[*b].end; i++)
            if (may_end_in_product(analysis_statement(analysis, i)) && !always_fuses[i]) return i;
    return NONE;
}

static bool has_inner_loop_that_stays(const Analysis *analysis, int loop) {
    const Cfg *cfg = &analysis->cfg;
    VEC_EACH (b, &cfg->loops.items[loop].blocks) {
        int inner = cfg->blocks.items[*b].loop;
        const Loop *info = &cfg->loops.items[inner];
        if (info->header == *b && info->parent == loop && !may_unroll_fully(analysis, inner)) return true;
    }
    return false;
}

static IntVec blocks_of_accesses(Arena *arena, const Analysis *analysis, int object) {
    IntVec blocks = {0};
    VEC_EACH (index, &analysis->frame.objects.items[object].accesses)
        VEC_PUSH(arena, &blocks, analysis->cfg.block_of[analysis->frame.accesses.items[*index].statement]);
    return blocks;
}

// A zeroed Reason if the product is NONE.
static Reason reason_at(const Analysis *analysis, ReasonCode code, int product) {
    if (product == NONE) return reason_of(REASON_NONE);
    return (Reason){.code = code, .ptx_line = analysis_statement(analysis, product)->line};
}

static Reason hazard_in_comparisons(Arena *arena, const Analysis *analysis) {
    CallGraph graph;
    calls_walk(arena, analysis->module, analysis_function_index(analysis), &graph);
    bool has_sum = false, has_comparison = false;
    VEC_EACH (f, &graph.functions)
        VEC_EACH (statement, &analysis->module->functions.items[*f].statements) {
            if (ptx_is(statement, "setp set"))
                has_comparison |= ptx_has(statement, "ftz") && ptx_has(statement, "f32");
            else if (ptx_is_unrounded(statement) && statement->op != OP_MUL)
                has_sum |= !ptx_has(statement, "ftz") && ptx_has(statement, "f32");
        }
    return reason_of(has_sum && has_comparison ? REASON_MIXED_FLUSHING : REASON_NONE);
}

static Reason hazard_in_memory(Arena *arena, const Analysis *analysis, int object) {
    const Cfg *cfg = &analysis->cfg;
    if (!function_is_fragile(analysis->function)) return reason_of(REASON_NONE);
    bool *is_seen = ARENA_ARRAY(arena, bool, cfg->loops.count),
         *may_vanish = ARENA_ARRAY(arena, bool, cfg->loops.count);
    IntVec loops = {0}; // those that ptxas may unroll
    IntVec blocks = object == NONE ? cfg->order : blocks_of_accesses(arena, analysis, object);
    VEC_EACH (b, &blocks) {
        for (int loop = cfg->blocks.items[*b].loop; loop != NONE && !is_seen[loop];
             loop = cfg->loops.items[loop].parent) {
            is_seen[loop] = true;
            if (cfg->loops.items[loop].never_unrolls) continue;
            may_vanish[loop] = may_unroll_fully(analysis, loop);
            // With a run-time count, ptxas unrolls only innermost loops.
            if (may_vanish[loop] || !has_inner_loop_that_stays(analysis, loop)) VEC_PUSH(arena, &loops, loop);
        }
    }
    if (!loops.count) return reason_of(REASON_NONE);
    const bool *foldable = find_foldable(arena, analysis, may_vanish, NULL);
    if (approximates_foldable(analysis, foldable)) return reason_of(REASON_FOLDS_IF_UNROLLED);
    bool *may_unroll = ARENA_ARRAY(arena, bool, cfg->loops.count);
    VEC_EACH (loop, &loops) may_unroll[*loop] = true;
    int merged = merge_find(
        analysis, (Change){.carried = find_carried(arena, analysis, may_unroll), .foldable = foldable});
    Pairs pairs = pairs_find(arena, analysis, 0);
    const bool *always_fuses = find_always_fused(arena, analysis, pairs);
    int product = pairs.overflow;
    for (size_t i = 0; i < loops.count && product == NONE; i++)
        product = find_unsteady_product(analysis, pairs, loops.items[i], always_fuses, foldable);
    return product != NONE ? reason_at(analysis, REASON_FUSES_IF_UNROLLED, product)
                           : reason_at(analysis, REASON_OPERATIONS_MERGE, merged);
}

// Whether the product is already outside a loop that holds the sum, and that ptxas cannot remove.
static bool is_parted_by_loop(const Analysis *analysis, Pair pair) {
    const Cfg *cfg = &analysis->cfg;
    for (int loop = cfg->blocks.items[cfg->block_of[pair.sum]].loop;
         loop != NONE && !loop_contains_statement(cfg, loop, pair.product);
         loop = cfg->loops.items[loop].parent)
        if (!may_unroll_fully(analysis, loop)) return true;
    return false;
}

// The accesses that a prefix would test, and the paths from one product that pass them.
typedef struct {
    Arena *arena;
    const Cfg *cfg;
    int *tests_before; // for each statement, and for the end: how many there are earlier in the text
    int *entered[2];   // for each block: the last product that reached its start, without and with a test
    IntVec pending;    // twice a block, and one more after a test
} TestPaths;

static bool has_test(const TestPaths *paths, int first, int end) {
    return paths->tests_before[end] > paths->tests_before[first];
}

static void leave_block(TestPaths *paths, int product, int from, int block, bool is_tested) {
    const Block *info = &paths->cfg->blocks.items[block];
    is_tested |= has_test(paths, from, info->end);
    VEC_EACH (next, &info->successors) {
        if (paths->entered[is_tested][*next] == product) continue;
        paths->entered[is_tested][*next] = product;
        VEC_PUSH(paths->arena, &paths->pending, 2 * *next + is_tested);
    }
}

static bool test_may_split(TestPaths *paths, const Analysis *analysis, Pair pair) {
    const Cfg *cfg = paths->cfg;
    int from = cfg->block_of[pair.product], to = cfg->block_of[pair.sum];
    if (from == to && pair.product < pair.sum) {
        if (has_test(paths, pair.product, pair.sum)) return true;
        // Only a copy, or a product that is skipped, can keep a value for the next iteration.
        const PtxStatement *product = analysis_statement(analysis, pair.product);
        int reg = ptx_register_at(product, 0);
        if (product->guard == NONE && reg != NONE &&
            (pair.is_direct || feeds_sums_alone(analysis, pair.product, reg, 0)))
            return false;
    }
    leave_block(paths, pair.product, pair.product, from, false);
    while (paths->pending.count) {
        int state = paths->pending.items[--paths->pending.count];
        leave_block(paths, pair.product, cfg->blocks.items[state / 2].first, state / 2, state % 2);
    }
    return paths->entered[true][to] == pair.product ||
           (paths->entered[false][to] == pair.product &&
            has_test(paths, cfg->blocks.items[to].first, pair.sum));
}

static Reason hazard_in_prefix(Arena *arena, const Analysis *analysis, int object) {
    if (!function_is_fragile(analysis->function)) return reason_of(REASON_NONE);
    const Frame *frame = &analysis->frame;
    size_t count = analysis->function->statements.count, blocks = analysis->cfg.blocks.count;
    TestPaths paths = {.arena = arena,
                       .cfg = &analysis->cfg,
                       .tests_before = ARENA_ARRAY(arena, int, count + 1),
                       .entered = {indexes_of_none(arena, blocks), indexes_of_none(arena, blocks)}};
    for (size_t i = 0; i < count; i++) {
        const FrameAccess *access =
            frame->access_of[i] == NONE ? NULL : &frame->accesses.items[frame->access_of[i]];
        paths.tests_before[i + 1] =
            paths.tests_before[i] + (access && access->object == object && !access->is_constant);
    }
    Pairs pairs = pairs_find(arena, analysis, 0);
    VEC_EACH (pair, &pairs.list)
        if (!is_parted_by_loop(analysis, *pair) && test_may_split(&paths, analysis, *pair))
            return reason_at(analysis, REASON_TEST_SPLITS_PAIR, pair->product);
    return reason_at(analysis, REASON_TEST_SPLITS_PAIR, pairs.overflow);
}

static bool may_fuse_or_merge(const PtxStatement *statement) {
    return is_fusable(statement) || may_merge(statement);
}

// ptxas may inline a callee, whose instructions a variant does not round.
static bool callees_may_fuse(const Analysis *analysis, const CallGraph *graph) {
    return calls_any_statement(analysis->module, graph, FROM_CALLEES, may_fuse_or_merge);
}

// By ptxas, or by us. `unrolled` may be NULL.
static bool *find_copied_loops(Arena *arena, const Analysis *analysis, const bool *unrolled) {
    bool *copied = ARENA_ARRAY(arena, bool, analysis->cfg.loops.count);
    for (int loop = 0; loop < (int)analysis->cfg.loops.count; loop++)
        copied[loop] = (unrolled && unrolled[loop]) || may_be_inverted(&analysis->cfg, loop) ||
                       (!analysis->cfg.loops.items[loop].never_unrolls && may_unroll_fully(analysis, loop));
    return copied;
}

static Reason hazard_in_registers(Arena *arena, const Analysis *analysis, const bool *promoted,
                                  const bool *unrolled) {
    CallGraph graph;
    calls_walk(arena, analysis->module, analysis_function_index(analysis), &graph);
    if (callees_may_fuse(analysis, &graph)) return reason_of(REASON_CALLEE_FUSES);
    if (!function_is_fragile(analysis->function)) return reason_of(REASON_NONE);
    Pairs pairs = pairs_find(arena, analysis, 0);
    if (pairs.list.count) return reason_at(analysis, REASON_PRODUCTS_FUSE, pairs.list.items[0].product);
    // Rounding keeps apart what the promotion joins, unless it is packed.
    pairs = pairs_find(arena, analysis, PAIRS_THROUGH_FRAME);
    VEC_EACH (pair, &pairs.list)
        if (is_packed(analysis_statement(analysis, pair->product)) ||
            is_packed(analysis_statement(analysis, pair->sum)))
            return reason_at(analysis, REASON_PRODUCTS_FUSE, pair->product);
    if (pairs.overflow != NONE) return reason_at(analysis, REASON_PRODUCTS_FUSE, pairs.overflow);
    const bool *foldable =
        find_foldable(arena, analysis, find_copied_loops(arena, analysis, unrolled), promoted);
    if (approximates_foldable(analysis, foldable)) return reason_of(REASON_GAINS_CONSTANT_OPERAND);
    Change change = {.promotes = true,
                     .promoted = promoted,
                     .carried = find_carried(arena, analysis, NULL),
                     .foldable = foldable};
    return reason_at(analysis, REASON_OPERATIONS_MERGE, merge_find(analysis, change));
}

static bool depends_on_promotion(Arena *arena, const Analysis *analysis) {
    if (hazard_in_comparisons(arena, analysis).code) return true;
    if (!function_is_fragile(analysis->function)) return false;
    Pairs joined = pairs_find(arena, analysis, PAIRS_THROUGH_FRAME);
    if (joined.overflow != NONE || joined.list.count > pairs_find(arena, analysis, 0).list.count) return true;
    bool *promoted = ARENA_ARRAY(arena, bool, analysis->frame.objects.count);
    // ptxas reads a run-time index through a chain of selects, which is no constant.
    VEC_EACH (access, &analysis->frame.accesses)
        promoted[access->object] |= access->is_constant && !access->is_store;
    const bool *foldable =
        find_foldable(arena, analysis, ARENA_ARRAY(arena, bool, analysis->cfg.loops.count), promoted);
    return approximates_foldable(analysis, foldable) ||
           merge_find(analysis, (Change){.promotes = true, .foldable = foldable}) != NONE;
}

static bool *all_true(Arena *arena, size_t count) {
    return memset(ARENA_ARRAY(arena, bool, count), true, count);
}

static bool is_portable(Arena *arena, const Analysis *analysis) {
    const PtxModule *module = analysis->module;
    CallGraph graph;
    calls_walk(arena, module, analysis_function_index(analysis), &graph);
    VEC_EACH (call, &graph.calls)
        if (call->is_indirect) return false;
    bool has_products = false;
    VEC_EACH (f, &graph.functions) has_products |= function_is_fragile(&module->functions.items[*f]);
    if (!has_products) return true;
    if (callees_may_fuse(analysis, &graph) ||
        pairs_find(arena, analysis, PAIRS_THROUGH_FRAME | PAIRS_ANY_MULTIPLY).list.count)
        return false;
    // A callee's result may be a constant, and a cycle that is no Loop may be unrolled too.
    VEC_EACH (statement, &analysis->function->statements)
        if (is_approximate(statement) && (graph.functions.count > 1 || analysis->cfg.is_irreducible))
            return false;
    const bool *foldable = find_foldable(arena, analysis, all_true(arena, analysis->cfg.loops.count),
                                         all_true(arena, analysis->frame.objects.count));
    Change change = {.promotes = true, .carried = find_carried(arena, analysis, NULL), .foldable = foldable};
    return !approximates_foldable(analysis, foldable) && merge_find(analysis, change) == NONE;
}

bool *rounding_foldable_as_it_stands(Arena *arena, const Analysis *analysis, bool is_promoted) {
    return find_foldable(arena, analysis, find_copied_loops(arena, analysis, NULL),
                         is_promoted ? all_true(arena, analysis->frame.objects.count) : NULL);
}

// These are asked for each object of each kernel, so they keep nothing in the caller's arena.

Reason rounding_hazard_in_comparisons(const Analysis *analysis) {
    Arena scratch = {0};
    Reason answer = hazard_in_comparisons(&scratch, analysis);
    arena_free(&scratch);
    return answer;
}

Reason rounding_hazard_in_memory(const Analysis *analysis, int object) {
    Arena scratch = {0};
    Reason answer = hazard_in_comparisons(&scratch, analysis);
    if (!answer.code) answer = hazard_in_memory(&scratch, analysis, object);
    arena_free(&scratch);
    return answer;
}

Reason rounding_hazard_in_prefix(const Analysis *analysis, int object) {
    Arena scratch = {0};
    Reason answer = hazard_in_prefix(&scratch, analysis, object);
    arena_free(&scratch);
    return answer;
}

Reason rounding_hazard_in_registers(const Analysis *analysis, const bool *promoted, const bool *unrolled) {
    Arena scratch = {0};
    Reason answer = hazard_in_registers(&scratch, analysis, promoted, unrolled);
    arena_free(&scratch);
    return answer;
}

bool rounding_depends_on_promotion(const Analysis *analysis) {
    Arena scratch = {0};
    bool answer = depends_on_promotion(&scratch, analysis);
    arena_free(&scratch);
    return answer;
}

bool rounding_is_portable(const Analysis *analysis) {
    Arena scratch = {0};
    bool answer = is_portable(&scratch, analysis);
    arena_free(&scratch);
    return answer;
}

Reason rounding_hazard_once_pinned(const Analysis *pinned) {
    Arena scratch = {0};
    Pairs pairs = pairs_find(&scratch, pinned, 0);
    int product = pairs.overflow;
    bool *is_taken = ARENA_ARRAY(&scratch, bool, pinned->function->statements.count);
    // All that may remain is a sum with one quotient to fuse with.
    VEC_EACH (pair, &pairs.list) {
        if (!pair->is_direct || is_taken[pair->sum] ||
            !ptx_is(analysis_statement(pinned, pair->sum), "add sub"))
            product = pair->product;
        is_taken[pair->sum] = true;
    }
    Reason answer = product == NONE ? hazard_in_memory(&scratch, pinned, NONE)
                                    : reason_at(pinned, REASON_PRODUCT_UNCLEAR, product);
    arena_free(&scratch);
    return answer;
}

bool rounding_is_lifted_by_pinning(Reason reason) {
    return reason.code == REASON_FUSES_IF_UNROLLED || reason.code == REASON_PRODUCTS_FUSE ||
           reason.code == REASON_TEST_SPLITS_PAIR || reason.code == REASON_FUSES_IF_PROMOTED;
}
