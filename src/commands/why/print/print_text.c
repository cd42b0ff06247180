// Each kernel's account of its stack, followed by its findings.
#include "binary/kernel_name.h"
#include "commands/why/print/print.h"
#include "render/terminal.h"
#include "render/wrap.h"

enum { INSTANCES_LISTED = 6, NAME_WIDTH = 84 };

typedef struct {
    FILE *out;
    Arena *arena;
    Palette colours;
    bool shows_all;
    VEC(const Finding *) explained;
    Map said;
} Printer;

static const char *name_of(Printer *printer, const Explanation *explanation) {
    // Instances differ only in their template arguments, so as many of those as fit are worth showing.
    bool is_abridged = strstr(explanation->short_name, "<...>") && strncmp(explanation->name, "_Z", 2) != 0;
    return terminal_safe(printer->arena, is_abridged
                                             ? kernel_name_fit(printer->arena, explanation->name, NAME_WIDTH)
                                             : explanation->short_name);
}

static bool is_explained(const Printer *printer, const Finding *finding) {
    VEC_EACH (known, &printer->explained)
        if (!printer->shows_all && findings_match(*known, finding)) return true;
    return false;
}

static const char *title_of(Arena *arena, const Finding *finding) {
    if (finding->name)
        return finding->type.name ? arena_printf(arena, "%s (%s)", finding->name, finding->type.name)
                                  : finding->name;
    switch (finding->cause) {
    case CAUSE_PRINTF: return "printf's arguments";
    case CAUSE_MATH_SLOW_PATH: return "scratch for sin and cos";
    case CAUSE_RECURSION: return arena_printf(arena, "frames of %s", finding->callee);
    case CAUSE_SPILL: return "spilled registers";
    case CAUSE_CALL_FRAME: return "registers saved for calls";
    default:
        return finding->frame_object < 0 && finding->cause == CAUSE_UNKNOWN ? "not attributed" : "unnamed";
    }
}

static void print_table(Printer *printer, const Explanation *explanation) {
    int title_width = 0, cause_width = 0;
    VEC_EACH (finding, &explanation->findings) {
        int width = (int)strlen(terminal_safe(printer->arena, title_of(printer->arena, finding)));
        title_width = width > title_width ? width : title_width;
        width = cause_name(finding->cause) ? (int)strlen(cause_name(finding->cause)) : 1;
        cause_width = width > cause_width ? width : cause_width;
    }
    VEC_EACH (finding, &explanation->findings) {
        const char *heat = finding->heat == HEAT_HOT
                               ? finding->is_in_loop ? "hot: used in loops" : "hot: used often"
                           : finding->heat == HEAT_COLD     ? "cold: few accesses"
                           : finding->heat == HEAT_HARMLESS ? "harmless"
                                                            : "";
        const char *bytes =
            finding->bytes == UNKNOWN
                ? "no bound"
                : arena_printf(printer->arena, finding->bytes < finding->size ? "(%s B)" : "%s B",
                               format_count(finding->bytes ? finding->bytes : finding->size).text);
        fprintf(printer->out, "  %10s  %-*s  %-*s  %s%s%s%s\n", bytes, title_width,
                terminal_safe(printer->arena, title_of(printer->arena, finding)), cause_width,
                cause_name(finding->cause) ? cause_name(finding->cause) : "?",
                finding->heat == HEAT_HOT ? printer->colours.red : printer->colours.dim, heat,
                printer->colours.reset, is_explained(printer, finding) ? "; see above" : "");
    }
    if (explanation->padding_bytes)
        fprintf(printer->out, "  %8s B  padding\n", format_count(explanation->padding_bytes).text);
    if (explanation->unattributed_bytes)
        fprintf(printer->out, "  %8s B  not attributed\n",
                format_count(explanation->unattributed_bytes).text);
}

static void print_remark(Printer *printer, const char *text) {
    fputs("  ", printer->out);
    print_wrapped(printer->out, 2, terminal_safe(printer->arena, text));
}

static void print_remarks(Printer *printer, const Explanation *explanation) {
    Arena *arena = printer->arena;
    VEC_EACH (said, &explanation->kernel.diagnostics)
        if (said->severity != SEVERITY_NOTE)
            print_remark(printer, arena_printf(arena, "%s: %s",
                                               said->severity == SEVERITY_ERROR ? "cannot run" : "warning",
                                               diagnostic_text(arena, said)));
    const char *text = "";
    VEC_EACH (link, &explanation->chain)
        text = arena_printf(arena, "%s%s%s (%s)", text, *text ? " -> " : "", link->function,
                            format_bytes(link->bytes).text);
    if (*text) print_remark(printer, arena_printf(arena, "deepest calls: %s", text));
    text = "";
    VEC_EACH (name, &explanation->missing)
        text = arena_printf(arena, "%s%s%s", text, *text ? ", " : "", *name);
    if (explanation->is_incomplete)
        print_remark(
            printer,
            *text ? arena_printf(arena, "incomplete: the device link will add the stack and registers of %s",
                                 text)
                  : "incomplete: these figures are from before the device link");
    if (explanation->reserved_note) print_remark(printer, explanation->reserved_note);
}

