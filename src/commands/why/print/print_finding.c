// One finding: its headline, the source line with a caret, the way there, notes and fixes.
#include "base/buffer.h"
#include "base/utf8.h"
#include "commands/why/print/print.h"
#include "gpu/occupancy.h"
#include "render/terminal.h"
#include "render/wrap.h"

enum { LABEL_WIDTH = 8, TAB_WIDTH = 4, WIDEST_SOURCE = 140, LEAD_IN = 40, CHAIN_SHOWN = 8 };

typedef struct {
    FILE *out;
    Arena *arena;
    Palette colours;
    const Explanation *explanation;
    const Finding *finding;
    Map *said;
} Printer;

static const char *position(Printer *printer, const Location *location) {
    return arena_printf(printer->arena, "%s:%d",
                        terminal_safe(printer->arena, path_for_people(printer->arena, location->file)),
                        location->line);
}

static const char *displayed(Arena *arena, Str text) {
    Buffer out = {0};
    for (size_t i = 0; i < text.size; i++)
        buffer_add(&out, text.data[i] == '\t' ? (Str){"    ", TAB_WIDTH} : (Str){&text.data[i], 1});
    return terminal_safe(arena, buffer_finish(&out, arena).data);
}

static int columns_of(const char *text) {
    int columns = 0;
    uint32_t code = 0;
    for (Str rest = str_of(text); rest.size; columns++) utf8_take(&rest, &code);
    return columns;
}

static void print_source(Printer *printer, const Location *location) {
    if (!location->text || !location->length) return;
    Str line = str_of(location->written);
    size_t at = (size_t)location->column - 1,
           skipped = line.size > WIDEST_SOURCE && at > LEAD_IN ? at - LEAD_IN : 0;
    line = str_drop(line, skipped);
    at -= skipped;
    bool is_cut = line.size > WIDEST_SOURCE;
    if (is_cut) line.size = WIDEST_SOURCE;
    size_t length = (size_t)location->length < line.size - at ? (size_t)location->length : line.size - at;
    const char *gap = skipped ? "..." : "";
    fprintf(printer->out, "%5d | %s%s%s\n", location->line, gap, displayed(printer->arena, line),
            is_cut ? "..." : "");
    fprintf(printer->out, "      | %*s%s^",
            columns_of(displayed(printer->arena, (Str){line.data, at})) + (int)strlen(gap), "",
            printer->colours.green);
    for (int i = columns_of(displayed(printer->arena, (Str){line.data + at, length})); i > 1; i--)
        fputc('~', printer->out);
    fprintf(printer->out, "%s\n", printer->colours.reset);
}

static void print_labelled(Printer *printer, const char *colour, const char *label, const char *text) {
    fprintf(printer->out, "  %s%-*s%s", colour, LABEL_WIDTH - 2, label, printer->colours.reset);
    print_wrapped(printer->out, LABEL_WIDTH, terminal_safe(printer->arena, text));
}

// Shows the user's own line too if the finding is in a library, and skips the library's inner workings.
static void print_chain(Printer *printer, const Location *start) {
    const Location *own = location_in_own_code(start);
    int shown = 0, skipped = 0;
    for (const Location *at = start; at->caller; at = at->caller) {
        const Location *caller = at->caller;
        if (caller->caller && caller != own &&
            ((at->is_library && caller->is_library) || shown >= CHAIN_SHOWN)) {
            skipped++;
            continue;
        }
        if (skipped)
            fprintf(printer->out, "  %s(through %d more function%s)%s\n", printer->colours.dim, skipped,
                    skipped > 1 ? "s" : "", printer->colours.reset);
        skipped = 0;
        shown++;
        fprintf(printer->out, "  in %s, %s %s%s%s\n",
                at->function ? terminal_safe(printer->arena, at->function) : "a function",
                at->is_called ? "called from" : "inlined into",
                caller->function ? terminal_safe(printer->arena, caller->function) : "its caller",
                caller->file ? " at " : "", caller->file ? position(printer, caller) : "");
        if (caller == own) print_source(printer, caller);
    }
}

static const char *change(Arena *arena, const char *what, ShortText before, ShortText after) {
    return strcmp(before.text, after.text) == 0
               ? arena_printf(arena, "%s %s as before", what, before.text)
               : arena_printf(arena, "%s %s -> %s", what, before.text, after.text);
}

static const char *occupancy_in_words(Arena *arena, const Explanation *explanation, const Trial *trial) {
    if (trial->occupancy < 0) return "";
    int largest = kernel_largest_block(&trial->after);
    return arena_printf(
        arena, ", %s with %d-thread blocks%s",
        change(arena, "occupancy", format_percent(trial->occupancy_before), format_percent(trial->occupancy)),
        explanation->block,
        largest < kernel_largest_block(&explanation->kernel)
            ? arena_printf(arena, "; a block can then have at most %d threads", largest)
            : "");
}

