// Writes down which products ptxas fused in the original, and rounds all other arithmetic.
//
//     mul.f32 %p, %a, %b;          mov.f32 %s0, %a;  mov.f32 %s1, %b;  mul.rn.f32 %p, %a, %b;
//     mul.f32 %q, %c, %d;    =>    mul.rn.f32 %q, %c, %d;
//     sub.f32 %r, %q, %p;          neg.f32 %s2, %s0;  fma.rn.f32 %r, %s2, %s1, %q;
//
// It is safe because optimize/fusion.c has read these pins from the original's machine code, and ptxas
// neither fuses nor splits scalar arithmetic that has a rounding mode. The factors are copied where the
// product stood, since they may be overwritten or out of scope at the sum. ptxas removes the copies and the
// unused product.
#include "passes/pin_fusion.h"

#include "ptx/builder.h"
#include "ptx/instruction.h"

typedef struct {
    Name of[2];
} Factors;

static int bits_of(const PtxStatement *statement) {
    return 8 * ptx_type(statement, 0).bytes;
}

// ".ftz.f32"
static Str modifiers_of(const PtxStatement *statement) {
    return str_drop(statement->opcode, statement->mnemonic.size);
}

static Name write_negation(Builder *builder, int bits, Str operand) {
    Name negated = builder_scratch(builder, bits / 8);
    emit(builder, NULL, "neg.f%d %s, %.*s", bits, negated.text, STR_ARG(operand));
    return negated;
}

static void write_fma(Builder *builder, const PtxStatement *sum, const Pin *pin, Factors factors) {
    bool subtracts = sum->op == OP_SUB;
    if (pin->is_negated != (subtracts && pin->operand == 2))
        factors.of[0] = write_negation(builder, bits_of(sum), str_of(factors.of[0].text));
    Str addend = sum->operands[3 - pin->operand].text;
    Name negated;
    if (subtracts && pin->operand == 1) {
        negated = write_negation(builder, bits_of(sum), addend);
        addend = str_of(negated.text);
    }
    emit(builder, sum, "fma.rn%.*s %.*s, %s, %s, %.*s", STR_ARG(modifiers_of(sum)),
         STR_ARG(sum->operands[0].text), factors.of[0].text, factors.of[1].text, STR_ARG(addend));
}

PassOutput pin_fusion(const PassInput *input) {
    Arena *arena = input->arena;
    const PtxFunction *function = input->function;
    const Pin *pins = input->pins;
    Builder builder = {.function = function, .tag = "pin"};
    const PtxStatement *statements = function->statements.items;
    // A sum may stand before its product in the text.
    Factors **factors = ARENA_ARRAY(arena, Factors *, function->statements.count);
    for (size_t i = 0; i < function->statements.count; i++) {
        if (pins[i].action != PIN_FACTOR) continue;
        factors[i] = ARENA_NEW(arena, Factors);
        for (int k = 0; k < 2; k++)
            factors[i]->of[k] = builder_scratch(&builder, bits_of(&statements[i]) / 8);
    }
    for (size_t i = 0; i < function->statements.count; i++) {
        const PtxStatement *statement = &statements[i];
        for (int k = 0; factors[i] && k < 2; k++)
            emit(&builder, NULL, "mov.f%d %s, %.*s", bits_of(statement), factors[i]->of[k].text,
                 STR_ARG(statement->operands[k + 1].text));
        if (pins[i].action == PIN_FUSE)
            write_fma(&builder, statement, &pins[i], *factors[pins[i].product]);
        else if (pins[i].action != PIN_LEAVE)
            builder_copy_rounded(&builder, statement);
        else
            builder_copy(&builder, statement);
    }
    return (PassOutput){.text = builder_finish(&builder, arena, function->header)};
}
