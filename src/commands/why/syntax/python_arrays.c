#include "commands/why/syntax/python_arrays.h"

#include <ctype.h>

static const int64_t LARGEST_ARRAY = INT32_MAX;

// The next use of the name, other than as an attribute.
static const char *next_mention(const char *text, const char *from, const char *name) {
    const char *at = text_find_word(from, name);
    while (at && at > text && at[-1] == '.') at = text_find_word(at + strlen(name), name);
    return at;
}

// Neither "a[name[0]] = 1" nor "if name[0]: a = 1" assigns to it.
static bool is_assigned(const char *text, const char *mention, const char *equals) {
    int depth = 0;
    for (const char *at = text; at < equals; at++) {
        if (at == mention ? depth > 0 : at > mention && *at == ':' && !depth) return false;
        depth += (*at == '[') - (*at == ']');
    }
    return mention < equals;
}

unsigned python_touches(const PythonStatement *statement, const char *name) {
    const char *text = statement->text, *equals = python_equals(statement);
    unsigned kinds = 0;
    for (const char *at = text; (at = next_mention(text, at, name));) {
        bool is_target = equals && is_assigned(text, at, equals);
        at += strlen(name);
        if (*text_skip_space(at) != '[')
            kinds |= TOUCH_ADDRESS;
        else if (!is_target)
            kinds |= TOUCH_LOAD;
        else
            kinds |= TOUCH_STORE | (strchr(" ]", equals[-1]) ? 0 : TOUCH_LOAD);
    }
    return kinds;
}

// Follows one renaming, as in "real = numba.float32".
static Str resolved(Arena *arena, const PythonFunction *function, Str text) {
    Str value = python_value(arena, function, text);
    return value.size ? value : text;
}

static Str callee_of(Arena *arena, const PythonFunction *function, Str value) {
    return str_ends_with(value, ")") ? resolved(arena, function, str_trim(str_split(&value, '('))) : (Str){0};
}

static Str argument_of(const PythonList *arguments, size_t position, const char *keyword) {
    VEC_EACH (argument, arguments) {
        Str value = *argument, name = str_trim(str_split(&value, '='));
        if (value.size && str_is(name, keyword)) return str_trim(value);
    }
    return position < arguments->count && !str_contains(arguments->items[position], "=")
               ? arguments->items[position]
               : (Str){0};
}

// "float32" for "numba.types.float32". 0 unless it is one of the usual numbers.
static int64_t element_bytes(Str *dtype) {
    while (str_contains(*dtype, ".")) str_split(dtype, '.');
    if (str_in(*dtype, "boolean bool_")) return 1;
    Str kind = *dtype;
    while (kind.size && isdigit((unsigned char)kind.data[kind.size - 1])) kind.size--;
    int64_t bits = 0;
    return str_in(kind, "int uint float bfloat complex") &&
                   str_in(str_drop(*dtype, kind.size), "8 16 32 64 128") &&
                   str_to_int(str_drop(*dtype, kind.size), &bits)
               ? bits / 8
               : 0;
}

static void read_local_array(Arena *arena, PythonArray *array, Str call) {
    PythonList arguments = python_split(arena, python_inside(call));
    Str written = argument_of(&arguments, 0, "shape"), shape = resolved(arena, &array->function, written);
    bool is_tuple = str_starts_with(shape, "(") && str_ends_with(shape, ")") && str_contains(shape, ",");
    array->shape = python_split(arena, is_tuple ? python_inside(shape) : written);
    array->dtype = argument_of(&arguments, 1, "dtype");
    Str element = resolved(arena, &array->function, array->dtype);
    TypeFacts type = {.element_bytes = element_bytes(&element), .is_aggregate = true};
    array->type = type;
    type.bytes = type.element_bytes;
    const char *sides = NULL;
    VEC_EACH (side, &array->shape) {
        int64_t count = 0;
        if (!python_number(arena, &array->function, *side, &count) || count < 1 || type.bytes > LARGEST_ARRAY)
            return;
        type.bytes *= count;
        if (!sides) type.extent = count;
        sides = arena_printf(arena, "%s%s%lld", sides ? sides : "", sides ? ", " : "", (long long)count);
    }
    if (!type.bytes || !sides) return;
    type.name = arena_printf(arena, "%.*s[%s]", STR_ARG(element), sides);
    array->type = type;
}

static bool is_indexed(const PythonFunction *function, const char *name) {
    for (const PythonStatement *statement = function->first + 1; statement < function->end; statement++)
        for (const char *at = statement->text; (at = next_mention(statement->text, at, name));) {
            at += strlen(name);
            if (*at == '[' && at[1 + strspn(at + 1, "0123456789, ")] != ']') return true;
        }
    return false;
}

static PythonArray *array_named(const PythonArrays *arrays, Str name) {
    VEC_EACH (array, arrays)
        if (str_is(name, array->name)) return array;
    return NULL;
}

// "row = grid[k]" and "rest = bins[1:]" make views, where "count = bins[k]" reads a number.
static void add_view(Arena *arena, const PythonArrays *arrays, const PythonBinding *binding) {
    Str rest = binding->value;
    PythonArray *whole = array_named(arrays, str_trim(str_split(&rest, '[')));
    Str subscript = python_inside(binding->value);
    if (whole && !array_named(arrays, binding->name) &&
        (str_contains(subscript, ":") || python_split(arena, subscript).count < whole->shape.count))
        strings_add_once(arena, &whole->views, arena_copy(arena, binding->name.data, binding->name.size));
}

// Warp passes vectors and matrices by value.
static void add_parameters(Arena *arena, const PythonFunction *function, PythonArrays *arrays) {
    PythonList parameters = python_split(arena, python_inside(str_of(function->first->text)));
    VEC_EACH (parameter, &parameters) {
        Str type = *parameter, word = str_trim(str_split(&type, ':'));
        const char *name = arena_copy(arena, word.data, word.size);
        if (!str_contains(type, "array") && is_indexed(function, name))
            VEC_PUSH(arena, arrays,
                     (PythonArray){.name = name, .function = *function, .declaration = function->first});
    }
}

PythonArrays python_arrays(Arena *arena, Framework framework, const PythonFunction *function) {
    PythonArrays arrays = {0};
    bool is_warp = framework == FRAMEWORK_WARP;
    if (is_warp) add_parameters(arena, function, &arrays);
    for (const PythonStatement *statement = function->first + 1; statement < function->end; statement++) {
        PythonBindings bindings = python_bindings(arena, statement);
        VEC_EACH (binding, &bindings) {
            Str callee = callee_of(arena, function, binding->value);
            PythonArray array = {.name = arena_copy(arena, binding->name.data, binding->name.size),
                                 .function = *function,
                                 .declaration = statement,
                                 .is_certain = callee.size > 0};
            if (!is_warp && str_ends_with(callee, "local.array")) {
                read_local_array(arena, &array, binding->value);
                VEC_PUSH(arena, &arrays, array);
            } else if (!is_warp) {
                add_view(arena, &arrays, binding);
            } else if (!array_named(&arrays, binding->name) &&
                       (str_ends_with(callee, ".zeros") || is_indexed(function, array.name))) {
                VEC_PUSH(arena, &arrays, array);
            }
        }
    }
    return arrays;
}
