// The fixes for a variable in local memory, the best first.
#include "commands/why/advice/advice.h"
#include "commands/why/advice/edits.h"
#include "commands/why/syntax/constant.h"
#include "commands/why/syntax/mentions.h"
#include "passes/to_table.h"
#include "ptx/instruction.h"

enum { LONGEST_CHAIN = 6 };

static void offer_switch(Advisor *advisor) {
    advise_fix(
        advisor, "direct-call",
        "choose the function with a switch or a template parameter, so that each call is direct and can "
        "be inlined");
}

// With -rdc another file may call it, and an inline function leaves no code for that.
static bool may_be_called_elsewhere(const Node *callee) {
    return str_starts_with(callee->function->header, ".visible") && callee->unit->command &&
           callee->unit->command->is_relocatable;
}

static void offer_inlining(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    Node *callee = advisor_node(advisor, finding->callee_symbol);
    if (finding->is_indirect) {
        offer_switch(advisor);
    } else if (!finding->callee) {
        advise_fix(advisor, "keep-address", "pass values or indexes around, not its address");
    } else if (strcmp(finding->callee, "printf") == 0) {
        advise_fix(advisor, "none",
                   "none is needed unless it prints often; leave printf out of release builds");
    } else if (!callee || callee->unit != advisor_node(advisor, finding->holder)->unit) {
        advise_fix(advisor, "forceinline",
                   "'%s' is in another file: move it to a header as __forceinline__, or use "
                   "link-time optimisation (-dlto)",
                   finding->callee);
    } else if (node_recurses(advisor->graph, callee)) {
        advise_against(advisor, "__forceinline__: '%s' is recursive", finding->callee);
    } else {
        Location declaration = node_declaration(advisor->graph, callee);
        Function function = function_find(advisor->code, &declaration);
        bool is_public = callee->function && may_be_called_elsewhere(callee);
        Fix *fix = advise_fix(advisor, "forceinline", "mark '%s' (%s) __forceinline__%s", finding->callee,
                              advisor_line(advisor, &declaration),
                              is_public ? ", and move it to a header if other files call it" : "");
        if (function.name && !is_public) fix->edits = edit_force_inline(advisor->code, &function);
    }
    if (finding->callee && strcmp(finding->callee, "printf") != 0 && finding->size <= 64 &&
        !finding->type.extent)
        advise_fix(advisor, "by-value", "pass it by value and return the result, which goes in registers");
}

// Whether a statement of this kind makes a value that is stored in the finding's object.
static bool stores_result_of(const Advisor *advisor, bool (*test)(const Analysis *, const PtxStatement *)) {
    const Analysis *analysis = node_analysis(advisor_node(advisor, advisor->finding->holder));
    VEC_EACH (index, &analysis->frame.objects.items[advisor->finding->frame_object].accesses) {
        const FrameAccess *access = &analysis->frame.accesses.items[*index];
        if (!access->is_store) continue;
        VEC_EACH (reg, &analysis_statement(analysis, access->statement)->reads)
            VEC_EACH (definition, &analysis->function->registers.items[*reg].definitions)
                if (test(analysis, analysis_statement(analysis, *definition))) return true;
    }
    return false;
}

static bool takes_function_address(const Analysis *analysis, const PtxStatement *statement) {
    return statement->op == OP_MOV && statement->operand_count == 2 &&
           statement->operands[1].kind == PTX_SYMBOL &&
           map_get(&analysis->module->function_index, statement->operands[1].name) != NONE;
}

// ptxas can fuse a product through a copy, a choice or a change of sign.
static bool passes_product(const Analysis *analysis, const PtxStatement *statement, int depth) {
    if (statement->op == OP_MUL) return ptx_is_unrounded(statement);
    if (!ptx_is(statement, "mov neg abs selp")) return false;
    if (depth == LONGEST_CHAIN) return true;
    VEC_EACH (reg, &statement->reads)
        VEC_EACH (definition, &analysis->function->registers.items[*reg].definitions)
            if (passes_product(analysis, analysis_statement(analysis, *definition), depth + 1)) return true;
    return false;
}

