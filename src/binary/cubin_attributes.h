// The records of a cubin's .nv.info sections. All is in this header, for the library of `jit` to use too.
#pragma once
#include "binary/bytes.h"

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
static inline bool attribute_next(Str *rest, Attribute *attribute) {
    enum { FORMAT_BYTE = 2, FORMAT_PAYLOAD = 4, RECORD_BYTES = 4 };
    uint8_t head[RECORD_BYTES];
    if (!bytes_copy(*rest, 0, head, sizeof head)) return false;
    *attribute = (Attribute){.id = head[1], .value = head[0] == FORMAT_BYTE ? head[2] : bytes_u16(*rest, 2)};
    if (head[0] == FORMAT_PAYLOAD && !bytes_slice(*rest, sizeof head, attribute->value, &attribute->payload))
        return false;
    *rest = str_drop(*rest, sizeof head + attribute->payload.size);
    return true;
}
