// The options that why, report, launch and diff have in common.
#pragma once
#include "base/output.h"
#include "cli/values.h"
#include "inventory/inventory.h"
#include "inventory/row.h"

// Each command's own long options are numbered from OPTION_FIRST_OWN.
enum {
    OPTION_ARCH = 256,
    OPTION_KERNEL,
    OPTION_JOBS,
    OPTION_GPU,
    OPTION_JIT,
    OPTION_BLOCK,
    OPTION_SHARED,
    OPTION_FIRST_OWN
};

// Their rows in a command's table.
// clang-format off
#define ARCH_ROW(help) {OPTION_ARCH, 'a', "arch", "sm_90", help, arch_choices}
#define GPU_ROW(help) {OPTION_GPU, 0, "gpu", "NAME", help, gpu_choices}
#define KERNEL_ROW(value, help) {OPTION_KERNEL, 'k', "kernel", value, help, NULL}
#define JOBS_ROW(help) {OPTION_JOBS, 'j', "jobs", "N", help " (default: one a core)", NULL}
#define BLOCK_ROW(help) {OPTION_BLOCK, 0, "block", "X[,Y,Z]", help, NULL}
#define SHARED_ROW(help) {OPTION_SHARED, 0, "shared", "BYTES", help, NULL}
#define JIT_ROW(help) {OPTION_JIT, 0, "jit", NULL, help, NULL}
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

// Handles one of the options above, with optarg. It complains before it returns false.
bool inputs_option(Inputs *inputs, int option);

// outputs_check for a command that reads these files, or standard input if there are none. It complains
// before it returns false.
bool inputs_allow_output(const Inputs *inputs, const Output *output, char *const *paths, int count);

// Reads the files. Finding no kernel in them is one of the inventory's problems.
Inventory inputs_read(const Inputs *inputs, char *const *paths, int count);
