#include "commands/why/model/source.h"

#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

static const off_t LARGEST_SOURCE = (off_t)64 << 20;

bool source_is_python(const char *path) {
    return path_has_extension(path, ".py");
}

// Just past the Python string that starts at `at`.
static char *past_string(char *at) {
    size_t quotes = at[1] == *at && at[2] == *at ? 3 : 1;
    char *end = at + quotes;
    while (*end && strncmp(end, at, quotes) != 0 && (quotes > 1 || *end != '\n'))
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end == *at ? end + quotes : end;
}

// Blanks what would mislead code that scans for C++: comments, strings, and the second slash of "//".
static Str mask_python(Arena *arena, Str text) {
    char *masked = arena_copy(arena, text.data, text.size);
    for (char *at = masked; *at;) {
        char *end = *at == '#' ? at + strcspn(at, "\n") : *at == '"' || *at == '\'' ? past_string(at) : NULL;
        if (at[0] == '/' && at[1] == '/') at[1] = ' ';
        if (!end) at++;
        for (; end && at < end; at++)
            if (*at != '\n' && *at != '\r') *at = ' ';
    }
    return (Str){masked, text.size};
}

static StringVec lines_of(Arena *arena, Str text) {
    StringVec lines = {0};
    while (text.size) {
        Str line = str_split(&text, '\n');
        VEC_PUSH(arena, &lines, arena_copy(arena, line.data, line.size - str_ends_with(line, "\r")));
    }
    return lines;
}

static SourceFile read_source(Arena *arena, const char *path) {
    char *real = realpath(path, NULL);
    SourceFile file = {.path = arena_strdup(arena, real ? real : path)};
    free(real);
    file.is_library = path_is_library_header(arena, file.path);
    // The path comes from the input, and so could name a pipe or a device.
    struct stat status;
    Str text;
    Error ignored;
    if (stat(file.path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE ||
        !file_read_as(arena, file.path, FILE_SOURCE, &text, &ignored))
        return file;
    file.written = lines_of(arena, text);
    file.lines = source_is_python(file.path) ? lines_of(arena, mask_python(arena, text)) : file.written;
    return file;
}

void source_add_copy(Sources *sources, const char *path) {
    if (file_exists(path))
        strings_add_once(sources->arena, &sources->copies, arena_strdup(sources->arena, path));
}

static const char *existing_path(const Sources *sources, const char *path) {
    VEC_EACH (copy, &sources->copies)
        if (strcmp(path_name(*copy), path_name(path)) == 0 && !file_exists(path)) return *copy;
    return path;
}

static const SourceFile *source_file(Sources *sources, const char *path) {
    int index = map_get(&sources->index, str_of(path));
    if (index < 0) {
        index = (int)sources->files.count;
        map_put(sources->arena, &sources->index, str_of(arena_strdup(sources->arena, path)), index);
        VEC_PUSH(sources->arena, &sources->files, read_source(sources->arena, existing_path(sources, path)));
    }
    return &sources->files.items[index];
}

const char *source_line(Sources *sources, const char *file, int line) {
    const SourceFile *source = file ? source_file(sources, file) : NULL;
    return source && line > 0 && line <= (int)source->lines.count ? source->lines.items[line - 1] : NULL;
}

static void underline(Location *location, const char *start, const char *end) {
    location->column = (int)(start - location->text) + 1;
    location->length = (int)(end - start);
}

Location source_location(Sources *sources, const char *file, int line) {
    if (!file || line < 1) return (Location){0};
    const SourceFile *source = source_file(sources, file);
    Location location = {.file = source->path, .line = line, .column = 1, .is_library = source->is_library};
    location.text = source_line(sources, file, line);
    if (!location.text) return location;
    location.written = source->written.items[line - 1];
    const char *comment = strstr(location.text, " //");
    Str code = str_trim(comment ? str_between(location.text, comment) : str_of(location.text));
    if (code.size) underline(&location, code.data, code.data + code.size);
    return location;
}

static bool is_word_part(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

const char *text_skip_space(const char *text) {
    return text + strspn(text, " \t");
}

// Steps over one character, or a whole comment or literal.
static const char *step(const char *at) {
    if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
        const char *end = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        return end ? end + 2 : at + strlen(at);
    }
    if (*at != '"' && *at != '\'') return at + 1;
    for (const char *end = at + 1; *end; end += end[0] == '\\' && end[1] ? 2 : 1)
        if (*end == *at) return end + 1;
    return at + 1;
}

Str text_next_word(const char **text) {
    const char *start = *text;
    while (*start && !is_word_part(*start)) start = step(start);
    for (*text = start; is_word_part(**text);) ++*text;
    return str_between(start, *text);
}

const char *text_find_any(const char *text, const char *words) {
    for (Str word; text && (word = text_next_word(&text)).size;)
        if (str_in(word, words)) return word.data;
    return NULL;
}

const char *text_find_word(const char *text, const char *word) {
    return word && !strchr(word, ' ') ? text_find_any(text, word) : NULL;
}

const char *text_past_brackets(const char *open) {
    int depth = 0;
    for (const char *at = open; *at; at = step(at)) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth == 0) return at + 1;
    }
    return NULL;
}

bool point_at_word(Location *location, const char *word) {
    const char *start = text_find_word(location->text, word);
    if (start) underline(location, start, start + strlen(word));
    return start != NULL;
}

bool point_at_call(Location *location, const char *words) {
    const char *start = text_find_any(location->text, words), *end = start;
    if (!start) return false;
    text_next_word(&end);
    const char *open = text_skip_space(end), *close = *open == '(' ? text_past_brackets(open) : NULL;
    underline(location, start, close ? close : end);
    return true;
}

// Follows members and subscripts; `is_variable` says whether a subscript was more than a number.
static const char *past_access(const char *at, bool *is_variable) {
    for (;;) {
        const char *close = *at == '[' ? text_past_brackets(at) : NULL;
        if (close) {
            *is_variable |= at[1 + strspn(at + 1, "0123456789 ")] != ']';
            at = close;
        } else if ((at[0] == '.' && is_word_part(at[1])) || (at[0] == '-' && at[1] == '>')) {
            text_next_word(&at);
        } else {
            return at;
        }
    }
}

bool point_at_subscript(Location *location, const char *name) {
    const char *text = location->text, *start = NULL, *end = NULL;
    int others = 0;
    for (Str word; text && (word = text_next_word(&text)).size;) {
        bool is_variable = false;
        const char *past = past_access(text, &is_variable);
        if (!is_variable || past == end) continue;
        if (name && str_is(word, name)) {
            underline(location, word.data, past);
            return true;
        }
        start = word.data;
        end = past;
        others++;
    }
    // Under another name, as in an inlined callee, only a sole subscript is sure to be the one.
    if (others == 1) underline(location, start, end);
    return others == 1;
}
