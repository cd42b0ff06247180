#include "ptx/builder.h"

#include "ptx/instruction.h"

#include <stdio.h>

static const char *const scratch_types[] = {"pred", "b16", "b32", "b64"};

Name name_printf(const char *format, ...) {
    Name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

static Name scratch_of_kind(Builder *builder, int kind) {
    return name_printf("%%kernfit_%s_%s_%d", builder->tag, scratch_types[kind],
                       builder->scratch_counts[kind]++);
}

Name builder_scratch(Builder *builder, int bytes) {
    return scratch_of_kind(builder, 1 + bytes / 4);
}

Name builder_predicate(Builder *builder) {
    return scratch_of_kind(builder, 0);
}

void builder_declare(Builder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_puts(&builder->declarations, "\n\t");
    buffer_vprintf(&builder->declarations, format, arguments);
    buffer_puts(&builder->declarations, ";");
    va_end(arguments);
}

void emit(Builder *builder, const PtxStatement *like, const char *format, ...) {
    buffer_puts(&builder->text, "\n\t");
    if (like && builder->guard.text[0])
        buffer_printf(&builder->text, "@%s ", builder->guard.text);
    else if (like && like->guard != NONE)
        buffer_printf(&builder->text, "@%s%.*s ", like->guard_negated ? "!" : "",
                      STR_ARG(builder->function->registers.items[like->guard].name));
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&builder->text, format, arguments);
    va_end(arguments);
    buffer_puts(&builder->text, ";");
}

void builder_copy(Builder *builder, const PtxStatement *statement) {
    Buffer *out =
        statement->kind == PTX_DECLARATION && !statement->depth ? &builder->declarations : &builder->text;
    buffer_puts(out, statement->kind == PTX_LABEL ? "\n" : "\n\t");
    buffer_add(out, statement->text);
}

void builder_copy_rounded(Builder *builder, const PtxStatement *statement) {
    if (!ptx_is_unrounded(statement) || !statement->operand_count) {
        builder_copy(builder, statement);
        return;
    }
    Str operands =
        str_between(statement->operands[0].text.data, statement->text.data + statement->text.size - 1);
    emit(builder, statement, "%.*s.rn%.*s %.*s", STR_ARG(statement->mnemonic),
         STR_ARG(str_drop(statement->opcode, statement->mnemonic.size)), STR_ARG(operands));
}

void builder_copy_all(Builder *builder) {
    VEC_EACH (statement, &builder->function->statements) builder_copy(builder, statement);
}

void builder_readdress(Builder *builder, const PtxStatement *statement, const char *address) {
    Str whole = statement->text, old = ptx_address(statement)->text;
    buffer_printf(&builder->text, "\n\t%.*s[%s]%.*s", STR_ARG(str_between(whole.data, old.data)), address,
                  STR_ARG(str_between(old.data + old.size, whole.data + whole.size)));
}

Str builder_finish(Builder *builder, Arena *arena, Str header) {
    for (size_t kind = 0; kind < COUNT_OF(scratch_types); kind++)
        if (builder->scratch_counts[kind])
            builder_declare(builder, ".reg .%s %%kernfit_%s_%s_<%d>", scratch_types[kind], builder->tag,
                            scratch_types[kind], builder->scratch_counts[kind]);
    Buffer out = {0};
    buffer_add(&out, header);
    buffer_puts(&out, "{");
    buffer_add(&out, buffer_view(&builder->declarations));
    buffer_add(&out, buffer_view(&builder->text));
    buffer_puts(&out, "\n}");
    buffer_free(&builder->declarations);
    buffer_free(&builder->text);
    return buffer_finish(&out, arena);
}
