#include "cli/command.h"
#include "commands/jit/start.h"

extern const Command command_jit;

static int run(int argc, char **argv) {
    JitStart start = {0};
    int option = 0;
    while ((option = next_option(&command_jit, argc, argv)) >= 0) {
        if (option == 'r') start.prints_remarks = true;
        if (option == 'j') start.json_path = optarg;
    }
    if (option != OPTIONS_END) return options_exit_status(option);
    if (optind == argc)
        return usage_error(&command_jit, "name the program to run, as in 'kernfit jit -- python script.py'");
    Arena arena = {0};
    Error error;
    for (int i = optind; i < argc; i++) VEC_PUSH(&arena, &start.command, argv[i]);
    jit_start(&arena, &start, &error);
    note("%s", error.message);
    arena_free(&arena);
    return EXIT_CANNOT_TELL;
}

static const Option option_table[] = {
    {.help = "Options"},
    {'r', 0, "remarks", NULL, "print each decision, with its reason", NULL},
    {'j', 0, "json-out", "FILE", "add the decisions to a JSON file", NULL},
    {0},
};

static const EnvironmentVariable variable_table[] = {
    {.help = "Variables"},
    {"KERNFIT_CACHE_DIR=FOLDER", "keep the cache there (default: ~/.cache/kernfit)"},
    {"KERNFIT_CACHE_MIB=N", "keep it within N MiB (default: 512)"},
    {"KERNFIT_DISABLE=1", "run the originals"},
    {"KERNFIT_FORCE=N", "run each kernel's Nth variant that fits, or its last"},
    {"KERNFIT_VERBOSE=1", "say what was tried, what won, and why a variant cannot run"},
    {"KERNFIT_CARVEOUT=N", "give variants N percent of the SM's shared memory"},
    {0},
};

const Command command_jit = {
    .name = "jit",
    .summary = "run a CuPy, Numba or Warp program, with faster variants of its kernels",
    .usage = "kernfit jit [OPTIONS] -- PROGRAM [ARGUMENTS]",
    .description = "Runs an unmodified program, and its child processes. Kernels that it compiles at run "
                   "time get variants in which per-thread arrays are out of local memory. The program times "
                   "them and keeps the fastest. Its input, output, signals and exit status are its own. It "
                   "serves CuPy, Numba-CUDA, Warp, and programs that load PTX through the driver API.",
    .options = option_table,
    .variables = variable_table,
    .examples = "kernfit jit --remarks -- python script.py",
    .operands = OPERANDS_END_OPTIONS,
    .run = run,
};
