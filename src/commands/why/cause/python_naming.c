// The evidence is a slot's size, and which arrays its lines load from and store to. In
//
//   left[a[j] & 15] += right[a[j] >> 4]
//
// two slots of 64 B are used on one line, but only one of them is stored to.
#include "commands/why/cause/python_naming.h"

#include "commands/why/syntax/python_arrays.h"

#include <math.h>

enum { LARGEST_ELEMENT = 8, DEEPEST_CALLS = 8 };

// A statement that touches a piece, and how.
typedef struct {
    const PythonFile *file;
    const PythonStatement *statement;
    unsigned kind;
} Site;

// The slots that hold one array: one, or one for each element.
typedef struct {
    IntVec slots;
    int64_t bytes;
    Uses uses;
    VEC(Site) sites;
    bool is_settled;
} Piece;

typedef struct {
    PythonArray array;
    Variable *variable; // once it has a piece
    int64_t taken;
} Candidate;

// Numba gives the code of a device function the line of the call to it.
typedef struct {
    const PythonStatement *site, *def;
} Call;

typedef struct {
    Graph *graph;
    Node *node;
    Arena *arena;
    const Frame *frame;
    VEC(PythonFile *) files;
    VEC(const PythonStatement *) functions;
    VEC(Call) calls;
    VEC(Candidate) candidates;
    VEC(Piece) pieces;
} Matcher;

static const PythonFile *file_at(Matcher *matcher, const char *path) {
    VEC_EACH (file, &matcher->files)
        if (strcmp((*file)->path, path) == 0) return *file;
    PythonFile *file = ARENA_NEW(matcher->arena, PythonFile);
    *file = python_read(matcher->arena, matcher->graph->sources, path);
    VEC_PUSH(matcher->arena, &matcher->files, file);
    return file;
}

static void add_candidates(Matcher *matcher, const PythonFunction *function) {
    VEC_EACH (known, &matcher->functions)
        if (*known == function->first) return;
    VEC_PUSH(matcher->arena, &matcher->functions, function->first);
    PythonArrays arrays = python_arrays(matcher->arena, matcher->graph->kernel->framework, function);
    VEC_EACH (array, &arrays) VEC_PUSH(matcher->arena, &matcher->candidates, (Candidate){.array = *array});
}

static bool calls(const Matcher *matcher, const PythonStatement *site, const PythonStatement *def) {
    VEC_EACH (call, &matcher->calls)
        if (call->site == site && call->def == def) return true;
    return false;
}

static void add_callees(Matcher *matcher, const Site *site, const PythonStatement *statement, int depth) {
    const char *at = statement->text;
    for (Str word; depth < DEEPEST_CALLS && (word = text_next_word(&at)).size;) {
        PythonFunction callee = *at == '(' ? python_function_named(site->file, word) : (PythonFunction){0};
        if (!callee.first || callee.first == statement || calls(matcher, site->statement, callee.first))
            continue;
        VEC_PUSH(matcher->arena, &matcher->calls, (Call){site->statement, callee.first});
        add_candidates(matcher, &callee);
        for (const PythonStatement *inner = callee.first + 1; inner < callee.end; inner++)
            add_callees(matcher, site, inner, depth + 1);
    }
}

static void add_site(Matcher *matcher, Piece *piece, const Location *location, const Use *use) {
    if (!location->text || location->is_library || !source_is_python(location->file)) return;
    Site site = {.file = file_at(matcher, location->file),
                 .kind = use->kind == USE_LOAD    ? TOUCH_LOAD
                         : use->kind == USE_STORE ? TOUCH_STORE
                                                  : TOUCH_ADDRESS};
    site.statement = python_statement_at(site.file, location->line);
    VEC_EACH (known, &piece->sites)
        if (known->statement == site.statement && known->kind == site.kind) return;
    PythonFunction function =
        site.statement ? python_function_around(site.file, site.statement) : (PythonFunction){0};
    if (!function.first || function.first == site.statement) return;
    VEC_PUSH(matcher->arena, &piece->sites, site);
    add_candidates(matcher, &function);
    add_callees(matcher, &site, site.statement, 0);
}

// LLVM makes a variable of each element of an array whose loops it has unrolled. They stay in memory if a
// later subscript then chooses among their addresses. Python cannot take the address of a number.
static bool is_split_array(const Matcher *matcher, const FrameObject *object) {
    for (size_t i = 0; i + 1 < object->slots.count; i++)
        if (matcher->frame->slots.items[object->slots.items[i]].bytes > LARGEST_ELEMENT) return false;
    return object->slots.count > 1 && matcher->graph->kernel->framework == FRAMEWORK_NUMBA;
}

static void add_piece(Matcher *matcher, const Uses *uses, const int *slots, size_t count) {
    Piece piece = {0};
    for (size_t i = 0; i < count; i++) {
        if (!uses[slots[i]].count) return;
        VEC_PUSH(matcher->arena, &piece.slots, slots[i]);
        piece.bytes += matcher->frame->slots.items[slots[i]].bytes;
        VEC_EACH (use, &uses[slots[i]]) {
            // Each slot lists the uses that could be of any, and a choice among them is just an index.
            if (count > 1 && (use->kind == USE_SELECTED || (i && !use->is_certain))) continue;
            Use own = *use;
            own.is_certain |= count > 1;
            VEC_PUSH(matcher->arena, &piece.uses, own);
        }
    }
    VEC_EACH (use, &piece.uses) {
        Location innermost = node_location(matcher->graph, matcher->node, use->statement);
        for (const Location *location = &innermost; location;
             location = location->is_called ? NULL : location->caller)
            add_site(matcher, &piece, location, use);
    }
    if (piece.uses.count) VEC_PUSH(matcher->arena, &matcher->pieces, piece);
}

