#include "binary/kernel_name.h"
#include "cli/inputs.h"
#include "commands/launch/answer.h"
#include "commands/launch/subject.h"
#include "commands/launch/toolchain_findings.h"
#include "render/terminal.h"
#include "toolchain/locate.h"

extern const Command command_launch;

// Figures that were not given are UNKNOWN.
typedef struct {
    Inputs inputs;
    int64_t registers, static_shared, stack_bytes, barriers, max_threads, sm_count, free_bytes;
    int64_t grid[3], cluster[3];
    bool has_block, has_device, opt_in, cooperative, json, list_gpus;
    Device device;
    LocalGpu local_gpu;
} Request;

enum {
    OPTION_REGS = OPTION_FIRST_OWN,
    OPTION_GRID,
    OPTION_STATIC_SHARED,
    OPTION_STACK,
    OPTION_BARRIERS,
    OPTION_LAUNCH_BOUNDS,
    OPTION_CLUSTER,
    OPTION_OPT_IN,
    OPTION_COOPERATIVE,
    OPTION_SMS,
    OPTION_FREE_MEMORY,
    OPTION_JSON,
    OPTION_LIST_GPUS,
};

static bool take_option(Request *request, int option) {
    const Command *command = &command_launch;
    request->has_block |= option == OPTION_BLOCK;
    switch (option) {
    case OPTION_REGS: return parse_count(command, "--regs", UINT16_MAX, &request->registers);
    case OPTION_GRID: return parse_sides(command, "--grid", request->grid);
    case OPTION_STATIC_SHARED:
        return parse_size(command, "--static-shared", UINT32_MAX, &request->static_shared);
    case OPTION_STACK: return parse_size(command, "--stack", UINT32_MAX, &request->stack_bytes);
    case OPTION_BARRIERS: return parse_count(command, "--barriers", 16, &request->barriers);
    case OPTION_LAUNCH_BOUNDS:
        return parse_count(command, "--launch-bounds", UINT16_MAX, &request->max_threads);
    case OPTION_CLUSTER: return parse_sides(command, "--cluster", request->cluster);
    case OPTION_SMS: return parse_count(command, "--sms", UINT16_MAX, &request->sm_count);
    case OPTION_FREE_MEMORY: return parse_size(command, "--free-memory", 1LL << 50, &request->free_bytes);
    case OPTION_OPT_IN: return request->opt_in = true;
    case OPTION_COOPERATIVE: return request->cooperative = true;
    case OPTION_JSON: return request->json = true;
    case OPTION_LIST_GPUS: return request->list_gpus = true;
    default: return inputs_option(&request->inputs, option);
    }
}

static bool use_arch(Request *request, int number) {
    const Arch *arch = NULL;
    Error error;
    request->has_device = arch_find(arch_name(number, 0).text, &arch, &error);
    if (request->has_device)
        request->device = device_of_arch(arch);
    else
        note("%s", error.message);
    return request->has_device;
}

static bool use_named_device(Request *request) {
    const Inputs *inputs = &request->inputs;
    const ImageVec *archs = &inputs->options.selection.archs;
    const Device *card = inputs->assumptions.device;
    if (archs->count > 1 || (archs->count && card && archs->items[0].arch != card->limits.number)) {
        usage_error(&command_launch, "a launch has one GPU, and the options name different architectures");
        return false;
    }
    if (!card) return !archs->count || use_arch(request, archs->items[0].arch);
    request->device = *card;
    return request->has_device = true;
}

static bool use_local_device(Request *request) {
    LocalGpu *gpu = &request->local_gpu;
    if (!locate_gpu(gpu)) {
        usage_error(&command_launch, "say which GPU, with --arch (such as sm_90) or --gpu (such as a100)");
        return false;
    }
    if (!use_arch(request, gpu->arch)) return false;
    request->device.name = gpu->name;
    request->device.sm_count = gpu->sm_count;
    request->device.memory_bytes = (int64_t)gpu->memory_bytes;
    return true;
}

