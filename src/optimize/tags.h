// Asks ptxas what it made of each PTX instruction: each gets a line number of its own, and the module is
// assembled with -lineinfo.
//
//   .loc 9 20 0   mul.f32 %f3, %f1, %f2;       no machine code has line 20
//   .loc 9 21 0   add.f32 %f5, %f3, %f4;       line 21 is an FFMA, so the two were fused
#pragma once
#include "binary/sass_float.h"
#include "optimize/verify.h"
#include "toolchain/assemble.h"

// A multiply, add or FMA in a kernel's machine code.
typedef struct {
    SassFloatKind kind;
    int statement;   // the one that it came from, or NONE
    int addend_from; // for an FMA whose addend a multiply wrote: that one's statement; else NONE
} MachineFloat;

typedef struct {
    VEC(MachineFloat) floats;
    Reason refusal;
} TaggedKernel;

// `kernels` lists functions of the module, and the result has an entry for each. `before` is what `ptxas`
// made of the module. Files are written as `stem`.tags.ptx and `stem`.tags.cubin.
TaggedKernel *tags_read(Arena *arena, const Ptxas *ptxas, const PtxModule *module, const Assembly *before,
                        const IntVec *kernels, const char *stem);
