#include "commands/why/advice/block.h"

#include "ptx/instruction.h"

enum { USUAL_BLOCK = 128, WP_LAUNCH_BLOCK = 256 };

static bool reads_height(const Graph *graph) {
    VEC_EACH (node, &graph->nodes) {
        if (!node->function) continue;
        VEC_EACH (statement, &node->function->statements)
            if (statement->operand_count == 2 && str_in(statement->operands[1].text, "%tid.y %tid.z"))
                return true;
    }
    return false;
}

LaunchBlock block_find(const WhyOptions *options, const Graph *graph, const Code *code,
                       const Function *function) {
    const Kernel *kernel = graph->kernel;
    bool uses_height = reads_height(graph);
    Launches launches = function->name ? launches_find(code, function->name) : (Launches){0};
    int bound = kernel_thread_bound(kernel);
    LaunchBlock block = {.threads = launches.largest > USUAL_BLOCK ? launches.largest : USUAL_BLOCK};
    if (kernel->framework == FRAMEWORK_WARP) block.threads = WP_LAUNCH_BLOCK;
    if (options->block)
        block = (LaunchBlock){.threads = options->block, .source = BLOCK_STATED};
    else if (launches.largest && !launches.has_other && (bound <= 0 || launches.largest < bound))
        block = (LaunchBlock){.threads = launches.largest, .source = BLOCK_LAUNCHED};
    else if (bound > 0)
        block = (LaunchBlock){.threads = bound, .source = BLOCK_BOUND};

    const int *shape = options->block                  ? options->block_shape
                       : kernel->required_block[0] > 0 ? kernel->required_block
                                                       : launches.shape;
    memcpy(block.shape, shape, sizeof block.shape);
    block.dynamic_shared = launches.dynamic_shared;
    bool has_height = shape[0] ? shape[1] * shape[2] > 1 : launches.has_height;
    block.is_flat = !uses_height && !has_height && (shape[0] || launches.count);
    block.may_be_flat = !uses_height && (!has_height || (!shape[0] && launches.has_other));
    block.is_exceeded =
        launches.largest > block.threads ||
        (launches.shape[0] && launches.has_height && memcmp(launches.shape, shape, sizeof block.shape) != 0);
    return block;
}

enum { THREAD_INDEX = 1, BLOCK_INDEX = 2, BLOCK_SIZE = 4, GRID_SIZE = 8, OTHER_SHAPE = 16 };

static unsigned shape_named(Str name) {
    if (str_in(name, "%tid.y %tid.z %warpid %nwarpid") || str_contains(name, "cluster")) return OTHER_SHAPE;
    return str_is(name, "%tid.x")      ? THREAD_INDEX
           : str_is(name, "%ctaid.x")  ? BLOCK_INDEX
           : str_is(name, "%ntid.x")   ? BLOCK_SIZE
           : str_is(name, "%nctaid.x") ? GRID_SIZE
                                       : 0;
}

// The special registers that a register is a copy of.
static unsigned shape_in(const PtxFunction *function, int reg) {
    unsigned shape = 0;
    if (reg == NONE) return 0;
    VEC_EACH (index, &function->registers.items[reg].definitions) {
        const PtxStatement *definition = &function->statements.items[*index];
        if (definition->operand_count == 2) shape |= shape_named(definition->operands[1].text);
    }
    return shape;
}

static bool ignores_block(const PtxFunction *function, const PtxStatement *statement) {
    unsigned read = 0;
    VEC_EACH (reg, &statement->reads) read |= shape_in(function, *reg);
    if (!read) return ptx_space(statement) != PTX_SHARED && !ptx_is(statement, "bar barrier");
    unsigned factors =
        shape_in(function, ptx_register_at(statement, 1)) | shape_in(function, ptx_register_at(statement, 2));
    return ptx_is(statement, "mul mad") &&
           (factors == (BLOCK_SIZE | GRID_SIZE)
                ? read == factors
                : factors == (BLOCK_INDEX | BLOCK_SIZE) && read == (factors | THREAD_INDEX));
}

bool block_can_be_split(const Graph *graph) {
    if (graph->missing.count || graph->kernel->required_block[0] > 0) return false;
    VEC_EACH (node, &graph->nodes) {
        if (!node->function || node->function->uses_clusters) return false;
        VEC_EACH (statement, &node->function->statements)
            if (statement->kind == PTX_INSTRUCTION && !ignores_block(node->function, statement)) return false;
    }
    return true;
}
