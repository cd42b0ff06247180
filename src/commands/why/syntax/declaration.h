// Finds the declarations of variables and functions among tokens.
#pragma once
#include "commands/why/syntax/code.h"

// For `rows` in "const float a = 0, *rows[N][2] = {p, q};", the parts are as the comments show.
typedef struct {
    const Token *name; // NULL if no declaration was found
    Span specifiers;   // const float
    Span pointers;     // *
    Span sides;        // [N][2]
    Span initialiser;  // {p, q}
    Span whole;        // from the specifiers up to the semicolon, or a parameter's comma
    const Token *end;  // the comma or semicolon after this variable
    Span scope;        // where its name means it, unless something hides it
    int rank;          // 2
    bool is_parameter, is_alone;
} Declaration;

typedef struct {
    const Token *name; // NULL if no function was found
    Span head;         // all before its name
    Span parameters, body;
} Function;

// The declaration whose declared name is this token.
Declaration declaration_at(const Token *name);
// The variable that a use of a name refers to, if it is declared in the same file.
Declaration declaration_visible(const Token *use);
// By the place that debug information gives.
Declaration declaration_find(Code *code, const Location *location, const char *name);

// Whether its block has declared the name before, as in the other arm of an #if.
bool declaration_has_rival(const Declaration *declaration);
bool declaration_is_const(const Declaration *declaration);
// The bracket that opens one of an array's dimensions, counting from 0.
const Token *declaration_side(const Declaration *declaration, int number);
// Whether the type of that name can live in shared memory or be a static table: it has no constructor,
// and no initial values of its own. In doubt, it says no.
bool type_is_plain(const Code *code, const Token *name);
bool is_builtin_type(const Token *name);

// The function whose parameters or body have the token. A lambda counts as part of the one around it.
Function function_around(const Token *token);
// The function whose declaration starts, or has its name, on the place's line.
Function function_find(Code *code, const Location *location);
// Whether the token is the name in a function's declaration or definition, and not in a call.
bool declares_function(const Token *name);

// The parameter that a function's declaration has at a position; empty if it has none there.
Span function_parameter(const Token *name, int position);
// The position, from 0, of the parameter or argument that has the token, in the list that `open` starts.
int list_position(const Token *open, const Token *token);
// The bracket that opens the list after a function's name and any template arguments; NULL if none does.
const Token *function_list(const Token *name);
// The name before a call's bracket and any template arguments; NULL if the bracket is no call's.
const Token *call_name(const Token *open);
bool function_is_kernel(const Function *function);

// The first token of the statement or declaration around a token, within its brackets.
const Token *statement_start(const Token *token);
// Just past the statement that starts here, with all that it controls; NULL if that cannot be told.
const Token *statement_end(const Token *start);
