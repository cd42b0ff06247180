#include "ptx/parser.h"

void parser_take(Parser *parser) {
    VEC_PUSH(parser->arena, &parser->tokens, parser->token);
    parser->consumed_to = token_end(parser->token);
    parser->token = lexer_next(&parser->lexer);
}

Tokens parser_tokens(const Parser *parser, size_t first) {
    return (Tokens){parser->tokens.items + first, parser->tokens.items + parser->tokens.count};
}

static int nesting_change(Token token) {
    if (token_is(token, '(') || token_is(token, '[') || token_is(token, '{')) return 1;
    return -(token_is(token, ')') || token_is(token, ']') || token_is(token, '}'));
}

static bool fail_unclosed(Parser *parser) {
    return PARSE_FAIL(parser, parser->token.line, "this %s never ends",
                      parser->token.text.size ? "string" : "comment");
}

bool parser_take_group(Parser *parser) {
    Token open = parser->token;
    int depth = 0;
    do {
        if (parser->token.kind == TOKEN_UNCLOSED) return fail_unclosed(parser);
        if (parser->token.kind == TOKEN_END || (token_is(parser->token, ';') && !token_is(open, '{')))
            return PARSE_FAIL(parser, open.line, "this '%c' is never closed", open.text.data[0]);
        depth += nesting_change(parser->token);
        parser_take(parser);
    } while (depth > 0);
    return true;
}

static bool take_token_or_group(Parser *parser) {
    if (parser->token.kind == TOKEN_UNCLOSED) return fail_unclosed(parser);
    if (nesting_change(parser->token) > 0) return parser_take_group(parser);
    parser_take(parser);
    return true;
}

bool parser_take_statement(Parser *parser) {
    int line = parser->token.line;
    while (!token_is(parser->token, ';')) {
        if (parser->token.kind == TOKEN_END || nesting_change(parser->token) < 0)
            return PARSE_FAIL(parser, line, "%s", "this statement has no ';'");
        if (!take_token_or_group(parser)) return false;
    }
    parser_take(parser);
    return true;
}

bool parser_take_line(Parser *parser) {
    bool goes_on = true;
    while (goes_on) {
        if (!take_token_or_group(parser)) return false;
        Token last = parser->tokens.items[parser->tokens.count - 1];
        goes_on = !token_is(last, ';') && parser->token.kind != TOKEN_END &&
                  nesting_change(parser->token) >= 0 &&
                  (parser->token.line == last.line || token_is(last, ','));
    }
    return true;
}

Tokens tokens_split(Tokens *rest) {
    Tokens head = {rest->at, rest->at};
    for (int depth = 0; head.end < rest->end && (depth || !token_is(*head.end, ',')); head.end++)
        depth += nesting_change(*head.end);
    rest->at = head.end < rest->end ? head.end + 1 : head.end;
    return head;
}
