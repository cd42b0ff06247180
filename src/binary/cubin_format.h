// The parts of the cubin format that need no knowledge of functions: attribute records, and the target.
#pragma once
#include "binary/cubin.h"
#include "binary/elf_view.h"

// The ids that NVIDIA's tools call EIATTR_*.
enum {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_REQUIRED_THREADS = 0x10,
    ATTRIBUTE_FRAME_SIZE = 0x11,
    ATTRIBUTE_STACK_SIZE = 0x12,
    ATTRIBUTE_PARAMETER_SIZE = 0x19,
    ATTRIBUTE_REGISTER_CAP = 0x1b,
    ATTRIBUTE_EXITS = 0x1c,
    ATTRIBUTE_REGISTER_COUNT = 0x2f,
    ATTRIBUTE_CLUSTER_SIZE = 0x3d,
    ATTRIBUTE_MAX_CLUSTER_BLOCKS = 0x3f,
    ATTRIBUTE_BARRIERS = 0x4c,
    ATTRIBUTE_SETS_REGISTERS = 0x54,
    ATTRIBUTE_ANNOTATIONS = 0x55,
    ATTRIBUTE_BLOCKS_ARE_CLUSTERS = 0x5b,
};

typedef struct {
    int id;
    int value;   // of the short formats
    Str payload; // of the long format
} Attribute;

// Takes the next record from `rest`. At the end it returns false; if `rest` is not empty then, the
// last record ran past it.
bool attribute_next(Str *rest, Attribute *attribute);

// ABI 7 is what CUDA 12 and older write for sm_90 and older.
bool cubin_has_old_abi(const ElfView *elf);

// Fills in the architecture, the toolkit and whether the code is linked.
void cubin_read_target(const ElfView *elf, Cubin *cubin);

// "-arch sm_90a -m 64"; empty if the cubin does not say.
Str cubin_assembler_options(const ElfView *elf);
