// The state and helpers that the parser's files share.
#pragma once
#include "base/error.h"
#include "ptx/lexer.h"
#include "ptx/module.h"

typedef struct {
    int parent;
    Map registers, variables, labels;
    Map families; // %r<10>: the prefix's place in Parser.families
} Scope;

typedef struct {
    PtxRegister model;
    int64_t count;
} RegisterFamily;

typedef struct {
    Arena *arena;
    const char *name;
    Error *error;
    PtxModule *module;
    Lexer lexer;
    Token token;             // the next one
    const char *consumed_to; // the end of the last one
    VEC(Token) tokens;       // the statement in hand

    PtxFunction *function;
    VEC(Scope) scopes;
    int scope;
    VEC(RegisterFamily) families;
} Parser;

// A run of the tokens in hand.
typedef struct {
    const Token *at, *end;
} Tokens;

#define PARSE_FAIL(parser, line, format, ...)                                                                \
    FAIL((parser)->error, "%s:%d: " format, (parser)->name, line, __VA_ARGS__)

// Moves the next token to the tokens in hand.
void parser_take(Parser *parser);
Tokens parser_tokens(const Parser *parser, size_t first);
// Takes tokens up to and including a semicolon outside any bracket.
bool parser_take_statement(Parser *parser);
// Takes a directive that may end with its line instead of a semicolon.
bool parser_take_line(Parser *parser);
// Takes the opening bracket that comes next, and everything up to its partner.
bool parser_take_group(Parser *parser);
// Returns the tokens before the next comma outside any bracket, and leaves what follows.
Tokens tokens_split(Tokens *rest);

void scope_open(Parser *parser);
// Records the registers or variables in a declaration: in the current scope, or in the module.
void declare(Parser *parser, Tokens declaration, int statement);
int find_register(Parser *parser, Str name);
int find_variable(const Parser *parser, Str name);

// Fills in a statement from the tokens of an instruction.
bool parse_instruction(Parser *parser, Tokens tokens, PtxStatement *statement);
// Parses from after a function's opening brace to its closing one.
bool parse_body(Parser *parser);
