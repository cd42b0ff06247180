// What the wrapper tells the runtime about one object's variants. It holds no pointer, so that the wrapper
// can write it out as bytes. Both sides come from one build of kernfit, so it needs no version.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_VARIANTS = 3, MOST_PARAMETERS = 256, NO_CARVEOUT = -1 };

// Bytes of an argument that a specialised variant was built for.
typedef struct {
    uint16_t position, offset;
    uint16_t bytes, is_member;
    unsigned char value[8];
} RequiredArgument;

// One variant, for one architecture.
typedef struct {
    uint32_t kernel, symbol; // offsets of the original's name and of its own
    int32_t arch;
    int32_t parameter_count; // of the original; with a slab, the variant has one more
    int32_t slab_bytes;      // for each warp
    // A first launch may take it if an SM then holds this many warps, or as many as with the original.
    // 0 if it must be measured first.
    int32_t start_warps;
    int32_t is_likely;   // the code suggests that it wins
    int32_t gain;        // how many times as fast the cost model expects it to be, rounded down
    int32_t needs_cache; // it gathers from global memory, so a smaller carve-out may pay
    int32_t is_planned;  // by a plan or --place: it runs untimed
    int32_t planned_threads, planned_carveout; // the block that a plan is for, or 0 for any
    // A specialised variant is wrong for any launch that lacks these.
    uint32_t required_block[3];                           // zeros for any
    uint32_t required_arguments, required_argument_count; // the offset of a list
    // A device link keeps one of a template's copies, perhaps not ours. For such a kernel, these describe
    // the original's machine code; else they are 0.
    uint32_t code_bytes, code_hash;
    uint32_t relocations, relocation_count; // the offset of a sorted list of where the link changes that code
} VariantRecord;

// Sorted by kernel, and then with specialised variants and the likeliest first. Offsets count from the
// table's start.
typedef struct {
    uint32_t count;
    VariantRecord records[];
} VariantTable;

static inline const char *table_text(const VariantTable *table, uint32_t offset) {
    return (const char *)table + offset;
}

static inline bool record_is_specialised(const VariantRecord *record) {
    return record->required_argument_count || record->required_block[0];
}

// Where the slab starts in a block's shared memory, of which `used` bytes are static or the launch's own.
static inline uint64_t slab_start(uint64_t used, uint64_t slab_bytes) {
    enum { SLAB_ALIGNMENT = 128 };
    return slab_bytes ? (used + SLAB_ALIGNMENT - 1) / SLAB_ALIGNMENT * SLAB_ALIGNMENT : used;
}

// FNV-1a of machine code, without the 16-byte instructions that hold a relocation.
static inline uint32_t hash_machine_code(const unsigned char *code, size_t bytes, const uint32_t *relocations,
                                         size_t relocation_count) {
    uint32_t hash = 2166136261U;
    size_t next = 0;
    for (size_t i = 0; i < bytes; i++) {
        while (next < relocation_count && relocations[next] / 16 < i / 16) next++;
        if (next == relocation_count || relocations[next] / 16 != i / 16) hash = (hash ^ code[i]) * 16777619U;
    }
    return hash;
}
