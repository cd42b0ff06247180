#include "base/output.h"
#include "cli/command.h"
#include "commands/tune/tune.h"

#include <stdlib.h>

extern const Command command_tune;

static bool read_seconds(const char *text, double *seconds) {
    char *end = NULL;
    *seconds = strtod(text, &end);
    return end != text && !*end && *seconds > 0;
}

static int run(int argc, char **argv) {
    TuneOptions tuning = {.plan_path = "kernfit.plan", .budget = 600};
    int option = 0;
    while ((option = next_option(&command_tune, argc, argv)) >= 0) {
        if (option == 'b') tuning.build = optarg;
        if (option == 'c') tuning.check = optarg;
        if (option == 'o') tuning.plan_path = optarg;
        if ((option == 'B' || option == 'T') &&
            !read_seconds(optarg, option == 'B' ? &tuning.budget : &tuning.time_limit))
            return usage_error(&command_tune, "'%s' is not a number of seconds", optarg);
    }
    if (option != OPTIONS_END) return options_exit_status(option);
    if (optind == argc) return usage_error(&command_tune, "name the program to run");
    Arena arena = {0};
    for (int i = optind; i < argc; i++) VEC_PUSH(&arena, &tuning.command, argv[i]);
    Error error;
    StringVec uses = {0};
    arguments_add_paths(&arena, &tuning.command, &uses);
    bool done = outputs_check(&arena, &(Output){"-o", tuning.plan_path, OUTPUT_MERGED}, 1, &uses, &error) &&
                tune(&arena, &tuning, &error);
    if (!done) note("%s", error.message);
    arena_free(&arena);
    return done ? EXIT_FINE : EXIT_CANNOT_TELL;
}

static const Option option_table[] = {
    {.help = "Options"},
    {'b', 0, "build", "COMMAND",
     "rebuild with this shell command, to also try constants for the arguments that stay the same, each "
     "array's placement, register caps and spilling",
     NULL},
    {'c', 0, "check", "COMMAND", "must succeed after each run; $KERNFIT_STDOUT names the run's output", NULL},
    {'o', 'o', "output", "FILE", "the plan (default: kernfit.plan); its other entries are kept", NULL},
    {'B', 0, "budget", "SECONDS", "start nothing new after this long (default: 600)", NULL},
    {'T', 0, "timeout", "SECONDS", "a run that takes longer has hung (default: 10 times the first, plus 10)",
     NULL},
    {0},
};

const Command command_tune = {
    .name = "tune",
    .summary = "measure the choices on your own program, and write a plan",
    .usage = "kernfit tune [OPTIONS] -- PROGRAM [ARGUMENTS]",
    .description = "Times each kernel of a program that 'kernfit nvcc' built, as the original and as each of "
                   "its variants, with several carve-outs, in at most 15 runs. The plan names the winners; "
                   "the original wins ties. A choice is ruled out if it changes what the program copies back "
                   "from the device. It needs a GPU and CUPTI.",
    .options = option_table,
    .examples = "kernfit tune --build 'make NVCC=\"kernfit nvcc\"' -- ./app input.dat\n"
                "kernfit --plan kernfit.plan nvcc -arch=sm_90 app.cu -o app",
    .operands = OPERANDS_END_OPTIONS,
    .run = run,
};
