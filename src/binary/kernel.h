// One kernel, compiled for one architecture: the model that every reader fills and every command uses.
#pragma once
#include "base/vec.h"
#include "binary/diagnostic.h"
#include "binary/framework.h"

// What `kernfit nvcc` found in a kernel's local memory.
typedef struct {
    int64_t bytes;
    const char *placement; // as placement_name gives it
    const char *reason, *reason_code;
    const char *file; // of the source; NULL without -lineinfo
    int line;
} StackObject;

// Another entry for the same kernel, which the runtime may launch in its place.
typedef struct {
    const char *symbol;
    int registers, max_threads;
    int64_t stack_bytes, spill_store_bytes, spill_load_bytes, shared_bytes; // all with callees
    bool is_specialised; // only for launches with certain values, so it does not count as moving anything
    // From the manifest, as in VariantRecord. Without one, the first is UNKNOWN and the rest are zero.
    int64_t shared_bytes_per_warp;
    int start_warps, planned_block;
    bool is_planned, is_in_ptx;
    const char *constants; // those values, as a plan gives them
    int required_block[3];
} KernelVariant;

typedef struct {
    const char *file;
    int line;
} KernelSource;

typedef VEC(KernelSource) KernelSourceVec;
typedef VEC(StackObject) StackObjectVec;
typedef VEC(KernelVariant) KernelVariantVec;

// A frame that holds nothing but these costs no time to speak of.
typedef enum { HARMLESS_PRINTF = 1, HARMLESS_MATH = 2 } HarmlessUse;

enum { FRAME_ROUNDING = 16 }; // the most that ptxas rounds a frame up to

// Any number may be UNKNOWN. Sizes are in bytes.
typedef struct {
    const char *mangled; // "" if a log does not name the kernel
    const char *name;    // demangled; NULL until someone needs it, as demangling is slow
    const char *file;    // where it was read, as "libx.a(y.o)"; NULL if it was read from memory
    int arch;            // 90 for sm_90
    char arch_suffix;    // 'a', 'f' or 0
    int toolkit;         // 126 for CUDA 12.6
    Framework framework; // that compiled it at run time

    int registers;
    int register_cap; // from -maxrregcount, __maxnreg__ or launch bounds; 0 if there is none
    int barriers;
    int64_t frame_bytes; // its own frame
    int64_t stack_bytes; // with callees
    // In its own code, as on its line of `ptxas -v`, and in the functions that it calls.
    int64_t spill_store_bytes, spill_load_bytes;
    int64_t callee_spill_store_bytes, callee_spill_load_bytes;
    int64_t shared_bytes;   // static, without the system's reserve
    int64_t constant_bytes; // its own banks: the driver's area, parameters and literals
    int64_t parameter_bytes;

    int max_threads;        // __launch_bounds__ or .maxntid, as a product; 0 if there is none
    int required_block[3];  // .reqntid; zeros if there is none
    int cluster[3];         // __cluster_dims__; zeros if there is none
    int max_cluster_blocks; // the third argument of __launch_bounds__; 0 if there is none

    bool provisional;         // -rdc or -ewp code before the device link: the figures leave out callees
    bool stack_is_unbounded;  // recursion or alloca, which is why stack_bytes is UNKNOWN
    bool spills_are_partial;  // the compiler's list overflowed, so the spill bytes are a lower bound
    bool lines_were_mixed;    // parallel jobs garbled its lines in a log, so some figures are UNKNOWN
    bool is_debug;            // built with -G
    bool sets_registers;      // it has a setmaxnreg that ptxas did not ignore
    bool blocks_are_clusters; // __block_size__ with a cluster: its grid counts clusters

    bool is_from_code;      // a log or a report of 0.1.0 does not show variants, -G or exits
    bool never_exits;       // its code can only trap or loop
    bool is_from_ptx;       // its figures are those of this machine's ptxas
    unsigned harmless_uses; // HarmlessUse, if they account for its whole stack; else 0

    KernelVariantVec variants; // the likeliest first; see binary/manifest_reader.h
    StackObjectVec objects;
    bool has_manifest;
    bool lacks_variants; // the manifest lists some that this code does not have

    KernelSourceVec sources; // its own line, then its first in each other file; see binary/source_lines.h

    const char *refusal;       // why the compiler or the linker rejected it, or NULL
    DiagnosticVec diagnostics; // what they said of it
} Kernel;

typedef VEC(Kernel) KernelVec;

// A kernel of which only the name is known. The name is not copied.
Kernel kernel_named(const char *mangled);

// Copies its lists and its refusal, with their text. Its names and file are not copied.
void kernel_copy_lists(Arena *arena, Kernel *kernel);

bool stack_object_stays(const StackObject *object);
// The HarmlessUse that the object is for, or 0.
unsigned stack_object_harmless_use(const StackObject *object);

// Whether it has a variant that is not specialised.
bool kernel_has_general_variant(const Kernel *kernel);
// The one of those with the least stack, or NULL.
const KernelVariant *kernel_leanest_variant(const Kernel *kernel);
// Whether a variant needs no local memory, or none but what is harmless.
bool kernel_is_moved_whole(const Kernel *kernel);
// Sets its `objects`, without copying them, and what they tell of `harmless_uses`.
void kernel_take_objects(Kernel *kernel, const StackObjectVec *objects);
// Whether a compiler warned of it, or refused it.
bool kernel_has_warning(const Kernel *kernel);

// The first error becomes its refusal.
void kernel_add_diagnostic(Arena *arena, Kernel *kernel, const Diagnostic *diagnostic);

Footprint kernel_footprint(const Kernel *kernel);

// A launch of one thread, with everything that the kernel itself decides filled in.
Launch kernel_launch(const Kernel *kernel);

// The most threads a block that the kernel declares, by either kind of bound; 0 if it declares none.
int kernel_thread_bound(const Kernel *kernel);

// The largest block that its registers and bounds allow, or UNKNOWN.
int kernel_largest_block(const Kernel *kernel);

// Its own spill bytes and those of its callees together, or UNKNOWN.
int64_t kernel_all_spill_stores(const Kernel *kernel);
int64_t kernel_all_spill_loads(const Kernel *kernel);
// False if they are unknown, or only a lower bound.
bool kernel_spills_are_known(const Kernel *kernel);
