// The values that a specialised variant is built for, and their fields in a plan:
//
//   arg3=9  arg0+8:2=-1  blockdim=16x16x1
//
// The parameter at position 3, counted from 0, is 9. The 2 bytes at offset 8 of the first are -1.
#pragma once
#include "base/error.h"
#include "base/str.h"
#include "base/vec.h"

typedef struct {
    int position;
    int offset, bytes; // of a member; both are 0 for the whole parameter
    uint64_t value;    // in two's complement, if it is negative
    bool is_negative;
} ConstantArgument;

typedef struct {
    VEC(ConstantArgument) arguments; // by position and offset
    int block[3];                    // x, y and z; zeros for any block
} Constants;

static inline bool constants_any(const Constants *constants) {
    return constants->arguments.count || constants->block[0];
}

// 0 for any block.
static inline int constants_threads(const Constants *constants) {
    return constants->block[0] * constants->block[1] * constants->block[2];
}

// Keeps them in order.
void constants_add(Arena *arena, Constants *constants, ConstantArgument argument);
// The value that `bytes` bytes hold, as a negative number if their top bit is set and they are 4 or 8.
void constant_set_bits(ConstantArgument *argument, uint64_t bits, int bytes);
// Whether its value is a signed or an unsigned number of that size.
bool constant_fits(const ConstantArgument *argument, int bytes);
bool constants_equal(const Constants *a, const Constants *b);

// "arg3" or "arg0+8:2"
const char *constant_name(Arena *arena, const ConstantArgument *argument);
bool constant_name_read(Str name, ConstantArgument *argument);
// "-1"
const char *constant_value_text(Arena *arena, const ConstantArgument *argument);
// All their fields; empty if there are none.
const char *constants_text(Arena *arena, const Constants *constants);

bool constants_has_field(Str key);
bool constants_read_field(Arena *arena, Str key, Str value, Constants *constants, Error *error);
