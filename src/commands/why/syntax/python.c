#include "commands/why/syntax/python.h"

#include "base/buffer.h"

#include <ctype.h>

enum { DEEPEST_VALUE = 6 };
static const int64_t LARGEST_NUMBER = INT32_MAX;

static int nesting_change(char c) {
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

PythonFile python_read(Arena *arena, Sources *sources, const char *path) {
    PythonFile file = {.path = path};
    PythonStatement statement = {0};
    Buffer joined = {0};
    int depth = 0;
    const char *text;
    for (int line = 1; (text = source_line(sources, path, line)); line++) {
        Str code = str_trim(str_of(text));
        if (!code.size) continue;
        if (!joined.size) statement = (PythonStatement){.line = line, .indent = (int)(code.data - text)};
        bool continues = str_ends_with(code, "\\");
        buffer_printf(&joined, "%s%.*s", joined.size ? " " : "", (int)code.size - continues, code.data);
        for (size_t i = 0; i < code.size; i++) depth += nesting_change(code.data[i]);
        if (continues || depth > 0) continue;
        depth = 0;
        statement.last_line = line;
        statement.text = buffer_finish(&joined, arena).data;
        VEC_PUSH(arena, &file.statements, statement);
    }
    buffer_free(&joined);
    return file;
}

static bool starts_with_word(const PythonStatement *statement, const char *keyword) {
    const char *at = statement->text;
    Str word = text_next_word(&at);
    return word.data == statement->text && str_is(word, keyword);
}

const PythonStatement *python_statement_at(const PythonFile *file, int line) {
    VEC_EACH (statement, &file->statements)
        if (line <= statement->last_line && statement->text[0] != '@') return statement;
    return NULL;
}

const PythonStatement *python_enclosing(const PythonFile *file, const PythonStatement *statement,
                                        const char *keyword) {
    for (int indent = statement->indent; indent && statement > file->statements.items;) {
        if ((--statement)->indent >= indent) continue;
        if (starts_with_word(statement, keyword)) return statement;
        indent = statement->indent;
    }
    return NULL;
}

static PythonFunction function_from(const PythonFile *file, const PythonStatement *def) {
    if (!def) return (PythonFunction){.file = file};
    const PythonStatement *end = def + 1;
    while (end < file->statements.items + file->statements.count && end->indent > def->indent) end++;
    return (PythonFunction){file, def, end};
}

PythonFunction python_function_around(const PythonFile *file, const PythonStatement *statement) {
    return function_from(file, starts_with_word(statement, "def") ? statement
                                                                  : python_enclosing(file, statement, "def"));
}

Str python_function_name(const PythonFunction *function) {
    const char *at = function->first->text + strlen("def");
    return text_next_word(&at);
}

PythonFunction python_function_named(const PythonFile *file, Str name) {
    VEC_EACH (statement, &file->statements)
        if (starts_with_word(statement, "def") &&
            str_equal(python_function_name(&(PythonFunction){.first = statement}), name))
            return function_from(file, statement);
    return function_from(file, NULL);
}

static PythonList split_at(Arena *arena, Str text, char separator) {
    PythonList parts = {0};
    size_t start = 0;
    int depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        depth += nesting_change(text.data[i]);
        if (depth || text.data[i] != separator) continue;
        VEC_PUSH(arena, &parts, str_trim((Str){text.data + start, i - start}));
        start = i + 1;
    }
    Str last = str_trim(str_drop(text, start));
    if (last.size) VEC_PUSH(arena, &parts, last);
    return parts;
}

PythonList python_split(Arena *arena, Str text) {
    return split_at(arena, text, ',');
}

Str python_inside(Str text) {
    size_t start = 0;
    int depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        int change = nesting_change(text.data[i]);
        if (change > 0 && !depth) start = i + 1;
        depth += change;
        if (change < 0 && !depth) return str_trim((Str){text.data + start, i - start});
    }
    return (Str){0};
}

