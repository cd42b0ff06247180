#include "commands/report/table.h"

#include "base/buffer.h"
#include "base/file.h"
#include "binary/kernel_name.h"
#include "commands/report/report.h"
#include "inventory/variant_fit.h"
#include "render/terminal.h"

#include <inttypes.h>

typedef enum {
    COLUMN_ARCH,
    COLUMN_REGISTERS,
    COLUMN_STACK,
    COLUMN_SPILLS,
    COLUMN_SHARED,
    COLUMN_CONSTANT,
    COLUMN_BARRIERS,
    COLUMN_BOUND,
    COLUMN_LARGEST,
    COLUMN_BEST,
    COLUMN_OCCUPANCY,
    COLUMN_LIMITER,
    COLUMN_RESERVED,
    COLUMN_FILE,
    COLUMN_COUNT
} Column;

static const char *const headings[COLUMN_COUNT] = {"arch",  "regs",  "stack",    "spills", "shared",
                                                   "const", "bar",   "bound",    "max",    "best",
                                                   "occ",   "limit", "reserves", "file"};

// The order in which columns give way to the names.
static const Column expendable[] = {COLUMN_FILE,     COLUMN_CONSTANT, COLUMN_BARRIERS, COLUMN_BOUND,
                                    COLUMN_RESERVED, COLUMN_BEST,     COLUMN_LIMITER,  COLUMN_SHARED};

enum { GAP = 2, NAME_WIDTH_WANTED = 30 };

static const char *figure_text(Arena *arena, int64_t figure) {
    return figure < 0 ? "?" : figure == 0 ? "0" : arena_strdup(arena, format_figure(figure).text);
}

static const char *spills_text(Arena *arena, int64_t stores, int64_t loads, bool are_partial) {
    if (stores < 0 || loads < 0) return "?";
    if (!stores && !loads) return "0";
    return arena_printf(arena, "%" PRId64 "/%" PRId64 "%s", stores, loads, are_partial ? "+" : "");
}

static const char *cell_text(Arena *arena, const Row *row, Column column) {
    const Kernel *kernel = row->kernel;
    int bound = kernel_thread_bound(kernel);
    switch (column) {
    case COLUMN_ARCH:
        return kernel->provisional
                   ? arena_printf(arena, "%s*", arch_name(kernel->arch, kernel->arch_suffix).text)
                   : arena_strdup(arena, arch_name(kernel->arch, kernel->arch_suffix).text);
    case COLUMN_REGISTERS: return figure_text(arena, kernel->registers);
    case COLUMN_STACK: return figure_text(arena, kernel->stack_bytes);
    case COLUMN_SPILLS:
        return spills_text(arena, kernel_all_spill_stores(kernel), kernel_all_spill_loads(kernel),
                           kernel->spills_are_partial);
    case COLUMN_SHARED: return figure_text(arena, kernel->shared_bytes);
    case COLUMN_CONSTANT: return figure_text(arena, kernel->constant_bytes);
    case COLUMN_BARRIERS: return figure_text(arena, kernel->barriers);
    case COLUMN_BOUND: return bound ? figure_text(arena, bound) : kernel->max_threads == UNKNOWN ? "?" : "-";
    case COLUMN_LARGEST: return figure_text(arena, row->largest_block);
    case COLUMN_BEST: return figure_text(arena, row->best_block);
    case COLUMN_OCCUPANCY: return arena_strdup(arena, format_percent(row->occupancy).text);
    case COLUMN_LIMITER: return row->limiter ? row->limiter : "?";
    case COLUMN_RESERVED:
        return row->reserved_bytes ? arena_strdup(arena, format_bytes(row->reserved_bytes).text) : "-";
    default: return terminal_safe(arena, path_name(kernel->file));
    }
}

static const char *variant_cell_text(Arena *arena, const Row *row, const KernelVariant *variant,
                                     int64_t dynamic_shared, Column column) {
    VariantFit fit = variant_fit(row->arch, row->kernel, variant, row->block, dynamic_shared);
    switch (column) {
    case COLUMN_REGISTERS: return figure_text(arena, variant->registers);
    case COLUMN_STACK: return figure_text(arena, variant->stack_bytes);
    case COLUMN_SPILLS:
        return spills_text(arena, variant->spill_store_bytes, variant->spill_load_bytes, false);
    case COLUMN_SHARED:
        return figure_text(arena, fit.slab_bytes < 0 ? UNKNOWN : variant->shared_bytes + fit.slab_bytes);
    case COLUMN_LARGEST: return figure_text(arena, fit.most_threads);
    case COLUMN_OCCUPANCY: return arena_strdup(arena, format_percent(fit.occupancy).text);
    default: return "";
    }
}

// A kernel, or one of its variants.
typedef struct {
    const Row *row;
    const KernelVariant *variant;
    const char *cells[COLUMN_COUNT];
} Line;

