// Puts constants in place of the loads of some arguments, and of the block's sides.
//
//   ld.param.u32 %r1, [k_param_3];         mov.b32 %r1, 9;
//   mov.u32 %r2, %ntid.x;            =>    mov.b32 %r2, 128;
//   cvt.rn.f32.s32 %f1, %r1;               xor.b32 %s, %r1, %zero;  cvt.rn.f32.s32 %f1, %s;
//
// Safe because the runtime launches the variant only with these values, which a kernel cannot change. A read
// that is not recognised stays, and finds the same value.
//
// ptxas computes some operations differently once it knows an operand. Those operands are shielded: combined
// with a zero that no compiler can see, since it is an argument, loaded, less its own value.
// optimize/shields.c says which. All arithmetic must have its rounding written down too.
#include "passes/specialise.h"

#include "analysis/arguments.h"
#include "ptx/instruction.h"

#include <inttypes.h>

bool can_shield(const PtxRegister *reg) {
    return !reg->is_vector && reg->type.kind != 'p' && reg->type.bytes >= 2 && reg->type.bytes <= 8;
}

// The stack copy of a struct must stay a copy, for parameter_in_place.
static bool is_only_stored(const PtxFunction *kernel, int reg) {
    VEC_EACH (use, &kernel->registers.items[reg].uses)
        if (kernel->statements.items[*use].op != OP_ST) return false;
    return true;
}

static Value argument_value(const PtxFunction *kernel, const Constants *given, int position, int64_t offset,
                            PtxType type) {
    VEC_EACH (constant, &given->arguments) {
        int64_t inside = offset - constant->offset;
        if (constant->position != position || inside < 0 ||
            inside + type.bytes >
                (constant->bytes ? constant->bytes : kernel->variables.items[position].bytes))
            continue;
        uint64_t bits = constant->value >> 8 * inside;
        return value_of(type.kind == 's' ? (uint64_t)bits_signed(bits, type.bytes)
                                         : bits_unsigned(bits, type.bytes));
    }
    return (Value){0};
}

Value specialised_value(const PtxFunction *kernel, const Value *constants, const Constants *given,
                        const PtxStatement *statement, int element) {
    int side = block_side_read_by(statement), position = 0;
    int64_t offset = 0;
    if (side == NONE && !argument_load_place(kernel, constants, statement, &position, &offset))
        return (Value){0};
    int reg = element < ptx_vector_width(statement) ? argument_load_register(statement, element) : NONE;
    if (reg == NONE || !can_shield(&kernel->registers.items[reg])) return (Value){0};
    // Under .reqntid ptxas knows the block already, and a shield would hide what the original saw.
    if (side != NONE)
        return given->block[side] && kernel->max_threads != 1 && !str_contains(kernel->header, ".reqntid")
                   ? value_of((uint64_t)given->block[side])
                   : (Value){0};
    PtxType type = ptx_type(statement, 0);
    return is_only_stored(kernel, reg)
               ? (Value){0}
               : argument_value(kernel, given, position, offset + (int64_t)element * type.bytes, type);
}

typedef struct {
    Builder builder;
    const Constants *given;
    const Value *constants;
    Name zeros[3]; // of 2, 4 and 8 bytes
} Writer;

static void write_zeros(Writer *writer) {
    Builder *builder = &writer->builder;
    for (int i = 0; i < 3; i++) writer->zeros[i] = builder_scratch(builder, 2 << i);
    const char *zero = writer->zeros[1].text;
    const ConstantArgument *first = writer->given->arguments.count ? writer->given->arguments.items : NULL;
    if (first)
        emit(builder, NULL, "ld.param.u8 %s, [%.*s+%d]", zero,
             STR_ARG(builder->function->variables.items[first->position].name), first->offset);
    else
        emit(builder, NULL, "mov.u32 %s, %%ntid.x", zero);
    emit(builder, NULL, "sub.s32 %s, %s, %d", zero, zero,
         first ? (int)(first->value & UINT8_MAX) : writer->given->block[0]);
    emit(builder, NULL, "cvt.u16.u32 %s, %s", writer->zeros[0].text, zero);
    emit(builder, NULL, "cvt.s64.s32 %s, %s", writer->zeros[2].text, zero);
}

