// What a command is, and the argument handling that all of them share.
// To add one, define `const Command command_NAME` in cmd_NAME.c; the build lists it.
#pragma once
#include "base/arena.h"
#include "base/str.h"

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    EXIT_FINE = 0,
    EXIT_FINDING = 1,     // a launch cannot run, or a gate tripped
    EXIT_CANNOT_TELL = 2, // usage, unreadable input
};

// A row of a command's table, which gives its parsing, its help, the man page and completion. A row with
// only `help` is a heading, and a zeroed one is the last.
typedef struct {
    int code;          // what next_option returns for it
    char letter;       // of its short form, or 0
    const char *name;  // without the dashes
    const char *value; // such as "FILE"; NULL if it takes none
    const char *help;
    const char *(*choices)(Arena *arena); // the values for completion, with spaces between; or NULL
} Option;

// Headings and the last row are as for options.
typedef struct {
    const char *setting, *help;
} EnvironmentVariable;

// What a word that is no option means.
typedef enum {
    OPERANDS_ANYWHERE,    // they are gathered at optind
    OPERANDS_END_OPTIONS, // the first starts another program's command
    OPERANDS_IN_ORDER,    // next_option returns OPTIONS_OPERAND for each, so that only "--" ends them
} Operands;

typedef struct {
    const char *name;
    const char *summary; // one line for `kernfit --help`
    // In these four, each line is a command or a paragraph. The notes may be NULL.
    const char *usage, *description, *notes, *examples;
    const Option *options;
    const EnvironmentVariable *variables; // or NULL
    Operands operands;
    int (*run)(int argc, char **argv); // argv[0] is the command's name
} Command;

enum { OPTIONS_OPERAND = 1, OPTIONS_END = -1, OPTIONS_HELP = -2, OPTIONS_BAD = -3 };

// "-o, --output FILE"
const char *option_spelling(Arena *arena, const Option *option);

// getopt_long on the command's table, with uniform messages. It handles -h and --help itself. Any negative
// result ends the loop; for one other than OPTIONS_END the command returns options_exit_status(result).
int next_option(const Command *command, int argc, char **argv);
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
