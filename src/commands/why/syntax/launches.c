#include "commands/why/syntax/launches.h"

#include "commands/why/syntax/constant.h"
#include "commands/why/syntax/mentions.h"

enum { LARGEST_BLOCK = 1024 };

// "16, 8" for "dim3(16, 8)" and for a variable that was declared so. Empty if a dim3's sides are not known.
static Span sides_of(const Code *code, Span block) {
    bool is_name = block.first->kind == TOKEN_NAME && block.first + 1 == block.end;
    Declaration variable = is_name ? declaration_visible(block.first) : (Declaration){0};
    if (variable.name && span_find(variable.specifiers, "dim3 auto")) {
        Mentions mentions = mentions_of(code, &variable);
        if (variable.is_parameter || !mentions_only_read(&mentions)) return (Span){0};
        block = variable.initialiser;
    }
    const Token *open = block.first + token_is(block.first, "dim3");
    return token_is(open, "( {") && token_skip(open) == block.end ? span_inside(open) : block;
}

static void add_launch(const Code *code, const Token *open, Launches *launches) {
    Span settings = {open + 1, span_find_outside((Span){open, open->file->tokens.end}, ">>> ;")};
    if (!settings.end) return;
    span_next_item(&settings);
    Span sides = sides_of(code, span_next_item(&settings));
    int64_t bytes = settings.first < settings.end ? constant_value(code, span_next_item(&settings), NULL) : 0;
    if (bytes > launches->dynamic_shared && bytes <= INT32_MAX) launches->dynamic_shared = bytes;
    int shape[3] = {sides.first < sides.end, 1, 1};
    for (int axis = 0; axis < 3 && sides.first < sides.end; axis++) {
        int64_t side = constant_value(code, span_next_item(&sides), NULL);
        shape[axis] = side > 0 && side <= LARGEST_BLOCK ? (int)side : 0;
    }
    int threads = shape[0] * shape[1] * shape[2];
    // A lone side that is not known could be a dim3 from elsewhere.
    launches->has_height |= threads != shape[0] || !threads;
    launches->has_other |= !threads || threads > LARGEST_BLOCK;
    if (threads <= LARGEST_BLOCK && threads > launches->largest) launches->largest = threads;
    if (!launches->count++) memcpy(launches->shape, shape, sizeof shape);
    if (!threads || memcmp(launches->shape, shape, sizeof shape) != 0)
        memset(launches->shape, 0, sizeof shape);
}

// These calls ask about a kernel, or set it up, and launch nothing.
static bool is_query(const Token *name) {
    const Token *callee = name->parent ? name->parent - 1 : name;
    return str_starts_with(callee->text, "cudaFunc") || str_starts_with(callee->text, "cudaOccupancy");
}

Launches launches_find(const Code *code, const Token *name) {
    Launches launches = {.has_other = code_macro_uses(code, name)};
    VEC_EACH (use, code_uses(code, name->text)) {
        const Token *next = *use + 1;
        if (token_is(next, "<")) next = token_skip_arguments(next, next->file->tokens.end);
        if (token_is(next, "<<<"))
            add_launch(code, next, &launches);
        else if (!token_is(next, "( :: . [ =") && !is_query(*use))
            launches.has_other = true;
    }
    launches.has_height |= launches.has_other;
    if (launches.has_other) memset(launches.shape, 0, sizeof launches.shape);
    return launches;
}
