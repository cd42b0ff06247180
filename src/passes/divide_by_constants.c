// Turns an integer division by a constant into a multiply. nvcc does that where the constant stands in the
// source, and ptxas never does.
//
//   mov.b32 %r1, 56;                    mul.hi.s32 %q, %r2, 0x92492493;  add.s32 %q, %q, %r2;  shr.s32 %q,
//   %q, 5; div.s32 %r3, %r2, %r1;        =>    shr.u32 %s, %r2, 31;  add.s32 %r3, %q, %s;
//
// Safe because the multipliers are Granlund and Montgomery's, which give the exact quotient of every
// dividend. It comes after unrolling, which can evaluate a division but not the high half of a 64-bit
// product.
#include "passes/pass.h"
#include "ptx/instruction.h"

#include <inttypes.h>

__extension__ typedef unsigned __int128 Wide;

typedef struct {
    Builder *builder;
    int bits;
    const char *dividend;
    uint64_t magnitude; // of the divisor
    int log;            // of that, rounded up
} Division;

static Name scratch(const Division *division) {
    return builder_scratch(division->builder, division->bits / 8);
}

// `kind` is 's' or 'u'.
static Name with_number(const Division *division, const char *mnemonic, char kind, const char *operand,
                        uint64_t number) {
    Name result = scratch(division);
    emit(division->builder, NULL, "%s.%c%d %s, %s, 0x%" PRIx64, mnemonic, kind, division->bits, result.text,
         operand, bits_unsigned(number, division->bits / 8));
    return result;
}

static Name with_register(const Division *division, const char *mnemonic, const char *left,
                          const char *right) {
    Name result = scratch(division);
    emit(division->builder, NULL, "%s.s%d %s, %s, %s", mnemonic, division->bits, result.text, left, right);
    return result;
}

static Name unsigned_quotient(const Division *division) {
    const char *n = division->dividend;
    uint64_t d = division->magnitude, log = (uint64_t)division->log;
    if (d <= 1 || !(d & (d - 1))) return with_number(division, "shr", 'u', n, log);
    Wide power = (Wide)1 << (division->bits + log - 1), multiplier = power / d + 1;
    if (multiplier * d - power <= (Wide)1 << (log - 1))
        return with_number(division, "shr", 'u',
                           with_number(division, "mul.hi", 'u', n, (uint64_t)multiplier).text, log - 1);
    // The multiplier needs one bit more than a register has.
    multiplier = ((((Wide)1 << log) - d) << division->bits) / d + 1;
    Name high = with_number(division, "mul.hi", 'u', n, (uint64_t)multiplier);
    Name half = with_number(division, "shr", 'u', with_register(division, "sub", n, high.text).text, 1);
    return with_number(division, "shr", 'u', with_register(division, "add", half.text, high.text).text,
                       log - 1);
}

// By the divisor's magnitude.
static Name signed_quotient(const Division *division) {
    const char *n = division->dividend;
    uint64_t d = division->magnitude, log = (uint64_t)division->log, top = (uint64_t)division->bits - 1;
    if (d <= 1) return with_number(division, "shr", 's', n, 0);
    if (!(d & (d - 1))) {
        Name bias =
            with_number(division, "shr", 'u', with_number(division, "shr", 's', n, top).text, top + 1 - log);
        return with_number(division, "shr", 's', with_register(division, "add", n, bias.text).text, log);
    }
    Name high = with_number(division, "mul.hi", 's', n, (uint64_t)(((Wide)1 << (top + log)) / d + 1));
    Name floor =
        with_number(division, "shr", 's', with_register(division, "add", high.text, n).text, log - 1);
    return with_register(division, "add", floor.text, with_number(division, "shr", 'u', n, top).text);
}

static void write_division(Builder *builder, const PtxStatement *statement, const char *dividend,
                           uint64_t divisor) {
    PtxType type = ptx_type(statement, 0);
    bool is_negative = type.kind == 's' && bits_signed(divisor, type.bytes) < 0;
    Division division = {builder, 8 * type.bytes, dividend,
                         bits_unsigned(is_negative ? 0 - divisor : divisor, type.bytes), 0};
    while ((Wide)1 << division.log < division.magnitude) division.log++;
    Name quotient = type.kind == 's' ? signed_quotient(&division) : unsigned_quotient(&division);
    Str target = statement->operands[0].text;
    if (statement->op == OP_DIV) {
        emit(builder, statement, "%s%d %.*s, %s", is_negative ? "neg.s" : "mov.b", division.bits,
             STR_ARG(target), quotient.text);
        return;
    }
    Name multiple = with_number(&division, "mul.lo", 's', quotient.text, division.magnitude);
    emit(builder, statement, "sub.s%d %.*s, %s, %s", division.bits, STR_ARG(target), dividend, multiple.text);
}

// 0 unless it divides a register by a constant.
static uint64_t known_divisor(const PtxStatement *statement, const Value *constants) {
    if (!statement->is_known || !ptx_is(statement, "div rem") || !ptx_has(statement, "s32 u32 s64 u64") ||
        ptx_register_at(statement, 1) == NONE)
        return 0;
    PtxType type = ptx_type(statement, 0);
    Value divisor = operand_value(&statement->operands[2], type, constants);
    return divisor.is_known ? bits_unsigned(divisor.bits, type.bytes) : 0;
}

PassOutput divide_by_constants(const PassInput *input) {
    if (!input->recipe->constants) return (PassOutput){0};
    const PtxFunction *function = input->function;
    const Value *constants = ptx_constants(input->arena, function, NULL);
    Builder builder = {.function = function, .tag = "divide"};
    bool has_changed = false;
    VEC_EACH (statement, &function->statements) {
        uint64_t divisor = known_divisor(statement, constants);
        has_changed |= divisor != 0;
        if (divisor)
            write_division(
                &builder, statement,
                arena_copy(input->arena, statement->operands[1].text.data, statement->operands[1].text.size),
                divisor);
        else
            builder_copy(&builder, statement);
    }
    Str text = builder_finish(&builder, input->arena, function->header);
    return (PassOutput){.text = has_changed ? text : (Str){0}};
}
