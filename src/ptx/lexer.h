// Splits PTX into tokens. Private to the parser.
#pragma once
#include "base/str.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,      // a name or an opcode, with its dotted parts: %tid.x, ld.shared::cta.u32
    TOKEN_DIRECTIVE, // one dotted word: .reg
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_MARK,     // one character of punctuation
    TOKEN_UNCLOSED, // a comment or a string that never ends
} TokenKind;

typedef struct {
    TokenKind kind;
    Str text;
    int line;
} Token;

typedef struct {
    const char *at, *end;
    int line;
} Lexer;

Token lexer_next(Lexer *lexer);

static inline bool token_is(Token token, char mark) {
    return token.kind == TOKEN_MARK && token.text.data[0] == mark;
}

static inline const char *token_end(Token token) {
    return token.text.data + token.text.size;
}

// Reads an integer in any of PTX's bases, or the bits of a 0f or 0d literal.
bool token_number(Token token, int64_t *value, bool *is_float);
