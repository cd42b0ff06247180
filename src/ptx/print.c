#include "ptx/print.h"

void ptx_print_statements(Buffer *out, const PtxFunction *function, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        buffer_add(out, function->statements.items[i].lead);
        buffer_add(out, function->statements.items[i].text);
    }
}

static void print_function(Buffer *out, const PtxFunction *function, Str replacement) {
    buffer_add(out, function->lead);
    if (replacement.size) {
        buffer_add(out, replacement);
        return;
    }
    buffer_add(out, function->header);
    buffer_puts(out, function->is_defined ? "{" : ";");
    ptx_print_statements(out, function, 0, function->statements.count);
    buffer_add(out, function->closing);
}

void ptx_print(Buffer *out, const PtxModule *module, const Str *replacements) {
    VEC_EACH (item, &module->items) {
        if (item->function == NONE)
            buffer_add(out, item->text);
        else
            print_function(out, &module->functions.items[item->function],
                           replacements ? replacements[item->function] : (Str){0});
    }
}
