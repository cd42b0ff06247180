#include "commands/why/cause/traffic.h"

#include "commands/why/cause/cause.h"

#include <math.h>
#include <stdlib.h>

// How often the code of each line runs, going by the PTX. The key is the line's number and the file's name.
typedef struct {
    Map index;
    double *runs;
} LineRuns;

static Str line_key(Arena *arena, const char *file, int line) {
    return str_of(
        arena_printf(arena, "%d %s", line, file ? strrchr(arena_printf(arena, "/%s", file), '/') : ""));
}

static LineRuns count_runs(Graph *graph, const Node *node) {
    LineRuns lines = {0};
    if (!node->function) return lines;
    const PtxFunction *function = node->function;
    lines.runs = ARENA_ARRAY(&graph->scratch, double, function->locations.count);
    double *of_location = ARENA_ARRAY(&graph->scratch, double, function->locations.count);
    for (int i = 0; i < (int)function->statements.count; i++) {
        int at = function->statements.items[i].location;
        if (at == NONE || function->statements.items[i].kind != PTX_INSTRUCTION) continue;
        // The outermost line says the most: a small function is inlined in loops and outside them.
        while (function->locations.items[at].inlined_at != NONE)
            at = function->locations.items[at].inlined_at;
        of_location[at] = fmax(of_location[at], analysis_runs(node_analysis(node), i));
    }
    for (size_t at = 0; at < function->locations.count; at++) {
        const PtxLocation *location = &function->locations.items[at];
        if (of_location[at] == 0) continue;
        Str key =
            line_key(&graph->scratch, ptx_file_path(&graph->scratch, &node->unit->module, location->file),
                     location->line);
        if (map_get(&lines.index, key) == NONE) map_put(&graph->scratch, &lines.index, key, (int)at);
        double *runs = &lines.runs[map_get(&lines.index, key)];
        *runs = fmax(*runs, of_location[at]);
    }
    return lines;
}

static double runs_of_row(Graph *graph, const LineRuns *lines, const LineRow *row) {
    while (row->caller >= 0) row = &graph->code->lines.rows.items[row->caller];
    int index = map_get(&lines->index, line_key(&graph->scratch, row->file, row->line));
    return index == NONE || !lines->runs ? 1 : lines->runs[index];
}

static Traffic *entry_for(Graph *graph, Node *node, uint32_t offset, Finding *finding) {
    Location at = node_machine_location(graph, node, offset);
    const Location *location = location_in_own_code(&at);
    VEC_EACH (known, &finding->traffic)
        if (location_same_line(&known->location, location)) return known;
    VEC_PUSH(graph->arena, &finding->traffic, (Traffic){.location = *location});
    return &finding->traffic.items[finding->traffic.count - 1];
}

static void add_node(Graph *graph, Node *node, bool of_spills, Finding *finding) {
    LocalAccesses accesses = node_local_accesses(graph, node);
    if (!accesses.count) return;
    Map spills = {0};
    VEC_EACH (spill, &node->machine->spills)
        map_put(&graph->scratch, &spills, (Str){(const char *)&spill->offset, sizeof spill->offset}, 0);
    LineRuns lines = count_runs(graph, node);
    double calls = node_runs(graph, node), runs = calls;
    const LineRow *last = NULL;
    Traffic *traffic = NULL;
    VEC_EACH (access, &accesses) {
        if ((map_get(&spills, (Str){(const char *)&access->offset, sizeof access->offset}) != NONE) !=
            of_spills)
            continue;
        const LineRow *row = line_table_find(&graph->code->lines, node->machine->section, access->offset);
        if (row != last) {
            traffic = row ? entry_for(graph, node, access->offset, finding) : NULL;
            runs = calls * (row ? runs_of_row(graph, &lines, row) : 1);
        }
        last = row;
        finding->accesses += runs;
        finding->is_in_loop |= runs > 2;
        if (!traffic) continue;
        ++*(access->is_store ? &traffic->stores : &traffic->loads);
        traffic->runs += runs;
    }
}

static int compare_traffic(const void *left, const void *right) {
    const Traffic *a = left, *b = right;
    return a->runs != b->runs ? (a->runs < b->runs) - (a->runs > b->runs)
                              : a->location.line - b->location.line;
}

void traffic_find(Graph *graph, bool of_spills, Finding *finding) {
    VEC_EACH (node, &graph->nodes) add_node(graph, node, of_spills, finding);
    finding->declaration = node_declaration(graph, &graph->nodes.items[0]);
    finding->location = finding->declaration;
    if (finding->traffic.count) {
        qsort(finding->traffic.items, finding->traffic.count, sizeof(Traffic), compare_traffic);
        finding->location = finding->traffic.items[0].location;
    }
    finding->cost = fmax(finding->accesses, (double)finding->bytes / 2);
    bool can_tell = graph->nodes.items[0].function && finding->traffic.count;
    finding->heat = can_tell ? heat_of(finding->accesses, finding->is_in_loop) : HEAT_UNKNOWN;
}

int64_t traffic_spill_area(const Graph *graph, int64_t most) {
    int64_t stores = kernel_all_spill_stores(graph->kernel);
    return stores < 0 ? 0 : stores < most ? stores : most;
}
