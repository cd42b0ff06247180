#include "graphs.h"

#include "describe.h"
#include "driver.h"
#include "launches.h"
#include "table.h"

#include <stdlib.h>

typedef struct {
    Handle node;
    EventId launch;
} GraphKernel;

// CUDA lets only one thread at a time use a graph, so these need no lock.
typedef struct {
    GraphKernel *kernels;
    size_t count, capacity;
} Graph;

static Table graphs = TABLE_INIT;

typedef void NodeVisitor(const ApiCall *call, Handle node, const Request *request, void *data);

static void visit_kernels(const ApiCall *call, Handle graph, NodeVisitor *visit, void *data) {
    size_t count = 0;
    if (!graph || driver.cuGraphGetNodes(graph, NULL, &count) != 0 || !count) return;
    Handle *nodes = calloc(count, sizeof *nodes);
    if (!nodes || driver.cuGraphGetNodes(graph, nodes, &count) != 0) count = 0;
    for (size_t i = 0; i < count; i++) {
        int type = 0;
        Handle child = NULL;
        KernelNode kernel = {0};
        if (driver.cuGraphNodeGetType(nodes[i], &type) != 0) continue;
        if (type == NODE_GRAPH && driver.cuGraphChildGraphNodeGetGraph(nodes[i], &child) == 0)
            visit_kernels(call, child, visit, data);
        if (type != NODE_KERNEL || driver.cuGraphKernelNodeGetParams_v2(nodes[i], &kernel) != 0) continue;
        Request request = request_of_node(&kernel, false);
        visit(call, nodes[i], &request, data);
    }
    free(nodes);
}

static void add_kernel(const ApiCall *call, Handle node, const Request *request, void *data) {
    Graph *graph = data;
    if (graph->count == graph->capacity) {
        size_t capacity = 2 * graph->capacity + 8;
        GraphKernel *kernels = realloc(graph->kernels, capacity * sizeof *kernels);
        if (!kernels) return;
        graph->kernels = kernels;
        graph->capacity = capacity;
    }
    graph->kernels[graph->count++] = (GraphKernel){node, launch_event(call, context_of(call), request)};
}

static void keep_deepest(const ApiCall *call, Handle node, const Request *request, void *data) {
    (void)call, (void)node;
    Request *deepest = data;
    if (kernel_frame_bytes(request->function) > kernel_frame_bytes(deepest->function)) *deepest = *request;
}

static Graph *graph_of(Handle executable) {
    return table_get(&graphs, hash_pointer(0, executable)).pointer;
}

static void graph_free(Graph *graph) {
    free(graph->kernels);
    free(graph);
}

static void learn(const ApiCall *call, Handle executable, Handle source) {
    Graph *graph = graph_of(executable);
    if (!graph) graph = calloc(1, sizeof *graph);
    if (!graph) return;
    graph->count = 0;
    visit_kernels(call, source, add_kernel, graph);
    if (!table_put(&graphs, hash_pointer(0, executable), (TableValue){.pointer = graph})) graph_free(graph);
} // NOLINT(clang-analyzer-unix.Malloc): the table has it

void graph_instantiated(const ApiCall *call) {
    const Handle *executable = call_argument(call, 0);
    if (*call->result == 0) {
        learn(call, *executable, call_argument(call, 1));
        return;
    }
    // This is when a graph's kernels get their stack, so the largest frame may be why memory ran out.
    Request deepest = {.is_node = true};
    if (*call->result == RESULT_NO_MEMORY)
        visit_kernels(call, call_argument(call, 1), keep_deepest, &deepest);
    launch_failed(call, context_of(call), &deepest, FAILED_AS_GRAPH);
}

void graph_updated(const ApiCall *call) {
    if (*call->result == 0) learn(call, call_argument(call, 0), call_argument(call, 1));
}

void graph_destroyed(const ApiCall *call) {
    Graph *graph = graph_of(call_argument(call, 0));
    if (!graph || *call->result != 0) return;
    table_put(&graphs, hash_pointer(0, call_argument(call, 0)), (TableValue){0});
    graph_free(graph);
}

void graph_launched(const ApiCall *call, bool per_thread) {
    Context *context = context_of(call);
    if (*call->result != 0) {
        launch_failed(call, context, &(Request){.is_node = true}, FAILED_AS_GRAPH);
        return;
    }
    const Graph *graph = graph_of(call_argument(call, 0));
    uintptr_t stream = stream_identity(call_argument(call, 1), per_thread);
    for (size_t i = 0; graph && i < graph->count; i++) {
        journal_count(graph->kernels[i].launch);
        context_launched(context, graph->kernels[i].launch, stream);
    }
}

void graph_node_changed(const ApiCall *call, const Request *request) {
    Graph *graph = graph_of(call_argument(call, 0));
    for (size_t i = 0; graph && i < graph->count; i++)
        if (graph->kernels[i].node == call_argument(call, 1))
            graph->kernels[i].launch = launch_event(call, context_of(call), request);
}
