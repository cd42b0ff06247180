#include "commands/why/syntax/declaration.h"

#include <ctype.h>

enum { DEEPEST_MEMBER = 4, DEEPEST_STATEMENT = 200 };

static const char statement_words[] =
    "return else do case default goto throw delete new sizeof if for while switch "
    "typedef using break continue";
static const char attribute_words[] =
    "__align__ alignas __attribute__ decltype __launch_bounds__ __maxnreg__";
static const char qualifiers[] = "const volatile noexcept override final mutable";

const Token *statement_start(const Token *token) {
    const Token *start = token;
    while (start[-1].kind && start - 1 != token->parent && !token_is(start - 1, ";")) {
        // The brace of an initialiser is followed by a comma or a semicolon; that of a block is not.
        if (token_is(start - 1, "}") && !token_is(start, ", ;")) break;
        start = start[-1].partner ? start[-1].partner : start - 1;
    }
    return start;
}

static const Token *end_within(const Token *start, int depth) {
    if (!start || depth > DEEPEST_STATEMENT) return NULL;
    if (token_is(start, "{")) return start->partner ? start->partner + 1 : NULL;
    if (token_is(start, "do")) return end_within(end_within(start + 1, depth + 1), depth + 1);
    if (token_is(start, "if for while switch")) {
        const Token *end = end_within(token_skip(start + 1 + token_is(start + 1, "constexpr")), depth + 1);
        return end && token_is(start, "if") && token_is(end, "else") ? end_within(end + 1, depth + 1) : end;
    }
    // A macro can stand for a pragma, or for the head of a loop.
    if (start->kind == TOKEN_NAME && !token_is(start, statement_words)) {
        bool is_call = token_is(start + 1, "(");
        const Token *next = is_call ? token_skip(start + 1) : start + 1;
        if (token_is(next, "if for while do switch") || (is_call && token_is(next, "{")))
            return end_within(next, depth + 1);
    }
    while (start->kind && !token_is(start, "; }")) start = token_skip(start);
    return token_is(start, ";") ? start + 1 : NULL;
}

const Token *statement_end(const Token *start) {
    return end_within(start, 0);
}

// The brace of the body that follows a list of parameters, or NULL.
static const Token *body_after(const Token *open) {
    if (!token_is(open, "(") || !open->partner || token_is(open - 1, statement_words) ||
        token_is(open - 1, "constexpr"))
        return NULL;
    const Token *next = open->partner + 1;
    while (token_is(next, qualifiers)) next++;
    return token_is(next, "{") && next->partner ? next : NULL;
}

// The first name that follows a type, as `a` in "const Pair<int, 2> *a[3]"; NULL if this is no declaration.
static const Token *first_declared(Span span) {
    int depth = 0;
    bool has_type = false;
    for (const Token *token = span.first; token < span.end; token = token_skip(token)) {
        if (token_is(token, statement_words)) return NULL;
        depth += token_is(token, "<") - token_is(token, ">") - 2 * token_is(token, ">>");
        if (depth > 0 || token_is(token, "> >> :: * & &&")) continue;
        if (token_is(token, attribute_words) && token_is(token + 1, "(")) {
            token++;
        } else if (token->kind != TOKEN_NAME) {
            return NULL;
        } else if (has_type && !token_is(token - 1, "::") && token_is(token + 1, "[ = , ; { ( ) :")) {
            return token;
        } else {
            has_type = true;
        }
    }
    return NULL;
}

static const Token *before_pointers(const Token *name) {
    const Token *first = name;
    for (const Token *token = name - 1; token_is(token, "* & && const volatile __restrict__ __restrict");
         token--)
        if (token->kind == TOKEN_PUNCTUATOR) first = token;
    return first;
}

static Span item_with(Span list, const Token *token) {
    Span item;
    do item = span_next_item(&list);
    while (item.end <= token && list.first < list.end);
    return item;
}

