#include "cli/inputs.h"
#include "commands/why/advice/patch.h"
#include "commands/why/print/print.h"
#include "commands/why/why.h"
#include "render/terminal.h"

extern const Command command_why;

enum {
    OPTION_BUILD = OPTION_FIRST_OWN,
    OPTION_JSON,
    OPTION_TRY,
    OPTION_PATCH,
    OPTION_ALL,
    LARGEST_BLOCK = 1024
};

typedef struct {
    Inputs inputs;
    WhyOptions options;
    StringVec paths;
    bool as_json, shows_all;
} Request;

static bool take_option(Request *request, int option) {
    switch (option) {
    case OPTION_BUILD: request->options.build = optarg; return true;
    case OPTION_JSON: request->as_json = true; return true;
    case OPTION_TRY: request->options.tries = true; return true;
    case OPTION_PATCH: request->options.tries = request->options.patches = true; return true;
    case OPTION_ALL: request->shows_all = true; return true;
    default: return inputs_option(&request->inputs, option);
    }
}

// Returns what is wrong with the request, or NULL.
static const char *complete(Request *request) {
    const Inputs *inputs = &request->inputs;
    const Selection *selection = &inputs->options.selection;
    WhyOptions *options = &request->options;
    if (!request->paths.count && !options->build) return "give a file, or a build folder with -p";
    if (options->patches && request->as_json) return "--patch and --json both need standard output; give one";
    if (selection->archs.count > 1) return "--arch takes one architecture here";
    Image image = selection->archs.count ? selection->archs.items[0] : (Image){.arch = selection->gpu_arch};
    if (selection->gpu_arch && image.arch != selection->gpu_arch)
        return "--arch and --gpu name different architectures";
    if (inputs->block[0] + inputs->block[1] &&
        (inputs->assumptions.block < 1 || inputs->assumptions.block > LARGEST_BLOCK))
        return "a block has from 1 to 1024 threads";
    if (image.arch) options->arch = arena_strdup(inputs->arena, arch_name(image.arch, image.suffix).text);
    options->device = inputs->assumptions.device;
    options->block = inputs->assumptions.block;
    for (int i = 0; options->block && i < 3; i++) options->block_shape[i] = (int)inputs->block[i];
    options->patterns = selection->patterns;
    options->flags = inputs->options.compiler_flags;
    options->jobs = inputs->options.jobs;
    return NULL;
}

static void tell(Arena *arena, const Explanations *results) {
    fflush(stdout);
    VEC_EACH (text, &results->notes) note("%s", terminal_safe(arena, *text));
    VEC_EACH (failure, &results->failures) {
        for (Str rest = str_of(failure->complaint); rest.size;) {
            Str line = str_split(&rest, '\n');
            char *copy = arena_copy(arena, line.data, line.size);
            for (char *tab = copy; (tab = strchr(tab, '\t'));) *tab = ' ';
            fprintf(stderr, "%s\n", terminal_safe(arena, copy));
        }
        note("%s", terminal_safe(arena, failure->message));
    }
}

// Standard output has the diff alone, so what it does is told in notes.
static void print_patch(Arena *arena, Explanations *results) {
    Edits edits = patch_gather(arena, results);
    const char *folder = NULL;
    Error error;
    if (!patch_print(stdout, arena, &edits, &folder, &error)) {
        VEC_PUSH(arena, &results->failures, (Failure){"", arena_strdup(arena, error.message)});
        return;
    }
    VEC_EACH (explanation, &results->kernels) {
        VEC_EACH (finding, &explanation->findings) {
            VEC_EACH (fix, &finding->fixes) {
                bool is_flag = fix->max_registers && fix->trial && fix->trial->helps;
                if (!fix->is_in_patch && !is_flag) continue;
                const char *what =
                    is_flag
                        ? arena_printf(arena, "-maxrregcount=%d, which no patch can make", fix->max_registers)
                    : finding->name ? arena_printf(arena, "%s for '%s'", fix->kind, finding->name)
                                    : fix->kind;
                strings_add_once(arena, &results->notes,
                                 arena_printf(arena, "%s: %s: %s", explanation->short_name, what,
                                              trial_in_words(arena, explanation, fix->trial)));
            }
        }
    }
    if (folder) VEC_PUSH(arena, &results->notes, arena_printf(arena, "apply the patch in %s", folder));
    if (!edits.count && results->kernels.count)
        VEC_PUSH(arena, &results->notes, "no edit compiled and helped, so the patch is empty");
}

static int answer(Arena *arena, int argc, char **argv) {
    Request request = {.inputs = {.command = &command_why, .arena = arena}};
    argc = inputs_take_flags(&request.inputs, argc, argv);
    for (int option; (option = next_option(&command_why, argc, argv)) != OPTIONS_END;) {
        if (option < 0) return options_exit_status(option);
        if (!take_option(&request, option)) return EXIT_CANNOT_TELL;
    }
    for (int i = optind; i < argc; i++) VEC_PUSH(arena, &request.paths, argv[i]);
    const char *complaint = complete(&request);
    if (complaint) return usage_error(&command_why, "%s", complaint);

    Explanations results = why_explain(arena, &request.options, &request.paths);
    if (request.options.patches)
        print_patch(arena, &results);
    else if (results.kernels.count && request.as_json)
        explanations_print_json(&results);
    else
        explanations_print(stdout, &results, request.shows_all);
    tell(arena, &results);
    return results.failures.count ? EXIT_CANNOT_TELL : EXIT_FINE;
}

static int run(int argc, char **argv) {
    Arena arena = {0};
    int status = answer(&arena, argc, argv);
    arena_free(&arena);
    return status;
}

static const Option option_table[] = {
    {.help = "Options"},
    {OPTION_BUILD, 'p', "build", "DIR",
     "take each file's flags from DIR/compile_commands.json; with no FILE, do the whole project. Code built "
     "with -rdc is linked first",
     NULL},
    ARCH_ROW("the architecture (default: that of the flags, else of this machine)"),
    GPU_ROW("a card such as a100: its architecture, and its size for the memory that a stack reserves"),
    KERNEL_ROW("TEXT", "only names that contain TEXT, or match it as a glob; may be repeated"),
    BLOCK_ROW(
        "the block that the advice is for (default: that of the file's launches, else the bound, else 128)"),
    {OPTION_TRY, 0, "try", NULL, "compile each mechanical fix on a copy, and show what it does", NULL},
    {OPTION_PATCH, 0, "patch", NULL,
     "try the fixes, and print only a diff of those that helped, for git apply", NULL},
    {OPTION_ALL, 0, "all", NULL, "show every kernel and finding, without folding those that repeat", NULL},
    {OPTION_JSON, 0, "json", NULL, "for other programs", NULL},
    JOBS_ROW("files to compile at once"),
    {0},
};

const Command command_why = {
    .name = "why",
    .summary = "name the variable in local memory, the line that put it there, and the fix",
    .usage = "kernfit why [OPTIONS] FILE... [-- NVCC FLAGS]\n"
             "kernfit why [OPTIONS] -p BUILD_DIR [FILE...]",
    .description =
        "Accounts for every byte of each kernel's stack: the variable, why it is not in registers, and what "
        "to change. FILE is CUDA source, PTX or a binary; source gives the fullest answer. It needs no GPU.",
    .options = option_table,
    .notes = "Exits with 0 whatever it finds, or with 2 if an input could not be read, compiled or linked.",
    .examples = "kernfit why --arch sm_90 solver.cu -- -Iinclude -DN=32",
    .run = run,
};
