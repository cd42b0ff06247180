// One kind of launch of a kernel, and the ways in which it can be run. The kernel's lock guards all of it.
#pragma once
#include "runtime/binding.h"

typedef struct {
    Dim3 block;
    unsigned shared; // the program's own dynamic bytes
    int grid_scale;  // the bits of the number of blocks
    RequirementSet met;
} ShapeKey;

// A variant as it is launched.
typedef struct {
    const LoadedVariant *variant; // NULL for the original
    unsigned slab_address;
    unsigned shared; // all dynamic bytes
    int carveout;
    int blocks_per_sm;
} Arm;

typedef struct Shape {
    ShapeKey key;
    const RegisteredKernel *kernel;
    int threads;
    uint64_t blocks;            // of its first launch
    int original_blocks_per_sm; // 0 until it is asked for
    bool is_fixed;              // the leader was asked for, and there is no race
    bool awaits_stack;          // its first launch is the original's, whatever the code suggests
    bool has_all_arms;
    Arm arms[MOST_ARMS];
    Race race;
    struct Shape *next;
} Shape;

// NULL if there is none yet.
Shape *shape_find(Binding *binding, const Config *config, void **arguments);
// Does no more than the first launch needs. NULL if the kernel has too many shapes, or memory runs out.
Shape *shape_open(Binding *binding, const Config *config, void **arguments);
// Loads the other variants, which is best done while the first launch keeps the GPU busy.
void shape_add_other_arms(Binding *binding, Shape *shape);

void shapes_free(Binding *binding);
