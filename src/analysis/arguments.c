#include "analysis/arguments.h"

#include "ptx/instruction.h"

#include <stdlib.h>

// What is known of a register.
enum {
    IS_BASED = 1 << 0,   // computed from something that is surely an address
    IS_POINTER = 1 << 1, // becomes an address, or is held against one
    IS_NUMBER = 1 << 2,  // goes into arithmetic that no address does
    IS_FLOAT = 1 << 3,
};

typedef struct {
    Arena *arena;
    const PtxFunction *function;
    unsigned char *flags; // for each register
    IntVec pending;
} Uses;

int argument_load_register(const PtxStatement *load, int index) {
    const PtxOperand *target = &load->operands[0];
    if (target->kind == PTX_VECTOR) target = index < target->count ? &target->items[index] : NULL;
    return target && target->kind == PTX_REGISTER ? target->reg : NONE;
}

// nvcc reaches a large struct through a register: mov.b64 %rd1, param;  add.s64 %rd2, %rd1, 16;
static int parameter_behind(const PtxFunction *kernel, const Value *constants, const PtxOperand *operand,
                            int64_t *offset) {
    enum { LONGEST_CHAIN = 8, FARTHEST = 1 << 20 };
    for (int step = 0; step < LONGEST_CHAIN && llabs(operand->value / FARTHEST) == 0; step++) {
        *offset += operand->value;
        if (operand->reg == NONE) return operand->variable;
        const PtxStatement *source = ptx_only_definition(kernel, operand->reg);
        if (!source || !source->is_known || source->guard != NONE || !ptx_is(source, "mov add") ||
            ptx_register_at(source, 0) == NONE || !ptx_has_only(source, ""))
            break;
        if (source->op == OP_ADD) {
            Value added = operand_value(&source->operands[2], ptx_type(source, 0), constants);
            if (!added.is_known || added.bits >= FARTHEST) break;
            *offset += (int64_t)added.bits;
        }
        operand = &source->operands[1];
        if (operand->kind != PTX_REGISTER && operand->kind != PTX_SYMBOL) break;
    }
    return NONE;
}

bool argument_load_place(const PtxFunction *kernel, const Value *constants, const PtxStatement *statement,
                         int *position, int64_t *offset) {
    if (statement->op != OP_LD || !statement->is_known || ptx_space(statement) != PTX_PARAM ||
        !ptx_address(statement))
        return false;
    int bytes = ptx_type(statement, 0).bytes;
    *offset = 0;
    *position = parameter_behind(kernel, constants, ptx_address(statement), offset);
    return *position != NONE && kernel->variables.items[*position].statement == NONE && bytes >= 1 &&
           bytes <= 8 && *offset >= 0 && *offset % bytes == 0 &&
           *offset + (int64_t)bytes * ptx_vector_width(statement) <= kernel->variables.items[*position].bytes;
}

int block_side_read_by(const PtxStatement *statement) {
    if (statement->op != OP_MOV || !statement->is_known || ptx_register_at(statement, 0) == NONE) return NONE;
    Str source = statement->operands[1].text;
    return str_in(source, "%ntid.x %ntid.y %ntid.z") ? source.data[source.size - 1] - 'x' : NONE;
}

bool reads_block_sides(const PtxFunction *function) {
    VEC_EACH (statement, &function->statements)
        if (block_side_read_by(statement) != NONE) return true;
    return false;
}

static void mark(Uses *uses, int reg, unsigned flag) {
    if (reg == NONE || uses->flags[reg] & flag || uses->function->registers.items[reg].type.kind == 'p')
        return;
    uses->flags[reg] |= flag;
    VEC_PUSH(uses->arena, &uses->pending, reg);
}

static bool has(const Uses *uses, int reg, unsigned flag) {
    return reg != NONE && uses->flags[reg] & flag;
}

// Whether an address in that operand is still one in the result.
static bool keeps_address(const PtxStatement *statement, int position) {
    if (statement->op == OP_MAD) return position == 3;
    if (statement->op == OP_SUB) return position == 1;
    return ptx_is(statement, "mov add selp and or cvta");
}