// From 0 to 1: how surely the site touches the array in that way.
static double evidence_at(const Matcher *matcher, const Site *site, const PythonArray *array) {
    const PythonFunction *function = &array->function;
    if (calls(matcher, site->statement, function->first)) return 0.7;
    if (site->file != function->file || site->statement < array->declaration ||
        site->statement >= function->end)
        return 0;
    unsigned kinds = python_touches(site->statement, array->name);
    VEC_EACH (view, &array->views) kinds |= python_touches(site->statement, *view);
    return kinds & site->kind ? 1 : kinds & TOUCH_ADDRESS ? 0.6 : kinds ? 0.2 : 0;
}

// The share of the array's subscripts at which the piece is touched.
static double recall(const Piece *piece, const PythonArray *array) {
    double found = 0, all = 0;
    for (const PythonStatement *statement = array->declaration + 1; statement < array->function.end;
         statement++) {
        unsigned written = python_touches(statement, array->name), seen = 0;
        VEC_EACH (site, &piece->sites) seen |= site->statement == statement ? site->kind : 0;
        all += __builtin_popcount(written & (TOUCH_LOAD | TOUCH_STORE));
        found += __builtin_popcount(written & seen & (TOUCH_LOAD | TOUCH_STORE));
    }
    return found / fmax(1, all);
}

// From 0 to 1: how well the sizes agree. A slot may end in padding.
static double fit(const Matcher *matcher, const Piece *piece, const PythonArray *array) {
    const TypeFacts *type = &array->type;
    const FrameSlot *slot = &matcher->frame->slots.items[piece->slots.items[0]];
    int64_t spare = piece->bytes - type->bytes;
    double agreement = !type->bytes ? (array->is_certain ? 0.6 : 0.5)
                       : spare < 0
                           ? 0.3
                           : spare < matcher->node->function->variables.items[slot->variable].alignment;
    VEC_EACH (use, &piece->uses)
        if (use->access && !use->access->is_constant && type->element_bytes &&
            use->access->element.bytes != type->element_bytes)
            return agreement / 2;
    return agreement;
}

static double score(const Matcher *matcher, const Piece *piece, const Candidate *candidate) {
    const PythonArray *array = &candidate->array;
    double evidence = 0;
    VEC_EACH (site, &piece->sites) evidence += evidence_at(matcher, site, array);
    if (evidence == 0) return 0;
    // A function that is inlined twice has two copies.
    bool is_full = candidate->taken && candidate->taken >= array->type.bytes;
    return fit(matcher, piece, array) * (evidence / (double)piece->sites.count + recall(piece, array) / 2) *
           (is_full ? 0.25 : 1);
}

static Variable *variable_for(Matcher *matcher, const PythonArray *array) {
    Variable *variable = ARENA_NEW(matcher->arena, Variable);
    Str function = python_function_name(&array->function);
    *variable = (Variable){.name = array->name,
                           .function = arena_copy(matcher->arena, function.data, function.size),
                           .type = array->type,
                           .file = array->function.file->path,
                           .line = array->declaration->line,
                           .last_line = array->function.end[-1].last_line};
    return variable;
}

static void settle(Matcher *matcher, Piece *piece, const Variable *variable, Uses *uses, Claims *claims) {
    int64_t left = variable->type.bytes ? variable->type.bytes : piece->bytes;
    piece->is_settled = true;
    VEC_EACH (slot, &piece->slots) {
        int64_t bytes = matcher->frame->slots.items[*slot].bytes;
        Claim claim = {.slot = *slot, .variable = variable, .bytes = bytes < left || left < 1 ? bytes : left};
        if (slot == piece->slots.items) claim.uses = piece->uses;
        left -= bytes;
        uses[*slot].count = 0;
        VEC_PUSH(matcher->arena, claims, claim);
    }
}

static bool settle_best(Matcher *matcher, Uses *uses, Claims *claims) {
    Piece *winner = NULL;
    Candidate *owner = NULL;
    double best = 0;
    VEC_EACH (piece, &matcher->pieces)
        VEC_EACH (candidate, &matcher->candidates) {
            // Slots follow the order of the declarations, which is how a tie is broken.
            double points = piece->is_settled ? 0 : score(matcher, piece, candidate);
            if (points <= best + 1e-9) continue;
            best = points;
            winner = piece;
            owner = candidate;
        }
    if (!winner) return false;
    if (!owner->variable) owner->variable = variable_for(matcher, &owner->array);
    owner->taken += winner->bytes;
    settle(matcher, winner, owner->variable, uses, claims);
    return true;
}

void python_claim(Graph *graph, Node *node, Uses *uses, Claims *claims) {
    Matcher matcher = {
        .graph = graph, .node = node, .arena = &graph->scratch, .frame = &node_analysis(node)->frame};
    VEC_EACH (object, &matcher.frame->objects) {
        size_t step = is_split_array(&matcher, object) ? object->slots.count : 1;
        for (size_t i = 0; i < object->slots.count; i += step)
            add_piece(&matcher, uses, object->slots.items + i, step);
    }
    while (settle_best(&matcher, uses, claims)) continue;
    // A split array is one finding, even with no name.
    VEC_EACH (piece, &matcher.pieces)
        if (!piece->is_settled && piece->slots.count > 1)
            settle(&matcher, piece, ARENA_NEW(matcher.arena, Variable), uses, claims);
}
