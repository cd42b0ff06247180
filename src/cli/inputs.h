// The options and values that report, launch and diff have in common.
#pragma once
#include "cli/command.h"
#include "inventory/inventory.h"
#include "inventory/row.h"

// Each command's own long options are numbered from OPTION_FIRST_OWN.
enum {
    OPTION_ARCH = 'a',
    OPTION_KERNEL = 'k',
    OPTION_JOBS = 'j',
    OPTION_GPU = 256,
    OPTION_JIT,
    OPTION_BLOCK,
    OPTION_SHARED,
    OPTION_FIRST_OWN
};

#define INPUT_SHORT_OPTIONS "a:k:j:"
// clang-format off
#define INPUT_LONG_OPTIONS                                                                  \
    {"arch", required_argument, NULL, OPTION_ARCH},   {"gpu", required_argument, NULL, OPTION_GPU},       \
    {"kernel", required_argument, NULL, OPTION_KERNEL}, {"jobs", required_argument, NULL, OPTION_JOBS},   \
    {"block", required_argument, NULL, OPTION_BLOCK}, {"shared", required_argument, NULL, OPTION_SHARED}, \
    {"jit", no_argument, NULL, OPTION_JIT}
// clang-format on

typedef struct {
    const Command *command;
    Arena *arena;
    InventoryOptions options;
    Device device; // from --gpu
    int64_t block[3];
    Assumptions assumptions;
} Inputs;

// Takes what follows "--" as compiler flags, and returns the number of arguments before it.
int inputs_take_flags(Inputs *inputs, int argc, char **argv);

// Handles one of the options above, with optarg. All of these complain before they return false.
bool inputs_option(Inputs *inputs, int option);
bool parse_count(const Command *command, const char *option, int64_t largest, int64_t *count);
// Also takes units, as in "48K" or "1.5 GiB".
bool parse_size(const Command *command, const char *option, int64_t largest, int64_t *bytes);
// "X", "X,Y" or "X,Y,Z"; "XxY" too.
bool parse_sides(const Command *command, const char *option, int64_t sides[3]);

// Reads the files. Finding no kernel in them is one of the inventory's problems.
Inventory inputs_read(const Inputs *inputs, char *const *paths, int count);
