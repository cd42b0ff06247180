#include "optimize/work.h"

#include "analysis/control_dependence.h"
#include "analysis/lanes.h"
#include "passes/slab.h"
#include "ptx/instruction.h"

#include <math.h>
#include <stdlib.h>

// Real indexes cluster, so lanes touch fewer places than chance would give.
static const double CLUSTERING = 0.85;
static const double SCATTERED_SECTORS = 24, SCATTERED_LINES = 24, LINES_A_CYCLE = 3;
// Loads in one block overlap; each after the first adds this share of a wait.
static const double OVERLAPPED_WAIT = 0.15;

// In issue slots, as ptxas expands it.
static double instruction_cost(const PtxStatement *statement) {
    PtxType type = ptx_type(statement, 0);
    bool is_double = type.kind == 'f' && type.bytes == 8;
    if (statement->kind != PTX_INSTRUCTION || ptx_is(statement, "mov cvta") ||
        ptx_space(statement) == PTX_PARAM)
        return 0;
    if (ptx_is(statement, "call")) return 50;
    if (ptx_has(statement, "approx")) return 6;
    if (ptx_is(statement, "div rem rcp sqrt")) {
        if (type.kind == 'f') return is_double ? 30 : 12;
        return statement->operands[statement->operand_count - 1].kind == PTX_INTEGER ? 5 : 25;
    }
    return is_double ? 2 : 1;
}

static bool is_scattering(int64_t step) {
    return step == LANES_SCATTERED || llabs(step) > 32;
}

// For each register: whether it follows from a division of a value that differs between lanes.
static bool *find_coordinates(Arena *arena, const Analysis *analysis) {
    const PtxFunction *function = analysis->function;
    bool *is_coordinate = ARENA_ARRAY(arena, bool, function->registers.count);
    IntVec pending = {0};
    for (int i = 0; i < (int)function->statements.count; i++) {
        const PtxStatement *statement = &function->statements.items[i];
        int dividend = ptx_is(statement, "div") ? ptx_register_at(statement, 1) : NONE;
        if (dividend != NONE && ptx_type(statement, 0).kind != 'f' &&
            analysis->dependence.of_register[dividend] & DIVERGENT)
            VEC_PUSH(arena, &pending, i);
    }
    while (pending.count) {
        const PtxStatement *statement = &function->statements.items[pending.items[--pending.count]];
        VEC_EACH (reg, &statement->writes) {
            if (is_coordinate[*reg]) continue;
            is_coordinate[*reg] = true;
            VEC_EACH (use, &function->registers.items[*reg].uses) VEC_PUSH(arena, &pending, *use);
        }
    }
    return is_coordinate;
}

// Whether a scattered load may come back to its lines, and so needs room in L1. Unless data steers it, two
// kinds do not. One outside all loops reads the thread's own record, once. One whose thread divides its
// number into coordinates, as CuPy and Numba do, stays beside its neighbours, though strides that are known
// only at run time hide that.
static bool is_gather(const Analysis *analysis, const bool *is_coordinate, const Block *block, int address) {
    return analysis->dependence.of_register[address] & ON_LOAD ||
           (block->loop != NONE && !is_coordinate[address]);
}

static void add_global_access(Work *work, const PtxStatement *statement, int64_t step, double runs) {
    bool is_scattered = is_scattering(step);
    double sectors = is_scattered ? SCATTERED_SECTORS : fmax(1, (double)llabs(step));
    work->cache_cycles += runs * (is_scattered ? SCATTERED_LINES / LINES_A_CYCLE : ceil(sectors / 4));
    // Of coalesced loads, some stream past and some are read again, as in a stencil.
    double direct = !ptx_is(statement, "ld ldu") ? 1 : is_scattered ? 0 : 0.5;
    work->streamed_sectors += runs * sectors * direct;
    work->global_sectors += runs * sectors * (1 - direct);
}

static void add_block(Work *work, const Analysis *analysis, const int64_t *steps, const bool *is_coordinate,
                      int b) {
    const Block *block = &analysis->cfg.blocks.items[b];
    double runs = analysis->frequency.of_block[b], global_wait = 1, shared_wait = 1;
    for (int i = block->first; i < block->end; i++) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        if (analysis->frame.access_of[i] != NONE) continue;
        work->instructions += runs * instruction_cost(statement);
        if (ptx_is(statement, "bar barrier")) work->on_chip_waits += runs;
        const PtxOperand *address = ptx_is(statement, "ld ldu st atom red") ? ptx_address(statement) : NULL;
        PtxSpace space = ptx_space(statement);
        if (!address || space == PTX_PARAM || space == PTX_CONST) continue;
        int64_t step = address->reg == NONE ? 0 : steps[address->reg];
        // What all lanes load together is little data, which even a small L1 holds.
        bool is_global =
            (space == PTX_GLOBAL || space == PTX_GENERIC) && (step || !ptx_is(statement, "ld ldu"));
        if (is_global)
            add_global_access(work, statement, step, runs);
        else
            work->cache_cycles += runs;
        if (is_global && is_scattering(step) && ptx_is(statement, "ld ldu") &&
            is_gather(analysis, is_coordinate, block, address->reg))
            work->gathers += runs;
        if (!statement->writes.count) continue;
        double *wait = is_global ? &global_wait : &shared_wait;
        *(is_global ? &work->global_waits : &work->on_chip_waits) += runs * *wait;
        *wait = OVERLAPPED_WAIT;
    }
}

