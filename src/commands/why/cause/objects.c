#include "commands/why/cause/objects.h"

#include "commands/why/cause/cause.h"
#include "commands/why/cause/guess.h"
#include "commands/why/cause/keep_alive.h"
#include "commands/why/cause/python_cause.h"
#include "commands/why/model/names.h"

enum { FLOAT_REDUCTION_BYTES = 28, MOST_KEEPERS = 50 };

// The claims of one variable, or all those of one kind of scratch.
typedef struct {
    Claim first;
    Uses uses;
    int64_t bytes, size;
    const Claim *shares_with;
} Group;

typedef VEC(Group) Groups;

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

// What a claim is charged.
typedef struct {
    int64_t size;
    const Claim *shares_with; // the one that is charged for these bytes instead, or NULL
} Charge;

// `room` is what the slot has beside the variables whose places are exact.
static int64_t claim_size(const FrameSlot *slot, int64_t room, const Claim *claim, bool is_shared) {
    if (claim->bytes) return smaller(claim->bytes, room);
    if (claim->variable)
        return smaller(claim->member ? claim->member->type.bytes : claim->variable->type.bytes, room);
    if (!is_shared || claim->purpose == FOR_VARIABLE) return room;
    if (claim->purpose == FOR_MATH) return smaller(FLOAT_REDUCTION_BYTES, room);
    int64_t end = 0;
    VEC_EACH (use, &claim->uses)
        if (use->access && use->access->position + access_bytes(use->access) - slot->position > end)
            end = use->access->position + access_bytes(use->access) - slot->position;
    return smaller(end, room);
}

// A slot's bytes are charged to the largest of the claims that share it. Returns those that are left.
static int64_t charge_slot(const FrameSlot *slot, const Claim *claims, size_t count, Charge *charges) {
    int64_t room = slot->bytes;
    size_t sharers = 0, owner = count;
    for (size_t i = 0; i < count; i++) {
        sharers += !claims[i].is_exact;
        if (claims[i].is_exact) room -= charges[i].size = claim_size(slot, room, &claims[i], false);
    }
    for (size_t i = 0; i < count; i++) {
        if (claims[i].is_exact) continue;
        charges[i].size = claim_size(slot, room, &claims[i], sharers > 1);
        if (owner == count || charges[i].size > charges[owner].size) owner = i;
    }
    for (size_t i = 0; i < count; i++)
        if (!claims[i].is_exact && i != owner) charges[i].shares_with = &claims[owner];
    return owner == count ? room : room - charges[owner].size;
}

// What no claim is charged goes to the explanation, if there is one.
static Charge *charge_claims(Graph *graph, const Node *node, const Claims *claims, Explanation *explanation) {
    const Frame *frame = &node_analysis(node)->frame;
    Charge *charges = ARENA_ARRAY(&graph->scratch, Charge, claims->count);
    for (size_t index = 0, first = 0, end = 0; index < frame->slots.count; index++, first = end) {
        const FrameSlot *slot = &frame->slots.items[index];
        while (end < claims->count && claims->items[end].slot == (int)index) end++;
        int64_t spare = end > first ? charge_slot(slot, claims->items + first, end - first, charges + first)
                                    : slot->bytes;
        bool is_padding = end > first && spare < node->function->variables.items[slot->variable].alignment;
        if (explanation)
            *(is_padding ? &explanation->padding_bytes : &explanation->unattributed_bytes) += spare;
    }
    return charges;
}

static Groups group_claims(Arena *arena, const Claims *claims, const Charge *charges) {
    Groups groups = {0};
    VEC_EACH (claim, claims) {
        Group *group = NULL;
        // Each temporary is a group of its own.
        for (size_t i = 0; i < groups.count && (claim->variable || claim->purpose != FOR_VARIABLE); i++)
            if (groups.items[i].first.purpose == claim->purpose &&
                groups.items[i].first.variable == claim->variable)
                group = &groups.items[i];
        if (!group) {
            VEC_PUSH(arena, &groups, (Group){.first = *claim});
            group = &groups.items[groups.count - 1];
        }
        if (group->first.member != claim->member) group->first.member = NULL;
        VEC_EACH (use, &claim->uses) VEC_PUSH(arena, &group->uses, *use);
        const Charge *charge = &charges[claim - claims->items];
        group->size += charge->size;
        if (charge->shares_with)
            group->shares_with = charge->shares_with;
        else
            group->bytes += charge->size;
    }
    return groups;
}

static const char *copy_or_null(Arena *arena, const char *text) {
    return text ? arena_strdup(arena, text) : NULL;
}

