#include "cli/command.h"
#include "commands/jit/start.h"

extern const Command command_jit;

static int run(int argc, char **argv) {
    static const struct option options[] = {
        {"remarks", no_argument, NULL, 'r'}, {"json-out", required_argument, NULL, 'j'}, {0}};
    JitStart start = {0};
    int option = 0;
    while ((option = next_option(&command_jit, argc, argv, "+", options)) >= 0) {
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

const Command command_jit = {
    .name = "jit",
    .summary = "run a CuPy, Numba or Warp program, with faster variants of its kernels",
    .help = "Usage: kernfit jit [OPTIONS] -- PROGRAM [ARGUMENTS]\n"
            "\n"
            "Runs an unmodified program, and its child processes. Kernels that it compiles at run time get\n"
            "variants in which per-thread arrays are out of local memory. The program times them and keeps\n"
            "the fastest. Its input, output, signals and exit status are its own.\n"
            "It serves CuPy, Numba-CUDA, Warp, and programs that load PTX through the driver API.\n"
            "\n"
            "Options:\n"
            "  --remarks         print each decision, with its reason\n"
            "  --json-out FILE   add the decisions to a JSON file\n"
            "\n"
            "Variables:\n"
            "  KERNFIT_CACHE_DIR=FOLDER  keep the cache there (default: ~/.cache/kernfit)\n"
            "  KERNFIT_CACHE_MIB=N       keep it within N MiB (default: 512)\n"
            "  KERNFIT_DISABLE=1         run the originals\n"
            "  KERNFIT_FORCE=N           run each kernel's Nth variant that fits, or its last\n"
            "  KERNFIT_VERBOSE=1         say what was tried, what won, and why a variant cannot run\n"
            "\n"
            "Example:\n"
            "  kernfit jit --remarks -- python script.py\n",
    .run = run,
};