static void print_header(Printer *printer, const Explanation *explanation) {
    const Kernel *kernel = &explanation->kernel;
    const char *stack = !explanation->is_unbounded ? arena_printf(printer->arena, "%s of stack a thread",
                                                                  format_bytes(explanation->stack_bytes).text)
                                                   : "a stack with no bound";
    fprintf(printer->out, "%s%s%s (%s): %s, %s registers%s\n", printer->colours.bold,
            name_of(printer, explanation), printer->colours.reset,
            arch_name(kernel->arch, kernel->arch_suffix).text, stack, format_count(kernel->registers).text,
            kernel_all_spill_stores(kernel) == 0 ? ", no spills" : "");
}

// Instances of one template, or one kernel in several files, with the same things on their stacks.
static bool are_alike(const Explanation *a, const Explanation *b) {
    if (a->findings.count != b->findings.count || !a->findings.count || kernel_has_warning(&b->kernel) ||
        !(a->location.file ? location_same_line(&a->location, &b->location)
                           : str_equal(kernel_name_bare(a->name), kernel_name_bare(b->name))))
        return false;
    VEC_EACH (finding, &b->findings) {
        bool is_matched = false;
        VEC_EACH (other, &a->findings)
            is_matched |=
                findings_match(finding, other) || (!finding->location.file && finding->cause == other->cause);
        if (!is_matched) return false;
    }
    return true;
}

static void print_instances(Printer *printer, const Explanations *all, size_t first, bool *is_printed) {
    const Explanation *kernels = all->kernels.items;
    size_t count = 0;
    for (size_t i = first + 1; i < all->kernels.count && !printer->shows_all; i++) {
        if (is_printed[i] || !are_alike(&kernels[first], &kernels[i])) continue;
        is_printed[i] = true;
        if (!count) fputs("  the same goes for:\n", printer->out);
        if (count++ < INSTANCES_LISTED)
            fprintf(printer->out, "  %8s B  %s\n", format_count(kernels[i].stack_bytes).text,
                    name_of(printer, &kernels[i]));
    }
    if (count > INSTANCES_LISTED)
        fprintf(printer->out, "%14sand %zu more; --all shows each\n", "", count - INSTANCES_LISTED);
}

static bool is_clean(const Explanation *explanation) {
    return !explanation->findings.count && !kernel_has_warning(&explanation->kernel) &&
           !explanation->stack_bytes && !(explanation->is_incomplete && explanation->missing.count);
}

static void print_summary(Printer *printer, const Explanations *all, size_t clean) {
    size_t count = all->kernels.count;
    bool has_untried = false;
    VEC_EACH (explanation, &all->kernels)
        VEC_EACH (finding, &explanation->findings)
            VEC_EACH (fix, &finding->fixes)
                has_untried |=
                    explanation->is_from_source && !fix->trial && (fix->edits.count || fix->max_registers);
    if (count == 1 && clean)
        fprintf(printer->out, "%s (%s) uses no local memory.\n", name_of(printer, all->kernels.items),
                arch_name(all->kernels.items->kernel.arch, all->kernels.items->kernel.arch_suffix).text);
    else if (count && count == clean)
        fprintf(printer->out, "None of the %zu kernels uses local memory.\n", count);
    else if (clean)
        fprintf(printer->out, "\n%zu other kernel%s no local memory.\n", clean,
                clean == 1 ? " uses" : "s use");
    if (has_untried)
        fprintf(printer->out, "%sAdd --try to compile the simple fixes on a copy and see what they do.\n",
                clean ? "" : "\n");
}

void explanations_print(FILE *out, const Explanations *explanations, bool shows_all) {
    Arena arena = {0};
    Printer printer = {.out = out, .arena = &arena, .colours = terminal_palette(out), .shows_all = shows_all};
    bool *is_printed = ARENA_ARRAY(&arena, bool, explanations->kernels.count);
    size_t clean = 0, shown = 0;
    for (size_t i = 0; i < explanations->kernels.count; i++) {
        const Explanation *explanation = &explanations->kernels.items[i];
        bool is_counted = is_clean(explanation) && !shows_all;
        clean += is_counted;
        if (is_printed[i] || is_counted) continue;
        if (shown++) fputc('\n', out);
        print_header(&printer, explanation);
        print_table(&printer, explanation);
        print_remarks(&printer, explanation);
        print_instances(&printer, explanations, i, is_printed);
        VEC_EACH (finding, &explanation->findings)
            if (!is_explained(&printer, finding))
                finding_print(out, &arena, explanation, finding, shows_all ? NULL : &printer.said);
        VEC_EACH (finding, &explanation->findings) VEC_PUSH(&arena, &printer.explained, finding);
    }
    print_summary(&printer, explanations, clean);
    arena_free(&arena);
}
