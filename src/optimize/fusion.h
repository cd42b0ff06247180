// Works out, from a kernel's machine code, which sums ptxas fused with which products.
#pragma once
#include "analysis/analysis.h"
#include "optimize/tags.h"
#include "passes/pin_fusion.h"

// Why no machine code could settle it. This needs no run of ptxas.
Reason fusion_obstacle(const Analysis *analysis);

typedef struct {
    Reason refusal; // no pins can describe the code
    Reason doubt;   // the pins are a guess, and need a proof
} FusionReading;

// For a kernel without such an obstacle. Fills `pins`, which has a zeroed entry for each statement.
FusionReading fusion_read(const Analysis *analysis, const TaggedKernel *tagged, Pin *pins);