static void mark_based(Uses *uses) {
    const PtxFunction *function = uses->function;
    VEC_EACH (statement, &function->statements) {
        bool names_variable = statement->op == OP_MOV && statement->operand_count == 2 &&
                              statement->operands[1].kind == PTX_SYMBOL &&
                              !str_starts_with(statement->operands[1].text, "%");
        const PtxOperand *address = statement->op == OP_LD ? ptx_address(statement) : NULL;
        if (names_variable || statement->op == OP_CVTA ||
            (address && address->variable != NONE && function->variables.items[address->variable].is_pointer))
            mark(uses, ptx_register_at(statement, 0), IS_BASED);
    }
    while (uses->pending.count) {
        int reg = uses->pending.items[--uses->pending.count];
        VEC_EACH (use, &function->registers.items[reg].uses) {
            const PtxStatement *user = &function->statements.items[*use];
            // The difference of two addresses is a number.
            if (user->op == OP_SUB && has(uses, ptx_register_at(user, 2), IS_BASED)) continue;
            for (int i = 1; i < user->operand_count; i++)
                if (ptx_register_at(user, i) == reg && keeps_address(user, i))
                    mark(uses, ptx_register_at(user, 0), IS_BASED);
        }
    }
}

static bool operand_passes(const Uses *uses, const PtxStatement *statement, int position, unsigned flag) {
    if (flag == IS_FLOAT) return ptx_is(statement, "mov selp");
    if (flag == IS_NUMBER) return ptx_is(statement, "mov add sub selp and or mad");
    // What is added to an address is an offset.
    bool is_offset = ptx_is(statement, "add and or") && position <= 2 &&
                     has(uses, ptx_register_at(statement, 3 - position), IS_BASED);
    return keeps_address(statement, position) && !is_offset;
}

static void spread_backward(Uses *uses, unsigned flag) {
    const PtxFunction *function = uses->function;
    while (uses->pending.count) {
        int reg = uses->pending.items[--uses->pending.count];
        VEC_EACH (definition, &function->registers.items[reg].definitions) {
            const PtxStatement *source = &function->statements.items[*definition];
            for (int i = 1; i < source->operand_count; i++) {
                if (!operand_passes(uses, source, i, flag)) continue;
                mark(uses, ptx_register_at(source, i), flag);
                for (int item = 0; item < source->operands[i].count; item++)
                    mark(uses, source->operands[i].items[item].reg, flag);
            }
        }
    }
}

static void mark_pointers(Uses *uses) {
    VEC_EACH (statement, &uses->function->statements) {
        const PtxOperand *address = ptx_address(statement);
        if (address) mark(uses, address->reg, IS_POINTER);
        if (statement->op == OP_CVTA) mark(uses, ptx_register_at(statement, 1), IS_POINTER);
        if (statement->op == OP_CALL || ptx_does(statement, DOES_TEXTURE))
            VEC_EACH (reg, &statement->reads)
                if (uses->function->registers.items[*reg].type.bytes == 8) mark(uses, *reg, IS_POINTER);
    }
    spread_backward(uses, IS_POINTER);
    // The end of a range may only ever be compared with its start, or have that taken from it.
    VEC_EACH (statement, &uses->function->statements)
        for (int i = 1; i <= 2 && ptx_is(statement, "setp sub"); i++)
            if (has(uses, ptx_register_at(statement, 3 - i), IS_BASED | IS_POINTER) &&
                ptx_type(statement, 0).bytes == 8 && (statement->op == OP_SETP || i == 1))
                mark(uses, ptx_register_at(statement, i), IS_POINTER);
    spread_backward(uses, IS_POINTER);
}

static bool needs_number(const Uses *uses, const PtxStatement *statement, int position) {
    if (statement->op == OP_SETP)
        return ptx_has(statement, "lt le gt ge") || ptx_register_at(statement, 3 - position) != NONE ||
               (position <= 2 && statement->operands[3 - position].value);
    if (statement->op == OP_ADD) return has(uses, ptx_register_at(statement, 3 - position), IS_BASED);
    return ptx_is(statement, "mul shl shr div rem cvt min max neg abs") ||
           (statement->op == OP_MAD && position < 3);
}

static bool needs_float(const Uses *uses, const PtxStatement *statement, int position) {
    (void)uses, (void)position;
    return ptx_type(statement, statement->op == OP_CVT).kind == 'f';
}

