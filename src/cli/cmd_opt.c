#include "base/output.h"
#include "cli/values.h"
#include "commands/opt/standalone.h"

#include <stdlib.h>

extern const Command command_opt;

static bool read_block(const char *text, int *threads) {
    int64_t product = 1, factor = 0;
    Str rest = str_of(text);
    for (int axis = 0; axis < 3 && (axis == 0 || rest.size); axis++) {
        if (!str_to_int(str_split(&rest, ','), &factor) || factor < 1 || factor > 1024) return false;
        product *= factor;
    }
    *threads = (int)product;
    return !rest.size && product <= 1024;
}

static int read_arguments(Arena *arena, int argc, char **argv, PtxJob *job) {
    int option = 0;
    while ((option = next_option(&command_opt, argc, argv)) >= 0) {
        if (option == OPTIONS_OPERAND && job->input)
            return usage_error(&command_opt, "give one input, not both '%s' and '%s'", job->input, optarg);
        if (option == OPTIONS_OPERAND) job->input = optarg;
        if (option == 'o') job->output = optarg;
        if (option == 'a') job->arch = optarg;
        if (option == 'd') job->options.slab_needs_block = false;
        if (option == 's') job->options.slab_source = SLAB_DECLARED;
        if (option == 'j') job->json_path = optarg;
        if (option == 'v') job->is_preview = true;
        if (option == 'r') job->prints_remarks = true;
        if (option == 'b' && !read_block(optarg, &job->options.block_threads))
            return usage_error(&command_opt, "--block takes X[,Y,Z] with 1 to 1024 threads in all, not '%s'",
                               optarg);
        if (option == 'p' && !parse_placement(&command_opt, &job->options)) return EXIT_CANNOT_TELL;
    }
    if (option != OPTIONS_END) return options_exit_status(option);
    if (job->options.slab_source == SLAB_DECLARED && !job->options.slab_needs_block)
        return usage_error(&command_opt, "give --static or --dynamic, not both");
    for (int i = optind; i < argc; i++) VEC_PUSH(arena, &job->ptxas_flags, argv[i]);
    if (!job->input) return usage_error(&command_opt, "name the PTX file to read");
    return job->output ? OPTIONS_END
                       : usage_error(&command_opt, "name the output with -o; '-' is standard output");
}

static bool may_write(Arena *arena, const PtxJob *job, Error *error) {
    const Output outputs[] = {{"-o", job->output, OUTPUT_PTX}, {"--json-out", job->json_path, OUTPUT_JSON}};
    StringVec uses = {0};
    VEC_PUSH(arena, &uses, job->input);
    arguments_add_paths(arena, &job->ptxas_flags, &uses);
    return outputs_check(arena, outputs, COUNT_OF(outputs), &uses, error);
}

static int run(int argc, char **argv) {
    Arena arena = {0};
    PtxJob job = {.options = {.slab_source = SLAB_FROM_CALLER, .slab_needs_block = true}};
    Error error;
    int status = read_arguments(&arena, argc, argv, &job);
    if (status == OPTIONS_END) {
        bool done = may_write(&arena, &job, &error) && standalone_run(&arena, &job, &error);
        status = done ? EXIT_FINE : EXIT_CANNOT_TELL;
        if (status != EXIT_FINE) note("%s", error.message);
    }
    arena_free(&arena);
    return status;
}

static const Option option_table[] = {
    {.help = "Options"},
    {'o', 'o', "output", "FILE", "where to write; '-' is standard output, as it is standard input for IN",
     NULL},
    {'b', 0, "block", "X[,Y,Z]", "the block size you launch with", NULL},
    {'d', 0, "dynamic", NULL, "use shared memory even where the block size is not known", NULL},
    {'s', 0, "static", NULL,
     "declare the memory in the kernel, for launches that pass none themselves; blocks above the known size "
     "run the original body",
     NULL},
    {'a', 0, "arch", "sm_XX", "the GPU that will load it (default: any from the file's .target on)",
     arch_choices},
    {'p', 0, "place", "KIND",
     "skip the cost model: shared, prefix, table, parameter, registers, selects or local", placement_choices},
    {'v', 0, "preview", NULL, "show the rewrite without ptxas; the output is unchecked, so do not run it",
     NULL},
    {'r', 0, "remarks", NULL, "print each decision, with its reason", NULL},
    {'j', 0, "json-out", "FILE", "write the decisions as JSON", NULL},
    {0},
};

const Command command_opt = {
    .name = "opt",
    .summary = "move per-thread arrays on chip in a PTX file",
    .usage = "kernfit opt IN.ptx -o OUT.ptx [OPTIONS] [-- PTXAS-FLAGS]",
    .description = "The wrapper's rewrite on PTX alone, for NVRTC and the driver API. It needs ptxas. An "
                   "array moves to dynamic shared memory if the block size is known, from .reqntid, .maxntid "
                   "or --block. Launches that pass the amount which this command prints run the moved body, "
                   "and others the original. If nothing moves, the output equals the input.",
    .options = option_table,
    .examples = "kernfit opt histogram.ptx -o fast.ptx --block 128 --remarks",
    .operands = OPERANDS_IN_ORDER,
    .run = run,
};