static void write_shielded(Writer *writer, Arena *arena, const PtxStatement *statement, unsigned positions) {
    Builder *builder = &writer->builder;
    Buffer operands = {0};
    for (int i = 0; i < statement->operand_count; i++) {
        const PtxOperand *operand = &statement->operands[i];
        buffer_puts(&operands, i ? ", " : "");
        if (!(positions >> i & 1U)) {
            buffer_add(&operands, operand->text);
            continue;
        }
        int bytes = builder->function->registers.items[operand->reg].type.bytes;
        Name hidden = builder_scratch(builder, bytes);
        emit(builder, NULL, "xor.b%d %s, %.*s, %s", 8 * bytes, hidden.text, STR_ARG(operand->text),
             writer->zeros[bytes / 4].text);
        buffer_puts(&operands, hidden.text);
    }
    emit(builder, statement, "%.*s %s", STR_ARG(statement->opcode), buffer_finish(&operands, arena).data);
}

static bool is_replaced(const Writer *writer, const PtxStatement *statement) {
    for (int i = 0; statement->kind == PTX_INSTRUCTION && i < ptx_vector_width(statement); i++)
        if (specialised_value(writer->builder.function, writer->constants, writer->given, statement, i)
                .is_known)
            return true;
    return false;
}

// The other elements of a vector are loaded one by one.
static void write_replaced(Writer *writer, const PtxStatement *statement) {
    Builder *builder = &writer->builder;
    const PtxFunction *kernel = builder->function;
    PtxType type = ptx_type(statement, 0);
    for (int i = 0; i < ptx_vector_width(statement); i++) {
        int index = argument_load_register(statement, i), position = 0;
        if (index == NONE) continue;
        const PtxRegister *reg = &kernel->registers.items[index];
        Value value = specialised_value(kernel, writer->constants, writer->given, statement, i);
        int64_t offset = 0;
        if (value.is_known)
            emit(builder, statement, "mov.b%d %.*s, %" PRId64, 8 * reg->type.bytes, STR_ARG(reg->name),
                 bits_signed(value.bits, reg->type.bytes));
        else if (argument_load_place(kernel, writer->constants, statement, &position, &offset))
            emit(builder, statement, "ld.param.%c%d %.*s, [%.*s+%" PRId64 "]", type.kind, 8 * type.bytes,
                 STR_ARG(reg->name), STR_ARG(kernel->variables.items[position].name),
                 offset + (int64_t)i * type.bytes);
    }
}

PassOutput specialise(const PassInput *input) {
    const PtxFunction *kernel = input->function;
    size_t count = kernel->statements.count;
    Writer writer = {{.function = kernel, .tag = "spec"},
                     input->recipe->constants,
                     .constants = ptx_constants(input->arena, kernel, NULL)};
    bool has_shield = false, has_replaced = false;
    for (size_t i = 0; input->shields && i < count; i++) has_shield |= input->shields[i] != 0;
    if (has_shield) write_zeros(&writer);
    for (size_t i = 0; i < count; i++) {
        const PtxStatement *statement = &kernel->statements.items[i];
        if (is_replaced(&writer, statement)) {
            write_replaced(&writer, statement);
            has_replaced = true;
        } else if (has_shield && input->shields[i]) {
            write_shielded(&writer, input->arena, statement, input->shields[i]);
        } else if (!is_load_hint(statement) || i + 1 == count || !is_replaced(&writer, statement + 1)) {
            builder_copy(&writer.builder, statement);
        }
    }
    Str text = builder_finish(&writer.builder, input->arena, kernel->header);
    return has_replaced ? (PassOutput){.text = text}
                        : (PassOutput){.refusal = reason_of(REASON_NOTHING_CONSTANT)};
}
