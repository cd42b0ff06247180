// Holds what ptxas made of the variants against what it made of the module without them.
#pragma once
#include "binary/cubin.h"
#include "binary/cubin_sections.h"
#include "optimize/variant.h"
#include "toolchain/assemble.h"

typedef struct {
    Cubin cubin;
    CubinSections sections;
    Map kernel_index;
} Assembly;

// `cubin` is what was read from the file, with the spills of its log.
bool assembly_open(Arena *arena, const char *path, const Cubin *cubin, Assembly *assembly, Error *error);
// Through `stem`.ptx and `stem`.cubin. False on any failure.
bool assembly_make(Arena *arena, const Ptxas *ptxas, Str ptx, const char *stem, Assembly *assembly);
// The same for a cubin in memory, into which the result points.
bool assembly_from_bytes(Arena *arena, Str bytes, const Cubin *cubin, Assembly *assembly, Error *error);
// NULL if there is no such kernel.
const Kernel *assembly_kernel(const Assembly *assembly, const char *symbol);

// The kernels and device functions of `before` whose code, registers, memory or bounds differ in `after`.
StringVec verify_originals(Arena *arena, const Assembly *before, const Assembly *after);

// Why the variant must go, if it must.
Reason verify_variant(const KernelVariants *kernel, const Variant *variant, const Assembly *assembly);

// Whether it spills more than the original. Only a measurement can show that such a variant pays.
bool variant_adds_spills(const KernelVariants *kernel, const Variant *variant, const Kernel *after);