const char *trial_in_words(Arena *arena, const Explanation *explanation, const Trial *trial) {
    if (trial->failure) return arena_printf(arena, "it did not build (%s)", trial->failure);
    const Kernel *before = &explanation->kernel, *after = &trial->after;
    const char *verdict = trial->backfires         ? "IT BACKFIRES"
                          : !trial->helps          ? "it is not enough"
                          : trial->removes_finding ? "it works"
                                                   : "it helps";
    return arena_printf(
        arena, "%s: %s, %s, %s%s%s", verdict,
        change(arena, "stack", format_bytes(before->stack_bytes), format_bytes(after->stack_bytes)),
        change(arena, "spill stores", format_bytes(kernel_all_spill_stores(before)),
               format_bytes(kernel_all_spill_stores(after))),
        change(arena, "registers", format_count(before->registers), format_count(after->registers)),
        occupancy_in_words(arena, explanation, trial),
        trial->harms_others ? "; but it harms another kernel" : "");
}

// Whether the reader has not met these words for this input; from now on they have.
static bool is_news(Printer *printer, const char *words) {
    if (!printer->said) return true;
    Str key = str_of(arena_printf(printer->arena, "%s\n%s", printer->explanation->input, words));
    bool is_new = map_get(printer->said, key) < 0;
    map_put(printer->arena, printer->said, key, 1);
    return is_new;
}

static const char *without_repeats(Printer *printer, const char *text) {
    VEC_EACH (words, &printer->finding->general)
        if (strstr(text, *words) && !is_news(printer, *words))
            text = text_replace_all(printer->arena, str_of(text), *words, "").data;
    return text;
}

// NULL if all of it was said before.
static const char *news_in(Printer *printer, const char *text) {
    return is_news(printer, text) ? without_repeats(printer, text) : NULL;
}

// A kind of fix is spelled out once. After that it is only named, unless it is the best one or was tried.
static void print_fixes(Printer *printer) {
    Arena *arena = printer->arena;
    const char *named = NULL, *green = printer->colours.green;
    VEC_EACH (fix, &printer->finding->fixes) {
        bool is_first = fix == printer->finding->fixes.items, is_new_kind = is_news(printer, fix->kind);
        if (!is_first && !is_new_kind && !fix->trial) {
            named = named ? arena_printf(arena, "%s, %s", named, fix->kind) : fix->kind;
            continue;
        }
        print_labelled(printer, green, is_first ? "fix:" : "or:", without_repeats(printer, fix->text));
        for (Str rest = str_of(fix->example && (is_first || is_new_kind) ? fix->example : ""); rest.size;)
            fprintf(printer->out, "%*s%s\n", LABEL_WIDTH + 4, "", displayed(arena, str_split(&rest, '\n')));
        if (fix->trial)
            print_labelled(
                printer, "", "",
                arena_printf(arena, "tried: %s", trial_in_words(arena, printer->explanation, fix->trial)));
    }
    if (named)
        print_labelled(printer, green, "or:",
                       arena_printf(arena, "%s, as above%s", named,
                                    is_news(printer, "--all") ? " (--all spells them out)" : ""));
}

// An earlier variable that the same line put in local memory for the same reason, or NULL.
static const Finding *twin_of(const Explanation *explanation, const Finding *finding) {
    for (const Finding *earlier = explanation->findings.items; earlier < finding; earlier++)
        if (earlier->name && earlier->location.file &&
            location_same_line(&earlier->location, &finding->location) &&
            strcmp(earlier->reason, finding->reason) == 0 && earlier->index == finding->index &&
            earlier->fixes.count && finding->fixes.count && !finding->fixes.items[0].trial &&
            strcmp(earlier->fixes.items[0].kind, finding->fixes.items[0].kind) == 0)
            return earlier;
    return NULL;
}

void finding_print(FILE *out, Arena *arena, const Explanation *explanation, const Finding *finding,
                   Map *said) {
    Printer printer = {out, arena, terminal_palette(out), explanation, finding, said};
    const Location *location = &finding->location;
    const char *where = location->file ? position(&printer, location)
                                       : terminal_safe(arena, location->function ? location->function
                                                                                 : explanation->short_name);
    if (location->text) where = arena_printf(arena, "%s:%d", where, location->column);
    fprintf(out, "\n%s%s: %s%s: %s\n", printer.colours.bold, where, terminal_safe(arena, finding->subject),
            printer.colours.reset, terminal_safe(arena, finding->reason));
    const Finding *twin = said ? twin_of(explanation, finding) : NULL;
    if (twin) {
        print_labelled(&printer, printer.colours.green,
                       "fix:", arena_printf(arena, "as for '%s', above", twin->name));
        return;
    }
    print_source(&printer, location);
    print_chain(&printer, location);
    VEC_EACH (text, &finding->notes) {
        const char *news = news_in(&printer, *text);
        if (news) print_labelled(&printer, printer.colours.cyan, "note:", news);
    }
    print_fixes(&printer);
    int warnings = 0;
    VEC_EACH (text, &finding->will_not_help) {
        const char *news = news_in(&printer, *text);
        if (!news) continue;
        if (!warnings++)
            fprintf(out, "  %swill not help:%s\n", printer.colours.yellow, printer.colours.reset);
        print_labelled(&printer, "", "    -", news);
    }
}
