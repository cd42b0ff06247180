// What a command is, and the argument handling that all of them share.
// To add one, define `const Command command_NAME` in cmd_NAME.c; the build lists it.
#pragma once
#include "base/str.h"

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    EXIT_FINE = 0,
    EXIT_FINDING = 1,     // a launch cannot run, or a gate tripped
    EXIT_CANNOT_TELL = 2, // usage, unreadable input
};

typedef struct {
    const char *name;
    const char *summary;               // one line for `kernfit --help`
    const char *help;                  // all of `kernfit NAME --help`
    int (*run)(int argc, char **argv); // argv[0] is the command's name
} Command;

enum { OPTIONS_END = -1, OPTIONS_HELP = -2, OPTIONS_BAD = -3 };

// getopt_long with uniform messages. It handles -h and --help itself. Any negative result ends the
// loop; for one other than OPTIONS_END the command returns options_exit_status(result).
int next_option(const Command *command, int argc, char **argv, const char *short_options,
                const struct option *long_options);
int options_exit_status(int result);

// Prints the complaint and where to find help; returns EXIT_CANNOT_TELL.
int usage_error(const Command *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The known word that `typed` is most likely a slip of the fingers for.
typedef struct {
    Str typed;
    const char *nearest; // NULL until one is near enough
    size_t doubt;        // 0 for the word itself, 1 for its start, and 2 for each slip
} NearMiss;

void near_miss_consider(NearMiss *miss, const char *known);
