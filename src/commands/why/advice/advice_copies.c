// The fixes for a variable that is only a copy: of a kernel's parameter, an argument, or another variable.
#include "commands/why/advice/advice.h"

#include "commands/why/advice/edits.h"
#include "commands/why/syntax/copies.h"
#include "commands/why/syntax/mentions.h"

enum { FIRST_ARCH_WITH_GRID_CONSTANT = 70 };

static bool offer_grid_constant(Advisor *advisor) {
    const Declaration *parameter = &advisor->declaration;
    if (advisor->kernel->arch < FIRST_ARCH_WITH_GRID_CONSTANT) return false;
    Mentions mentions = parameter->name ? mentions_of(advisor->code, parameter) : (Mentions){0};
    // In the PTX, a loop that makes the copy looks like a write, but stores no new value.
    const Finding *finding = advisor->finding;
    bool is_written =
        (parameter->name ? finding->gets_new_values : finding->is_written) && !finding->type.is_const;
    VEC_EACH (mention, &mentions.all) is_written |= mention->is_write;
    if (is_written) {
        advise_fix(advisor, "grid-constant",
                   "the kernel writes to it: copy the few members that change to variables, "
                   "and declare the parameter 'const __grid_constant__'");
        return false;
    }
    bool is_only_read =
        advisor->finding->type.is_const ||
        (parameter->name && (declaration_is_const(parameter) || mentions_only_read(&mentions)));
    if (!is_only_read) {
        advise_fix(
            advisor, "grid-constant",
            "if nothing that it is passed to writes to it, have those take it as const, and declare the "
            "parameter 'const __grid_constant__'");
        return false;
    }
    Fix *fix = advise_fix(advisor, "grid-constant",
                          "declare %s 'const __grid_constant__', so that it is read where it is",
                          advisor->finding->name ? advisor->name : "the parameter");
    if (parameter->name) fix->edits = edit_grid_constant(advisor->code, parameter);
    return true;
}

static bool offer_reference(Advisor *advisor, const Declaration *copy) {
    if (!copy_can_be_reference(advisor->code, copy)) return false;
    advise_fix(advisor, "by-reference", "%s '%.*s' %s const reference: it is a copy, and is only read",
               copy->is_parameter ? "take" : "make", STR_ARG(copy->name->text),
               copy->is_parameter ? "by" : "a")
        ->edits = edit_const_reference(advisor->code, copy);
    return true;
}

bool advise_for_copy(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    if (finding->is_kernel_parameter) return offer_grid_constant(advisor);
    return finding->cause != CAUSE_VOLATILE && offer_reference(advisor, &advisor->declaration);
}

// Only the machine code shows this copy, so the callees' source has to say which parameter it is.
bool advise_for_argument(Advisor *advisor) {
    VEC_EACH (node, &advisor->graph->nodes) {
        if (node == advisor->graph->nodes.items || !node->function) continue;
        Location location = node_declaration(advisor->graph, node);
        Function function = function_find(advisor->code, &location);
        int position = 0;
        VEC_EACH (variable, &node->function->variables) {
            if (!function.name || variable->statement != NONE || str_contains(variable->name, "retval"))
                continue;
            Span parameter = function_parameter(function.name, position++);
            if (variable->bytes != advisor->finding->size || parameter.first == parameter.end) continue;
            Declaration copy = declaration_at(parameter.end - 1);
            if (offer_reference(advisor, &copy)) return true;
        }
    }
    return false;
}
