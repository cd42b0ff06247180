#include "binary/sass_float.h"

#include "base/vec.h"
#include "binary/bytes.h"

// An instruction's low 9 bits are its operation, and the next 3 say which operands are not registers.
enum { FMUL = 0x20, FADD = 0x21, FFMA = 0x23, DMUL = 0x28, DADD = 0x29, DFMA = 0x2b };
// These compute once for the whole warp, in registers of their own.
enum { FIRST_UNIFORM_ARCH = 120, UFADD = 0x54, UFFMA = 0x55, UFMUL = 0x56 };
enum { ADDEND_IS_LITERAL = 2, ADDEND_IS_CONSTANT = 3, ADDEND_IS_UNIFORM = 7 };
enum { UNSCALED = 4, ZERO_REGISTER = 255 };

bool sass_float_is_decoded(int arch) {
    // Those whose machine code is known to have the encoding above. On any other, no kernel is pinned.
    static const int checked[] = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};
    for (size_t i = 0; i < COUNT_OF(checked); i++)
        if (checked[i] == arch) return true;
    return false;
}

static SassFloatKind kind_of(unsigned operation, unsigned scale) {
    switch (operation) {
    case FADD:
    case DADD:
    case UFADD: return SASS_ADD;
    case FMUL:
    case UFMUL: return scale == UNSCALED ? SASS_MULTIPLY : SASS_SCALED_MULTIPLY;
    case DMUL: return SASS_MULTIPLY;
    case FFMA:
    case DFMA:
    case UFFMA: return SASS_FMA;
    default: return SASS_OTHER;
    }
}

// The commonest only: comparisons, uniform arithmetic, stores and jumps.
static bool writes_no_register(unsigned operation) {
    static const struct {
        unsigned first, last;
    } ranges[] = {{0x0b, 0x0c},   {0x1c, 0x1c},   {0x2a, 0x2a},   {0x49, 0x4a},
                  {0x4d, 0x5f},   {0x80, 0xcf},   {0x102, 0x102}, {0x118, 0x11d},
                  {0x141, 0x15f}, {0x185, 0x188}, {0x1ac, 0x1ac}, {0x1c3, 0x1c3}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (operation >= ranges[i].first && operation <= ranges[i].last) return true;
    return false;
}

SassFloat sass_float_at(int arch, Str code, uint64_t offset) {
    uint32_t low = bytes_u32(code, offset), high = bytes_u32(code, offset + 8);
    unsigned operation = low & 0x1ffU, form = low >> 9U & 7U, addend = high & 0xffU;
    bool is_uniform = operation >= UFADD && operation <= UFMUL;
    SassFloat found = {kind_of(operation, high >> 20U & 7U), (int)(low >> 16U & 0xffU), SASS_NO_REGISTER};
    if (writes_no_register(operation)) found.result = SASS_NO_REGISTER;
    if (is_uniform && arch < FIRST_UNIFORM_ARCH)
        found.kind = SASS_OTHER;
    else if (!is_uniform && found.kind == SASS_FMA && addend != ZERO_REGISTER && form != ADDEND_IS_LITERAL &&
             form != ADDEND_IS_CONSTANT && form != ADDEND_IS_UNIFORM)
        found.addend = (int)addend;
    return found;
}
