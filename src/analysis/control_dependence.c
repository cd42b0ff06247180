// Each successor of a branch gets a label, and the labels flow forward until only one is left. A block
// that two labels reach is a meeting point.
#include "analysis/control_dependence.h"

// What is the same for every branch that can end a loop.
typedef struct {
    bool is_found, leaves_parent;
    IntVec targets;   // the blocks outside it that it can go to
    IntVec registers; // written in it, and live at one of those
} LoopExits;

typedef struct {
    Arena *arena;
    const Cfg *cfg;
    IntVec *live_in;  // for each block; only registers that can take their value from several places
    LoopExits *exits; // for each loop
    int *written_in;  // for each register: the last loop whose exits were found that writes it
    ControlDependences found;
    int *entry_of; // for each block: its place in `found`
    int *join;     // for each block: where all ways from its branch have met again, or NONE

    int branch;        // the block in hand; the arrays below are valid where `seen` holds it
    int *seen, *label; // for each block
    bool *meets;
    int *written;    // for each register: the last branch on whose way it is written
    IntVec pending;  // blocks that a label has reached, the next in order last
    int loop;        // the one whose current iteration is being followed
    int round_label; // the label that reached its header, or NONE
    bool left;       // some way left it
    ControlDependence *control;
} Walk;

static bool may_merge(const Cfg *cfg, const PtxRegister *reg) {
    if (reg->definitions.count != 1) return reg->definitions.count > 1;
    int loop = cfg->blocks.items[cfg->block_of[reg->definitions.items[0]]].loop;
    VEC_EACH (use, &reg->uses)
        if (!loop_contains_statement(cfg, loop, *use)) return true;
    return false;
}

static IntVec *find_live_registers(Arena *arena, const Cfg *cfg) {
    const PtxFunction *function = cfg->function;
    IntVec *live_in = ARENA_ARRAY(arena, IntVec, cfg->blocks.count), pending = {0};
    int *killer = indexes_of_none(arena, cfg->blocks.count),
        *first_kill = ARENA_ARRAY(arena, int, cfg->blocks.count);
    for (int r = 0; r < (int)function->registers.count; r++) {
        const PtxRegister *reg = &function->registers.items[r];
        if (!may_merge(cfg, reg)) continue;
        VEC_EACH (index, &reg->definitions) {
            int block = cfg->block_of[*index];
            if (function->statements.items[*index].guard != NONE || killer[block] == r) continue;
            killer[block] = r;
            first_kill[block] = *index;
        }
        VEC_EACH (use, &reg->uses)
            if (killer[cfg->block_of[*use]] != r || first_kill[cfg->block_of[*use]] >= *use)
                VEC_PUSH(arena, &pending, cfg->block_of[*use]);
        while (pending.count) {
            int block = pending.items[--pending.count];
            if (live_in[block].count && live_in[block].items[live_in[block].count - 1] == r) continue;
            VEC_PUSH(arena, &live_in[block], r);
            VEC_EACH (from, &cfg->blocks.items[block].predecessors)
                if (killer[*from] != r) VEC_PUSH(arena, &pending, *from);
        }
    }
    return live_in;
}

static void mark_writes(const Cfg *cfg, int block, int *marks, int mark) {
    for (int i = cfg->blocks.items[block].first; i < cfg->blocks.items[block].end; i++)
        VEC_EACH (reg, &cfg->function->statements.items[i].writes) marks[*reg] = mark;
}

// Adds the registers that are live at `block` and were written on the way from the branch.
static void add_merged_registers(Walk *walk, int block) {
    VEC_EACH (reg, &walk->live_in[block])
        if (walk->written[*reg] == walk->branch) VEC_PUSH(walk->arena, &walk->control->registers, *reg);
}

static void add_pending(Walk *walk, int block) {
    const Block *blocks = walk->cfg->blocks.items;
    VEC_PUSH(walk->arena, &walk->pending, block);
    int *items = walk->pending.items;
    for (size_t i = walk->pending.count - 1; i > 0 && blocks[items[i - 1]].order < blocks[block].order; i--) {
        items[i] = items[i - 1];
        items[i - 1] = block;
    }
}

static void follow_edge(Walk *walk, int from_order, int to, int label) {
    const Cfg *cfg = walk->cfg;
    if (!loop_contains(cfg, walk->loop, to)) {
        walk->left = true;
    } else if (walk->loop != NONE && to == cfg->loops.items[walk->loop].header) {
        if (walk->round_label != NONE && walk->round_label != label) add_merged_registers(walk, to);
        walk->round_label = label;
    } else if (cfg->blocks.items[to].order <= from_order) {
        return; // round an inner loop
    } else if (walk->seen[to] != walk->branch) {
        walk->seen[to] = walk->branch;
        walk->label[to] = label;
        walk->meets[to] = false;
        add_pending(walk, to);
    } else if (walk->label[to] != label) {
        walk->meets[to] = true;
    }
}

// In a chain of early exits, each branch has all later ones on its way. What was found for the next stands
// for the rest, so that the chain is walked once.
static bool skip_to_join(Walk *walk, int block, int label) {
    const Block *from = &walk->cfg->blocks.items[block];
    if (walk->pending.count != 1 || walk->pending.items[0] != walk->join[block] || from->loop != walk->loop ||
        walk->round_label != NONE)
        return false;
    walk->control->inner = walk->entry_of[block];
    VEC_EACH (reg, &walk->found.items[walk->entry_of[block]].registers) walk->written[*reg] = walk->branch;
    follow_edge(walk, from->order, walk->join[block], label);
    return true;
}