static void mark_operands(Uses *uses, bool (*test)(const Uses *, const PtxStatement *, int), unsigned flag) {
    VEC_EACH (statement, &uses->function->statements)
        for (int i = 1; statement->is_known && i < statement->operand_count; i++)
            if (test(uses, statement, i)) mark(uses, ptx_register_at(statement, i), flag);
    spread_backward(uses, flag);
}

static void classify(const Uses *uses, Argument *argument) {
    unsigned flags = 0;
    VEC_EACH (reg, &argument->registers) flags |= uses->flags[*reg];
    if (flags & IS_FLOAT)
        argument->kind = ARGUMENT_FLOAT;
    else if (flags & (IS_POINTER | IS_BASED) || (argument->bytes == 8 && !(flags & IS_NUMBER)))
        argument->kind = ARGUMENT_POINTER;
}

static int by_place(const void *left, const void *right) {
    const Argument *a = left, *b = right;
    return a->position != b->position ? a->position - b->position
           : a->offset != b->offset   ? a->offset - b->offset
                                      : b->bytes - a->bytes;
}

// One for each element of each load.
static Arguments list_loads(Arena *arena, Uses *uses, const Value *constants) {
    const PtxFunction *kernel = uses->function;
    Arguments loads = {0};
    VEC_EACH (statement, &kernel->statements) {
        int position = 0, bytes = ptx_type(statement, 0).bytes;
        int64_t offset = 0;
        if (!argument_load_place(kernel, constants, statement, &position, &offset)) continue;
        const PtxVariable *parameter = &kernel->variables.items[position];
        for (int i = 0; i < ptx_vector_width(statement); i++) {
            int reg = argument_load_register(statement, i);
            if (reg == NONE || !kernel->registers.items[reg].uses.count) continue;
            if (ptx_type(statement, 0).kind == 'f') uses->flags[reg] |= IS_FLOAT;
            Argument load = {.position = position, .offset = (int)offset + i * bytes, .bytes = bytes};
            // Of a plain integer, the kernel may load only the low bytes.
            if (!parameter->is_array && parameter->bytes <= 8)
                load.offset = 0, load.bytes = (int)parameter->bytes;
            load.is_whole = load.bytes == parameter->bytes;
            VEC_PUSH(arena, &load.registers, reg);
            VEC_PUSH(arena, &loads, load);
        }
    }
    if (loads.count) qsort(loads.items, loads.count, sizeof(Argument), by_place);
    return loads;
}

static int64_t *lay_out_parameters(Arena *arena, const PtxFunction *kernel) {
    int count = ptx_parameter_count(kernel);
    int64_t *starts = ARENA_ARRAY(arena, int64_t, (size_t)count), end = 0;
    for (int i = 0; i < count; i++) {
        const PtxVariable *parameter = &kernel->variables.items[i];
        starts[i] = (end + parameter->alignment - 1) / parameter->alignment * parameter->alignment;
        end = starts[i] + parameter->bytes;
    }
    return starts;
}

Arguments arguments_find(Arena *arena, const PtxFunction *kernel, const Value *constants) {
    Arena scratch = {0};
    Uses uses = {&scratch, kernel, ARENA_ARRAY(&scratch, unsigned char, kernel->registers.count), {0}};
    mark_based(&uses);
    mark_pointers(&uses);
    mark_operands(&uses, needs_number, IS_NUMBER);
    mark_operands(&uses, needs_float, IS_FLOAT);
    Arguments loads = list_loads(arena, &uses, constants), arguments = {0};
    const int64_t *starts = lay_out_parameters(&scratch, kernel);
    // Loads are aligned to their sizes, so of two that overlap, the wider holds the other.
    VEC_EACH (load, &loads) {
        Argument *last = arguments.count ? &arguments.items[arguments.count - 1] : NULL;
        load->space_offset = starts[load->position] + load->offset;
        if (last && last->position == load->position && load->offset < last->offset + last->bytes)
            VEC_PUSH(arena, &last->registers, load->registers.items[0]);
        else
            VEC_PUSH(arena, &arguments, *load);
    }
    VEC_EACH (argument, &arguments) classify(&uses, argument);
    arena_free(&scratch);
    return arguments;
}
