#include "cli/command.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"
#include "cli/help.h"

#include <stdio.h>

int usage_error(const Command *command, const char *format, ...) {
    Buffer complaint = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&complaint, format, arguments);
    va_end(arguments);
    note("%s; see 'kernfit help %s'", buffer_view(&complaint).data, command->name);
    buffer_free(&complaint);
    return EXIT_CANNOT_TELL;
}

void near_miss_consider(NearMiss *miss, const char *known) {
    size_t distance = str_distance(miss->typed, str_of(known));
    // Two slips make any short word of any other, unless they are two letters that changed places.
    bool is_shuffled = miss->typed.size == strlen(known);
    for (const char *letter = known; is_shuffled && *letter; letter++)
        is_shuffled = memchr(miss->typed.data, *letter, miss->typed.size);
    bool is_cut_short =
        distance && miss->typed.size >= 3 && strncmp(known, miss->typed.data, miss->typed.size) == 0;
    if (!is_cut_short && distance > (strlen(known) > 3 || is_shuffled ? 2 : 1)) return;
    size_t doubt = is_cut_short ? 1 : 2 * distance;
    if (miss->nearest && doubt >= miss->doubt) return;
    miss->nearest = known;
    miss->doubt = doubt;
}

static NearMiss nearest_option(const char *argument, const struct option *long_options) {
    Str rest = str_of(argument + strspn(argument, "-"));
    NearMiss miss = {.typed = str_split(&rest, '=')};
    for (const struct option *known = long_options; known->name; known++)
        near_miss_consider(&miss, known->name);
    near_miss_consider(&miss, "help");
    return miss;
}

static int reject_option(const Command *command, const char *argument, const struct option *long_options) {
    NearMiss miss = nearest_option(argument, long_options);
    if (miss.nearest && miss.typed.size > 2)
        usage_error(command, "unknown option '%s' (did you mean '--%s'?)", argument, miss.nearest);
    else
        usage_error(command, "unknown option '%s'", argument);
    return OPTIONS_BAD;
}

// nvcc's long options have one dash, so people write ours that way too. getopt takes -json for -j son.
static bool lacks_a_dash(const char *argument, const struct option *long_options) {
    if (argument[0] != '-' || argument[1] == '-') return false;
    NearMiss miss = nearest_option(argument, long_options);
    return miss.nearest && !miss.doubt;
}

// getopt takes the start of a name for all of it, so --json would be --json-out, and overwrite the next word.
static bool is_abbreviation(const char *argument, const struct option *taken) {
    return strcspn(argument + strlen("--"), "=") < strlen(taken->name);
}

const char *option_spelling(Arena *arena, const Option *option) {
    return arena_printf(arena, "%s--%s%s%s",
                        option->letter ? arena_printf(arena, "-%c, ", option->letter) : "", option->name,
                        option->value ? " " : "", option->value ? option->value : "");
}

// A command's table as getopt takes it.
typedef struct {
    const char *letters;
    struct option *names;
} Syntax;

static Syntax syntax_of(Arena *arena, const Command *command) {
    // A colon first (after any ordering mark) makes getopt tell a missing value from an unknown option.
    static const char *const marks[] = {
        [OPERANDS_ANYWHERE] = ":", [OPERANDS_END_OPTIONS] = "+:", [OPERANDS_IN_ORDER] = "-:"};
    const char *letters = marks[command->operands];
    VEC(struct option) names = {0};
    for (const Option *option = command->options; option->help; option++) {
        if (option->letter)
            letters = arena_printf(arena, "%s%c%s", letters, option->letter, option->value ? ":" : "");
        if (option->name)
            VEC_PUSH(arena, &names,
                     (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                     option->code});
    }
    VEC_PUSH(arena, &names, (struct option){0});
    return (Syntax){letters, names.items};
}

static int code_of_letter(const Command *command, int letter) {
    for (const Option *option = command->options; option->help; option++)
        if (option->letter == letter) return option->code;
    return OPTIONS_OPERAND;
}

static int read_option(const Command *command, int argc, char **argv, Syntax syntax) {
    const struct option *long_options = syntax.names;
    int before = optind, taken = -1, result = getopt_long(argc, argv, syntax.letters, long_options, &taken);
    if (result == OPTIONS_END) return result;
    // Inside a word such as -xyz, getopt has not yet moved past it.
    bool is_inside = result == '?' && optopt && (optind == before || argv[optind - 1][0] != '-');
    const char *argument = argv[optind - !is_inside];
    if (result == ':') {
        usage_error(command, "'%s' needs a value", argument);
        return OPTIONS_BAD;
    }
    if (result == '?' && str_in(str_of(argument), "--help -help -h")) {
        help_print(command);
        return OPTIONS_HELP;
    }
    if (optarg == argument) argument = argv[optind - 2];
    bool is_misspelt = result == '?' || (taken >= 0 ? is_abbreviation(argument, &long_options[taken])
                                                    : lacks_a_dash(argument, long_options));
    if (is_misspelt) return reject_option(command, argument, long_options);
    return taken >= 0 ? result : code_of_letter(command, result);
}

int next_option(const Command *command, int argc, char **argv) {
    Arena arena = {0};
    int result = read_option(command, argc, argv, syntax_of(&arena, command));
    arena_free(&arena);
    return result;
}

int options_exit_status(int result) {
    return result == OPTIONS_HELP ? EXIT_FINE : EXIT_CANNOT_TELL;
}
