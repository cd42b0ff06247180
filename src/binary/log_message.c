#include "binary/log_message.h"

#include "base/vec.h"
#include "gpu/arch.h"

#include <ctype.h>

// Far above any real figure, and small enough that sums of them stay within an int64_t.
static const int64_t largest_figure = INT32_MAX;

static bool is_blank(char c) {
    return c == ' ' || c == '\n';
}

// Terminals and mail programs wrap long lines, so a line break counts as a space.
static Str after_blanks(Str text) {
    enum { LONGEST_GAP = 3 };
    for (int i = 0; i < LONGEST_GAP && text.size && is_blank(text.data[0]); i++) text = str_drop(text, 1);
    return text;
}

// Takes `phrase`, in either case and after any blanks, from the start of `text`.
static bool take(Str *text, const char *phrase) {
    Str rest = after_blanks(*text);
    for (; *phrase; phrase++) {
        if (!rest.size || tolower((unsigned char)*phrase) !=
                              (is_blank(rest.data[0]) ? ' ' : tolower((unsigned char)rest.data[0])))
            return false;
        rest = *phrase == ' ' ? after_blanks(rest) : str_drop(rest, 1);
    }
    *text = rest;
    return true;
}

// Takes the rest of the line up to `end`, and `end` itself unless it is a space.
static Str take_until(Str *text, char end) {
    Str taken = {text->data, 0};
    while (taken.size < text->size && text->data[taken.size] != end && text->data[taken.size] != '\n')
        taken.size++;
    *text = str_drop(*text, taken.size);
    if (text->size && !is_blank(text->data[0])) *text = str_drop(*text, 1);
    return taken;
}

static bool is_name_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '.';
}

// A name in quotation marks may be demangled, and so hold anything.
static Str take_name(Str *text) {
    if (take(text, "'")) return take_until(text, '\'');
    *text = after_blanks(*text);
    Str name = take_until(text, ' ');
    if (str_ends_with(name, ":")) name.size--;
    return name;
}

static bool take_number(Str *text, int64_t *value) {
    Str rest = *text;
    int base = take(&rest, "0x") ? 16 : 10;
    rest = after_blanks(rest);
    size_t size = 0;
    for (*value = 0; size < rest.size; size++) {
        int c = tolower((unsigned char)rest.data[size]);
        if (!(base == 16 ? isxdigit(c) : isdigit(c))) break;
        *value = *value * base + (isdigit(c) ? c - '0' : c - 'a' + 10);
        if (*value > largest_figure) return false;
    }
    if (size) *text = str_drop(rest, size);
    return size > 0;
}

// Old versions print "A+B": the kernel's own bytes, and the system's.
static bool take_sum(Str *text, int64_t *value) {
    int64_t more = 0;
    if (!take_number(text, value)) return false;
    if (take(text, "+") && take_number(text, &more)) *value += more;
    return true;
}

// One item of a list such as "Used 22 registers, 64+64 bytes smem, 36 bytes cmem[1]".
static bool take_figure(Str *text, LogMessage *message) {
    static const struct {
        const char *unit;
        LogFigure figure;
    } units[] = {
        {"register", FIGURE_REGISTERS},
        {"barrier", FIGURE_BARRIERS},
        {"stack frame", FIGURE_FRAME},
        {"spill stores", FIGURE_SPILL_STORES},
        {"spill loads", FIGURE_SPILL_LOADS},
        {"cumulative stack size", FIGURE_STACK},
        {"stack", FIGURE_STACK},
        {"smem", FIGURE_SHARED},
        {"cmem", FIGURE_CONSTANT},
        {"lmem", FIGURE_LOCAL},
        {"gmem", FIGURE_GLOBAL},
        {"texture", FIGURE_COUNT},
        {"surface", FIGURE_COUNT},
        {"sampler", FIGURE_COUNT},
    };
    Str rest = *text;
    int64_t value = 0, bank = 0;
    take(&rest, "used");
    if (!take_sum(&rest, &value)) return false;
    bool in_bytes = take(&rest, "bytes");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (!take(&rest, units[i].unit)) continue;
        if (str_starts_with(rest, "s")) rest = str_drop(rest, 1);
        if (take(&rest, "[") && take_number(&rest, &bank)) take(&rest, "]");
        *text = rest;
        if (units[i].figure == FIGURE_COUNT) return true;
        int64_t *figure = &message->figures[units[i].figure];
        *figure = value + (units[i].figure == FIGURE_CONSTANT && *figure > 0 ? *figure : 0);
        message->from_linker |= units[i].figure == FIGURE_STACK && !in_bytes;
        return true;
    }
    return false;
}