static Launch make_launch(const Request *request, const Kernel *kernel) {
    Arena *arena = request->inputs.arena;
    Launch launch = kernel ? kernel_launch(kernel) : (Launch){.registers = UNKNOWN};
    if (kernel && kernel->mangled[0])
        launch.kernel_name = arena_printf(arena, "%.*s", STR_ARG(kernel_name_short(kernel->name)));
    if (request->registers != UNKNOWN) launch.registers = (int)request->registers;
    if (request->static_shared != UNKNOWN) launch.static_shared = request->static_shared;
    if (request->stack_bytes != UNKNOWN) launch.stack_bytes = request->stack_bytes;
    if (request->barriers != UNKNOWN) launch.barriers = (int)request->barriers;
    if (request->max_threads != UNKNOWN) launch.max_threads = (int)request->max_threads;
    for (int axis = 0; axis < 3; axis++) {
        launch.grid[axis] = request->grid[axis];
        launch.block[axis] = request->inputs.block[axis];
        launch.cluster[axis] = request->cluster[axis] > INT32_MAX ? INT32_MAX : (int)request->cluster[axis];
    }
    launch.dynamic_shared = request->inputs.assumptions.dynamic_shared;
    launch.dynamic_shared_limit = request->opt_in ? launch.dynamic_shared : 0;
    launch.cooperative = request->cooperative;
    return launch;
}

static int print_answer(const Request *request, const Answer *answer) {
    (request->json ? answer_print_json : answer_print_text)(request->inputs.arena, answer);
    return answer->verdict.ok ? EXIT_FINE : EXIT_FINDING;
}

static bool replaces_figures(const Request *request) {
    return request->registers != UNKNOWN || request->static_shared != UNKNOWN ||
           request->stack_bytes != UNKNOWN || request->barriers != UNKNOWN || request->max_threads != UNKNOWN;
}

static char target_suffix(const Request *request, const Kernel *kernel) {
    const ImageVec *archs = &request->inputs.options.selection.archs;
    return (char)(archs->count && archs->items[0].suffix ? archs->items[0].suffix
                  : kernel                               ? kernel->arch_suffix
                                                         : 0);
}

// `inventory` and `kernel` are NULL if only numbers were given.
static int check(Request *request, const Inventory *inventory, const Kernel *kernel) {
    Arena *arena = request->inputs.arena;
    if (request->sm_count > 0) request->device.sm_count = (int)request->sm_count;
    request->device.free_bytes = request->free_bytes;
    if (request->device.sm_count <= 0 && (request->cooperative || request->free_bytes != UNKNOWN))
        return usage_error(&command_launch, "%s depends on the number of SMs: add %s",
                           request->cooperative ? "--cooperative" : "--free-memory",
                           request->device.name ? "--sms, as this card's is not known" : "--gpu or --sms");
    Answer answer = {&request->device, kernel, make_launch(request, kernel), .can_be_repaired = true,
                     .is_as_built = !replaces_figures(request)};
    answer.verdict = launch_check(arena, answer.device, &answer.launch);
    // A paste may have lost the error. It may have lost a target's suffix too, so those with one go
    // unchecked.
    bool is_doubted =
        kernel && !kernel->is_from_code && request->device.limits.number < FIRST_ARCH_WITH_SUFFIX;
    if (request->static_shared != UNKNOWN || is_doubted)
        answer_check_static_shared(arena, target_suffix(request, kernel), &answer);
    if (kernel) answer_add_warnings(arena, inventory, &answer);
    return print_answer(request, &answer);
}

// No GPU has to be named for a kernel that runs on none.
static bool print_if_not_built(const Request *request, const Inventory *inventory, const Kernel *kernel) {
    Device unnamed = {.limits.number = kernel->arch};
    Answer answer = {request->has_device ? &request->device : &unnamed, kernel,
                     .launch = make_launch(request, kernel)};
    if (!answer_if_not_built(request->inputs.arena, inventory, &answer)) return false;
    answer_add_warnings(request->inputs.arena, inventory, &answer);
    print_answer(request, &answer);
    return true;
}

