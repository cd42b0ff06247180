#include "commands/why/cause/uses.h"

#include "analysis/calls.h"
#include "binary/harmless.h"
#include "ptx/instruction.h"

#include <stdlib.h>

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    Uses *uses;
} Finder;

static void add_use(Finder *finder, int object, int slot, Use use) {
    const Analysis *analysis = finder->analysis;
    use.is_certain = slot != NONE;
    // The reduction of doubles is a function of its own, and that of floats is inlined.
    if (analysis->frequency.is_math_slow_path[analysis->cfg.block_of[use.statement]] ||
        str_starts_with(analysis->function->name, "__internal_"))
        use.purpose = FOR_MATH;
    VEC_EACH (member, &analysis->frame.objects.items[object].slots)
        if (slot == NONE || slot == *member) VEC_PUSH(finder->arena, &finder->uses[*member], use);
}

static void add_escape(Finder *finder, const FrameEscape *escape) {
    const Frame *frame = &finder->analysis->frame;
    Use use = {.statement = escape->statement, .kind = USE_OTHER, .call = NONE};
    if (escape->kind == ESCAPE_CALL) use.call = call_taking(finder->analysis->function, escape->statement);
    if (use.call != NONE) use.kind = USE_PASSED;
    if (escape->kind == ESCAPE_STORED) use.kind = USE_STORED;
    add_use(finder, frame->object_of[escape->reg], frame->slot_of[escape->reg], use);
}

// Where a pointer to one slot goes into a register that can point to several.
static void add_selections(Finder *finder, int index) {
    const Frame *frame = &finder->analysis->frame;
    const PtxStatement *statement = analysis_statement(finder->analysis, index);
    int result = statement->op == OP_MOV || statement->op == OP_SELP ? ptx_register_at(statement, 0) : NONE;
    if (result == NONE || frame->object_of[result] == NONE || frame->slot_of[result] != NONE) return;
    VEC_EACH (reg, &statement->reads)
        if (frame->slot_of[*reg] != NONE)
            add_use(finder, frame->object_of[*reg], frame->slot_of[*reg],
                    (Use){.statement = index, .kind = USE_SELECTED, .call = NONE});
}

// These two kinds are known of a whole object, and not of one pointer.
static void add_object_escape(Finder *finder, int index) {
    const FrameObject *object = &finder->analysis->frame.objects.items[index];
    if (object->escape != ESCAPE_MIXED && object->escape != ESCAPE_WHOLE_FRAME) return;
    add_use(finder, index, object->slots.count == 1 ? object->slots.items[0] : NONE,
            (Use){.statement = object->escape_statement,
                  .kind = object->escape == ESCAPE_MIXED ? USE_SELECTED : USE_OTHER,
                  .call = NONE});
}

static int compare_uses(const void *left, const void *right) {
    const Use *a = left, *b = right;
    return a->statement != b->statement ? a->statement - b->statement : (int)a->kind - (int)b->kind;
}

static bool is_passed_to(const Analysis *analysis, const Use *use, const char *callee) {
    return use->kind == USE_PASSED &&
           str_is(ptx_call_target(analysis_statement(analysis, use->call)), callee);
}

// In CUDA 12 the reduction of doubles returns its quadrant through a pointer to the caller's stack.
static void mark_quadrant(const Analysis *analysis, Uses *uses) {
    bool has_quadrant = false, has_variable = false;
    VEC_EACH (use, uses) {
        if (is_passed_to(analysis, use, TRIG_SLOW_PATH)) {
            use->purpose = FOR_MATH;
            has_quadrant = true;
        }
        has_variable |= use->purpose == FOR_VARIABLE && !(use->access && use->access->is_constant);
    }
    VEC_EACH (use, uses)
        if (has_quadrant && !has_variable && use->purpose == FOR_VARIABLE) use->purpose = FOR_MATH;
}

// vprintf takes the format and a buffer. The stores just before the call fill that buffer.
static void mark_printf(const Analysis *analysis, Uses *uses) {
    const int *block_of = analysis->cfg.block_of;
    for (size_t i = 0; i < uses->count; i++) {
        const Use *call = &uses->items[i];
        const PtxOperand *parameter = ptx_address(analysis_statement(analysis, call->statement));
        if (!is_passed_to(analysis, call, "vprintf") || (parameter && str_is(parameter->name, "param0")))
            continue;
        uses->items[i].purpose = FOR_PRINTF;
        for (size_t before = i; before-- > 0;) {
            Use *store = &uses->items[before];
            if (store->kind != USE_STORE || !store->access->is_constant ||
                !cfg_dominates(&analysis->cfg, block_of[store->statement], block_of[call->statement]))
                break;
            store->purpose = FOR_PRINTF;
            store->call = call->call;
        }
    }
    // Stores can be hoisted far from their call, but a slot that only printf reads is all printf's.
    bool has_printf = false, has_other_reader = false;
    VEC_EACH (use, uses) {
        has_printf |= use->purpose == FOR_PRINTF;
        has_other_reader |= use->purpose == FOR_VARIABLE && use->kind != USE_STORE;
    }
    VEC_EACH (use, uses)
        if (has_printf && !has_other_reader && use->purpose == FOR_VARIABLE) use->purpose = FOR_PRINTF;
}

Uses *uses_by_slot(Arena *arena, const Analysis *analysis) {
    const Frame *frame = &analysis->frame;
    Finder finder = {arena, analysis, ARENA_ARRAY(arena, Uses, frame->slots.count)};
    VEC_EACH (access, &frame->accesses)
        add_use(&finder, access->object, access->slot,
                (Use){.statement = access->statement,
                      .kind = access->is_store ? USE_STORE : USE_LOAD,
                      .access = access,
                      .call = NONE});
    VEC_EACH (escape, &frame->escapes) add_escape(&finder, escape);
    for (int i = 0; i < (int)analysis->function->statements.count; i++) add_selections(&finder, i);
    for (int object = 0; object < (int)frame->objects.count; object++) add_object_escape(&finder, object);
    for (Uses *uses = finder.uses; uses < finder.uses + frame->slots.count; uses++) {
        if (uses->count) qsort(uses->items, uses->count, sizeof(Use), compare_uses);
        mark_printf(analysis, uses);
        mark_quadrant(analysis, uses);
    }
    return finder.uses;
}
