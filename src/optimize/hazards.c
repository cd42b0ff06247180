#include "optimize/hazards.h"

#include "analysis/retry.h"
#include "base/demangle.h"
#include "binary/variant_name.h"
#include "passes/specialise.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"

// Code that we cannot see might use shared memory, or wait for other blocks. A pointer can name only a
// function of its own module, whose address is taken there; a device link makes that module larger.
static Reason call_hazard(Arena *arena, const PtxModule *module, const CallGraph *graph, bool awaits_link) {
    VEC_EACH (call, &graph->calls) {
        if (call->is_indirect && (awaits_link || call->callee == NONE))
            return reason_of(REASON_INDIRECT_CALL);
        if (call->closes_cycle) return reason_of(REASON_RECURSION);
        const PtxFunction *functions = module->functions.items;
        if (call->callee != NONE && functions[call->callee].is_defined) continue;
        Str name = call->callee != NONE
                       ? functions[call->callee].name
                       : ptx_call_target(&functions[call->caller].statements.items[call->statement]);
        if (!is_system_call(name))
            return (Reason){REASON_EXTERNAL_CALL, 0,
                            demangle(arena, arena_copy(arena, name.data, name.size))};
    }
    return reason_of(REASON_NONE);
}

// Whether the test holds for a name in the instruction, in an operand of any form.
static bool any_name(const PtxModule *module, const PtxStatement *statement,
                     bool (*test)(const PtxModule *, Str)) {
    for (int i = 0; statement->kind == PTX_INSTRUCTION && i < statement->operand_count; i++) {
        Str text = statement->operands[i].text;
        if (statement->operands[i].reg != NONE) continue;
        Lexer lexer = {text.data, text.data + text.size, 1};
        for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;)
            if (token.kind == TOKEN_WORD && test(module, str_split(&token.text, '.'))) return true;
    }
    return false;
}

static bool is_cluster_register(const PtxModule *module, Str name) {
    (void)module;
    return str_in(name, "%clusterid %nclusterid %cluster_ctaid %cluster_nctaid %cluster_ctarank "
                        "%cluster_nctarank %is_explicit_cluster");
}

// A cooperative launch passes its workspace in these.
static bool is_driver_register(const PtxModule *module, Str name) {
    (void)module;
    return str_starts_with(name, "%envreg") && str_to_int(str_drop(name, strlen("%envreg")), &(int64_t){0});
}

static ReasonCode statement_hazard(const PtxModule *module, const PtxStatement *statement) {
    if (statement->kind == PTX_DIRECTIVE && str_contains(statement->text, "enable_smem_spilling"))
        return REASON_SPILLS_TO_SHARED;
    if (ptx_is(statement, "setmaxnreg")) return REASON_MANAGES_REGISTERS;
    if (ptx_does(statement, DOES_CLUSTERS) || ptx_has(statement, "cluster") ||
        ptx_is(statement, "clusterlaunchcontrol") || any_name(module, statement, is_cluster_register))
        return REASON_CLUSTERS;
    return any_name(module, statement, is_driver_register) ? REASON_GRID_SYNC : REASON_NONE;
}

static bool is_poll_or_fence(const PtxStatement *statement) {
    return ptx_is_poll(statement) || ptx_does(statement, DOES_FENCE);
}

// A grid that was sized to be resident all at once may hold a barrier of its own making. With fewer
// blocks on each SM, those that run would wait for ever for those that do not.
static bool may_wait_for_other_blocks(Arena *arena, const PtxModule *module, const CallGraph *graph) {
    if (!calls_any_statement(module, graph, FROM_START, is_poll_or_fence)) return false;
    bool callee_polls = calls_any_statement(module, graph, FROM_CALLEES, is_poll_or_fence);
    VEC_EACH (index, &graph->functions) {
        const PtxFunction *function = &module->functions.items[*index];
        Cfg cfg;
        Dependence dependence;
        cfg_build(arena, module, function, &cfg);
        dependence_find(arena, &cfg, callee_polls ? ON_POLL : 0, &dependence);
        if (cfg.is_irreducible || cfg.is_opaque) return true;
        for (size_t loop = 0; loop < cfg.loops.count; loop++)
            if (dependence.of_loop_exit[loop] & ON_POLL && !is_retry_loop(&cfg, (int)loop)) return true;
    }
    return false;
}

// Rewriting takes about 5 KiB of memory for each. Line numbers, as -lineinfo adds, do not count.
static bool is_too_large(const PtxFunction *kernel) {
    enum { MOST_STATEMENTS = 200000 };
    return kernel->statements.count - kernel->locations.count > MOST_STATEMENTS;
}

