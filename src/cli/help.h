// What people read about the commands, all of it from their tables: --help, the man page, and completion.
#pragma once
#include "cli/command.h"

#include <stdio.h>

// `commands` ends with NULL.
void help_print_overview(FILE *out, const Command *const *commands);
void help_print(const Command *command);

// The words that completion offers, with spaces between: the command's options, or else the values of
// `option`. Returns false if that has no fixed values.
bool help_print_words(const Command *command, const char *option);
