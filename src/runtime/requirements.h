// Checks a launch against the values that a kernel's specialised variants were built for.
#pragma once
#include "runtime/cuda_abi.h"
#include "runtime/variant_table.h"

enum { MOST_REQUIREMENTS = 32 };

// One bit for each requirement.
typedef uint32_t RequirementSet;

typedef struct {
    const VariantTable *table;
    const VariantRecord *record;
} Requirement;

// Variants for other architectures, or from other objects, mostly ask for the same, so each is listed once.
typedef struct {
    Requirement items[MOST_REQUIREMENTS];
    int count;
} Requirements;

// The bit that stands for the specialised record. 0 if there is no room, and its variant then never runs.
RequirementSet requirements_add(Requirements *requirements, const VariantTable *table,
                                const VariantRecord *record);

// `arguments` is the launch's, and may be NULL.
RequirementSet requirements_met(const Requirements *requirements, Dim3 block, void **arguments);

typedef struct {
    char text[160];
} Mismatch;

// "it is for arg3=9, and this launch has 4", for a requirement that is not met.
Mismatch requirement_mismatch(const Requirement *requirement, Dim3 block, void **arguments);
