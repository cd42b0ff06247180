#include "commands/why/cause/naming.h"

#include "commands/why/cause/aliases.h"
#include "commands/why/cause/homes.h"
#include "commands/why/cause/python_naming.h"
#include "commands/why/model/names.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { POINTER_BYTES = 8 };

// One level of the inlining chain of a use.
typedef struct {
    const char *function; // a name_key
    const char *file;
    int line;
} Level;

// A distinct line and way in which a slot is used.
typedef struct {
    VEC(Level) chain; // innermost first
    unsigned kind;
    bool is_certain;
    bool pins; // this alone would keep a variable in memory
} Site;

typedef VEC(Site) Sites;

typedef struct {
    const Variable *variable;
    const Member *member;
    double score;
} Candidate;

// Uses of one slot that have no owner yet.
typedef struct {
    int slot;
    Uses uses;
    bool is_rest; // another variable has the slot's other uses
    VEC(Candidate) candidates;
} Pending;

typedef struct {
    Graph *graph;
    Node *node;
    const char *function; // the node's name_key
    const Analysis *analysis;
    const Variables *variables;
    Level *levels; // for each location, once it was asked for
    Claims claims;
    VEC(Aliases) aliases; // of the variables that were considered
    Map alias_index;
} Matcher;

static Level level_at(Matcher *matcher, int index) {
    Arena *scratch = &matcher->graph->scratch;
    const PtxLocation *location = &matcher->node->function->locations.items[index];
    if (!matcher->levels[index].function)
        matcher->levels[index] =
            (Level){name_key(scratch, node_function_at(matcher->node, location)),
                    ptx_file_path(scratch, &matcher->node->unit->module, location->file), location->line};
    return matcher->levels[index];
}

static Site site_of(Matcher *matcher, const Use *use) {
    const PtxFunction *function = matcher->node->function;
    Site site = {.kind = use->kind == USE_LOAD    ? TOUCH_LOAD
                         : use->kind == USE_STORE ? TOUCH_STORE
                                                  : TOUCH_ADDRESS,
                 .is_certain = use->is_certain,
                 .pins = !use->access || !use->access->is_constant};
    for (int at = function->statements.items[use->statement].location; at != NONE;
         at = function->locations.items[at].inlined_at)
        VEC_PUSH(&matcher->graph->scratch, &site.chain, level_at(matcher, at));
    return site;
}

static Sites distinct_sites(Matcher *matcher, const Uses *uses) {
    Arena *scratch = &matcher->graph->scratch;
    Sites sites = {0};
    Map seen = {0};
    VEC_EACH (use, uses) {
        Site site = site_of(matcher, use);
        uint64_t *key = ARENA_ARRAY(scratch, uint64_t, site.chain.count + 1);
        for (size_t i = 0; i < site.chain.count; i++)
            key[i] = (uint64_t)site.chain.items[i].line << 32 | strlen(site.chain.items[i].function);
        key[site.chain.count] = site.kind << 2 | site.is_certain << 1 | site.pins;
        Str bytes = {(const char *)key, (site.chain.count + 1) * sizeof *key};
        if (!site.chain.count || map_get(&seen, bytes) != NONE) continue;
        map_put(scratch, &seen, bytes, 0);
        VEC_PUSH(scratch, &sites, site);
    }
    return sites;
}

// The debug compile gives a statement its first line, and the optimised one may give a call a later one.
static int scope_end(Matcher *matcher, const Variable *variable) {
    int line = variable->last_line;
    for (const char *text;
         (text = source_line(matcher->graph->sources, variable->file, line)) && !strpbrk(text, ";}");)
        line++;
    return line;
}

// The level of the chain at which the variable is in scope, or NULL.
static const Level *scope_in(Matcher *matcher, const Site *site, const Variable *variable) {
    VEC_EACH (level, &site->chain) {
        if (strcmp(level->function, variable->function) != 0) continue;
        // The scope's end comes from other code, so a line that it lacks tells nothing.
        bool is_elsewhere = level->line && level->file && strcmp(level->file, variable->file) == 0 &&
                            !variable->is_parameter &&
                            (level->line < variable->line || level->line > scope_end(matcher, variable));
        if (!is_elsewhere) return level;
    }
    return NULL;
}

static bool is_at(const Touch *touch, const Level *level) {
    return touch->line == level->line && level->file && strcmp(touch->file, level->file) == 0;
}

