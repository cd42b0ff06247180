#include "base/error.h"
#include "base/vec.h"
#include "cli/help.h"
#include "cli/man_page.h"
#include "commands/jit/optimizer.h"
#include "commands/nvcc/cache.h"
#include "commands/nvcc/shim.h"
#include "runtime/jit/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define COMMAND(name) extern const Command command_##name;
#include "commands.inc"
#undef COMMAND

static const Command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "commands.inc"
#undef COMMAND
    NULL};

static const Command *find_command(const char *name) {
    NearMiss miss = {.typed = str_of(name)};
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) return *command;
        near_miss_consider(&miss, (*command)->name);
    }
    near_miss_consider(&miss, "help");
    near_miss_consider(&miss, "--version");
    if (miss.nearest)
        note("unknown command '%s' (did you mean '%s'?)", name, miss.nearest);
    else
        note("unknown command '%s'; see 'kernfit --help'", name);
    return NULL;
}

// The wrapper's options come before the compiler's name, which may be a path.
static bool starts_compilation(const char *first) {
    NearMiss miss = {.typed = str_of(first)};
    near_miss_consider(&miss, "--version");
    return !miss.nearest &&
           (first[0] == '-' || strchr(first, '/') || strncmp(first, "nvcc", 4) == 0 || cache_is_named(first));
}

// The command in `kernfit --json report app`, or NULL. After a compiler's name, every word is the compiler's.
static const Command *command_after_options(int argc, char **argv) {
    const Command *found = NULL;
    for (int i = 1; i < argc; i++) {
        if (strstr(argv[i], "nvcc") || (!found && strchr(argv[i], '/'))) return NULL;
        for (const Command *const *command = commands; *command && !found; command++)
            if (strcmp(argv[i], (*command)->name) == 0) found = *command;
    }
    return found;
}

static bool is_help(const char *word) {
    return str_in(str_of(word), "help --help -h");
}

// `kernfit help --words [COMMAND [OPTION]]`, which bash completion asks.
static int print_words(int count, char **words) {
    if (!count) {
        for (const Command *const *command = commands; *command; command++) printf("%s ", (*command)->name);
        puts("help");
        return EXIT_FINE;
    }
    const Command *command = find_command(words[0]);
    return command && help_print_words(command, count > 1 ? words[1] : NULL) ? EXIT_FINE : EXIT_CANNOT_TELL;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        help_print_overview(stderr, commands);
        return EXIT_CANNOT_TELL;
    }
    const char *first = argv[1];
    if (strcmp(first, "--version") == 0) {
        puts("kernfit " KERNFIT_VERSION);
        return EXIT_FINE;
    }
    bool wants_help = is_help(first);
    if (wants_help && (argc == 2 || is_help(argv[2]))) {
        help_print_overview(stdout, commands);
        return EXIT_FINE;
    }
    if (wants_help && strcmp(argv[2], "--words") == 0) return print_words(argc - 3, argv + 3);
    if (wants_help && strcmp(argv[2], "--man") == 0) {
        man_page_print(commands);
        return EXIT_FINE;
    }
    if (!wants_help && starts_compilation(first)) {
        const Command *meant = command_after_options(argc, argv);
        return meant ? usage_error(meant, "options go after the command, as in 'kernfit %s %s ...'",
                                   meant->name, first)
                     : command_nvcc.run(argc, argv);
    }
    const Command *command = find_command(wants_help ? argv[2] : first);
    if (!command) return EXIT_CANNOT_TELL;
    if (!wants_help) return command->run(argc - 1, argv + 1);
    help_print(command);
    return EXIT_FINE;
}

int main(int argc, char **argv) {
    if (argc > 0 && shim_is_called(argv[0])) return shim_run(argc, argv);
    if (argc > 0 && strcmp(argv[0], JIT_OPTIMIZER) == 0) return jit_optimizer_run(argc, argv);
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    note("cannot write the output: %s", strerror(errno));
    return EXIT_CANNOT_TELL;
}