static bool is_unrounded_product(const Analysis *analysis, const PtxStatement *statement) {
    return passes_product(analysis, statement, 0);
}

// The PTX has lost which stores are the initialiser's, and where a constant came from, so the source decides.
static bool is_constant_table(const Advisor *advisor) {
    const Declaration *table = &advisor->declaration;
    if (!table->name) {
        const Analysis *analysis = node_analysis(advisor_node(advisor, advisor->finding->holder));
        return !advisor->finding->declaration.text &&
               !table_contents(&advisor->graph->scratch, analysis, advisor->finding->frame_object, &(Str){0})
                    .code;
    }
    Mentions mentions = mentions_of(advisor->code, table);
    return !table->is_parameter && table->initialiser.first < table->initialiser.end &&
           advisor_has_plain_type(advisor) && !span_find(function_around(table->name).head, "constexpr") &&
           is_constant_expression(advisor->code, table->initialiser) &&
           (declaration_is_const(table) || mentions_only_read(&mentions));
}

static bool offer_static_table(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    if (!finding->is_table || finding->cause == CAUSE_PARAM_COPY || finding->cause == CAUSE_VOLATILE ||
        finding->cause == CAUSE_POINTER_SELECT || !is_constant_table(advisor))
        return false;
    Fix *fix = advise_fix(
        advisor, "static-const", "declare %s 'static const'%s", advisor->name,
        said_once(advisor, ": its contents never change, yet every thread now builds its own copy"));
    if (advisor->declaration.name) fix->edits = edit_make_static(advisor->code, &advisor->declaration);
    if (finding->index == INDEX_DIVERGENT)
        advise_against(advisor, "__constant__, which serves lanes with different indexes one after another");
    return true;
}

static void offer_without_volatile(Advisor *advisor) {
    if (stores_result_of(advisor, is_unrounded_product)) {
        advise_fix(
            advisor, "remove-volatile",
            "write the products that are stored in %s as __fmul_rn or __dmul_rn, so that they still are not "
            "fused with a sum, and then remove 'volatile'",
            advisor->name);
        return;
    }
    Fix *fix = advise_fix(advisor, "remove-volatile", "remove 'volatile': no other thread can see %s",
                          advisor->name);
    if (advisor->declaration.name) fix->edits = edit_remove_volatile(advisor->code, &advisor->declaration);
}

static void offer_for_index(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    if (finding->cause == CAUSE_TYPE_PUNNING)
        advise_fix(advisor, "shift",
                   "keep whole words, and reach the part with shifts and masks or __byte_perm");
    if (finding->type.array_member)
        advise_fix(advisor, "split-struct",
                   "take the array '%s' out of the struct: one indexed member keeps all the "
                   "others in local memory too",
                   finding->type.array_member);
    if (finding->depends_on == ON_PARAMETER && could_be_registers(finding))
        advise_fix(advisor, "template",
                   "make the parameter that the index comes from a template parameter, if it has "
                   "few values");
    advise_against(advisor, "#pragma unroll: this index would still not be a constant");
}

static void offer_uniform_index(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    if (finding->index == INDEX_DIVERGENT && finding->depends_on & ON_THREAD &&
        !(finding->depends_on & ON_LOAD))
        advise_fix(advisor, "uniform-index",
                   "if you can, take threadIdx out of the index, and let the threads differ in "
                   "their contents: %s stays in local memory, but its accesses coalesce",
                   advisor->name);
}

static void offer_template_bound(Advisor *advisor) {
    const RolledLoop *hardest = advisor->finding->loops.items;
    if (could_be_registers(advisor->finding) && hardest->reason == ROLLED_RUN_TIME_BOUND &&
        !(hardest->bound_depends_on & (ON_LOAD | ON_THREAD)))
        advise_fix(advisor, "template",
                   "make the bound a template parameter, and choose the instance on the host");
}

