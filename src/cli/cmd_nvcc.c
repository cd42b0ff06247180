#include "base/process.h"
#include "cli/help.h"
#include "cli/values.h"
#include "commands/nvcc/cache.h"
#include "commands/nvcc/wrapper.h"
#include "runtime/tune_protocol.h"
#include "toolchain/locate.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const Command command_nvcc;

// The tuner's plan goes before any that the build names.
static bool check_plan(Arena *arena, Compilation *compilation, Error *error) {
    const char *trial = getenv(TUNE_TRIAL_VARIABLE), *path = trial ? trial : compilation->plan_path;
    char absolute[PATH_MAX];
    compilation->plan_path = NULL;
    if (!path || !*path) return true;
    if (!plan_read(arena, path, &(Plan){0}, error)) return false;
    compilation->plan_path = realpath(path, absolute) ? arena_strdup(arena, absolute) : NULL;
    return compilation->plan_path || FAIL(error, "the plan %s must be a regular file", path);
}

// Build systems read nvcc's help through a pipe, and must get it. A person wants ours.
static bool asks_for_our_help(Arena *arena, int count, char **words) {
    const char *nvcc = NULL;
    return count == 2 && strcmp(words[0], "nvcc") == 0 && str_in(str_of(words[1]), "--help -h") &&
           (isatty(STDOUT_FILENO) || !locate_tool(arena, "nvcc", &nvcc, &(Error){0}));
}

static int compile(Arena *arena, Compilation *compilation, int count, char **words) {
    if (asks_for_our_help(arena, count, words)) {
        help_print(&command_nvcc);
        return EXIT_FINE;
    }
    compilation->compiler = words[0];
    for (int i = 1; i < count; i++) VEC_PUSH(arena, &compilation->arguments, words[i]);
    Error error;
    if (!check_plan(arena, compilation, &error) ||
        (strcmp(words[0], "nvcc") == 0 && !locate_tool(arena, "nvcc", &compilation->compiler, &error))) {
        note("%s", error.message);
        return EXIT_CANNOT_TELL;
    }
    return wrapper_run(arena, compilation);
}

// Unlike the other commands, it gets the whole command line: its options come before its name.
static int run(int argc, char **argv) {
    Compilation compilation = {.options.slab_source = SLAB_FROM_RUNTIME, .plan_path = getenv("KERNFIT_PLAN")};
    int option = 0;
    while ((option = next_option(&command_nvcc, argc, argv)) >= 0) {
        if (option == 'r') compilation.prints_remarks = true;
        if (option == 'j') compilation.json_path = optarg;
        if (option == 'l') compilation.plan_path = optarg;
        if (option == 'p' && !parse_placement(&command_nvcc, &compilation.options)) return EXIT_CANNOT_TELL;
    }
    if (option != OPTIONS_END) return options_exit_status(option);
    if (optind + 1 < argc && cache_is_named(argv[optind]) && *argv[optind + 1] != '-')
        compilation.cache = argv[optind++];
    if (optind == argc || (!compilation.cache && !strchr(argv[optind], '/') && !strstr(argv[optind], "nvcc")))
        return usage_error(&command_nvcc, "these options must be followed by 'nvcc' or a path to it");
    Arena arena = {0};
    int status = compile(&arena, &compilation, argc - optind, argv + optind);
    arena_free(&arena);
    return status;
}

static const Option option_table[] = {
    {.help = "Options, which come before 'nvcc'"},
    {'r', 0, "remarks", NULL, "print each decision, with its reason", NULL},
    {'j', 0, "json-out", "FILE", "add the decisions to a JSON file, which a whole build can share", NULL},
    {'l', 0, "plan", "FILE", "follow what 'kernfit tune' measured; KERNFIT_PLAN does the same", NULL},
    {'p', 0, "place", "KIND",
     "build one variant, which runs untimed: all that can safely go to shared, prefix, table, parameter, "
     "registers or selects, and nothing else; local moves nothing",
     placement_choices},
    {0},
};

static const EnvironmentVariable variable_table[] = {
    {.help = "Variables that the built program reads"},
    {"KERNFIT_DISABLE=1", "run the originals"},
    {"KERNFIT_FORCE=N", "run each kernel's Nth variant that fits, or its last"},
    {"KERNFIT_VERBOSE=1", "say what was tried, what won, and why a variant cannot run"},
    {"KERNFIT_CARVEOUT=N", "give variants N percent of the SM's shared memory"},
    {0},
};

const Command command_nvcc = {
    .name = "nvcc",
    .summary = "compile as nvcc does, moving per-thread arrays on chip",
    .usage = "kernfit [OPTIONS] nvcc NVCC-ARGUMENTS\n"
             "kernfit [OPTIONS] /path/to/nvcc NVCC-ARGUMENTS\n"
             "kernfit [OPTIONS] ccache nvcc NVCC-ARGUMENTS",
    .description = "Compiles as nvcc does, and adds variants of kernels in which per-thread arrays are out "
                   "of local memory. The program times them and keeps the fastest. The kernels themselves, "
                   "the messages and the exit status are nvcc's own. 'nvcc --help' lists its arguments, as "
                   "does 'kernfit nvcc --help' through a pipe.",
    .options = option_table,
    .variables = variable_table,
    .examples = "kernfit --remarks nvcc -arch=sm_90 histogram.cu -o histogram\n"
                "cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=kernfit",
    .operands = OPERANDS_END_OPTIONS,
    .run = run,
};