const char *python_equals(const PythonStatement *statement) {
    int depth = 0;
    for (const char *text = statement->text, *at = text + 1; *text && *at; at++) {
        depth += nesting_change(at[-1]);
        if (*at != '=' || depth) continue;
        bool is_shift = at - text > 1 && at[-2] == at[-1];
        if (at[1] != '=' && !strchr("=!:", at[-1]) && (!strchr("<>", at[-1]) || is_shift)) return at;
    }
    return NULL;
}

static bool is_name(Str text) {
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) && text.data[i] != '_') return false;
    return text.size && !isdigit((unsigned char)text.data[0]);
}

PythonBindings python_bindings(Arena *arena, const PythonStatement *statement) {
    PythonBindings bindings = {0};
    const char *equals = python_equals(statement);
    if (!equals) return bindings;
    Str left = str_between(statement->text, equals), right = str_trim(str_of(equals + 1));
    bool is_augmented = strchr("+-*/%&|^<>", equals[-1]);
    while (left.size && strchr("+-*/%&|^<> ", left.data[left.size - 1])) left.size--;
    PythonList targets = python_split(arena, left), values = python_split(arena, right);
    for (size_t i = 0; i < targets.count; i++) {
        Str name = str_trim(str_split(&targets.items[i], ':')); // a type may follow
        Str value = is_augmented                    ? (Str){0}
                    : targets.count == 1            ? right
                    : values.count == targets.count ? values.items[i]
                                                    : (Str){0};
        if (is_name(name)) VEC_PUSH(arena, &bindings, (PythonBinding){name, value});
    }
    return bindings;
}

// A parameter and a loop's counter have no one value.
static bool binds_without_value(const PythonStatement *statement, const char *name) {
    const char *at = text_find_word(statement->text, name), *in = text_find_word(statement->text, "in");
    return at &&
           (starts_with_word(statement, "def") || (starts_with_word(statement, "for") && in && at < in));
}

Str python_value(Arena *arena, const PythonFunction *function, Str name) {
    const PythonFile *file = function->file;
    const char *word = arena_copy(arena, name.data, name.size);
    for (const PythonStatement *def = function->first;; def = python_enclosing(file, def, "def")) {
        Str value = {0};
        int count = 0;
        VEC_EACH (statement, &file->statements) {
            if (!text_find_word(statement->text, word) ||
                python_function_around(file, statement).first != def)
                continue;
            count += binds_without_value(statement, word);
            PythonBindings bindings = python_bindings(arena, statement);
            VEC_EACH (binding, &bindings) {
                count += str_equal(binding->name, name);
                if (str_equal(binding->name, name)) value = binding->value;
            }
        }
        if (count || !def) return count == 1 ? value : (Str){0};
    }
}

static bool evaluate(Arena *arena, const PythonFunction *function, Str text, int depth, int64_t *number) {
    text = str_trim(text);
    if (!text.size || depth > DEEPEST_VALUE) return false;
    for (const char *sign = "+-*"; *sign; sign++) {
        PythonList parts = split_at(arena, text, *sign);
        if (parts.count < 2) continue;
        for (size_t i = 0; i < parts.count; i++) {
            int64_t part = 0;
            if (!evaluate(arena, function, parts.items[i], depth + 1, &part)) return false;
            *number = !i             ? part
                      : *sign == '+' ? *number + part
                      : *sign == '-' ? *number - part
                                     : *number * part;
            if (*number > LARGEST_NUMBER || *number < -LARGEST_NUMBER) return false;
        }
        return true;
    }
    if (is_name(text))
        return evaluate(arena, function, python_value(arena, function, text), depth + 1, number);
    Str inside = python_inside(text);
    if (text.data[0] == '(' && inside.size + 2 == text.size)
        return evaluate(arena, function, inside, depth + 1, number);
    return str_to_int(text, number) && *number <= LARGEST_NUMBER && *number >= -LARGEST_NUMBER;
}

bool python_number(Arena *arena, const PythonFunction *function, Str text, int64_t *number) {
    return evaluate(arena, function, text, 0, number);
}
