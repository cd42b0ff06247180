// The fixes for a variable that is indexed by the counters of loops that stayed rolled.
#include "commands/why/advice/advice.h"

#include "commands/why/advice/edits.h"
#include "commands/why/cause/loops.h"
#include "commands/why/syntax/constant.h"
#include "commands/why/syntax/for_loop.h"
#include "render/terminal.h"

typedef struct {
    Advisor *advisor;
    Edits edits;
    const char *example; // the first head that gained a bound
} Unroller;

static bool is_in_brackets(const Token *token) {
    for (const Token *open = token->parent; open; open = open->parent)
        if (token_is(open, "(")) return true;
    return false;
}

static bool add_pragma(Unroller *unroller, const Location *location, const Token *keyword) {
    const Code *code = unroller->advisor->code;
    const Token *before = keyword - 1;
    // A macro or a _Pragma before the loop may ask for something else.
    if ((before->kind == TOKEN_NAME && !token_is(before, "else do")) ||
        (token_is(before, ")") && before->partner && !token_is(before->partner - 1, "if for while")))
        return false;
    bool starts_line = before->line != keyword->line;
    Location pragma = starts_line ? loop_pragma(code->sources, location) : (Location){0};
    Str count = loop_pragma_count(&pragma);
    if (count.size) {
        const char *start = text_find_word(pragma.text, "unroll") + strlen("unroll");
        VEC_PUSH(code->sources->arena, &unroller->edits,
                 (Edit){pragma.file, pragma.line, (int)(start - pragma.text) + 1,
                        (int)(count.data + count.size - start), ""});
    } else if (!pragma.file) {
        // The arguments of a macro cannot hold a directive.
        bool has_own_line = starts_line && !is_in_brackets(keyword);
        edit_insert(code, &unroller->edits, keyword,
                    has_own_line ? edit_indented(code, keyword, "#pragma unroll\n") : "_Pragma(\"unroll\") ");
    }
    return true;
}

// As the declaration has it, since each instance of a template may have its own.
static const char *side_text(const Advisor *advisor, int number) {
    Span side = span_inside(declaration_side(&advisor->declaration, number));
    if (side.first == side.end)
        return arena_printf(advisor->arena, "%lld", (long long)advisor_common_extent(advisor));
    return arena_printf(advisor->arena, side.first + 1 == side.end ? "%s" : "(%s)",
                        span_text(advisor->arena, side));
}

static bool add_bound(Unroller *unroller, const ForLoop *loop) {
    Advisor *advisor = unroller->advisor;
    Arena *arena = advisor->arena;
    const Declaration *array = &advisor->declaration;
    int side = array->name ? for_loop_limiting_side(advisor->code, loop, array) : -1;
    if (side < 0 || loop->condition.first == loop->condition.end ||
        strcmp(side_text(advisor, side), "0") == 0)
        return false;
    bool is_loose = span_find_outside(loop->condition, "|| ? , or");
    const char *bound = arena_printf(arena, "%.*s < %s && %s", STR_ARG(loop->counter->text),
                                     side_text(advisor, side), is_loose ? "(" : "");
    edit_insert(advisor->code, &unroller->edits, loop->condition.first, bound);
    if (is_loose) edit_append(advisor->code, &unroller->edits, loop->condition.end - 1, ")");
    if (!unroller->example)
        unroller->example = arena_printf(
            arena, "#pragma unroll\nfor (%s; %s%s%s; %s)", span_text(arena, loop->start), bound,
            span_text(arena, loop->condition), is_loose ? ")" : "", span_text(arena, loop->step));
    return true;
}

static bool has_constant_bound(const Code *code, const ForLoop *loop) {
    Span test = loop->condition;
    return test.end - test.first > 2 && is_constant_expression(code, (Span){test.first + 2, test.end});
}

// The line table does not say which of the loops on a line is meant, so each is looked at.
static bool unroll_line(Unroller *unroller, const RolledLoop *rolled) {
    Code *code = unroller->advisor->code;
    if (rolled->reason == ROLLED_BLOCK_COPY) return true;
    if (rolled->reason == ROLLED_NO_COUNT) return false;
    bool needs_bound = rolled->reason == ROLLED_RUN_TIME_BOUND, is_done = false;
    for (const Token *token = code_token_at(code, &rolled->location);
         token && token->line == rolled->location.line; token++) {
        if (!token_is(token, "for")) continue;
        ForLoop loop = for_loop_at(token);
        bool is_constant = loop.keyword && has_constant_bound(code, &loop);
        if (needs_bound && !is_constant && !(loop.keyword && add_bound(unroller, &loop))) continue;
        if (!add_pragma(unroller, &rolled->location, token)) return false;
        is_done |= !needs_bound || !is_constant;
    }
    return is_done;
}

static bool is_listed(const Finding *finding, const Location *location) {
    VEC_EACH (rolled, &finding->loops)
        if (rolled->reason != ROLLED_BLOCK_COPY && location_same_line(&rolled->location, location))
            return true;
    return false;
}

// A loop that the compiler turned into a copy or a fill has lost its line, and needs the bound as well.
static void bound_unlisted(Unroller *unroller) {
    const Advisor *advisor = unroller->advisor;
    SPAN_EACH (token, advisor->declaration.scope) {
        ForLoop loop = for_loop_at(token);
        Location location = {.file = token->file->path, .line = token->line};
        if (loop.keyword && !is_listed(advisor->finding, &location) &&
            !has_constant_bound(advisor->code, &loop) && add_bound(unroller, &loop))
            add_pragma(unroller, &location, token);
    }
}

static bool unroll_all(Unroller *unroller) {
    VEC_EACH (rolled, &unroller->advisor->finding->loops)
        if (!unroll_line(unroller, rolled)) return false;
    if (unroller->example) bound_unlisted(unroller);
    return true;
}

static void offer_bound(Advisor *advisor, const Unroller *unroller, const char *loops) {
    if (unroller) {
        Fix *fix =
            advise_fix(advisor, "constant-bound", "give %s the size of %s as a second bound, and unroll it",
                       loops, advisor->name);
        fix->example = unroller->example;
        fix->edits = unroller->edits;
    }
    advise_against(advisor,
                   "'#pragma unroll' alone: a loop cannot be unrolled in full without a constant bound");
}

void advise_unrolling(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    RolledReason hardest = finding->loops.items[0].reason;
    if (!could_be_registers(finding)) {
        advise_against(advisor, "unrolling: %s would not fit in a thread's 255 registers",
                       format_bytes(finding->size).text);
        return;
    }
    if (hardest == ROLLED_BLOCK_COPY) {
        advise_fix(advisor, "unroll", "copy or clear it element by element, in a loop with a constant bound");
        return;
    }
    Unroller unroller = {.advisor = advisor};
    bool is_made = unroll_all(&unroller);
    const char *loops = finding->loops.count > 1 ? "each of these loops" : "the loop";
    if (hardest >= ROLLED_RUN_TIME_BOUND)
        offer_bound(advisor, is_made ? &unroller : NULL, loops);
    else if (is_made && !unroller.edits.count)
        advise_fix(advisor, "unroll",
                   "the compiler ignored '#pragma unroll' here: shorten the loop's body, or unroll it with a "
                   "template");
    else
        advise_fix(advisor, "unroll", "%s '#pragma unroll', with no count, before %s",
                   hardest == ROLLED_PRAGMA ? "write plain" : "put", loops)
            ->edits = is_made ? unroller.edits : (Edits){0};
}
