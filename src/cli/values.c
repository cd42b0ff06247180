#include "cli/values.h"

#include "base/buffer.h"
#include "gpu/device.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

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

bool parse_placement(const Command *command, OptimizeOptions *options) {
    options->is_forced = placement_parse(optarg, &options->forced);
    if (!options->is_forced)
        usage_error(command,
                    "--place takes shared, prefix, table, parameter, registers, selects or local, not '%s'",
                    optarg);
    return options->is_forced;
}

const char *arch_choices(Arena *arena) {
    Buffer words = {0};
    Device card;
    for (size_t i = 0; device_at(i, &card); i++)
        if (!str_in(str_of(arch_name(card.limits.number, 0).text), words.size ? words.data : ""))
            buffer_printf(&words, "%s ", arch_name(card.limits.number, 0).text);
    return buffer_finish(&words, arena).data;
}

// "rtx-4090", which needs no quotes.
const char *gpu_choices(Arena *arena) {
    Buffer words = {0};
    Device card;
    for (size_t i = 0; device_at(i, &card); i++) {
        for (const char *at = card.name; *at; at++)
            buffer_printf(&words, "%c", *at == ' ' ? '-' : tolower((unsigned char)*at));
        buffer_puts(&words, " ");
    }
    return buffer_finish(&words, arena).data;
}

const char *placement_choices(Arena *arena) {
    Buffer words = {0};
    for (Placement placement = 0; placement < PLACE_COUNT; placement++)
        buffer_printf(&words, "%s ", placement_name(placement));
    return buffer_finish(&words, arena).data;
}
