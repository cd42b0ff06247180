// The state and helpers that the files of fusion.h share.
#pragma once
#include "optimize/fusion.h"
#include "ptx/instruction.h"

// A product is followed through this many copies and negations.
enum { LONGEST_CHAIN = 8 };
// What a register may turn out to hold in some unrolled copy.
enum { MAY_BE_CONSTANT = 1 << 0, MAY_BE_UNIT = 1 << 1, MAY_BE_ANY = MAY_BE_CONSTANT | MAY_BE_UNIT };

typedef struct {
    int made[SASS_FLOAT_KINDS]; // how many machine instructions of each kind
    IntVec addends;             // MachineFloat.addend_from of each FMA
    IntVec products;            // those that may reach it, by any path
    IntVec sums;                // those that it may reach
} Record;

typedef struct {
    const Analysis *analysis;
    Record *records;          // for each statement
    unsigned char *constants; // for each register
    Pin *pins;
    bool *may_vanish; // for each loop: ptxas may unroll it fully, or one around it
    Reason doubt;     // the first
} Reader;

// The statement whose result an operand holds, apart from its sign.
typedef struct {
    int statement; // NONE if there is no single one
    bool is_negated;
} Source;

static inline Reason reason_at(const Analysis *analysis, ReasonCode code, int statement) {
    return (Reason){.code = code,
                    .ptx_line = statement == NONE ? 0 : analysis_statement(analysis, statement)->line};
}

static inline bool is_plain(const PtxStatement *statement) {
    return statement->is_known && ptx_has(statement, "f32 f64") && ptx_register_at(statement, 0) != NONE;
}

static inline bool is_sum(const PtxStatement *statement) {
    return ptx_is_unrounded(statement) && statement->op != OP_MUL;
}

static inline bool is_product(const PtxStatement *statement) {
    return ptx_is_unrounded(statement) && statement->op == OP_MUL;
}

static inline bool is_copy(const PtxStatement *statement) {
    return ptx_is(statement, "mov neg") && statement->is_known && ptx_register_at(statement, 0) != NONE &&
           ptx_register_at(statement, 1) != NONE && (statement->op == OP_MOV || is_plain(statement));
}

static inline int loop_of(const Analysis *analysis, int statement) {
    return analysis->cfg.blocks.items[analysis->cfg.block_of[statement]].loop;
}

static inline int copies_of(const Record *record) {
    return record->made[SASS_ADD] + record->made[SASS_MULTIPLY] + record->made[SASS_FMA];
}

// Fills in the reader's `constants` and `may_vanish`.
void fusion_find_constants(Arena *arena, Reader *reader);
unsigned fusion_operand_constants(const Reader *reader, const PtxStatement *statement, int position);

// The statement that wrote the register last on every path to `use`, or NONE.
int fusion_definition_at(const Analysis *analysis, int use, int reg);
Source fusion_source_of(const Analysis *analysis, int use, int position);

// Once every sum has its pin: whether one may have a copy without code that rounds otherwise.
Reason fusion_find_hidden_copy(Arena *arena, const Reader *reader);
