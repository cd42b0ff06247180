// A warp's slab of shared memory: how an object lies in it, and the instructions that reach it.
//
//   granule 0: lane 0 | lane 1 | ... | lane 31
//   granule 1: lane 0 | lane 1 | ... | lane 31
//
// With granules of 4 bytes, each lane stays in its own bank, whichever granule it picks.
#pragma once
#include "analysis/analysis.h"
#include "passes/recipe.h"
#include "ptx/builder.h"

// What one access costs under a layout.
typedef struct {
    int instructions, cycles;
} SlabCost;

SlabCost slab_cost(SlabLayout layout, const FrameAccess *access);

// The layout that is cheapest for the object's accesses, weighted by how often they run. `prefix_bytes`
// is a multiple of 16, or 0 for the whole object.
SlabLayout slab_choose_layout(const Analysis *analysis, int object, int64_t prefix_bytes);

// The register in which add_slab leaves a lane's first byte, for a stride of 4, 8 or 16.
Name slab_lane_start(int lane_stride);

// Does the access in the slab. Its pointer starts from PRETEND_ADDRESS.
void slab_emit_access(Builder *builder, const FrameAccess *access, const Move *move);

// The low 32 bits of the register in the access's brackets.
Name slab_emit_pointer(Builder *builder, const FrameAccess *access);