// Sets the whole and the scope.
static bool find_extent(const Token *name, Declaration *found) {
    const Token *open = name->parent, *body = open ? body_after(open) : NULL;
    if (body) {
        found->is_parameter = true;
        found->whole = item_with(span_inside(open), name);
        found->scope = span_inside(body);
        return true;
    }
    bool is_in_for = open && token_is(open - 1, "for");
    if (open && (!open->partner || (!token_is(open, "{") && !is_in_for))) return false;
    const Token *start = statement_start(name),
                *end = token_is(start, statement_words) ? NULL : statement_end(start);
    const Token *scope_end = is_in_for ? statement_end(open - 1)
                             : open    ? open->partner
                                       : name->file->tokens.end;
    if (!end || !scope_end) return false;
    found->whole = (Span){start, end - 1};
    found->scope = (Span){name + 1, scope_end};
    return true;
}

Declaration declaration_at(const Token *name) {
    Declaration found = {.name = name, .pointers = {before_pointers(name), name}};
    const Token *lead = found.pointers.first - 1;
    if (name->kind != TOKEN_NAME || (lead->kind != TOKEN_NAME && !token_is(lead, ", > >> )")) ||
        !find_extent(name, &found))
        return (Declaration){0};
    const Token *first = first_declared(found.whole);
    if (!first || first > name || (first != name && !token_is(lead, ","))) return (Declaration){0};
    found.specifiers = (Span){found.whole.first, before_pointers(first)};
    Span own = item_with((Span){first, found.whole.end}, name);
    if (own.first != name && own.first != found.pointers.first) return (Declaration){0};
    found.sides = (Span){name + 1, name + 1};
    for (; token_is(found.sides.end, "[") && found.sides.end->partner; found.rank++)
        found.sides.end = token_skip(found.sides.end);
    found.end = own.end;
    found.initialiser = (Span){found.sides.end + token_is(found.sides.end, "="), own.end};
    found.is_alone = first == name && own.end == found.whole.end;
    return found;
}

Declaration declaration_visible(const Token *use) {
    for (const Token *token = use - 1; token->kind; token--) {
        Declaration found = tokens_equal(token, use) ? declaration_at(token) : (Declaration){0};
        if (found.name && use < found.scope.end) return found;
    }
    return (Declaration){0};
}

Declaration declaration_find(Code *code, const Location *location, const char *name) {
    const Token *token = name ? code_token_at(code, location) : NULL;
    if (!token) return (Declaration){0};
    Declaration found = {0};
    for (; token->line == location->line; token++) {
        Declaration here = str_is(token->text, name) ? declaration_at(token) : (Declaration){0};
        if (here.name && found.name) return (Declaration){0};
        if (here.name) found = here;
    }
    if (found.name) return found;
    // A parameter is given the line of its function.
    Span parameters = function_find(code, location).parameters;
    SPAN_EACH (parameter, parameters)
        if (str_is(parameter->text, name)) return declaration_at(parameter);
    return found;
}

bool declaration_has_rival(const Declaration *declaration) {
    Declaration earlier = declaration_visible(declaration->name);
    return earlier.name && earlier.name->parent == declaration->name->parent;
}

bool declaration_is_const(const Declaration *declaration) {
    if (span_find_outside(declaration->specifiers, "constexpr")) return true;
    if (span_find(declaration->pointers, "*")) return token_is(declaration->name - 1, "const");
    const Span *specifiers = &declaration->specifiers;
    const Token *arguments = span_find(*specifiers, "<");
    return span_find((Span){specifiers->first, arguments ? arguments : specifiers->end}, "const") ||
           token_is(specifiers->end - 1, "const");
}

const Token *declaration_side(const Declaration *declaration, int number) {
    const Token *side = declaration->sides.first;
    while (number--) side = token_skip(side);
    return side;
}

bool is_builtin_type(const Token *name) {
    Str stem = name->text;
    if (str_ends_with(stem, "_t")) stem.size -= 2;
    while (stem.size && isdigit((unsigned char)stem.data[stem.size - 1])) stem.size--;
    if (stem.size < name->text.size && str_in(stem, "size ptrdiff intptr uintptr")) return true;
    if (str_starts_with(stem, "u") && !str_is(stem, "unsigned")) stem = str_drop(stem, 1);
    return str_in(stem, "bool char short int long longlong float double signed unsigned");
}

