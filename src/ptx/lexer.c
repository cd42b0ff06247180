#include "ptx/lexer.h"

#include <ctype.h>

static bool is_name_char(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static bool looking_at(const Lexer *lexer, const char *pair) {
    return lexer->end - lexer->at >= 2 && lexer->at[0] == pair[0] && lexer->at[1] == pair[1];
}

// Returns false inside a comment that never ends, and stays at its start.
static bool skip_space(Lexer *lexer) {
    while (lexer->at < lexer->end) {
        if (isspace((unsigned char)*lexer->at)) {
            lexer->line += *lexer->at++ == '\n';
        } else if (looking_at(lexer, "//") || *lexer->at == '#') {
            while (lexer->at < lexer->end && *lexer->at != '\n') lexer->at++;
        } else if (looking_at(lexer, "/*")) {
            const char *close = memmem(lexer->at + 2, (size_t)(lexer->end - lexer->at - 2), "*/", 2);
            if (!close) return false;
            while (lexer->at < close + 2) lexer->line += *lexer->at++ == '\n';
        } else {
            break;
        }
    }
    return true;
}

static void skip_name(Lexer *lexer, bool with_dots) {
    for (lexer->at++; lexer->at < lexer->end; lexer->at++) {
        if (looking_at(lexer, "::"))
            lexer->at++;
        else if (!is_name_char(*lexer->at) && !(with_dots && *lexer->at == '.'))
            return;
    }
}

static TokenKind skip_string(Lexer *lexer) {
    for (lexer->at++; lexer->at < lexer->end && *lexer->at != '\n'; lexer->at++) {
        if (looking_at(lexer, "\\\"") || looking_at(lexer, "\\\\")) {
            lexer->at++;
        } else if (*lexer->at == '"') {
            lexer->at++;
            return TOKEN_STRING;
        }
    }
    return TOKEN_UNCLOSED;
}

Token lexer_next(Lexer *lexer) {
    bool closed = skip_space(lexer);
    Token token = {closed ? TOKEN_END : TOKEN_UNCLOSED, {lexer->at, 0}, lexer->line};
    if (!closed || lexer->at == lexer->end) return token;
    char first = *lexer->at;
    if (first == '"') {
        token.kind = skip_string(lexer);
    } else if (first == '.' || first == '%' || is_name_char(first)) {
        token.kind = first == '.'                    ? TOKEN_DIRECTIVE
                     : isdigit((unsigned char)first) ? TOKEN_NUMBER
                                                     : TOKEN_WORD;
        skip_name(lexer, first != '.');
    } else {
        token.kind = TOKEN_MARK;
        lexer->at++;
    }
    token.text = str_between(token.text.data, lexer->at);
    return token;
}

bool token_number(Token token, int64_t *value, bool *is_float) {
    if (token.kind != TOKEN_NUMBER) return false;
    Str digits = token.text;
    int prefix = digits.size > 2 && digits.data[0] == '0' ? tolower((unsigned char)digits.data[1]) : 0;
    unsigned base = digits.data[0] == '0' ? 8 : 10;
    if (prefix == 'x' || prefix == 'f' || prefix == 'd' || prefix == 'b') {
        base = prefix == 'b' ? 2 : 16;
        digits = str_drop(digits, 2);
    }
    if (str_ends_with(digits, "U")) digits.size--;
    uint64_t sum = 0;
    for (size_t i = 0; i < digits.size; i++) {
        int c = tolower((unsigned char)digits.data[i]);
        unsigned digit = isdigit(c) ? (unsigned)(c - '0') : isxdigit(c) ? (unsigned)(c - 'a' + 10) : base;
        if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
            __builtin_add_overflow(sum, digit, &sum))
            return false;
    }
    *value = (int64_t)sum;
    if (is_float) *is_float = prefix == 'f' || prefix == 'd';
    return true;
}
