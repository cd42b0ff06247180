#include "base/file.h"
#include "cli/inputs.h"
#include "commands/diff/baseline.h"
#include "commands/diff/gate.h"
#include "commands/diff/views.h"
#include "render/terminal.h"

#include <stdio.h>

extern const Command command_diff;

typedef void Printer(Arena *arena, const DiffView *view);

typedef struct {
    Inputs inputs;
    Policy policy;
    Printer *print; // NULL for text
    bool update, show_all;
} Request;

enum {
    OPTION_TOLERANCE = OPTION_FIRST_OWN,
    OPTION_BUDGET,
    OPTION_IGNORE,
    OPTION_RULES,
    OPTION_ALLOW_NEW,
    OPTION_UPDATE,
    OPTION_ALL,
    OPTION_MARKDOWN,
    OPTION_JSON,
    OPTION_SARIF
};

static bool set_printer(Request *request, Printer *print) {
    if (request->print && request->print != print) {
        usage_error(&command_diff, "choose one of --markdown, --json and --sarif");
        return false;
    }
    request->print = print;
    return true;
}

static bool add_rules(Request *request, int option) {
    Arena *arena = request->inputs.arena;
    RuleKind kind = option == OPTION_TOLERANCE ? RULE_TOLERANCE
                    : option == OPTION_BUDGET  ? RULE_BUDGET
                                               : RULE_IGNORE;
    Error error;
    bool added = option == OPTION_RULES ? policy_read(arena, &request->policy, optarg, &error)
                                        : policy_add(arena, &request->policy, kind, str_of(optarg), &error);
    if (!added) usage_error(&command_diff, "%s", error.message);
    return added;
}

static bool take_option(Request *request, int option) {
    switch (option) {
    case OPTION_TOLERANCE:
    case OPTION_BUDGET:
    case OPTION_IGNORE:
    case OPTION_RULES: return add_rules(request, option);
    case OPTION_ALLOW_NEW: return request->policy.allow_new = true;
    case OPTION_UPDATE: return request->update = true;
    case OPTION_ALL: return request->show_all = true;
    case OPTION_MARKDOWN: return set_printer(request, diff_print_markdown);
    case OPTION_JSON: return set_printer(request, diff_print_json);
    case OPTION_SARIF: return set_printer(request, diff_print_sarif);
    default: return inputs_option(&request->inputs, option);
    }
}

static int update(const Request *request, char **paths, const Inventory *after) {
    Error error;
    size_t count = 0;
    if (!inventory_tell(after)) {
        note("%s was left as it is", paths[0]);
    } else if (!baseline_update(request->inputs.arena, paths[0], after, paths[1], &count, &error)) {
        note("%s", terminal_safe(request->inputs.arena, error.message));
    } else {
        note("wrote %zu kernel%s to %s", count, count == 1 ? "" : "s", paths[0]);
        return EXIT_FINE;
    }
    return EXIT_CANNOT_TELL;
}

static int compare(const Request *request, char **paths, const Inventory *after) {
    Arena *arena = request->inputs.arena;
    const Inputs *inputs = &request->inputs;
    // A filter may rightly find nothing in the older build, so only faults count there.
    Inventory before = inputs_read(inputs, paths, 1);
    if (!before.is_incomplete) before.problems.count = 0;
    VEC_EACH (text, &before.notes)
        if (!strings_contain(&after->notes, *text)) note("%s", terminal_safe(arena, *text));
    before.notes.count = 0;
    inventory_tell(&before);
    inventory_tell(after);

    Verdict verdict = gate_judge(arena, &before, after, paths[1], &request->policy, &inputs->assumptions);
    DiffView view = {&verdict.comparison,    paths[0],     paths[1],
                     before.problems,        after->notes, request->show_all,
                     after->unread.count > 0};
    VEC_EACH (problem, &after->problems) VEC_PUSH(arena, &view.problems, *problem);
    VEC_EACH (problem, &verdict.gaps.problems) VEC_PUSH(arena, &view.problems, *problem);
    VEC_EACH (text, &verdict.gaps.notes) VEC_PUSH(arena, &view.notes, *text);
    // A later step of the job waits for the document, even if it holds only the problems.
    if (request->print || verdict.comparison.changes.count)
        (request->print ? request->print : diff_print_text)(arena, &view);
    fflush(stdout);
    VEC_EACH (text, &verdict.gaps.notes) note("%s", terminal_safe(arena, *text));
    VEC_EACH (problem, &verdict.gaps.problems) note("%s", terminal_safe(arena, *problem));
    return view.problems.count ? EXIT_CANNOT_TELL : verdict.comparison.failures ? EXIT_FINDING : EXIT_FINE;
}