typedef VEC(Line) LineVec;

static void add_lines(Arena *arena, const Row *row, int64_t dynamic_shared, LineVec *lines) {
    Line line = {.row = row};
    for (Column column = 0; column < COLUMN_COUNT; column++)
        line.cells[column] = cell_text(arena, row, column);
    VEC_PUSH(arena, lines, line);
    VEC_EACH (variant, &row->kernel->variants) {
        line.variant = variant;
        for (Column column = 0; column < COLUMN_COUNT; column++)
            line.cells[column] = variant_cell_text(arena, row, variant, dynamic_shared, column);
        VEC_PUSH(arena, lines, line);
    }
}

static bool is_words(Column column) {
    return column == COLUMN_ARCH || column == COLUMN_LIMITER || column == COLUMN_FILE;
}

static void add_cell(Buffer *line, Column column, size_t width, const char *text) {
    static const char spaces[] = "                                ";
    if (!width) return;
    if (is_words(column)) buffer_puts(line, text);
    for (size_t missing = width - strlen(text), now; missing; missing -= now)
        buffer_add(line, (Str){spaces, now = missing < strlen(spaces) ? missing : strlen(spaces)});
    if (!is_words(column)) buffer_puts(line, text);
    buffer_add(line, (Str){spaces, GAP});
}

// Hides columns, by giving them no width, until the names have room; returns that room.
static size_t fit_columns(size_t widths[COLUMN_COUNT], size_t width, size_t longest_name) {
    size_t used = 0, wanted = longest_name < NAME_WIDTH_WANTED ? longest_name : NAME_WIDTH_WANTED;
    for (Column column = 0; column < COLUMN_COUNT; column++)
        used += widths[column] ? widths[column] + GAP : 0;
    for (size_t i = 0; i < COUNT_OF(expendable) && used + wanted > width; i++) {
        if (widths[expendable[i]]) used -= widths[expendable[i]] + GAP;
        widths[expendable[i]] = 0;
    }
    return used + NAME_WIDTH_WANTED / 2 < width ? width - used : NAME_WIDTH_WANTED / 2;
}

static void print_name(Arena *arena, const Line *line, size_t width, const Palette *palette) {
    const Row *row = line->row;
    if (line->variant) {
        printf("  %s%s%s\n", palette->green, report_variant_name(arena, row->kernel, line->variant),
               palette->reset);
        return;
    }
    const char *colour = row->concern >= CONCERN_RESERVES_MEMORY ? palette->red
                         : row->needs_attention                  ? palette->yellow
                                                                 : "";
    printf("%s%s%s\n", colour,
           kernel_name_fit(arena, terminal_safe(arena, report_kernel_name(row->kernel)), width),
           *colour ? palette->reset : "");
}

void report_print_table(const Row *const *rows, size_t count, int64_t dynamic_shared, int width) {
    Arena arena = {0};
    LineVec lines = {ARENA_ARRAY(&arena, Line, count), .capacity = count};
    size_t widths[COLUMN_COUNT], longest_name = 0;
    bool has_several_files = false;
    for (size_t i = 0; i < count; i++) {
        add_lines(&arena, rows[i], dynamic_shared, &lines);
        size_t name_size = width ? kernel_name_short(report_kernel_name(rows[i]->kernel)).size : 0;
        if (name_size > longest_name) longest_name = name_size;
        has_several_files |= strcmp(rows[i]->kernel->file, rows[0]->kernel->file) != 0;
    }
    for (Column column = 0; column < COLUMN_COUNT; column++) widths[column] = strlen(headings[column]);
    VEC_EACH (line, &lines) {
        for (Column column = 0; column < COLUMN_COUNT; column++) {
            size_t size = strlen(line->cells[column]);
            if (size > widths[column]) widths[column] = size;
        }
        // A list of values can be of any length, and is left to wrap.
        size_t name_size = line->variant && !line->variant->is_specialised
                               ? GAP + strlen(report_variant_name(&arena, line->row->kernel, line->variant))
                               : 0;
        if (name_size > longest_name) longest_name = name_size;
    }
    if (!has_several_files) widths[COLUMN_FILE] = 0;
    size_t name_width = width ? fit_columns(widths, (size_t)width, longest_name) : SIZE_MAX;

    Palette palette = terminal_palette(stdout);
    Buffer text = {0};
    for (Column column = 0; column < COLUMN_COUNT; column++)
        add_cell(&text, column, widths[column], headings[column]);
    printf("%s%skernel%s\n", palette.bold, text.data, palette.reset);
    VEC_EACH (line, &lines) {
        text.size = 0;
        for (Column column = 0; column < COLUMN_COUNT; column++)
            add_cell(&text, column, widths[column], line->cells[column]);
        fputs(text.data, stdout);
        print_name(&arena, line, name_width, &palette);
    }
    buffer_free(&text);
    arena_free(&arena);
}
