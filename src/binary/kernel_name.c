#include "binary/kernel_name.h"

#include "base/buffer.h"
#include "base/demangle.h"
#include "base/python_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

// "__nv_static_", a length, "_", that many characters that identify the file, and "_".
static const char *without_static_prefix(const char *mangled) {
    static const char prefix[] = "__nv_static_";
    Str rest = str_of(mangled);
    if (!str_starts_with(rest, prefix)) return mangled;
    rest = str_drop(rest, strlen(prefix));
    int64_t length = 0;
    if (!str_to_int(str_split(&rest, '_'), &length) || length < 0 || (uint64_t)length + 1 >= rest.size)
        return mangled;
    return rest.data + length + 1;
}

const char *kernel_name_demangled(Arena *arena, const char *mangled) {
    return demangle(arena, without_static_prefix(mangled));
}

// `text` without the bracketed group that it ends in, if it does.
static Str without_last_group(Str text, char open, char close) {
    int depth = 0;
    for (size_t at = text.size; at-- > 1 && text.data[text.size - 1] == close;) {
        depth += (text.data[at] == close) - (text.data[at] == open);
        if (!depth) return (Str){text.data, at};
    }
    return text;
}

Str kernel_name_short(const char *name) {
    Str text = without_last_group(str_of(name), '(', ')');
    return str_starts_with(text, "void ") ? str_drop(text, strlen("void ")) : text;
}

Str kernel_name_bare(const char *name) {
    Str text = without_last_group(kernel_name_short(name), '<', '>');
    const char *colon = memrchr(text.data, ':', text.size);
    if (!colon && !str_ends_with(text, ".backward")) colon = memrchr(text.data, '.', text.size); // Python's
    return colon ? str_between(colon + 1, text.data + text.size) : text;
}

static bool glob_covers(const char *pattern, Str text) {
    Buffer copy = {0};
    buffer_add(&copy, text);
    bool covers = fnmatch(pattern, copy.data, 0) == 0;
    buffer_free(&copy);
    return covers;
}

static bool matches(const char *pattern, const char *name, const char *mangled) {
    if (strstr(name, pattern) || strstr(mangled, pattern)) return true;
    return strpbrk(pattern, "*?") &&
           (fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, mangled, 0) == 0 ||
            glob_covers(pattern, kernel_name_short(name)) || glob_covers(pattern, kernel_name_bare(name)));
}

bool kernel_name_matches(const char *pattern, const char *name, const char *mangled) {
    if (matches(pattern, name, mangled)) return true;
    // A Numba kernel also answers to the C++ name that profilers show.
    Arena scratch = {0};
    bool is_match =
        numba_name(&scratch, mangled) && matches(pattern, demangle_as_cpp(&scratch, mangled), mangled);
    arena_free(&scratch);
    return is_match;
}

bool kernel_name_is_selected(const StringVec *patterns, const char *name, const char *mangled) {
    VEC_EACH (pattern, patterns)
        if (kernel_name_matches(*pattern, name, mangled)) return true;
    return !patterns->count;
}

// Replaces template arguments that are nested more than `kept` deep by "..".
static Str fold_templates(Arena *arena, Str name, int kept) {
    Buffer folded = {0};
    int depth = 0;
    for (size_t i = 0; i < name.size; i++) {
        depth -= name.data[i] == '>' && depth > 0;
        if (depth <= kept) buffer_add(&folded, (Str){name.data + i, 1});
        if (name.data[i] == '<' && depth++ == kept) buffer_puts(&folded, "..");
    }
    return buffer_finish(&folded, arena);
}

// The demangler declines names of over 1024 characters. Their identifiers still say what they are.
static const char *outline_of(Arena *arena, const char *mangled) {
    Buffer outline = {0};
    const char *rest = mangled + strspn(mangled, "_ZNL");
    while (isdigit((unsigned char)*rest)) {
        char *identifier = NULL;
        size_t size = strtoul(rest, &identifier, 10);
        if (!size || strnlen(identifier, size) < size) break;
        buffer_printf(&outline, "%s%.*s", outline.size ? "::" : "", (int)size, identifier);
        rest = identifier + size;
    }
    if (outline.size && *rest == 'I') buffer_puts(&outline, "<..>");
    return outline.size ? buffer_finish(&outline, arena).data : mangled;
}

const char *kernel_name_fit(Arena *arena, const char *name, size_t width) {
    static const char gap[] = "...";
    if (strlen(name) <= width) return name;
    if (str_starts_with(str_of(name), "_Z")) name = outline_of(arena, name);
    Str text = kernel_name_short(name), bare = kernel_name_bare(name);
    if (text.size > width) {
        // The function's own name and first arguments say more than its namespaces do.
        text = str_between(bare.data, text.data + text.size);
        if (text.size > width) text = fold_templates(arena, text, 1);
    }
    if (text.size <= width || width <= strlen(gap)) return arena_copy(arena, text.data, text.size);
    text.size = width - strlen(gap);
    while (text.size && ((unsigned char)text.data[text.size] & 0xc0U) == 0x80) text.size--;
    return arena_printf(arena, "%.*s%s", STR_ARG(text), gap);
}

const char *kernel_name_brief(Arena *arena, const char *mangled) {
    enum { NAME_WIDTH = 80 };
    const char *mark = strrchr(mangled, '$');
    if (mark && mark != mangled && isdigit((unsigned char)mark[1]))
        mangled = arena_copy(arena, mangled, (size_t)(mark - mangled));
    Str name = kernel_name_short(kernel_name_fit(arena, kernel_name_demangled(arena, mangled), NAME_WIDTH));
    return arena_copy(arena, name.data, name.size);
}