static ReasonCode own_hazard(const Analysis *analysis) {
    const PtxFunction *kernel = analysis->function;
    if (is_too_large(kernel)) return REASON_TOO_LARGE;
    if (analysis->module->is_debug) return REASON_DEBUG_BUILD;
    if (analysis->module->version > PTX_NEWEST_KNOWN_VERSION) return REASON_NEWER_PTX;
    if (kernel->uses_clusters) return REASON_CLUSTERS;
    if (analysis->cfg.is_opaque) return REASON_UNKNOWN_JUMP;
    if (variant_name_read(kernel->name, &(VariantName){0})) return REASON_REWRITTEN_BEFORE;
    VEC_EACH (variable, &kernel->variables) {
        if (str_starts_with(variable->name, "__kernfit")) return REASON_REWRITTEN_BEFORE;
        // Each copy of a loop would get its own, and a variant its own copy of one that outlives the launch.
        if (variable->statement != NONE && variable->space != PTX_PARAM &&
            (kernel->statements.items[variable->statement].depth || variable->space == PTX_GLOBAL ||
             variable->space == PTX_CONST))
            return REASON_OWN_VARIABLE;
    }
    // A pinned or specialised kernel is analysed again before it is rewritten.
    VEC_EACH (reg, &kernel->registers)
        if (str_starts_with(reg->name, "%kernfit") && !str_starts_with(reg->name, "%kernfit_pin_") &&
            !str_starts_with(reg->name, SPECIALISE_PREFIX))
            return REASON_REWRITTEN_BEFORE;
    return REASON_NONE;
}

Reason kernel_hazard(Arena *arena, const Analysis *analysis, const CallGraph *graph, bool awaits_link) {
    const PtxModule *module = analysis->module;
    Reason hazard = reason_of(own_hazard(analysis));
    if (!hazard.code) hazard = call_hazard(arena, module, graph, awaits_link);
    VEC_EACH (index, &graph->functions)
        VEC_EACH (statement, &module->functions.items[*index].statements)
            if (!hazard.code) hazard.code = statement_hazard(module, statement);
    Arena scratch = {0};
    if (!hazard.code && may_wait_for_other_blocks(&scratch, module, graph)) hazard.code = REASON_WAIT_LOOP;
    arena_free(&scratch);
    return hazard;
}

static bool any_name_in_graph(const PtxModule *module, const CallGraph *graph,
                              bool (*test)(const PtxModule *, Str)) {
    VEC_EACH (index, &graph->functions)
        VEC_EACH (statement, &module->functions.items[*index].statements)
            if (any_name(module, statement, test)) return true;
    return false;
}

static bool is_shared_size(const PtxModule *module, Str name) {
    (void)module;
    return str_in(name, "%dynamic_smem_size %total_smem_size %aggr_smem_size") ||
           str_starts_with(name, "%reserved_smem_offset_");
}

bool reads_shared_size(const PtxModule *module, const CallGraph *graph) {
    return any_name_in_graph(module, graph, is_shared_size);
}

static bool is_dynamic_shared(const PtxVariable *variable) {
    return variable->space == PTX_SHARED && (variable->is_extern || !variable->bytes);
}

static bool names_dynamic_shared(const PtxModule *module, Str name) {
    int variable = map_get(&module->variable_index, name);
    return variable != NONE && is_dynamic_shared(&module->variables.items[variable]);
}

static bool is_static_shared(const PtxVariable *variable) {
    return variable->space == PTX_SHARED && !is_dynamic_shared(variable);
}

static bool names_static_shared(const PtxModule *module, Str name) {
    int variable = map_get(&module->variable_index, name);
    return variable != NONE && is_static_shared(&module->variables.items[variable]);
}

bool callee_uses_static_shared(const PtxModule *module, const CallGraph *graph) {
    for (size_t i = 1; i < graph->functions.count; i++) {
        const PtxFunction *callee = &module->functions.items[graph->functions.items[i]];
        VEC_EACH (variable, &callee->variables)
            if (is_static_shared(variable)) return true;
        VEC_EACH (statement, &callee->statements)
            if (any_name(module, statement, names_static_shared)) return true;
    }
    return false;
}

// nvcc makes a static variable visible, under a name of its file's own. Literals are private, and alike in
// all files.
static bool names_file_static(const PtxModule *module, Str name) {
    int variable = map_get(&module->variable_index, name);
    return variable != NONE && module->variables.items[variable].space != PTX_SHARED &&
           (str_contains(name, "__nv_static_") || str_contains(name, "_INTERNAL_") ||
            str_contains(name, "_GLOBAL__N_"));
}

bool uses_file_statics(const PtxModule *module, const CallGraph *graph) {
    for (size_t i = 1; i < graph->functions.count; i++) {
        const PtxFunction *callee = &module->functions.items[graph->functions.items[i]];
        if (str_starts_with(callee->header, ".func") && !str_starts_with(callee->name, "__internal_"))
            return true;
    }
    return any_name_in_graph(module, graph, names_file_static);
}

bool uses_dynamic_shared(const PtxModule *module, const CallGraph *graph) {
    VEC_EACH (index, &graph->functions)
        VEC_EACH (variable, &module->functions.items[*index].variables)
            if (is_dynamic_shared(variable)) return true;
    return any_name_in_graph(module, graph, names_dynamic_shared);
}
