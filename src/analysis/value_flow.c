#include "analysis/value_flow.h"

#include "ptx/instruction.h"

static int variable_place(const Analysis *analysis, int variable) {
    return (int)analysis->function->registers.count + variable;
}

int object_place(const Analysis *analysis, int object) {
    const Frame *frame = &analysis->frame;
    bool is_alone = object != NONE && frame->objects.items[object].escape == ESCAPE_NONE;
    return variable_place(analysis, (int)analysis->function->variables.count) +
           (is_alone ? object : (int)frame->objects.count);
}

static void connect(ValueFlow *flow, int index, int place, bool reads, bool writes) {
    if (reads) VEC_PUSH(flow->arena, &flow->readers[place], index);
    if (writes) VEC_PUSH(flow->arena, &flow->written[index], place);
}

// ptxas may inline a callee that returns its argument.
static void connect_parameters(ValueFlow *flow, int index) {
    const Analysis *analysis = flow->analysis;
    const PtxStatement *statement = analysis_statement(analysis, index);
    VEC_EACH (variable, &statement->variables) {
        const PtxVariable *info = &analysis->function->variables.items[*variable];
        if (info->space == PTX_PARAM && info->statement != NONE)
            connect(flow, index, variable_place(analysis, *variable), statement->op != OP_ST,
                    statement->op != OP_LD);
    }
}

static void connect_frame(ValueFlow *flow, int index, bool any_escapes) {
    const Frame *frame = &flow->analysis->frame;
    const PtxStatement *statement = analysis_statement(flow->analysis, index);
    int object =
        frame->access_of[index] == NONE ? NONE : frame->accesses.items[frame->access_of[index]].object;
    bool may_be_local = ptx_space(statement) == PTX_LOCAL || ptx_space(statement) == PTX_GENERIC;
    if (object != NONE ||
        (any_escapes && may_be_local && (ptx_address(statement) || statement->op == OP_CALL)))
        connect(flow, index, object_place(flow->analysis, object), statement->op != OP_ST,
                statement->op != OP_LD);
}

static void connect_statements(ValueFlow *flow) {
    const Analysis *analysis = flow->analysis;
    bool any_escapes = false;
    VEC_EACH (object, &analysis->frame.objects) any_escapes |= object->escape != ESCAPE_NONE;
    for (int i = 0; i < (int)analysis->function->statements.count; i++) {
        const PtxStatement *statement = analysis_statement(analysis, i);
        const PtxOperand *address = statement->is_known ? ptx_address(statement) : NULL;
        VEC_EACH (reg, &statement->reads)
            connect(flow, i, *reg, *reg != statement->guard && !(address && *reg == address->reg), false);
        VEC_EACH (reg, &statement->writes) connect(flow, i, *reg, false, true);
        connect_parameters(flow, i);
        if (flow->is_through_frame) connect_frame(flow, i, any_escapes);
    }
}

static unsigned classify(uint64_t bits, int bytes) {
    if (!bits) return PLUS_ZERO;
    if (bytes != 4 && bytes != 8) return ANY_CONSTANT;
    uint64_t magnitude = bits_unsigned(bits << 1, bytes) >> 1;
    if (!magnitude) return MINUS_ZERO;
    if (bytes == 4 && magnitude < 0x800000) return PLUS_ZERO | MINUS_ZERO; // .ftz flushes it
    return magnitude == (bytes == 4 ? 0x3f800000 : 0x3ff0000000000000) ? UNIT : OTHER;
}

static unsigned constants_of(const ValueFlow *flow, const PtxStatement *statement,
                             const PtxOperand *operand) {
    PtxType type = ptx_type(statement, 0);
    Value value = operand_value(operand, type, flow->analysis->constants);
    unsigned found = value.is_known                  ? classify(value.bits, type.bytes)
                     : operand->kind == PTX_REGISTER ? flow->constants[operand->reg]
                                                     : ANY_CONSTANT;
    // Narrow and packed formats have other bit patterns.
    bool is_plain = type.kind != 'f' || ptx_has(statement, "f32 f64");
    return found && !is_plain ? ANY_CONSTANT : found;
}

unsigned operand_constants(const ValueFlow *flow, const PtxStatement *statement, int position) {
    return position < statement->operand_count ? constants_of(flow, statement, &statement->operands[position])
                                               : ANY_CONSTANT;
}

static bool moves_whole_registers(const Analysis *analysis, const FrameAccess *access, int bytes) {
    const PtxOperand *data = &analysis_statement(analysis, access->statement)->operands[access->is_store];
    for (int i = 0; i < access->width; i++) {
        int reg = data->count ? data->items[i].reg : data->reg;
        if (reg != NONE && analysis->function->registers.items[reg].type.bytes != bytes) return false;
    }
    return access->element.bytes == bytes;
}

// For each statement, whether it accesses an array of words, from which a load gets just what one store gave.
static bool *find_word_accesses(const ValueFlow *flow) {
    const Analysis *analysis = flow->analysis;
    const FrameAccess *accesses = analysis->frame.accesses.items;
    bool *is_word = ARENA_ARRAY(flow->arena, bool, analysis->function->statements.count);
    VEC_EACH (object, &analysis->frame.objects) {
        bool all = object->escape == ESCAPE_NONE;
        VEC_EACH (index, &object->accesses)
            all = all && moves_whole_registers(analysis, &accesses[*index], 4);
        VEC_EACH (index, &object->accesses) is_word[accesses[*index].statement] = all;
    }
    return is_word;
}