// From 0 to 1: how surely the variable is used at the site in the way that the slot is.
static double evidence_at(Matcher *matcher, const Site *site, const Variable *variable,
                          const Aliases *aliases) {
    const Level *scope = scope_in(matcher, site, variable);
    if (!scope) return 0;
    unsigned kinds = 0;
    VEC_EACH (touch, &variable->touches)
        VEC_EACH (level, &site->chain)
            if (is_at(touch, level)) kinds |= touch->kinds;
    if (kinds & site->kind) return 1;
    if (kinds) return kinds == TOUCH_ADDRESS ? 0.8 : 0.4;
    const char *text = source_line(matcher->graph->sources, scope->file, scope->line);
    return text_find_word(text, variable->name) ? 0.5 : aliases_are_named(aliases, text) ? 0.45 : 0;
}

// The share of the variable's own lines at which the slot is used.
static double recall(const Sites *sites, const Variable *variable) {
    double found = 0;
    VEC_EACH (touch, &variable->touches) {
        bool is_found = false;
        VEC_EACH (site, sites)
            VEC_EACH (level, &site->chain) is_found |= is_at(touch, level);
        found += is_found;
    }
    return found / fmax(1, (double)variable->touches.count);
}

static bool fills(const Matcher *matcher, const FrameSlot *slot, int64_t bytes) {
    int64_t end = slot->offset + slot->bytes;
    int64_t alignment = matcher->node->function->variables.items[slot->variable].alignment;
    if (end & (alignment - 1)) alignment = end & -end;
    return bytes <= slot->bytes && slot->bytes - bytes < alignment;
}

static bool is_named_at(Matcher *matcher, const Sites *sites, const Member *member) {
    const char *dot = strrchr(member->path, '.');
    VEC_EACH (site, sites)
        VEC_EACH (level, &site->chain)
            if (text_find_word(source_line(matcher->graph->sources, level->file, level->line),
                               dot ? dot + 1 : member->path))
                return true;
    return false;
}

static bool can_be_indexed(const Variable *variable) {
    VEC_EACH (member, &variable->members)
        if (member->type.extent) return true;
    return variable->type.extent || variable->type.is_volatile;
}

static bool is_only_indexed(const Uses *uses) {
    VEC_EACH (use, uses)
        if (use->kind == USE_PASSED || use->kind == USE_SELECTED) return false;
    return true;
}

// From 0 to 1: how well the sizes agree. A struct may have been split, and a slot may be shared.
static double fit(Matcher *matcher, const Pending *pending, const Sites *sites, Candidate *candidate) {
    const FrameSlot *slot = &matcher->analysis->frame.slots.items[pending->slot];
    int64_t bytes = candidate->variable->type.bytes;
    if (fills(matcher, slot, bytes)) return bytes == slot->bytes ? 1 : 0.95;
    if (bytes < slot->bytes) {
        if (!can_be_indexed(candidate->variable) && is_only_indexed(&pending->uses)) return 0;
        VEC_EACH (use, &pending->uses)
            if (use->access && use->access->is_constant && use->is_certain &&
                use->access->position - slot->position >= bytes &&
                scope_in(matcher, (Site[]){site_of(matcher, use)}, candidate->variable))
                return 0;
        return pending->is_rest ? 0.8 : 0.3;
    }
    double best = 0.25;
    VEC_EACH (member, &candidate->variable->members) {
        double score = !fills(matcher, slot, member->type.bytes) ? 0
                       : is_named_at(matcher, sites, member)     ? 0.9
                                                                 : 0.7;
        if (score <= best) continue;
        best = score;
        candidate->member = member;
    }
    return best;
}

static const Aliases *aliases_of(Matcher *matcher, const Variable *variable) {
    Graph *graph = matcher->graph;
    Str key = {(const char *)variable, sizeof *variable};
    if (map_get(&matcher->alias_index, key) == NONE) {
        map_put(&graph->scratch, &matcher->alias_index, key, (int)matcher->aliases.count);
        // A parameter's scope has no known end, and what is made from it is seldom far.
        int last = variable->last_line == INT_MAX ? variable->line : variable->last_line;
        VEC_PUSH(&graph->scratch, &matcher->aliases,
                 aliases_find(&graph->scratch, graph->sources, variable->name, variable->file, variable->line,
                              last));
    }
    return &matcher->aliases.items[map_get(&matcher->alias_index, key)];
}