static bool is_plain_within(const Code *code, const Token *name, int depth);

static bool has_plain_members(const Code *code, Span members, int depth) {
    if (span_find(members, "( = { : const static virtual")) return false;
    for (const Token *token = members.first; token < members.end; token = token_skip(token)) {
        bool is_type = token->kind == TOKEN_NAME && !token_is(token + 1, ", ; [ *");
        if (is_type && !is_plain_within(code, token, depth + 1)) return false;
    }
    return true;
}

static bool is_plain_within(const Code *code, const Token *name, int depth) {
    if (is_builtin_type(name) || token_is(name, "half half2 __half __half2 __nv_bfloat16 __nv_bfloat162"))
        return true;
    int definitions = 0;
    VEC_EACH (use, code_uses(code, name->text)) {
        const Token *token = *use;
        if (!token_is(token - 1, "struct union") || !token_is(token + 1, "{ :")) continue;
        if (depth == DEEPEST_MEMBER || !token[1].partner ||
            !has_plain_members(code, span_inside(token + 1), depth))
            return false;
        definitions++;
    }
    return definitions > 0;
}

bool type_is_plain(const Code *code, const Token *name) {
    return is_plain_within(code, name, 0);
}

static Function function_with(const Token *open) {
    const Token *body = body_after(open);
    if (!body || open[-1].kind != TOKEN_NAME) return (Function){0};
    return (Function){open - 1, {statement_start(open), open - 1}, span_inside(open), span_inside(body)};
}

Function function_around(const Token *token) {
    Function outermost = {0};
    for (const Token *open = token->parent; open; open = open->parent) {
        const Token *close = open - 1;
        while (token_is(close, qualifiers)) close--;
        Function function = function_with(token_is(open, "{") && close->partner ? close->partner : open);
        if (function.name) outermost = function;
    }
    return outermost;
}

Function function_find(Code *code, const Location *location) {
    const Token *token = code_token_at(code, location);
    while (token && token->parent && token_is(token->parent, "(")) token = token->parent;
    for (; token && token->kind && !token_is(token, "; {"); token = token_skip(token))
        if (body_after(token)) return function_with(token);
    return (Function){0};
}

bool declares_function(const Token *name) {
    const Token *lead = name - 1;
    while (token_is(lead, "::") && lead[-1].kind == TOKEN_NAME) lead -= 2;
    if (!token_is(name + 1, "(") || !name[1].partner || token_is(lead, statement_words)) return false;
    return body_after(name + 1) ||
           ((lead->kind == TOKEN_NAME || token_is(lead, "> * & )")) && !function_around(name).name &&
            !span_find((Span){statement_start(name), name}, "="));
}

const Token *function_list(const Token *name) {
    const Token *next = name + 1;
    if (token_is(next, "<")) next = token_skip_arguments(next, name->file->tokens.end);
    return token_is(next, "(") && next->partner ? next : NULL;
}

const Token *call_name(const Token *open) {
    const Token *name = open - 1;
    if (token_is(name, "> >>"))
        while (name->kind && !token_is(name, "; { }") &&
               (name->kind != TOKEN_NAME || function_list(name) != open))
            name--;
    return name->kind == TOKEN_NAME && !token_is(name, statement_words) ? name : NULL;
}

Span function_parameter(const Token *name, int position) {
    const Token *open = function_list(name);
    if (!open) return (Span){0};
    Span list = span_inside(open), item = span_next_item(&list);
    while (position--) item = span_next_item(&list);
    return item;
}

int list_position(const Token *open, const Token *token) {
    int position = 0;
    for (Span list = span_inside(open); span_next_item(&list).end <= token && list.first < list.end;)
        position++;
    return position;
}

bool function_is_kernel(const Function *function) {
    return span_find(function->head, "__global__") != NULL;
}