// Returns the block where the last labels met, or NONE.
static int spread_labels(Walk *walk) {
    const Cfg *cfg = walk->cfg;
    while (walk->pending.count) {
        int b = walk->pending.items[--walk->pending.count], label = walk->meets[b] ? b : walk->label[b];
        if (walk->meets[b]) add_merged_registers(walk, b);
        if (!walk->pending.count && walk->round_label == NONE) return walk->meets[b] ? b : NONE;
        mark_writes(cfg, b, walk->written, walk->branch);
        VEC_PUSH(walk->arena, &walk->control->blocks, b);
        walk->left |= walk->loop != NONE && loop_exits_from(cfg, walk->loop, b);
        if (walk->control->inner == NONE && skip_to_join(walk, b, label)) continue;
        VEC_EACH (to, &cfg->blocks.items[b].successors)
            follow_edge(walk, cfg->blocks.items[b].order, *to, label);
    }
    return NONE;
}

static const LoopExits *find_exits(Walk *walk, int index) {
    const Cfg *cfg = walk->cfg;
    const Loop *loop = &cfg->loops.items[index];
    LoopExits *exits = &walk->exits[index];
    if (exits->is_found) return exits;
    exits->is_found = true;
    VEC_EACH (b, &loop->blocks) {
        mark_writes(cfg, *b, walk->written_in, index);
        exits->leaves_parent |= loop->parent != NONE && loop_exits_from(cfg, loop->parent, *b);
        VEC_EACH (to, &cfg->blocks.items[*b].successors)
            if (!loop_contains(cfg, index, *to) && !ints_contain(&exits->targets, *to))
                VEC_PUSH(walk->arena, &exits->targets, *to);
    }
    VEC_EACH (to, &exits->targets) {
        VEC_EACH (reg, &walk->live_in[*to]) {
            if (walk->written_in[*reg] == index) VEC_PUSH(walk->arena, &exits->registers, *reg);
            walk->written_in[*reg] = NONE;
        }
    }
    return exits;
}

// Lanes may now leave the loop in different iterations, and by different exits.
static void leave_loop(Walk *walk) {
    const Cfg *cfg = walk->cfg;
    const Loop *inner = &cfg->loops.items[walk->loop];
    const LoopExits *exits = find_exits(walk, walk->loop);
    VEC_PUSH(walk->arena, &walk->control->loops, walk->loop);
    walk->loop = inner->parent;
    walk->round_label = NONE;
    walk->left = exits->leaves_parent;
    VEC_EACH (reg, &exits->registers) VEC_PUSH(walk->arena, &walk->control->registers, *reg);
    VEC_EACH (to, &exits->targets) follow_edge(walk, cfg->blocks.items[inner->header].order, *to, *to);
    spread_labels(walk);
}

static void walk_from(Walk *walk, int branch, ControlDependence *control) {
    const Block *block = &walk->cfg->blocks.items[branch];
    walk->control = control;
    walk->branch = branch;
    walk->loop = block->loop;
    walk->round_label = NONE;
    walk->left = walk->loop != NONE && loop_exits_from(walk->cfg, walk->loop, branch);
    VEC_EACH (to, &block->successors) follow_edge(walk, block->order, *to, *to);
    int join = spread_labels(walk);
    if (!walk->left) walk->join[branch] = join;
    while (walk->left && walk->loop != NONE) leave_loop(walk);
}

ControlDependences control_dependences_find(Arena *arena, const Cfg *cfg) {
    size_t count = cfg->blocks.count, registers = cfg->function->registers.count;
    Walk walk = {.arena = arena,
                 .cfg = cfg,
                 .live_in = find_live_registers(arena, cfg),
                 .exits = ARENA_ARRAY(arena, LoopExits, cfg->loops.count),
                 .written_in = indexes_of_none(arena, registers),
                 .entry_of = indexes_of_none(arena, count),
                 .join = indexes_of_none(arena, count),
                 .seen = indexes_of_none(arena, count),
                 .label = indexes_of_none(arena, count),
                 .meets = ARENA_ARRAY(arena, bool, count),
                 .written = indexes_of_none(arena, registers)};
    for (size_t i = cfg->order.count; i-- > 0;) {
        int b = cfg->order.items[i];
        ControlDependence control = {.branch = b, .condition = cfg_condition(cfg, b), .inner = NONE};
        if (control.condition == NONE) continue;
        walk_from(&walk, b, &control);
        walk.entry_of[b] = (int)walk.found.count;
        VEC_PUSH(arena, &walk.found, control);
    }
    return walk.found;
}

bool *control_dependent_blocks(Arena *arena, const Cfg *cfg, const ControlDependences *controls,
                               const bool *is_chosen) {
    bool *is_dependent = ARENA_ARRAY(arena, bool, cfg->blocks.count);
    bool *is_inner = ARENA_ARRAY(arena, bool, controls->count);
    for (size_t i = controls->count; i-- > 0;) {
        const ControlDependence *control = &controls->items[i];
        if (!is_chosen[i] && !is_inner[i]) continue;
        if (control->inner != NONE) is_inner[control->inner] = true;
        VEC_EACH (b, &control->blocks) is_dependent[*b] = true;
    }
    return is_dependent;
}