// From 0 to 1. A view or a lambda is named wherever the array that it points to is used, and can have its
// size.
static double plausibility(const Pending *pending, const Variable *variable) {
    if (can_be_indexed(variable) || !is_only_indexed(&pending->uses)) return 1;
    bool is_indexed = false, has_pointer = false;
    VEC_EACH (use, &pending->uses) {
        if (!use->access) continue;
        is_indexed |= !use->access->is_constant;
        has_pointer |= use->access->is_constant && use->access->element.bytes == POINTER_BYTES;
    }
    return !is_indexed ? 1 : !variable->type.has_pointer ? 0.7 : has_pointer ? 0.4 : 0.1;
}

static void consider(Matcher *matcher, Pending *pending, const Sites *sites, const Variable *variable) {
    double evidence = 0, in_scope = 0, total = 0, nearness = 0;
    bool is_pinned = variable->type.is_volatile, has_pin = pending->is_rest;
    const Aliases *aliases = aliases_of(matcher, variable);
    VEC_EACH (site, sites) {
        double weight = (site->is_certain ? 1 : 0.25) * (site->pins ? 3 : 1);
        const Level *scope = scope_in(matcher, site, variable);
        is_pinned |= scope && site->pins;
        has_pin |= site->pins;
        total += weight;
        in_scope += scope ? weight : 0;
        nearness += scope ? weight / (double)(1 + (scope - site->chain.items)) : 0;
        evidence += weight * evidence_at(matcher, site, variable, aliases);
    }
    // Constant accesses alone are a copy to or from the slot's real owner.
    if (in_scope == 0 || (has_pin && !is_pinned)) return;
    Candidate candidate = {.variable = variable};
    double agreement = fit(matcher, pending, sites, &candidate);
    // Lambdas and pointers reach a variable on lines that never name it, so size and scope may have to do.
    bool is_whole = agreement > 0.9 && variable->type.is_aggregate;
    if (agreement == 0 || (evidence == 0 && !is_whole)) return;
    candidate.score =
        agreement * ((evidence + 0.3 * in_scope + 0.05 * nearness) / total + 0.4 * recall(sites, variable)) +
        (is_whole ? 0.2 : 0);
    candidate.score *= plausibility(pending, variable);
    VEC_PUSH(&matcher->graph->scratch, &pending->candidates, candidate);
}

static void list_candidates(Matcher *matcher, Pending *pending) {
    Sites sites = distinct_sites(matcher, &pending->uses);
    StringVec functions = {0};
    VEC_EACH (site, &sites)
        VEC_EACH (level, &site->chain)
            strings_add_once(&matcher->graph->scratch, &functions, level->function);
    VEC_EACH (function, &functions) {
        IntVec indexes = variables_in(matcher->variables, *function);
        VEC_EACH (index, &indexes) consider(matcher, pending, &sites, &matcher->variables->all.items[*index]);
    }
}

// How much of the variable the slot holds at least, given that it may end in padding.
static int64_t least_bytes(const Matcher *matcher, const FrameSlot *slot, const Variable *variable,
                           const Member *member) {
    if (member) return member->type.bytes;
    if (slot->bytes >= variable->type.bytes) return variable->type.bytes;
    int64_t padding = matcher->node->function->variables.items[slot->variable].alignment - 1;
    return slot->bytes > padding ? slot->bytes - padding : 1;
}

// A variable has several slots if it was split into its members, or its function was inlined twice.
static double discounted_score(const Matcher *matcher, const Pending *pending, const Candidate *candidate) {
    const FrameSlot *slots = matcher->analysis->frame.slots.items, *slot = &slots[pending->slot];
    int64_t taken = 0, least = least_bytes(matcher, slot, candidate->variable, candidate->member);
    double score = candidate->score;
    VEC_EACH (claim, &matcher->claims) {
        if (claim->variable != candidate->variable) continue;
        if (claim->slot == pending->slot) return 0;
        taken += slots[claim->slot].bytes;
        least += least_bytes(matcher, &slots[claim->slot], claim->variable, claim->member);
        // Slots whose pointers meet are usually the same member of two variables.
        if (slots[claim->slot].object == slot->object) score *= 0.7;
        if (claim->member && claim->member == candidate->member) score *= 0.9;
    }
    // Only inlining makes copies of a variable, and each of those is whole.
    const Variable *variable = candidate->variable;
    if (least > variable->type.bytes && (strcmp(variable->function, matcher->function) == 0 ||
                                         (!candidate->member && slot->bytes < variable->type.bytes)))
        return 0;
    return taken && taken + slot->bytes / 2 >= candidate->variable->type.bytes ? score * 0.4 : score;
}

