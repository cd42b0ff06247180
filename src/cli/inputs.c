#include "cli/inputs.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

int inputs_take_flags(Inputs *inputs, int argc, char **argv) {
    int count = 0;
    while (count < argc && strcmp(argv[count], "--") != 0) count++;
    for (int i = count + 1; i < argc; i++) VEC_PUSH(inputs->arena, &inputs->options.compiler_flags, argv[i]);
    return count;
}

bool parse_count(const Command *command, const char *option, int64_t largest, int64_t *count) {
    if (str_to_int(str_of(optarg), count) && *count >= 0 && *count <= largest) return true;
    usage_error(command, "%s takes a whole number from 0 to %" PRId64 ", not '%s'", option, largest, optarg);
    return false;
}

bool parse_size(const Command *command, const char *option, int64_t largest, int64_t *bytes) {
    static const char prefixes[] = "KMG";
    char *unit = optarg;
    double amount = isdigit((unsigned char)*optarg) ? strtod(optarg, &unit) : -1;
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        amount *= (double)(1L << 10 * (prefix - prefixes + 1));
        unit += 1 + (unit[1] == 'i');
    }
    if (amount >= 0 && amount <= (double)largest && (!*unit || strcasecmp(unit, "B") == 0)) {
        *bytes = (int64_t)amount;
        if (prefix || (double)*bytes == amount) return true;
    }
    usage_error(command, "%s takes a size such as 4096 or 48K, up to %" PRId64 " bytes, not '%s'", option,
                largest, optarg);
    return false;
}

bool parse_sides(const Command *command, const char *option, int64_t sides[3]) {
    char separator = strchr(optarg, 'x') ? 'x' : ',';
    Str rest = str_of(optarg);
    bool valid = rest.size && rest.data[rest.size - 1] != separator;
    for (int axis = 0; axis < 3; axis++) {
        sides[axis] = 1;
        if (rest.size) valid &= str_to_int(str_trim(str_split(&rest, separator)), &sides[axis]);
        valid &= sides[axis] >= 0 && sides[axis] <= UINT32_MAX;
    }
    if (valid && !rest.size) return true;
    usage_error(command, "%s takes X, X,Y or X,Y,Z, each a whole number that fits in 32 bits, not '%s'",
                option, optarg);
    return false;
}

static bool add_archs(Inputs *inputs) {
    for (Str rest = str_of(optarg); rest.size || !inputs->options.selection.archs.count;) {
        Image image = {0};
        if (!arch_parse_name(str_trim(str_split(&rest, ',')), &image.arch, &image.suffix)) {
            usage_error(inputs->command, "--arch takes an architecture such as sm_90, not '%s'", optarg);
            return false;
        }
        VEC_PUSH(inputs->arena, &inputs->options.selection.archs, image);
    }
    return true;
}

static bool set_gpu(Inputs *inputs) {
    Error error;
    if (!device_find(optarg, &inputs->device, &error)) {
        note("%s", error.message);
        return false;
    }
    inputs->assumptions.device = &inputs->device;
    inputs->options.selection.gpu_arch = inputs->device.limits.number;
    return true;
}

bool inputs_option(Inputs *inputs, int option) {
    enum { MOST_JOBS = 1024 };
    int64_t number = 0;
    switch (option) {
    case OPTION_ARCH: return add_archs(inputs);
    case OPTION_GPU: return set_gpu(inputs);
    case OPTION_KERNEL: VEC_PUSH(inputs->arena, &inputs->options.selection.patterns, optarg); return true;
    case OPTION_JIT: inputs->options.assemble_ptx = true; return true;
    case OPTION_SHARED:
        return parse_size(inputs->command, "--shared", UINT32_MAX, &inputs->assumptions.dynamic_shared);
    case OPTION_JOBS:
        if (!parse_count(inputs->command, "--jobs", MOST_JOBS, &number)) return false;
        inputs->options.jobs = (int)number;
        return true;
    default:
        if (!parse_sides(inputs->command, "--block", inputs->block)) return false;
        number = launch_volume(inputs->block);
        inputs->assumptions.block = number > INT32_MAX ? INT32_MAX : (int)number;
        return true;
    }
}

Inventory inputs_read(const Inputs *inputs, char *const *paths, int count) {
    Inventory inventory = {.arena = inputs->arena, .options = &inputs->options};
    for (int i = 0; i < count; i++) inventory_add(&inventory, paths[i]);
    inventory_finish(&inventory);
    if (!inventory.kernels.count && !inventory.problems.count)
        VEC_PUSH(inputs->arena, &inventory.problems,
                 arena_printf(inputs->arena, "%s%s: %s", paths[0], count > 1 ? " and the rest" : "",
                              inventory_why_none(&inventory)));
    return inventory;
}
