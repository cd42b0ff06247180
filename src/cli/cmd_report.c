#include "base/file.h"
#include "cli/inputs.h"
#include "commands/report/report.h"
#include "render/terminal.h"

#include <unistd.h>

extern const Command command_report;

enum { DEFAULT_ROWS = 20 };

typedef enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV } Format;

typedef struct {
    Inputs inputs;
    Format format;
    const char *html_path, *sort_key;
    int64_t top; // UNKNOWN unless it was given
    bool only_concerns;
    TextOptions text;
} Request;

enum {
    OPTION_JSON = OPTION_FIRST_OWN,
    OPTION_CSV,
    OPTION_HTML,
    OPTION_SORT,
    OPTION_TOP,
    OPTION_ALL,
    OPTION_ATTENTION,
    OPTION_DETAILS,
    OPTION_EXPLAIN
};

static bool set_format(Request *request, Format format) {
    if (request->format != FORMAT_TEXT && request->format != format) {
        usage_error(&command_report, "choose one of --json and --csv");
        return false;
    }
    request->format = format;
    return true;
}

static bool take_option(Request *request, int option) {
    switch (option) {
    case OPTION_JSON: return set_format(request, FORMAT_JSON);
    case OPTION_CSV: return set_format(request, FORMAT_CSV);
    case OPTION_HTML: request->html_path = optarg; return true;
    case OPTION_TOP: return parse_count(&command_report, "--top", INT32_MAX, &request->top);
    case OPTION_ALL: request->top = 0; return true;
    case OPTION_ATTENTION: request->only_concerns = true; return true;
    case OPTION_DETAILS: request->text.details = true; return true;
    case OPTION_EXPLAIN: request->text.explain = true; return true;
    case OPTION_SORT:
        request->sort_key = optarg;
        if (str_in(str_of(optarg), report_sort_keys)) return true;
        usage_error(&command_report, "cannot sort by '%s' (the keys are: %s)", optarg, report_sort_keys);
        return false;
    default: return inputs_option(&request->inputs, option);
    }
}

static Report make_report(const Request *request, const Inventory *inventory, char **paths, int count) {
    Arena *arena = request->inputs.arena;
    const char *first = strcmp(paths[0], "-") == 0 ? "standard input" : paths[0];
    Report report = {
        .rows = ARENA_ARRAY(arena, Row, inventory->kernels.count),
        .assumptions = request->inputs.assumptions,
        .title = count == 1 ? first : arena_printf(arena, "%s and %d more", first, count - 1),
        .summary = summary_of(arena, inventory),
        .diagnostics = inventory->diagnostics,
        .build_failure = inventory->build_failure,
    };
    VEC_EACH (kernel, &inventory->kernels) {
        Row row = row_of(kernel, &report.assumptions);
        if (row.needs_attention || !request->only_concerns) report.rows[report.count++] = row;
    }
    report_sort(&report, request->sort_key);
    return report;
}

static bool write_page(Arena *arena, const Report *report, const Inventory *inventory, const char *path) {
    Error error;
    bool written = file_write(path, report_html(arena, report, &inventory->problems), &error);
    if (!written)
        note("%s", error.message);
    else if (strcmp(path, "-") != 0)
        note("wrote %s", path);
    return written;
}

// A table has no room for these, and no program that reads it expects more lines.
static void tell_beside_table(Arena *arena, const Report *report) {
    VEC_EACH (diagnostic, &report->diagnostics)
        if (diagnostic->severity != SEVERITY_ERROR)
            note("%s", terminal_safe(arena, diagnostic_text_with_name(arena, diagnostic)));
    if (report->summary.has_manifest) summary_print(arena, stderr, &report->summary, 0);
}

static bool shows_refusal(const Report *report) {
    for (size_t i = 0; i < report->count; i++)
        if (report->rows[i].kernel->refusal) return true;
    return false;
}

