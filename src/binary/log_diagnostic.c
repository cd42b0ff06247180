#include "binary/log_diagnostic.h"

#include "base/buffer.h"
#include "binary/kernel_name.h"
#include "binary/log_scan.h"

#include <ctype.h>
#include <inttypes.h>

enum { MOST_VALUES = 6, LONGEST_TEXT = 400, LONGEST_QUOTE = 600, USUAL_ARCH = 90 };

// The rest of the line, within reason: a log may be one long line.
static Str line_ahead(Str text) {
    Str ahead = {text.data, text.size < LONGEST_TEXT ? text.size : LONGEST_TEXT};
    return str_split(&ahead, '\n');
}

static bool take_severity(Str *text, Severity *severity) {
    Str rest = *text;
    if (scan_words(&rest, "info"))
        *severity = SEVERITY_NOTE;
    else if (scan_words(&rest, "warning"))
        *severity = SEVERITY_WARNING;
    else if (scan_words(&rest, "error") || scan_words(&rest, "fatal"))
        *severity = SEVERITY_ERROR;
    else
        return false;
    if (!scan_words(&rest, ":")) return false;
    *text = rest;
    return true;
}

bool log_heading_take(Str *text, LogHeading *heading) {
    static const char *const tools[] = {"ptxas", "nvlink", "nvcc", "fatbinary"};
    Str rest = *text;
    *heading = (LogHeading){.start = text->data};
    for (size_t i = 0; i < COUNT_OF(tools) && !heading->tool; i++)
        if (scan_words(&rest, tools[i])) heading->tool = tools[i];
    if (!heading->tool) return false;
    scan_words(&rest, ".exe");
    scan_words(&rest, ":");
    if (!take_severity(&rest, &heading->severity)) {
        Str ahead = line_ahead(rest), place = str_split(&ahead, ';');
        rest = str_drop(rest, place.size + 1);
        if (!str_contains(place, ", line ") || !take_severity(&rest, &heading->severity)) return false;
    }
    Str numbered = rest;
    if (scan_words(&numbered, "(C") && scan_number(&numbered, &heading->number) && scan_words(&numbered, ")"))
        rest = numbered;
    *text = scan_after_blanks(rest);
    heading->end = text->data;
    return true;
}

bool log_heading_take_located(const char *line, Str *text, LogHeading *heading) {
    Str before = str_trim(str_between(line, text->data)), rest = str_drop(*text, 1);
    if (text->data[0] != ':' || !before.size) return false;
    char last = before.data[before.size - 1];
    if (last != ')' && !isdigit((unsigned char)last)) return false;
    *heading = (LogHeading){.start = line, .end = rest.data, .severity = SEVERITY_WARNING};
    // With a capital it is the optimiser's. The front end's warnings are about the language.
    if (str_starts_with(rest, " Warning:")) return last == ')';
    heading->severity = SEVERITY_ERROR;
    if (!scan_words(&rest, "fatal") && !scan_words(&rest, "catastrophic"))
        scan_words(&rest, "internal compiler");
    if (!scan_words(&rest, "error")) return false;
    if (scan_words(&rest, ":")) return true;
    return str_starts_with(rest, " ") && scan_name(&rest).size && rest.data[-1] == ':'; // "error C2065:"
}

typedef struct {
    Str key, text;
    int64_t number; // UNKNOWN for text
} Value;

typedef struct {
    Value items[MOST_VALUES];
    size_t count;
} Values;

static Value value_of(const Values *values, Str key) {
    for (size_t i = 0; i < values->count; i++)
        if (str_equal(values->items[i].key, key)) return values->items[i];
    return (Value){.number = UNKNOWN};
}

static bool take_value(Str *text, Str key, Values *values) {
    Value value = {key, .number = UNKNOWN};
    if (str_in(key, "name callee")) {
        value.text = scan_name(text);
        if (!value.text.size) return false;
    } else if (!scan_number_up_to(text, 1LL << 48, &value.number)) {
        return false;
    }
    if (str_is(key, "system"))
        values->items[values->count - 1].number += value.number;
    else
        values->items[values->count++] = value;
    return true;
}

