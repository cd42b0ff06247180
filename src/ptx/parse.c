// The top level of a module: directives, variables and the headers of functions.
#include "ptx/parse.h"

#include "ptx/function_pointers.h"
#include "ptx/parser.h"

#include <limits.h>

static int read_product(Parser *parser) {
    int64_t product = 1, factor = 0;
    while (token_number(parser->token, &factor, NULL)) {
        product = factor > 0 && product <= INT_MAX / factor ? product * factor : INT_MAX;
        parser_take(parser);
        if (token_is(parser->token, ',')) parser_take(parser);
    }
    return (int)product;
}

static bool read_parameters(Parser *parser) {
    if (!token_is(parser->token, '(')) return true;
    size_t first = parser->tokens.count;
    if (!parser_take_group(parser)) return false;
    Tokens list = parser_tokens(parser, first + 1);
    for (list.end--; list.at < list.end;) declare(parser, tokens_split(&list), NONE);
    VEC_EACH (variable, &parser->function->variables)
        if (variable->space != PTX_PARAM)
            return PARSE_FAIL(parser, parser->function->line,
                              "the parameter '%.*s' is neither .param nor .reg", STR_ARG(variable->name));
    return true;
}

static bool says_nounroll(Tokens tokens) {
    return str_is(tokens.at->text, ".pragma") && tokens.end - tokens.at > 1 &&
           str_is(tokens.at[1].text, "\"nounroll\"");
}

// Reads what stands between the parameters and the body, or the semicolon of a declaration.
static bool read_function_directives(Parser *parser, PtxFunction *function) {
    while (!token_is(parser->token, '{') && !token_is(parser->token, ';')) {
        if (parser->token.kind == TOKEN_END || parser->token.kind == TOKEN_UNCLOSED)
            return PARSE_FAIL(parser, function->line, "'%.*s' has neither a body nor a ';'",
                              STR_ARG(function->name));
        Str name = parser->token.text;
        size_t first = parser->tokens.count;
        if (str_is(name, ".pragma")) {
            if (!parser_take_statement(parser)) return false;
            function->never_unrolls |= says_nounroll(parser_tokens(parser, first));
            continue;
        }
        parser_take(parser);
        if (str_in(name, ".maxntid .reqntid")) function->max_threads = read_product(parser);
        if (str_is(name, ".minnctapersm")) function->min_blocks = read_product(parser);
        if (str_is(name, ".maxnreg")) function->max_registers = read_product(parser);
        function->uses_clusters |= str_starts_with(name, ".") && str_contains(name, "cluster");
    }
    return true;
}

static bool read_function_header(Parser *parser, PtxFunction *function) {
    parser_take(parser);
    while (parser->token.kind == TOKEN_DIRECTIVE) { // .attribute(...)
        parser_take(parser);
        if (token_is(parser->token, '(') && !parser_take_group(parser)) return false;
    }
    if (!read_parameters(parser)) return false;
    if (parser->token.kind != TOKEN_WORD)
        return PARSE_FAIL(parser, function->line, "%s", "this function has no name");
    function->name = parser->token.text;
    parser_take(parser);
    return read_parameters(parser) && read_function_directives(parser, function);
}

static bool read_function(Parser *parser, const char *item_start) {
    Token first = parser->tokens.count ? parser->tokens.items[0] : parser->token;
    PtxFunction function = {.is_kernel = str_is(parser->token.text, ".entry"),
                            .line = first.line,
                            .lead = str_between(item_start, first.text.data)};
    parser->function = &function;
    parser->scopes.count = parser->families.count = 0;
    parser->scope = NONE;
    scope_open(parser);
    bool parsed = read_function_header(parser, &function);
    if (parsed) {
        function.header = str_between(first.text.data, parser->token.text.data);
        function.is_defined = token_is(parser->token, '{');
        parser_take(parser);
        parsed = !function.is_defined || parse_body(parser);
    }
    parser->function = NULL;
    PtxModule *module = parser->module;
    if (parsed && (function.is_defined || map_get(&module->function_index, function.name) == NONE))
        map_put(parser->arena, &module->function_index, function.name, (int)module->functions.count);
    VEC_PUSH(parser->arena, &module->functions, function);
    return parsed;
}

static int version_number(Str text) {
    int64_t major = 0, minor = 0;
    bool is_valid =
        str_to_int(str_split(&text, '.'), &major) && str_to_int(text, &minor) && major < 1000 && minor < 1000;
    return is_valid ? (int)(10 * major + minor) : 0;
}