static int answer_no_image(const Request *request, const ImageVec *images) {
    Arena *arena = request->inputs.arena;
    Answer answer = {&request->device, .launch = make_launch(request, NULL)};
    answer.verdict = launch_check(arena, answer.device, &answer.launch);
    answer.verdict.ok = false;
    answer.verdict.occupancy = (Occupancy){0};
    VEC_PUSH(arena, &answer.verdict.findings,
             image_missing_finding(arena, images->items, images->count, request->device.limits.number));
    return print_answer(request, &answer);
}

// Takes the code that the GPU would load. Embedded PTX is compiled only if the kernel is not found without.
static Inventory read_file(Request *request, char *path) {
    Inputs *inputs = &request->inputs;
    Selection *selection = &inputs->options.selection;
    if (request->has_device) selection->gpu_arch = request->device.limits.number;
    if (selection->archs.count && !selection->archs.items[0].suffix) selection->archs.count = 0;
    Inventory inventory = inputs_read(inputs, &path, 1);
    if (inventory.kernels.count || !inventory.ptx_only_modules || inventory.names.count ||
        strcmp(path, "-") == 0)
        return inventory;
    inputs->options.assemble_ptx = true;
    return inputs_read(inputs, &path, 1);
}

static bool has_no_image_for(const Inventory *inventory, int arch) {
    VEC_EACH (image, &inventory->images)
        if (image_runs_on(*image, arch)) return false;
    return inventory->images.count > 0 && !inventory->kernels.count && !inventory->is_incomplete &&
           !inventory->may_hide_images;
}

static int check_file(Request *request, char *path) {
    Inventory inventory = read_file(request, path);
    if (request->has_device && has_no_image_for(&inventory, request->device.limits.number))
        return answer_no_image(request, &inventory.images);
    bool is_sound = inventory_tell(&inventory);
    if (!inventory.kernels.count && inventory.build_failure && !inventory.is_incomplete)
        note("the build failed: %s", terminal_safe(request->inputs.arena, inventory.build_failure));
    if (!inventory.kernels.count) return EXIT_CANNOT_TELL;

    const StringVec *patterns = &request->inputs.options.selection.patterns;
    KernelVec versions = {0};
    Error error;
    if (!subject_choose(request->inputs.arena, &inventory.kernels,
                        patterns->count ? patterns->items[0] : NULL, &versions, &error)) {
        note("%s", error.message);
        return EXIT_CANNOT_TELL;
    }
    const Kernel *kernel = subject_newest(&versions);
    if (print_if_not_built(request, &inventory, kernel)) return EXIT_FINDING;
    if (!request->has_device) {
        bool has_one_arch = kernel->arch != UNKNOWN;
        VEC_EACH (version, &versions) has_one_arch &= version->arch == kernel->arch;
        if (has_one_arch ? !use_arch(request, kernel->arch) : !use_local_device(request))
            return EXIT_CANNOT_TELL;
        if (!has_one_arch && strcmp(path, "-") != 0) return check_file(request, path);
    }
    if (kernel->provisional)
        note("this is -rdc code before the device link, which may add registers and stack; check the linked "
             "file");
    int status = check(request, &inventory, kernel);
    return is_sound ? status : EXIT_CANNOT_TELL;
}

static int run_request(Request *request, int argc, char **argv) {
    argc = inputs_take_flags(&request->inputs, argc, argv);
    int option = 0;
    while ((option = next_option(&command_launch, argc, argv)) >= 0)
        if (!take_option(request, option)) return EXIT_CANNOT_TELL;
    if (option != OPTIONS_END) return options_exit_status(option);
    if (request->list_gpus) {
        print_known_gpus();
        return EXIT_FINE;
    }
    size_t patterns = request->inputs.options.selection.patterns.count;
    if (!request->has_block) return usage_error(&command_launch, "give the block size, as in --block 256");
    if (argc - optind > 1 || patterns > 1)
        return usage_error(&command_launch, "a launch has one file and one kernel");
    if (optind == argc && patterns) return usage_error(&command_launch, "--kernel needs a file to look in");
    if (!use_named_device(request)) return EXIT_CANNOT_TELL;
    if (optind < argc) return check_file(request, argv[optind]);
    return request->has_device || use_local_device(request) ? check(request, NULL, NULL) : EXIT_CANNOT_TELL;
}