static void take_link_target(Str *text, LogMessage *message) {
    if (take(text, "(target:"))
        arch_parse_name(str_trim(take_until(text, ')')), &message->arch, &message->arch_suffix);
}

static bool take_figures(Str *text, LogMessage *message) {
    bool says_used = take(text, "used");
    if (!take_figure(text, message)) return false;
    const int64_t *figures = message->figures;
    if (figures[FIGURE_REGISTERS] != UNKNOWN && says_used)
        message->kind = LOG_USAGE;
    else if (figures[FIGURE_FRAME] != UNKNOWN)
        message->kind = LOG_FRAME;
    else if (figures[FIGURE_GLOBAL] != UNKNOWN)
        message->kind = LOG_MODULE;
    else
        return false;
    while (take(text, ",") && take_figure(text, message)) continue;
    take_link_target(text, message);
    return true;
}

static bool take_refusal(Str *text, LogMessage *message) {
    message->kind = LOG_TOO_MUCH;
    message->name = take_name(text);
    if (!take(text, "uses too much")) return false;
    bool is_local = take(text, "local data");
    int64_t bytes = 0, system_bytes = 0;
    if (!(is_local || take(text, "shared data")) || !take(text, "(") || !take_number(text, &bytes))
        return false;
    take(text, "bytes");
    if (take(text, "+") && take_number(text, &system_bytes)) take(text, "bytes system");
    message->figures[is_local ? FIGURE_LOCAL : FIGURE_SHARED] = bytes + system_bytes;
    return take(text, ",") && take_number(text, &message->figures[FIGURE_LIMIT]);
}

static bool take_message(Str *text, LogMessage *message) {
    if (take(text, "Compiling entry function")) {
        message->kind = LOG_ENTRY;
        message->name = take_name(text);
        if (take(text, "for")) arch_parse_name(take_name(text), &message->arch, &message->arch_suffix);
        return message->name.size > 0;
    }
    if (take(text, "Function properties for")) {
        message->kind = LOG_PROPERTIES;
        message->name = take_name(text);
        take(text, ":");
        take_link_target(text, message);
        return message->name.size > 0;
    }
    if (take(text, "Stack size for entry function")) {
        message->kind = LOG_UNBOUNDED;
        message->name = take_name(text);
        return take(text, "cannot be statically determined");
    }
    if (take(text, "Entry function")) return take_refusal(text, message);
    message->kind = LOG_COMPILE_TIME;
    return take(text, "Compile time =") || take_figures(text, message);
}

bool log_message_next(Str *text, LogMessage *message) {
    while (text->size && text->data[0] != '\n') {
        if (isalnum((unsigned char)text->data[0])) {
            *message = (LogMessage){.arch = UNKNOWN};
            for (int i = 0; i < FIGURE_COUNT; i++) message->figures[i] = UNKNOWN;
            Str rest = *text;
            if (take_message(&rest, message)) {
                *text = rest;
                return true;
            }
        }
        size_t word = 1;
        while (is_name_character(text->data[0]) && word < text->size && is_name_character(text->data[word]))
            word++;
        *text = str_drop(*text, word);
    }
    return false;
}