static void note_directive(Parser *parser, Tokens tokens) {
    PtxModule *module = parser->module;
    if (tokens.end - tokens.at < 2) return;
    Str name = tokens.at->text, value = tokens.at[1].text;
    int64_t number = 0;
    module->never_unrolls |= says_nounroll(tokens);
    if (str_is(name, ".version")) module->version = version_number(value);
    for (const Token *token = tokens.at + 1; str_is(name, ".target") && token < tokens.end; token++) {
        if (str_starts_with(token->text, "sm_") || str_starts_with(token->text, "compute_"))
            module->target = token->text;
        module->is_debug |= str_is(token->text, "debug");
    }
    if (str_is(name, ".file") && tokens.end - tokens.at > 2 && token_number(tokens.at[1], &number, NULL) &&
        tokens.at[2].kind == TOKEN_STRING)
        VEC_PUSH(parser->arena, &module->files,
                 (PtxFile){(int)number, {tokens.at[2].text.data + 1, tokens.at[2].text.size - 2}});
}

// These have no semicolon, and something else may follow on their line.
static void take_short_directive(Parser *parser) {
    do {
        parser_take(parser);
        if (parser->token.kind == TOKEN_WORD || parser->token.kind == TOKEN_NUMBER) parser_take(parser);
    } while (token_is(parser->token, ','));
}

static bool read_other_item(Parser *parser) {
    Token first = parser->token;
    if (str_in(first.text, ".global .const .shared .local .tex")) {
        if (!parser_take_statement(parser)) return false;
        declare(parser, parser_tokens(parser, 0), NONE);
        return true;
    }
    if (first.kind != TOKEN_DIRECTIVE && first.kind != TOKEN_UNCLOSED && !token_is(first, '{') &&
        !token_is(first, ';') && !token_is(first, '@'))
        return PARSE_FAIL(parser, first.line, "expected a directive, found '%.*s'", STR_ARG(first.text));
    if (str_in(first.text, ".version .target .address_size"))
        take_short_directive(parser);
    else if (!parser_take_line(parser))
        return false;
    note_directive(parser, parser_tokens(parser, 0));
    return true;
}

static bool read_item(Parser *parser) {
    const char *start = parser->consumed_to;
    int line = parser->token.line;
    parser->tokens.count = 0;
    while (str_in(parser->token.text, ".visible .extern .weak .common")) parser_take(parser);
    bool is_function = str_in(parser->token.text, ".entry .func");
    if (!(is_function ? read_function(parser, start) : read_other_item(parser))) return false;
    Str text = str_between(start, parser->consumed_to);
    // ptxas stops reading there, and so would the passes.
    if (is_function && memchr(text.data, '\0', text.size))
        return PARSE_FAIL(parser, line, "%s", "this function has a NUL byte in it");
    PtxModule *module = parser->module;
    VEC_PUSH(parser->arena, &module->items,
             (PtxItem){text, is_function ? (int)module->functions.count - 1 : NONE});
    return true;
}

Str ptx_bare(Str text) {
    while (text.size && text.data[text.size - 1] == '\0') text.size--;
    return str_without_mark(text);
}

int ptx_version(Str text) {
    Str bare = ptx_bare(text);
    Lexer lexer = {bare.data, bare.data + bare.size, 1};
    return str_is(lexer_next(&lexer).text, ".version") ? version_number(lexer_next(&lexer).text) : 0;
}

bool ptx_parse(Arena *arena, const char *name, Str text, PtxModule *module, Error *error) {
    *module = (PtxModule){0};
    if (!text.size) return FAIL(error, "%s:1: this is not PTX: the file is empty", name);
    if (text.size > INT_MAX) return FAIL(error, "%s:1: PTX of more than 2 GiB is not supported", name);
    const char *end = text.data + text.size;
    Str bare = ptx_bare(text);
    Parser parser = {.arena = arena,
                     .name = name,
                     .error = error,
                     .module = module,
                     .consumed_to = text.data,
                     .lexer = {bare.data, bare.data + bare.size, 1}};
    parser.token = lexer_next(&parser.lexer);
    if (!str_is(parser.token.text, ".version"))
        return PARSE_FAIL(&parser, parser.token.line, "%s",
                          "this is not PTX: it does not start with .version");
    Str banner = str_between(text.data, parser.token.text.data);
    module->is_from_llvm =
        str_contains(banner, "Generated by NVIDIA NVVM") || str_contains(banner, "Generated by LLVM");
    while (parser.token.kind != TOKEN_END)
        if (!read_item(&parser)) return false;
    VEC_PUSH(arena, &module->items, (PtxItem){str_between(parser.consumed_to, end), NONE});
    if (ptx_calls_indirectly(module)) module->pointer_targets = ptx_addresses_taken(arena, module);
    return true;
}