static int run(int argc, char **argv) {
    Arena arena = {0};
    Request request = {
        .inputs = {.command = &command_launch, .arena = &arena},
        .registers = UNKNOWN,
        .static_shared = UNKNOWN,
        .stack_bytes = UNKNOWN,
        .barriers = UNKNOWN,
        .max_threads = UNKNOWN,
        .sm_count = UNKNOWN,
        .free_bytes = UNKNOWN,
        .grid = {1, 1, 1},
    };
    int status = run_request(&request, argc, argv);
    arena_free(&arena);
    return status;
}

static const Option option_table[] = {
    {.help = "The GPU (default: the file's only architecture, else the GPU in this machine)"},
    ARCH_ROW("an architecture, from sm_10 to sm_121"),
    GPU_ROW("a card, such as a100 or 'RTX 4090'"),
    {OPTION_LIST_GPUS, 0, "list-gpus", NULL, "list the known cards, and do nothing else", NULL},
    {OPTION_SMS, 0, "sms", "N", "its number of SMs", NULL},
    {OPTION_FREE_MEMORY, 0, "free-memory", "BYTES", "the device memory that is free at the launch", NULL},
    {.help = "The launch"},
    BLOCK_ROW("threads in a block"),
    {OPTION_GRID, 0, "grid", "X[,Y,Z]", "blocks in the grid (default: 1)", NULL},
    SHARED_ROW("dynamic shared memory, the third <<<>>> argument; 48K is 49152"),
    {OPTION_OPT_IN, 0, "opt-in", NULL, "cudaFuncSetAttribute has allowed that much", NULL},
    {OPTION_CLUSTER, 0, "cluster", "X[,Y,Z]", "blocks in a cluster", NULL},
    {OPTION_COOPERATIVE, 0, "cooperative", NULL, "by cudaLaunchCooperativeKernel", NULL},
    {.help = "The kernel (figures given here replace the file's)"},
    KERNEL_ROW("NAME", "its name, or a part that no other kernel's has"),
    {OPTION_REGS, 0, "regs", "N", "registers a thread", NULL},
    {OPTION_STATIC_SHARED, 0, "static-shared", "BYTES", "its __shared__ variables", NULL},
    {OPTION_STACK, 0, "stack", "BYTES", "local memory a thread", NULL},
    {OPTION_BARRIERS, 0, "barriers", "N", "hardware barriers a block", NULL},
    {OPTION_LAUNCH_BOUNDS, 0, "launch-bounds", "N", "the first argument of __launch_bounds__", NULL},
    JIT_ROW("look for it in embedded PTX too"),
    JOBS_ROW("threads to read the file with"),
    {.help = "Output"},
    {OPTION_JSON, 0, "json", NULL, "for other programs", NULL},
    {0},
};

const Command command_launch = {
    .name = "launch",
    .summary = "check whether a launch would run, and at what occupancy",
    .usage = "kernfit launch FILE [--kernel NAME] --block X[,Y,Z] [OPTIONS] [-- NVCC FLAGS]\n"
             "kernfit launch --regs N --arch sm_90 --block X[,Y,Z] [OPTIONS]",
    .description =
        "Checks a launch against every limit, with no GPU. FILE is anything that 'kernfit report' reads. "
        "After 'kernfit nvcc', it also says which of the kernel's variants the launch could use.",
    .options = option_table,
    .notes = "Exits with 0 if the launch fits, 1 if it cannot run, and 2 if that could not be told.",
    .examples = "kernfit launch build/app --kernel monte_carlo --gpu h100 --grid 500 --block 1024\n"
                "kernfit launch --regs 22 --arch sm_13 --block 256",
    .run = run,
};