// Gives the variable the uses that are in its scope, and leaves the others pending.
static void settle(Matcher *matcher, Pending *pending, Candidate candidate) {
    Arena *scratch = &matcher->graph->scratch;
    Claim claim = {.slot = pending->slot, .variable = candidate.variable, .member = candidate.member};
    Pending rest = {.slot = pending->slot, .is_rest = true};
    VEC_EACH (use, &pending->uses) {
        Site site = site_of(matcher, use);
        Uses *list = scope_in(matcher, &site, candidate.variable) ? &claim.uses : &rest.uses;
        VEC_PUSH(scratch, list, *use);
    }
    VEC_PUSH(scratch, &matcher->claims, claim);
    *pending = rest;
    list_candidates(matcher, pending);
}

static bool settle_best(Matcher *matcher, Pending *all, size_t count) {
    Pending *winner = NULL;
    Candidate best = {0};
    for (Pending *pending = all; pending < all + count; pending++) {
        VEC_EACH (candidate, &pending->candidates) {
            double score = discounted_score(matcher, pending, candidate);
            // Slots follow the order of the declarations, which is how a tie is broken.
            if (score <= best.score + 1e-9) continue;
            best = (Candidate){candidate->variable, candidate->member, score};
            winner = pending;
        }
    }
    if (winner) settle(matcher, winner, best);
    return winner != NULL;
}

// Uses that the compiler moved out of their variable's scope stay with it.
static void settle_rest(Matcher *matcher, const Pending *pending) {
    Arena *scratch = &matcher->graph->scratch;
    const FrameSlot *slot = &matcher->analysis->frame.slots.items[pending->slot];
    VEC_EACH (claim, &matcher->claims) {
        if (claim->slot != pending->slot || !claim->variable || claim->is_exact) continue;
        if (claim->variable->type.bytes < slot->bytes && !fills(matcher, slot, claim->variable->type.bytes))
            continue;
        VEC_EACH (use, &pending->uses) VEC_PUSH(scratch, &claim->uses, *use);
        return;
    }
    if (pending->uses.count)
        VEC_PUSH(scratch, &matcher->claims, (Claim){.slot = pending->slot, .uses = pending->uses});
}

static int compare_claims(const void *left, const void *right) {
    const Claim *a = left, *b = right;
    if (a->slot != b->slot) return a->slot - b->slot;
    // A split array has all its uses in the claim of its first slot.
    return (a->uses.count ? a->uses.items[0].statement : 0) -
           (b->uses.count ? b->uses.items[0].statement : 0);
}

Claims claims_find(Graph *graph, Node *node) {
    Arena *scratch = &graph->scratch;
    const Analysis *analysis = node_analysis(node);
    Matcher matcher = {.graph = graph,
                       .node = node,
                       .function = name_key(scratch, node->function->name),
                       .analysis = analysis,
                       .levels = ARENA_ARRAY(scratch, Level, node->function->locations.count)};
    size_t count = analysis->frame.slots.count;
    const Uses *uses = node_uses(graph, node);
    Pending *pending = ARENA_ARRAY(scratch, Pending, count);
    Uses *own = ARENA_ARRAY(scratch, Uses, count);
    for (int slot = 0; slot < (int)count; slot++) {
        Uses of[FOR_MATH + 1] = {{0}};
        VEC_EACH (use, &uses[slot]) VEC_PUSH(scratch, &of[use->purpose], *use);
        for (Purpose purpose = FOR_PRINTF; purpose <= FOR_MATH; purpose++)
            if (of[purpose].count)
                VEC_PUSH(scratch, &matcher.claims,
                         (Claim){.slot = slot, .uses = of[purpose], .purpose = purpose});
        own[slot] = of[FOR_VARIABLE];
    }
    if (framework_compiles_python(graph->kernel->framework) && !node->unit->module.is_debug)
        python_claim(graph, node, own, &matcher.claims);
    for (int slot = 0; slot < (int)count; slot++) {
        pending[slot] = (Pending){.slot = slot, .uses = own[slot]};
        if (!pending[slot].uses.count) continue;
        matcher.variables = unit_variables(node->unit);
        if (node->unit->module.is_debug)
            pending[slot].uses = homes_claim(graph, node, slot, &own[slot], &matcher.claims);
        else
            list_candidates(&matcher, &pending[slot]);
    }
    while (settle_best(&matcher, pending, count)) continue;
    for (size_t slot = 0; slot < count; slot++) settle_rest(&matcher, &pending[slot]);
    if (matcher.claims.count)
        qsort(matcher.claims.items, matcher.claims.count, sizeof(Claim), compare_claims);
    return matcher.claims;
}