static bool match(Str *text, Str pattern, Values *values);

// The shortest text after which the rest of the pattern matches.
static bool match_text(Str *text, Str pattern, Values *values) {
    *text = pattern.size || !str_starts_with(*text, "\n") ? scan_after_blanks(*text) : *text;
    size_t count = values->count + 1, size = pattern.size ? 1 : line_ahead(*text).size;
    for (; size <= text->size && size <= LONGEST_TEXT; size++) {
        Str rest = str_drop(*text, size), taken = str_trim((Str){text->data, size});
        if (str_starts_with(rest, "\nptxas") || str_starts_with(rest, "\nnvlink")) size = LONGEST_TEXT;
        if (str_ends_with(taken, ".")) taken.size--;
        values->items[count - 1] = (Value){str_of("text"), taken, UNKNOWN};
        values->count = count;
        if (!match(&rest, pattern, values)) continue;
        *text = rest;
        return true;
    }
    return false;
}

static bool match(Str *text, Str pattern, Values *values) {
    while (pattern.size) {
        Str words = str_trim(str_split(&pattern, '{')), key = str_split(&pattern, '}');
        if (words.size && !scan_phrase(text, words)) return false;
        if (str_is(key, "text")) return match_text(text, pattern, values);
        if (key.size && !take_value(text, key, values)) return false;
    }
    return true;
}

static void add_on_one_line(Buffer *out, Str text) {
    for (text = str_trim(text); text.size;) {
        buffer_add(out, str_split(&text, '\n'));
        if (text.size) buffer_puts(out, " ");
    }
}

// Appends the template with its values. Every GPU since sm_50 has as many registers as USUAL_ARCH.
static void add_words(Arena *arena, Buffer *out, const char *words, const Values *values) {
    for (Str rest = str_of(words); rest.size;) {
        buffer_add(out, str_split(&rest, '{'));
        Str key = str_split(&rest, '}');
        bool is_threads = str_starts_with(key, "threads:");
        Value value = value_of(values, str_drop(key, is_threads ? strlen("threads:") : 0));
        if (is_threads)
            buffer_printf(
                out, "%d",
                occupancy_largest_block(arch_by_number(USUAL_ARCH), (int)(value.number & UINT16_MAX)));
        else if (value.number != UNKNOWN)
            buffer_printf(out, "%" PRId64, value.number);
        else if (str_is(key, "callee"))
            buffer_puts(out, kernel_name_brief(arena, arena_copy(arena, value.text.data, value.text.size)));
        else
            add_on_one_line(out, value.text);
    }
}

static const char *quotation(Arena *arena, const char *start, const char *end) {
    Str text = str_between(start, end);
    Buffer quote = {0};
    add_on_one_line(&quote, (Str){text.data, text.size < LONGEST_QUOTE ? text.size : LONGEST_QUOTE});
    if (text.size > LONGEST_QUOTE) buffer_puts(&quote, "...");
    return buffer_finish(&quote, arena).data;
}

static const char *problem_text(Arena *arena, const MessageFormat *format, const LogHeading *heading,
                                const LogMessage *message, const Values *values) {
    Buffer text = {0};
    if (message->diagnostic.severity == SEVERITY_ERROR)
        buffer_printf(&text, "%s refused %s: ", heading->tool ? heading->tool : "the compiler",
                      message->name.size ? "it" : "the code");
    add_words(arena, &text, format->problem, values);
    if (heading->number) buffer_printf(&text, " (C%" PRId64 ")", heading->number);
    return buffer_finish(&text, arena).data;
}

