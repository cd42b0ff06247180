// Python's range and its negative indexes hide a loop's counter in the PTX:
//
//   for j in range(n):        counts n down in one register, and j up in another
//       taps[j] = ...         indexes with j + (j < 0 ? 40 : 0)
#include "commands/why/cause/python_cause.h"

#include "commands/why/syntax/python_arrays.h"

typedef struct {
    Graph *graph;
    Arena *arena;
    PythonFile file;
    PythonFunction function;
    VEC(const PythonStatement *) loops; // whose counters are in the subscripts
} Reader;

// The "for NAME in range(...)" around a statement or on its line, or NULL.
static const PythonStatement *counting_loop(const Reader *reader, const PythonStatement *statement,
                                            Str name) {
    for (; statement; statement = python_enclosing(&reader->file, statement, "for")) {
        const char *at = statement->text;
        if (str_is(text_next_word(&at), "for") && str_equal(text_next_word(&at), name))
            return str_is(text_next_word(&at), "in") && str_is(text_next_word(&at), "range") ? statement
                                                                                             : NULL;
    }
    return NULL;
}

// Whether the text is made of constants and counters. It collects their loops.
static bool is_counted(Reader *reader, const PythonStatement *statement, Str text) {
    const char *at = text.data;
    for (Str word; at && (word = text_next_word(&at)).size && word.data < text.data + text.size;) {
        const PythonStatement *loop = counting_loop(reader, statement, word);
        if (loop) VEC_PUSH(reader->arena, &reader->loops, loop);
        if (!loop && !python_number(reader->arena, &reader->function, word, &(int64_t){0})) return false;
    }
    return true;
}

static bool has_only_counted_subscripts(Reader *reader, const PythonStatement *declaration,
                                        const char *name) {
    for (const PythonStatement *statement = declaration + 1; statement < reader->function.end; statement++) {
        if (python_touches(statement, name) & TOUCH_ADDRESS) return false;
        for (const char *at = statement->text; (at = text_find_word(at, name));) {
            at = text_skip_space(at + strlen(name));
            for (const char *end; *at == '[' && (end = text_past_brackets(at)); at = end)
                if (!is_counted(reader, statement, str_between(at, end))) return false;
        }
    }
    return reader->loops.count > 0;
}

static void add_loops(Reader *reader, Finding *finding) {
    size_t count = reader->loops.count;
    VEC(RolledLoop) constant = {0};
    finding->loops.count = 0;
    for (size_t i = 0; i < count; i++) {
        const PythonStatement *loop = reader->loops.items[i];
        bool is_new = true;
        for (size_t earlier = 0; earlier < i; earlier++) is_new &= reader->loops.items[earlier] != loop;
        if (!is_new) continue;
        RolledLoop rolled = {source_location(reader->graph->sources, reader->file.path, loop->line),
                             ROLLED_RUN_TIME_BOUND, 0};
        rolled.location.function = finding->declaration.function;
        if (!is_counted(reader, loop, python_inside(str_of(loop->text)))) {
            VEC_PUSH(reader->graph->arena, &finding->loops, rolled);
        } else {
            rolled.reason = ROLLED_TOO_LONG;
            VEC_PUSH(reader->arena, &constant, rolled);
        }
    }
    // Beside a loop that cannot be unrolled, those with a constant count may well have been.
    if (finding->loops.count) return;
    VEC_EACH (rolled, &constant) VEC_PUSH(reader->graph->arena, &finding->loops, *rolled);
}

static void blame_loops(Reader *reader, const PythonStatement *declaration, Finding *finding) {
    if (!has_only_counted_subscripts(reader, declaration, finding->name)) return;
    // A ring buffer's loop runs for longer than the array is, so unrolling is no cure.
    for (const PythonStatement *statement = declaration; statement < reader->function.end; statement++)
        for (const char *at = statement->text; (at = text_find_word(at, finding->name));) {
            at += strlen(finding->name);
            Str subscript = python_inside(str_of(at));
            if (str_contains(subscript, "%") || str_contains(subscript, "&")) return;
        }
    add_loops(reader, finding);
    finding->cause = CAUSE_NOT_UNROLLED;
    finding->is_dynamic = false;
    finding->location = finding->loops.items[0].location;
}

// As in "old, new = new, old".
static void blame_binding(Reader *reader, const PythonStatement *declaration, Finding *finding) {
    for (const PythonStatement *statement = declaration + 1; statement < reader->function.end; statement++) {
        if (!python_bindings(reader->arena, statement).count ||
            !(python_touches(statement, finding->name) & TOUCH_ADDRESS))
            continue;
        finding->location = source_location(reader->graph->sources, reader->file.path, statement->line);
        finding->location.function = finding->declaration.function;
        return;
    }
}

static Location in_python(const Location *location, const char *name) {
    Location own = *location_in_own_code(location);
    if (!own.text) return own;
    Location whole_line = own;
    whole_line.column = (int)(text_skip_space(own.text) - own.text) + 1;
    whole_line.length = (int)str_trim(str_of(own.text)).size;
    if (!point_at_word(&own, name)) return whole_line;
    Location subscript = own;
    point_at_subscript(&subscript, name);
    return text_find_word(subscript.text + subscript.column - 1, name) ==
                   subscript.text + subscript.column - 1
               ? subscript
               : own;
}

void python_refine(Graph *graph, Finding *finding) {
    if (!finding->declaration.text || !source_is_python(finding->declaration.file)) return;
    if (finding->cause != CAUSE_NOT_UNROLLED)
        finding->location = in_python(&finding->location, finding->name);
    finding->indexed_at = in_python(&finding->indexed_at, finding->name);
    VEC_EACH (loop, &finding->loops) loop->location = *location_in_own_code(&loop->location);
    Reader reader = {.graph = graph, .arena = &graph->scratch};
    reader.file = python_read(reader.arena, graph->sources, finding->declaration.file);
    const PythonStatement *declaration = python_statement_at(&reader.file, finding->declaration.line);
    if (!declaration) return;
    reader.function = python_function_around(&reader.file, declaration);
    if (finding->cause == CAUSE_POINTER_SELECT) blame_binding(&reader, declaration, finding);
    if (finding->cause == CAUSE_NOT_UNROLLED) finding->location = finding->loops.items[0].location;
    if (finding->cause == CAUSE_DYNAMIC_INDEX || finding->cause == CAUSE_NOT_UNROLLED)
        blame_loops(&reader, declaration, finding);
}
