#include "ptx/clone.h"

#include "ptx/lexer.h"
#include "ptx/parse.h"
#include "ptx/validate.h"

Clone clone_kernel(const PtxFunction *kernel) {
    return (Clone){.text = str_between(kernel->header.data, kernel->closing.data + kernel->closing.size),
                   .function = *kernel};
}

static Str splice(Arena *arena, Str whole, Str part, const char *replacement) {
    return str_of(arena_printf(arena, "%.*s%s%.*s", STR_ARG(str_between(whole.data, part.data)), replacement,
                               STR_ARG(str_between(part.data + part.size, whole.data + whole.size))));
}

bool clone_update(Arena *arena, Clone *clone, const PtxFunction *kernel, Str text, Str more_globals,
                  Error *error) {
    Str globals = str_of(arena_printf(arena, "%.*s%.*s", STR_ARG(clone->globals), STR_ARG(more_globals)));
    // A module of its own, so that the work does not grow with the kernel's neighbours.
    static const char version[] = ".version 1.0\n";
    Str whole = str_of(arena_printf(arena, "%s%.*s%.*s", version, STR_ARG(globals), STR_ARG(text)));
    PtxModule module;
    if (!ptx_parse(arena, "clone", whole, &module, error)) return false;
    if (module.functions.count != 1) return FAIL(error, "it has %zu functions", module.functions.count);
    if (!ptx_validate(&module, module.functions.items, kernel, error)) return false;
    *clone = clone_kernel(module.functions.items);
    clone->globals = globals;
    return true;
}

Str clone_renamed(Arena *arena, const Clone *clone, const char *name) {
    return splice(arena, clone->text, clone->function.name, name);
}

static Lexer lexer_of(Str text) {
    return (Lexer){text.data, text.data + text.size, 1};
}

Str header_with_parameter(Arena *arena, const PtxFunction *function, const char *declaration) {
    Str header = function->header, after_name = {function->name.data + function->name.size, 0};
    Lexer lexer = lexer_of(str_between(after_name.data, header.data + header.size));
    Token last = lexer_next(&lexer);
    if (!token_is(last, '('))
        return splice(arena, header, after_name, arena_printf(arena, "(%s)", declaration));
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && !token_is(token, ')');) last = token;
    return splice(arena, header, (Str){token_end(last), 0},
                  arena_printf(arena, "%s\n\t%s", token_is(last, '(') ? "" : ",", declaration));
}

Str header_without(Arena *arena, Str header, const char *directive) {
    Lexer lexer = lexer_of(header);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;) {
        if (!str_is(token.text, directive)) continue;
        Token last = lexer_next(&lexer);
        while (token_is(lexer_next(&lexer), ',')) last = lexer_next(&lexer);
        return header_without(arena, splice(arena, header, str_between(token.text.data, token_end(last)), ""),
                              directive);
    }
    return header;
}
