#include "commands/report/remedy.h"

#include "base/str.h"
#include "base/vec.h"

#define BY_HAND "'kernfit why' names the variable, and shows how to move it by hand"

static const struct {
    const char *codes, *remedy;
} remedies[] = {
    {"no-manifest", "build with 'kernfit nvcc', and without -dlto, -cubin, -fatbin and -ptx, which it passes "
                    "through; 'kernfit why' says what would move"},
    {"compiled-at-run-time",
     "run the program as 'kernfit jit -- python script.py'; 'kernfit why' says what would move"},
    {"no-code", "give the built files instead"},
    {"spills",
     "loosen its launch bounds or -maxrregcount; 'kernfit tune --build' measures other caps, and spilling to "
     "shared memory"},
    {"debug-build", "build without -G; -lineinfo keeps the source lines"},
    {"needs-known-gpu", "name your GPU, as in -arch=sm_90 or CMAKE_CUDA_ARCHITECTURES=90"},
    {"unknown-arch newer-ptx code-not-decoded", "use a newer kernfit, or an older toolkit or architecture"},
    {"passed-to-function in-callee callee-frames callee-shares callee-fuses",
     "let the compiler inline the function: define it in the kernel's file, with __forceinline__"},
    {"external-call", "define that function in the kernel's file, or in a header"},
    {"indirect-call",
     "compile without -rdc, or call the functions directly, as from a switch or a template argument"},
    {"recursion", "turn the recursion into a loop with an array as its stack"},
    {"unbounded-stack", "replace recursion by a loop, alloca by an array, and an indirect call by a switch"},
    {"weak-uses-static", "compile this file without -rdc, or instantiate the template in one file"},
    {"address-stored address-as-number frame-address",
     "keep an index into the array, not a pointer to it; 'kernfit why' shows where the address goes"},
    {"mixed-pointer",
     "choose between values, not between pointers, or write each case as a branch of its own"},
    {"misaligned", "declare the variable with the alignment that its accesses need, as with alignas(16)"},
    {"unused", "remove the variable"},
    {"volatile", "drop 'volatile', if nothing else reads the variable"},
    {"asked-to-stay spills-to-shared",
     "change the plan, --place or the enable_smem_spilling pragma that asks for it"},
    {"rewritten-before", "compile the kernel's source, not the output of 'kernfit opt'"},
    {"gains-too-little", "probably nothing; to measure a move anyway, run 'kernfit tune --build'"},
    {"does-not-fit table-too-large too-many-registers",
     "make the array smaller or its elements narrower; else " BY_HAND},
    {"run-time-count index-stays-unknown run-time-index unrolls-too-far",
     "give its loops a small bound that is known at compile time, as with a template argument; if the bound "
     "is an argument that rarely changes, run 'kernfit tune --build'"},
    {"too-many-parameters", "put the large arguments in device memory, and pass a pointer"},
    {"too-large many-objects", "split the kernel, or unroll and inline less of it"},
    {"grid-sync wait-loop",
     "fewer resident blocks could hang this kernel, so check that yours would all fit; " BY_HAND},
    {"fuses-if-unrolled products-fuse test-splits-pair fuses-if-promoted tags-change-code "
     "scaling-merged fused-unevenly sum-vanished product-unclear product-vanished",
     "a move could change the last bits of a result. Say what is fused, with fmaf, __fmul_rn and __fadd_rn, "
     "or "
     "compile with -fmad=false"},
    {"folds-if-unrolled gains-constant-operand mixed-flushing frame-dropped type-not-decoded "
     "operations-merge",
     "a move could change the last bits of a result. If those do not matter, " BY_HAND},
    {"spills-halves abandons-barrier",
     "ptxas might get the variant wrong; a newer toolkit may not. Else " BY_HAND},
    {"invalid-ptx did-not-assemble", "this is a fault in kernfit; please report it, with the kernel"},
};

const char *remedy_for(const char *code) {
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (str_in(str_of(code), remedies[i].codes)) return remedies[i].remedy;
    return BY_HAND;
}