static int run_request(Request *request, int argc, char **argv) {
    argc = inputs_take_flags(&request->inputs, argc, argv);
    int option = 0;
    while ((option = next_option(&command_diff, argc, argv)) >= 0)
        if (!take_option(request, option)) return EXIT_CANNOT_TELL;
    if (option != OPTIONS_END) return options_exit_status(option);
    if (argc - optind != 2) return usage_error(&command_diff, "give OLD and NEW; either may be a folder");
    char **paths = argv + optind;
    bool old_is_stdin = strcmp(paths[0], "-") == 0;
    if (old_is_stdin && (request->update || strcmp(paths[1], "-") == 0))
        return usage_error(&command_diff, "OLD cannot be standard input here");
    if (!request->update && !old_is_stdin && !file_exists(paths[0])) {
        note("cannot read %s: there is no such file; --update creates a baseline", paths[0]);
        return EXIT_CANNOT_TELL;
    }
    if (request->update &&
        !inputs_allow_output(&request->inputs, &(Output){"--update", paths[0], OUTPUT_MERGED}, paths + 1, 1))
        return EXIT_CANNOT_TELL;
    request->inputs.options.wants_sources = request->print == diff_print_sarif;
    Inventory after = inputs_read(&request->inputs, paths + 1, 1);
    return request->update ? update(request, paths, &after) : compare(request, paths, &after);
}

static int run(int argc, char **argv) {
    Arena arena = {0};
    Request request = {.inputs = {.command = &command_diff, .arena = &arena}};
    int status = run_request(&request, argc, argv);
    arena_free(&arena);
    return status;
}

static const Option option_table[] = {
    {.help = "The gate"},
    {OPTION_UPDATE, 0, "update", NULL, "write NEW into the baseline OLD (a JSON file) instead of comparing",
     NULL},
    {OPTION_TOLERANCE, 0, "tolerance", "RULE",
     "let a figure get this much worse: stack=16, 'gemm*:spills=10%'", NULL},
    {OPTION_BUDGET, 0, "budget", "RULE", "hold a figure to a limit instead: 'gemm*:stack=256,occupancy=25'",
     NULL},
    {OPTION_IGNORE, 0, "ignore", "PATTERN", "never fail on these kernels", NULL},
    {OPTION_RULES, 0, "rules", "FILE", "read those three from lines such as 'budget gemm*:stack=256'", NULL},
    {OPTION_ALLOW_NEW, 0, "allow-new", NULL, "let new kernels have a stack and spills", NULL},
    {.help = "Which kernels, and at what launch"},
    ARCH_ROW("only this architecture; repeat it, or give a list with commas"),
    GPU_ROW("only the code that this card would run"),
    KERNEL_ROW("PATTERN", "only names that contain PATTERN, or match it as a glob"),
    JIT_ROW("also compile embedded PTX that has no machine code of its architecture"),
    BLOCK_ROW("compare occupancy at this block size"),
    SHARED_ROW("and with this much dynamic shared memory"),
    JOBS_ROW("threads to read with"),
    {.help = "Output"},
    {OPTION_ALL, 0, "all", NULL, "list every change, not just the first screenful", NULL},
    {OPTION_MARKDOWN, 0, "markdown", NULL, "for a pull request", NULL},
    {OPTION_JSON, 0, "json", NULL, "for other programs", NULL},
    {OPTION_SARIF, 0, "sarif", NULL, "for code scanning", NULL},
    {0},
};

const Command command_diff = {
    .name = "diff",
    .summary = "show what a change did to each kernel, and fail on regressions",
    .usage = "kernfit diff [OPTIONS] OLD NEW [-- NVCC FLAGS]",
    .description = "Compares two builds. Each is anything that 'kernfit report' reads, or its JSON. Only "
                   "regressions fail: new or larger stack or spills, an array that is no longer moved on "
                   "chip, lost occupancy, a smaller largest block, a kernel that cannot run.",
    .options = option_table,
    .notes =
        "A RULE is [PATTERN:]METRIC=AMOUNT[,...], and the last that matches wins. The metrics are stack, "
        "spills, spill-stores, spill-loads, moved, planned, occupancy, max-block, registers and shared.\n"
        "Exits with 0 if the gate passes, 1 if it trips, and 2 if it cannot tell: an input could not be read "
        "in full, or a budget matches no kernel.",
    .examples = "kernfit diff --update kernels.json build/app    # once, and after each accepted change\n"
                "kernfit diff kernels.json build/app             # in CI",
    .run = run,
};