Work work_outside_frame(Arena *arena, const Analysis *analysis) {
    Work work = {0};
    const int64_t *steps = lanes_find_steps(arena, analysis);
    const bool *is_coordinate = find_coordinates(arena, analysis);
    VEC_EACH (b, &analysis->cfg.order) add_block(&work, analysis, steps, is_coordinate, *b);
    return work;
}

bool *work_find_doubtful_blocks(Arena *arena, const Analysis *analysis) {
    const Cfg *cfg = &analysis->cfg;
    ControlDependences controls = control_dependences_find(arena, cfg);
    bool *is_doubtful = ARENA_ARRAY(arena, bool, controls.count);
    for (size_t i = 0; i < controls.count; i++) {
        // A test of the thread's number outside any loop is a bounds check, which nearly all threads pass.
        unsigned causes =
            cfg->blocks.items[controls.items[i].branch].loop == NONE ? ON_LOAD : ON_LOAD | DIVERGENT;
        is_doubtful[i] = analysis->dependence.of_register[controls.items[i].condition] & causes;
    }
    return control_dependent_blocks(arena, cfg, &controls, is_doubtful);
}

// How many different places `lanes` lanes are expected to pick among `places`.
static double distinct(double places, double lanes) {
    return places <= 1 ? 1 : fmax(1, CLUSTERING * places * (1 - pow(1 - 1 / places, lanes)));
}

// Local memory interleaves lanes word by word: one word of a warp is a line of four sectors.
static void add_local_access(Work *work, const FrameAccess *access, double places, double runs, double wait) {
    double words = ceil(access_bytes(access) / 4.0), sectors = 4 * words * distinct(places, 8);
    work->instructions += runs;
    work->cache_cycles += runs * words * fmax(1, distinct(places, WARP_SIZE) / LINES_A_CYCLE);
    *(access->is_store ? &work->stored_sectors : &work->loaded_sectors) += runs * sectors;
    work->local_waits += wait;
}

void work_add_object(Work *work, const Analysis *analysis, int object, const Move *move,
                     const bool *left_out) {
    const FrameObject *info = &analysis->frame.objects.items[object];
    double loaded_bytes = 0;
    int waited_in = NONE;
    VEC_EACH (index, &info->accesses) {
        const FrameAccess *access = &analysis->frame.accesses.items[*index];
        int block = analysis->cfg.block_of[access->statement];
        if (left_out && left_out[block]) continue;
        double runs = analysis_runs(analysis, access->statement);
        bool diverges = address_dependence(analysis, access->statement) & DIVERGENT && !access->is_constant;
        // A load with a run-time index cannot move above the store before it.
        double wait = access->is_store ? 0 : runs * (waited_in == block ? OVERLAPPED_WAIT : 1);
        waited_in = access->is_store && !access->is_constant ? NONE : block;
        if (!access->is_store) loaded_bytes += runs * access_bytes(access) * (diverges ? 8 : 1);
        if (move->placement == PLACE_LOCAL) {
            add_local_access(work, access, diverges ? (double)info->bytes / fmax(4, access_bytes(access)) : 1,
                             runs, wait);
        } else if (placement_uses_slab(move->placement)) {
            SlabCost cost = slab_cost(move->layout, access);
            work->instructions += runs * cost.instructions;
            work->cache_cycles += runs * cost.cycles;
            work->on_chip_waits += wait;
        } else if (move->placement == PLACE_TABLE && !access->is_store) {
            work->instructions += 2 * runs;
            work->cache_cycles += runs * (diverges ? distinct((double)info->bytes / 128, WARP_SIZE) : 1);
            work->on_chip_waits += wait;
        } else if (move->placement == PLACE_SELECTS && !access->is_constant) {
            work->instructions += 2 * runs * (double)info->bytes / access->element.bytes;
        } else if (move->placement == PLACE_PARAMETER && !access->is_store) {
            double places = diverges ? (double)info->bytes / fmax(4, access_bytes(access)) : 1;
            work->instructions += runs;
            work->cache_cycles += runs * distinct(places, WARP_SIZE);
            work->on_chip_waits += wait;
        }
    }
    if (move->placement == PLACE_LOCAL) work->local_bytes += fmin((double)info->bytes, loaded_bytes);
}
