#include "commands/why/cause/loops.h"

#include "commands/why/cause/indexing.h"
#include "commands/why/cause/origin.h"
#include "ptx/instruction.h"

enum { LONGEST_LOOP_HEAD = 3 }; // lines

static const char loop_words[] = "for while do";

Location loop_pragma(Sources *sources, const Location *loop) {
    for (int line = loop->line - 1; line > 0; line--) {
        const char *text = source_line(sources, loop->file, line);
        if (!text) break;
        text = text_skip_space(text);
        if (*text == '#' && text_find_word(text, "pragma") && text_find_word(text, "unroll"))
            return source_location(sources, loop->file, line);
        if (*text && strncmp(text, "//", 2) != 0) break;
    }
    return (Location){0};
}

Str loop_pragma_count(const Location *pragma) {
    if (!pragma->text) return (Str){0};
    const char *start = text_find_word(pragma->text, "unroll") + strlen("unroll");
    const char *end = pragma->text + pragma->column - 1 + pragma->length;
    return end > start ? str_trim(str_between(start, end)) : (Str){0};
}

// The loop's test and jump carry its line, unless the compiler merged them with a break in the body.
static Location find_loop(Graph *graph, Node *node, int loop, bool *is_written) {
    const Analysis *analysis = node_analysis(node);
    const Cfg *cfg = &analysis->cfg;
    IntVec clues = {0};
    if (analysis->trips[loop].test != NONE) VEC_PUSH(&graph->scratch, &clues, analysis->trips[loop].test);
    VEC_EACH (latch, &cfg->loops.items[loop].latches)
        VEC_PUSH(&graph->scratch, &clues, cfg->blocks.items[*latch].end - 1);
    VEC_EACH (block, &cfg->loops.items[loop].blocks)
        if (cfg->blocks.items[*block].loop == loop && loop_exits_from(cfg, loop, *block))
            VEC_PUSH(&graph->scratch, &clues, cfg->blocks.items[*block].end - 1);
    *is_written = true;
    VEC_EACH (clue, &clues) {
        Location location = node_location(graph, node, *clue);
        if (point_at_call(&location, loop_words)) return location;
    }
    Location first = node_location(
        graph, node, clues.count ? clues.items[0] : cfg->blocks.items[cfg->loops.items[loop].header].first);
    for (int above = 1; first.text && above < LONGEST_LOOP_HEAD; above++) {
        Location location = first, line = source_location(graph->sources, first.file, first.line - above);
        location.line = line.line;
        location.text = line.text;
        location.written = line.written;
        // Only a head whose bracket is still open can run on to the line that we have.
        const char *word = text_find_any(location.text, loop_words), *open = word ? strchr(word, '(') : NULL;
        if (open && !text_past_brackets(open) && point_at_call(&location, loop_words)) return location;
    }
    *is_written = !first.text;
    return first;
}

static bool could_copy_bytes(const PtxStatement *statement) {
    static const bool is_used[OP_COUNT] = {
        [OP_LD] = true,   [OP_ST] = true,  [OP_MOV] = true, [OP_ADD] = true, [OP_CVT] = true,
        [OP_SETP] = true, [OP_BRA] = true, [OP_SHL] = true, [OP_MUL] = true};
    return is_used[statement->op] && ptx_type(statement, 0).kind != 'f';
}

// The compiler's own loops move bytes. They have no line, or that of whatever came before them.
static bool is_block_copy(const Node *node, int loop, bool is_written) {
    const Analysis *analysis = node_analysis(node);
    const Loop *shape = &analysis->cfg.loops.items[loop];
    const Block *block = &analysis->cfg.blocks.items[shape->header];
    bool has_own_line = false;
    for (int i = block->first; i < block->end; i++) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        if (statement->kind == PTX_INSTRUCTION && !could_copy_bytes(statement)) return false;
        has_own_line |=
            str_is(statement->opcode, ".loc") && node->function->locations.items[statement->location].line;
    }
    return shape->blocks.count == 1 && (!is_written || (node->function->locations.count && !has_own_line));
}

static RolledLoop describe(Graph *graph, Node *node, Tracer *tracer, int loop) {
    const Analysis *analysis = tracer->analysis;
    const Trips *trips = &analysis->trips[loop];
    bool is_written = false;
    RolledLoop rolled = {.location = find_loop(graph, node, loop, &is_written)};
    Origin bound = origin_of_bound(tracer, loop);
    unsigned flags =
        bound.test == NONE
            ? analysis->dependence.of_loop_exit[loop]
            : analysis->dependence.of_register[analysis_statement(analysis, bound.test)->writes.items[0]];
    rolled.bound_depends_on =
        dependence_in_kernel(graph, node, flags, bound.test == NONE ? NULL : &bound.inputs);
    Location pragma = loop_pragma(graph->sources, &rolled.location);
    bool has_count = trips->most && !trips->is_remainder;
    if (is_block_copy(node, loop, is_written))
        rolled.reason = ROLLED_BLOCK_COPY;
    else if (bound.test == NONE)
        rolled.reason = ROLLED_NO_COUNT;
    else if (!has_count && (bound.inputs.count || bound.is_irregular))
        rolled.reason = ROLLED_RUN_TIME_BOUND;
    else if (!has_count && bound.loops.count > ints_contain(&bound.loops, loop))
        rolled.reason = ROLLED_FOLLOWS_OUTER;
    else if (loop_pragma_count(&pragma).size ||
             (!rolled.location.text && analysis->cfg.loops.items[loop].never_unrolls))
        rolled.reason = ROLLED_PRAGMA;
    else
        rolled.reason = ROLLED_TOO_LONG;
    return rolled;
}

static bool comes_before(const RolledLoop *a, const RolledLoop *b) {
    return a->reason != b->reason ? a->reason > b->reason : a->location.line < b->location.line;
}

static bool is_above(const Location *location, const Location *declaration) {
    return !location->caller && location->file && strcmp(location->file, declaration->file) == 0 &&
           location->line < declaration->line;
}

void loops_describe(Graph *graph, Node *node, const IntVec *loops, Finding *finding) {
    Tracer *tracer = node_tracer(graph, node);
    VEC_EACH (loop, loops) {
        RolledLoop rolled = describe(graph, node, tracer, *loop), *same = NULL;
        // A loop that the compiler wrote can carry the line of the next one in the source, or of earlier
        // code.
        if (rolled.reason == ROLLED_BLOCK_COPY && finding->declaration.file &&
            (text_find_any(rolled.location.text, loop_words) ||
             is_above(&rolled.location, &finding->declaration)))
            rolled.location = finding->declaration;
        VEC_EACH (known, &finding->loops)
            if (location_same_line(&known->location, &rolled.location)) same = known;
        // A loop that was partly unrolled is two in the PTX, and the main one comes first.
        if (!same) VEC_PUSH(graph->arena, &finding->loops, rolled);
        if (same && !tracer->analysis->trips[*loop].is_remainder && rolled.reason > same->reason)
            *same = rolled;
    }
    RolledLoop *sorted = finding->loops.items;
    for (size_t i = 1; i < finding->loops.count; i++) {
        RolledLoop moving = sorted[i];
        size_t at = i;
        for (; at > 0 && comes_before(&moving, &sorted[at - 1]); at--) sorted[at] = sorted[at - 1];
        sorted[at] = moving;
    }
}
