#include "cli/command.h"

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

int usage_error(const Command *command, const char *format, ...) {
    Buffer complaint = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&complaint, format, arguments);
    va_end(arguments);
    note("%s; see 'kernfit %s --help'", buffer_view(&complaint).data, command->name);
    buffer_free(&complaint);
    return EXIT_CANNOT_TELL;
}

bool is_near_miss(const char *typed, const char *known) {
    return str_distance(str_of(typed), str_of(known)) <= (strlen(known) > 3 ? 2 : 1);
}

static void reject_option(const Command *command, const char *argument, const struct option *long_options) {
    if (strncmp(argument, "--", 2) != 0) {
        usage_error(command, "unknown option '-%c'", optopt);
        return;
    }
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument + 2, "="), argument + 2);
    for (const struct option *known = long_options; known->name; known++) {
        if (!is_near_miss(name, known->name)) continue;
        usage_error(command, "unknown option '%s' (did you mean '--%s'?)", argument, known->name);
        return;
    }
    usage_error(command, "unknown option '%s'", argument);
}

int next_option(const Command *command, int argc, char **argv, const char *short_options,
                const struct option *long_options) {
    // A colon first (after any ordering mark) makes getopt tell a missing value from an unknown option.
    int marks = (int)strspn(short_options, "+-");
    char spelled[64];
    snprintf(spelled, sizeof spelled, "%.*s:%s", marks, short_options, short_options + marks);
    int result = getopt_long(argc, argv, spelled, long_options, NULL);
    if (result == ':') {
        usage_error(command, "'%s' needs a value", argv[optind - 1]);
        return OPTIONS_BAD;
    }
    if (result != '?') return result;
    if (strcmp(argv[optind - 1], "--help") == 0 || strcmp(argv[optind - 1], "-h") == 0) {
        fputs(command->help, stdout);
        return OPTIONS_HELP;
    }
    reject_option(command, argv[optind - 1], long_options);
    return OPTIONS_BAD;
}

int options_exit_status(int result) {
    return result == OPTIONS_HELP ? EXIT_FINE : EXIT_CANNOT_TELL;
}