static void set_figures(const Values *values, LogMessage *message) {
    static const struct {
        const char *key;
        LogFigure figure;
    } keys[] = {{"shared", FIGURE_SHARED},         {"local", FIGURE_LOCAL},       {"frame", FIGURE_FRAME},
                {"stores", FIGURE_SPILL_STORES},   {"loads", FIGURE_SPILL_LOADS}, {"cap", FIGURE_CAP},
                {"parameters", FIGURE_PARAMETERS}, {"limit", FIGURE_LIMIT}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        message->figures[keys[i].figure] = value_of(values, str_of(keys[i].key)).number;
}

static void begin(Arena *arena, const LogHeading *heading, Str name, LogMessage *message) {
    message->kind = LOG_DIAGNOSTIC;
    message->name = name;
    message->from_linker = heading->tool && strcmp(heading->tool, "nvlink") == 0;
    message->diagnostic = (Diagnostic){
        "unknown", heading->severity, .function = name.size ? arena_copy(arena, name.data, name.size) : NULL};
}

// nvlink names its target last, after whatever a pattern leaves out.
static void read_target(Str said, Str rest, LogMessage *message) {
    Str line = {said.data, said.size + line_ahead(rest).size};
    const char *target = memmem(line.data, line.size, "(target:", strlen("(target:"));
    if (!target) return;
    line = str_between(target, line.data + line.size);
    scan_link_target(&line, &message->arch, &message->arch_suffix);
}

static const MessageFormat *take_format(Str *text, Values *values) {
    size_t count = 0;
    const MessageFormat *formats = message_formats(&count);
    int first = tolower((unsigned char)text->data[0]);
    for (const MessageFormat *format = formats; format != formats + count; format++) {
        if (tolower((unsigned char)format->pattern[0]) != first) continue;
        bool is_in_capitals = isupper((unsigned char)format->pattern[1]);
        if (is_in_capitals && (text->size < 2 || memcmp(text->data, format->pattern, 2) != 0)) continue;
        Str rest = *text;
        values->count = 0;
        if (!match(&rest, str_of(format->pattern), values)) continue;
        *text = rest;
        return format;
    }
    return NULL;
}

bool log_diagnostic_take(Arena *arena, Str *text, const LogHeading *heading, const char *line,
                         LogMessage *message) {
    Values values;
    const char *start = text->data;
    const MessageFormat *format = take_format(text, &values);
    if (!format) return false;
    begin(arena, heading, value_of(&values, str_of("name")).text, message);
    message->subject = format->subject;
    message->callee = value_of(&values, str_of("callee")).text;
    set_figures(&values, message);
    read_target(str_between(start, text->data), *text, message);

    Diagnostic *diagnostic = &message->diagnostic;
    diagnostic->code = format->code;
    bool is_only_warned_of = heading->tool && heading->severity == SEVERITY_WARNING;
    if (heading->severity != SEVERITY_ERROR)
        diagnostic->severity =
            is_only_warned_of && format->severity == SEVERITY_ERROR ? SEVERITY_WARNING : format->severity;
    diagnostic->problem = format->problem
                              ? problem_text(arena, format, heading, message, &values)
                              : quotation(arena, heading->start ? heading->start : line, text->data);
    Buffer fix = {0};
    if (format->fix) add_words(arena, &fix, format->fix, &values);
    if (format->fix) diagnostic->fix = buffer_finish(&fix, arena).data;
    return true;
}

// The function that an unknown message is about: the first that is quoted, or is plainly a symbol.
static Str named_function(Str said, MessageSubject *subject) {
    while (said.size) {
        bool is_entry = scan_words(&said, "entry function ") || scan_words(&said, "entry ") ||
                        scan_words(&said, "kernel ");
        if ((is_entry || scan_words(&said, "function ")) &&
            (str_starts_with(said, "'") || str_starts_with(said, "_Z"))) {
            *subject = is_entry ? SUBJECT_KERNEL : SUBJECT_MENTION;
            return scan_name(&said);
        }
        str_split(&said, ' ');
    }
    return (Str){0};
}

bool log_diagnostic_quote(Arena *arena, const LogHeading *heading, const char *end, LogMessage *message) {
    Str said = end > heading->end ? str_trim(str_between(heading->end, end)) : (Str){0};
    if (!said.size) return false;
    begin(arena, heading, heading->tool ? named_function(said, &message->subject) : (Str){0}, message);
    read_target(said, (Str){0}, message);
    message->diagnostic.problem = quotation(arena, heading->start, end);
    return true;
}