static void name_finding(Graph *graph, const Claim *claim, Finding *finding) {
    const Variable *variable = claim->variable;
    Arena *arena = graph->arena;
    finding->name = claim->member ? arena_printf(arena, "%s.%s", variable->name, claim->member->path)
                                  : arena_strdup(arena, variable->name);
    TypeFacts *type = &finding->type;
    *type = claim->member ? claim->member->type : variable->type;
    type->name = copy_or_null(arena, type->name);
    type->element = copy_or_null(arena, type->element);
    type->array_member = copy_or_null(arena, type->array_member);
    finding->declaration = source_location(graph->sources, variable->file, variable->line);
    finding->declaration.function = name_short(arena, variable->function);
    point_at_word(&finding->declaration, variable->name);
}

static void note_keepers(Graph *graph, Node *node, const ControlDependences *controls, const Uses *uses,
                         Finding *finding) {
    VEC_EACH (use, uses)
        if (use->kind == USE_PASSED || use->kind == USE_STORED || use->kind == USE_OTHER) return;
    Arena scratch = {0};
    IntVec writes = keep_alive_find(&scratch, node_analysis(node), controls, uses);
    // What a callee returns is kept alive by its caller, which this does not follow.
    for (size_t i = 0; i < writes.count; i++)
        if (str_contains(node->function->statements.items[writes.items[i]].text, "func_retval"))
            writes.count = 0;
    VEC_EACH (write, &writes) {
        Location at = node_location(graph, node, *write), location = *location_in_own_code(&at);
        bool is_new = location.file && finding->kept_by.count < MOST_KEEPERS;
        VEC_EACH (known, &finding->kept_by) is_new &= !location_same_line(known, &location);
        if (is_new) VEC_PUSH(graph->arena, &finding->kept_by, location);
    }
    arena_free(&scratch);
}

static void explain_scratch(Graph *graph, Node *node, const Group *group, Finding *finding) {
    bool is_printf = group->first.purpose == FOR_PRINTF;
    const Use *use = &group->uses.items[0];
    finding->cause = is_printf ? CAUSE_PRINTF : CAUSE_MATH_SLOW_PATH;
    finding->location = node_location(graph, node, use->call != NONE ? use->call : use->statement);
    finding->location = *location_in_own_code(&finding->location);
    point_at_call(&finding->location,
                  is_printf ? "printf print"
                            : "sinf cosf tanf sincosf sin cos tan sincos j0 j1 jn y0 y1 yn j0f j1f");
}

// Several functions of one kernel can each have scratch for the same purpose.
static void add_finding(Graph *graph, Explanation *explanation, const Finding *finding) {
    VEC_EACH (known, &explanation->findings) {
        if (known->cause != finding->cause ||
            (known->cause != CAUSE_PRINTF && known->cause != CAUSE_MATH_SLOW_PATH))
            continue;
        known->bytes += finding->bytes;
        known->size += finding->size;
        return;
    }
    VEC_PUSH(graph->arena, &explanation->findings, *finding);
}

static const char *claim_title(Arena *arena, const Claim *claim) {
    if (claim->variable && claim->variable->name) return arena_printf(arena, "'%s'", claim->variable->name);
    return claim->purpose == FOR_PRINTF ? "printf's arguments"
           : claim->purpose == FOR_MATH ? "the math library's scratch"
                                        : "a temporary";
}

void objects_explain(Graph *graph, Node *node, bool is_on_deepest_chain, Explanation *explanation) {
    const Analysis *analysis = node_analysis(node);
    Claims claims = claims_find(graph, node);
    const Charge *charges = charge_claims(graph, node, &claims, is_on_deepest_chain ? explanation : NULL);
    Groups groups = group_claims(&graph->scratch, &claims, charges);
    ControlDependences controls = control_dependences_find(&graph->scratch, &analysis->cfg);
    VEC_EACH (group, &groups) {
        Finding finding = {.bytes = is_on_deepest_chain ? group->bytes : 0,
                           .size = group->size,
                           .holder = node->mangled,
                           .frame_object = analysis->frame.slots.items[group->first.slot].object};
        if (!is_on_deepest_chain)
            finding.shares_with = "a deeper call";
        else if (group->shares_with)
            finding.shares_with = claim_title(graph->arena, group->shares_with);
        if (group->first.purpose != FOR_VARIABLE) {
            explain_scratch(graph, node, group, &finding);
        } else {
            const Variable *variable =
                group->first.variable && group->first.variable->name ? group->first.variable : NULL;
            if (variable)
                name_finding(graph, &group->first, &finding);
            else if (!unit_variables(node->unit)->all.count)
                guess_name(graph, node, &group->uses, &finding);
            cause_find(graph, node, variable, &group->uses, &finding);
            if (!node->unit->module.is_debug) python_refine(graph, &finding);
            note_keepers(graph, node, &controls, &group->uses, &finding);
        }
        add_finding(graph, explanation, &finding);
    }
}