static int report_on(Request *request, char **paths, int count) {
    Arena *arena = request->inputs.arena;
    Inventory inventory = inputs_read(&request->inputs, paths, count);
    Report report = make_report(request, &inventory, paths, count);
    bool is_text = request->format == FORMAT_TEXT && !request->html_path, written = true;
    request->text.limit = request->top == UNKNOWN ? DEFAULT_ROWS : (size_t)request->top;
    request->text.is_ranked = strcmp(request->sort_key, "concern") == 0;
    if (!is_text && request->top > 0 && report.count > (size_t)request->top)
        report.count = (size_t)request->top;

    if (request->format == FORMAT_JSON) report_write_json(stdout, &report, &inventory.problems);
    if (request->format == FORMAT_CSV) report_write_csv(stdout, &report);
    if (is_text) report_print_text(arena, &report, &request->text);
    if (request->html_path && report.count)
        written = write_page(arena, &report, &inventory, request->html_path);
    fflush(stdout);
    if (request->format == FORMAT_CSV) tell_beside_table(arena, &report);
    if (!report.count && inventory.kernels.count && !report.build_failure) note("no kernel needs attention");
    if (report.build_failure && !inventory.problems.count && !shows_refusal(&report))
        note("the build failed: %s", terminal_safe(arena, report.build_failure));
    inventory_tell(&inventory);
    return inventory.problems.count == inventory.understood_problems && written ? EXIT_FINE
                                                                                : EXIT_CANNOT_TELL;
}

static int run_request(Request *request, int argc, char **argv) {
    argc = inputs_take_flags(&request->inputs, argc, argv);
    int option = 0;
    while ((option = next_option(&command_report, argc, argv)) >= 0)
        if (!take_option(request, option)) return EXIT_CANNOT_TELL;
    if (option != OPTIONS_END) return options_exit_status(option);
    if (!inputs_allow_output(&request->inputs, &(Output){"--html", request->html_path, OUTPUT_PAGE},
                             argv + optind, argc - optind))
        return EXIT_CANNOT_TELL;
    if (optind < argc) return report_on(request, argv + optind, argc - optind);
    if (isatty(STDIN_FILENO)) return usage_error(&command_report, "name a file or folder, or pipe a log in");
    return report_on(request, (char *[]){"-"}, 1);
}

static int run(int argc, char **argv) {
    Arena arena = {0};
    Request request = {
        .inputs = {.command = &command_report, .arena = &arena}, .sort_key = "concern", .top = UNKNOWN};
    int status = run_request(&request, argc, argv);
    arena_free(&arena);
    return status;
}

static const char *sort_choices(Arena *arena) {
    return arena_strdup(arena, report_sort_keys);
}

static const Option option_table[] = {
    {.help = "Which kernels"},
    ARCH_ROW("only this architecture; repeat it, or give a list with commas"),
    GPU_ROW("only the code that this card would run, such as a100 or 'RTX 4090'"),
    KERNEL_ROW("PATTERN", "only names that contain PATTERN, or match it as a glob"),
    {OPTION_ATTENTION, 0, "attention", NULL, "only those that need attention", NULL},
    JIT_ROW("also compile embedded PTX that has no machine code of its architecture"),
    {.help = "Occupancy"},
    BLOCK_ROW("at this block size (default: each kernel's best)"),
    SHARED_ROW("with this much dynamic shared memory"),
    {.help = "Output"},
    {OPTION_SORT, 0, "sort", "KEY",
     "concern (default), name, arch, file, registers, stack, spills, shared, constant, max-block or "
     "occupancy",
     sort_choices},
    {OPTION_TOP, 0, "top", "N", "how many to list (default: 20 as text, all in other formats)", NULL},
    {OPTION_ALL, 0, "all", NULL, "list them all", NULL},
    {OPTION_DETAILS, 0, "details", NULL, "every figure of each kernel, in words", NULL},
    {OPTION_EXPLAIN, 0, "explain", NULL, "say what the figures mean", NULL},
    {OPTION_JSON, 0, "json", NULL, "for other programs; also a baseline for 'kernfit diff'", NULL},
    {OPTION_CSV, 0, "csv", NULL, "for a spreadsheet", NULL},
    {OPTION_HTML, 0, "html", "PAGE", "write one self-contained page with occupancy plots", NULL},
    JOBS_ROW("threads to read with"),
    {0},
};

const Command command_report = {
    .name = "report",
    .summary = "list every kernel's registers, stack, spills, shared memory and occupancy",
    .usage = "kernfit report [OPTIONS] FILE... [-- NVCC FLAGS]",
    .description = "Lists each kernel's resources and limits, with what needs attention first. FILE is an "
                   "executable, library, object, archive, wheel, fatbin, cubin or folder; a 'ptxas -v' log "
                   "('-' or nothing for standard input); or a .cu or .ptx file, which alone need the CUDA "
                   "toolkit. After 'kernfit nvcc', it shows each kernel's variants, and why the rest stayed.",
    .options = option_table,
    .notes = "Exits with 0, or with 2 if some input could not be read in full.",
    .examples = "kernfit report build/app --arch sm_90\n"
                "nvcc -Xptxas -v -c app.cu 2>&1 | kernfit report --explain",
    .run = run,
};
