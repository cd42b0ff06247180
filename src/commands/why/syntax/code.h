// The user's files in one program, as tokens, with an index of their names.
#pragma once
#include "commands/why/model/source.h"
#include "commands/why/syntax/tokens.h"

typedef VEC(const Token *) TokenList;
typedef VEC(const Macro *) MacroList;

typedef struct {
    TokenList uses;
    MacroList macros;
    bool is_in_macro;
} CodeName;

// Zero it and set the first group of fields.
typedef struct {
    Arena *arena;
    Sources *sources;
    StringVec flags, include_folders; // the compiler's

    VEC(const TokenFile *) files;
    VEC(CodeName) names;
    Map file_index, name_index;
} Code;

// Adds the file if it is new, and those that it includes. NULL if it cannot be read, or is a library's.
const TokenFile *code_file(Code *code, const char *path);
// The first token on or after the place's line; NULL if there is none.
const Token *code_token_at(Code *code, const Location *location);

// Each place outside macros that has the name.
const TokenList *code_uses(const Code *code, Str name);
// The definitions of the macro of that name.
const MacroList *code_macros(const Code *code, const Token *name);
// Whether the body of some macro has this name in it.
bool code_macro_uses(const Code *code, const Token *name);