static void offer_for_cause(Advisor *advisor, Cause cause) {
    switch (cause) {
    case CAUSE_ADDRESS_ESCAPES: offer_inlining(advisor); break;
    case CAUSE_NOT_UNROLLED: advise_unrolling(advisor); break;
    case CAUSE_POINTER_SELECT:
        advise_fix(advisor, "select-values",
                   "choose between values, not addresses: copy the chosen one to a variable, "
                   "work on that, and write it back to both with a select")
            ->example = "T v = c ? a : b;  /* work on v */  a = c ? v : a;  b = c ? b : v;";
        advise_against(
            advisor,
            "the same code in both arms of an if, which the compiler can merge into a pointer again");
        break;
    case CAUSE_VOLATILE: offer_without_volatile(advisor); break;
    case CAUSE_TYPE_PUNNING:
        if (!advisor->finding->is_dynamic)
            advise_fix(advisor, "shift",
                       "convert with __float_as_uint, shifts and masks, or a memcpy of a constant size");
        break;
    case CAUSE_UNKNOWN:
        advise_fix(advisor, "unroll",
                   "look for 'volatile' on it, and for loops over it that lack '#pragma unroll'");
        break;
    default: break;
    }
}

static bool has_fix(const Finding *finding, const char *kinds) {
    VEC_EACH (fix, &finding->fixes)
        if (str_in(str_of(fix->kind), kinds)) return true;
    return false;
}

void advise_library(Advisor *advisor) {
    if (advisor->kernel->framework)
        advise_fix(advisor, "library",
                   "the cause is in %s's own code, so only another call, or other arguments, can avoid it",
                   framework_words(advisor->kernel->framework)->name);
    else
        advise_fix(advisor, "library",
                   "the cause is in a library's code, so change how you call it: smaller types, fewer items "
                   "for each thread, or another algorithm or generator");
}

void advise_variable_fixes(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    // CuPy generates the source of these.
    if (advisor->kernel->framework && framework_of_symbol(advisor->kernel->mangled) == FRAMEWORK_CUPY) {
        advise_wrapper(advisor);
        advise_library(advisor);
        return;
    }
    // In a built file, what the wrapper has done comes before anything that is still to do.
    bool is_built = advisor->kernel->has_manifest || advisor->kernel->variants.count;
    if (is_built) advise_wrapper(advisor);
    if (finding->is_moved) return;
    if (advise_for_copy(advisor)) {
        if (!is_built) advise_wrapper(advisor);
        return;
    }
    bool holds_functions = finding->is_dynamic && stores_result_of(advisor, takes_function_address);
    if (holds_functions) offer_switch(advisor);
    bool is_table = !finding->location.is_library && offer_static_table(advisor);
    if (!is_table && !finding->location.is_library)
        offer_for_cause(advisor, finding->cause == CAUSE_PARAM_COPY ? finding->copy_cause : finding->cause);
    if (!is_built) advise_wrapper(advisor);
    if (is_table || holds_functions) return;
    if (finding->location.is_library) {
        advise_library(advisor);
        return;
    }
    if (finding->is_dynamic) offer_for_index(advisor);
    if (finding->cause == CAUSE_NOT_UNROLLED) offer_template_bound(advisor);
    if (finding->declaration.is_library) {
        advise_fix(advisor, "library",
                   "a library declares it, so change this code: index through a pointer to the original, not "
                   "a copy");
        return;
    }
    if (finding->is_dynamic ||
        (finding->cause == CAUSE_NOT_UNROLLED && !has_fix(finding, "unroll constant-bound")))
        advise_shared(advisor);
    advise_selects(advisor);
    advise_workspace(advisor);
    if (finding->is_dynamic) offer_uniform_index(advisor);
    if (!finding->fixes.count)
        advise_fix(advisor, "shrink", "make it smaller, or work through it in pieces that fit in registers");
}