static unsigned stored_words(const ValueFlow *flow, const PtxStatement *store) {
    const PtxOperand *data = &store->operands[1];
    unsigned found = 0;
    for (int i = 0; i < (data->count ? data->count : 1); i++)
        found |= constants_of(flow, store, data->count ? &data->items[i] : data);
    return found;
}

// What the statement may write, given what is known of its operands so far.
static unsigned result_constants(const ValueFlow *flow, int index, bool is_word) {
    const PtxStatement *statement = analysis_statement(flow->analysis, index);
    if (statement->op == OP_ST && is_word) return stored_words(flow, statement);
    if (statement->op == OP_ST && statement->operand_count > 1)
        return operand_constants(flow, statement, 1) ? ANY_CONSTANT : 0;
    if (ptx_does(statement, DOES_LOAD)) return 0;
    if (statement->op == OP_MOV && ptx_register_at(statement, 0) != NONE)
        return operand_constants(flow, statement, 1);
    if (statement->op == OP_SHFL && statement->is_known) return operand_constants(flow, statement, 1);
    if (statement->op == OP_SELP)
        return operand_constants(flow, statement, 1) | operand_constants(flow, statement, 2);
    // Integer operations fold in too many ways: x - x, x & 0, x >> 32.
    if (statement->op != OP_CVT && ptx_type(statement, 0).kind != 'f') return ANY_CONSTANT;
    for (int i = 1; i < statement->operand_count; i++)
        if (!operand_constants(flow, statement, i)) return 0;
    if (ptx_is(statement, "min max") && statement->operand_count == 3 && ptx_has_only(statement, "ftz"))
        return operand_constants(flow, statement, 1) | operand_constants(flow, statement, 2);
    bool is_from_integer = statement->op == OP_CVT && ptx_has(statement, "f32 f64") &&
                           ptx_has(statement, "s32 u32 s64 u64") && ptx_type(statement, 0).kind == 'f';
    return is_from_integer ? ANY_CONSTANT & ~MINUS_ZERO : ANY_CONSTANT;
}

static void add_constants(ValueFlow *flow, int index, unsigned found, IntVec *pending) {
    VEC_EACH (place, &flow->written[index]) {
        if (!(found & ~flow->constants[*place])) continue;
        flow->constants[*place] |= found;
        VEC_PUSH(flow->arena, pending, *place);
    }
}

// Any one definition counts, since unrolling can leave it as the only one.
static void find_constants(ValueFlow *flow) {
    const bool *is_word = find_word_accesses(flow);
    IntVec pending = {0};
    for (int i = 0; i < (int)flow->analysis->function->statements.count; i++)
        if (flow->written[i].count) add_constants(flow, i, result_constants(flow, i, is_word[i]), &pending);
    while (pending.count) {
        int place = pending.items[--pending.count];
        VEC_EACH (reader, &flow->readers[place]) {
            unsigned found = analysis_statement(flow->analysis, *reader)->op != OP_LD
                                 ? result_constants(flow, *reader, is_word[*reader])
                             : is_word[*reader] ? flow->constants[place]
                                                : ANY_CONSTANT;
            add_constants(flow, *reader, found, &pending);
        }
    }
}

// Whether float arithmetic could return the operand at `position` unchanged, or only negated.
static bool may_keep_operand(const ValueFlow *flow, const PtxStatement *statement, int position) {
    unsigned other = operand_constants(flow, statement, position == 1 ? 2 : 1);
    // x + 0 changes -0, unless it rounds down.
    unsigned zero = ptx_has(statement, "rm")                   ? PLUS_ZERO | MINUS_ZERO
                    : statement->op == OP_SUB && position == 1 ? PLUS_ZERO
                                                               : MINUS_ZERO;
    if (ptx_is(statement, "add sub")) return other & zero;
    if (statement->op == OP_MUL) return other & UNIT;
    if (statement->op == OP_DIV) return position == 1 && other & UNIT;
    if (position == 3) return other && operand_constants(flow, statement, 2);
    return other & UNIT && operand_constants(flow, statement, 3) & zero;
}

bool may_pass_on(const ValueFlow *flow, const PtxStatement *statement, int place) {
    if (!statement->is_known) return true;
    if (ptx_does(statement, DOES_NEW_VALUE)) return false;
    bool is_float = ptx_type(statement, 0).kind == 'f';
    if (statement->op == OP_CVT) return is_float == (ptx_type(statement, 1).kind == 'f');
    if (!is_float || !ptx_does(statement, DOES_ARITHMETIC)) return true;
    for (int i = 1; i < statement->operand_count; i++)
        if ((statement->operands[i].kind > PTX_INTEGER || statement->operands[i].reg == place) &&
            may_keep_operand(flow, statement, i))
            return true;
    return false;
}

ValueFlow value_flow_build(Arena *arena, const Analysis *analysis, bool is_through_frame) {
    size_t places = (size_t)object_place(analysis, NONE) + 1;
    ValueFlow flow = {arena,
                      analysis,
                      is_through_frame,
                      places,
                      ARENA_ARRAY(arena, IntVec, places),
                      ARENA_ARRAY(arena, IntVec, analysis->function->statements.count),
                      ARENA_ARRAY(arena, unsigned char, places)};
    connect_statements(&flow);
    find_constants(&flow);
    return flow;
}
