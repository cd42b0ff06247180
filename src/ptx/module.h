// A parsed PTX module. Every piece points into the source text, so printing loses nothing.
#pragma once
#include "base/map.h"
#include "base/str.h"
#include "base/vec.h"
#include "ptx/opcode.h"

// Registers, variables, statements, blocks and loops are named by their index; this one names none.
enum { NONE = -1 };

static inline int *indexes_of_none(Arena *arena, size_t count) {
    int *indexes = ARENA_ARRAY(arena, int, count);
    for (size_t i = 0; i < count; i++) indexes[i] = NONE;
    return indexes;
}

typedef enum { PTX_GENERIC, PTX_LOCAL, PTX_SHARED, PTX_GLOBAL, PTX_CONST, PTX_PARAM } PtxSpace;

typedef struct {
    char kind; // 'b', 'u', 's', 'f' (every floating-point format), 'p', or 0 if this is no type
    int bytes;
} PtxType;

typedef struct {
    Str name;
    PtxType type;
    bool is_vector;
    IntVec definitions, uses; // statements
} PtxRegister;

typedef struct {
    Str name;
    PtxSpace space;
    int64_t bytes; // 0 if it is not stated
    int alignment;
    bool is_extern, is_array;
    bool is_pointer; // a parameter that says .ptr
    int statement;   // its declaration in a body, or NONE
} PtxVariable;

typedef enum {
    PTX_REGISTER,
    PTX_INTEGER, // also 0f and 0d literals, as their bits
    PTX_SYMBOL,  // a variable, label, function or special register, with an optional offset
    PTX_ADDRESS, // [register + offset], [symbol + offset] or [offset]
    PTX_VECTOR,  // {a, b}
    PTX_LIST,    // (a, b)
    PTX_OTHER,   // carried along; the statement still lists the registers and variables in it
} PtxOperandKind;

typedef struct PtxOperand {
    PtxOperandKind kind;
    Str text, name;
    int reg, variable; // the variable is one of the function's own
    int64_t value;
    bool is_float_literal;
    int count;
    struct PtxOperand *items;
} PtxOperand;

typedef enum {
    PTX_INSTRUCTION,
    PTX_LABEL,
    PTX_DECLARATION,
    PTX_DIRECTIVE,
    PTX_SCOPE_OPEN,
    PTX_SCOPE_CLOSE,
} PtxStatementKind;

typedef struct {
    PtxStatementKind kind;
    Str lead, text; // the space and comments before it; the statement itself
    Str opcode;     // "ld.local.u32"; a label's name; ".reg", ".pragma"
    Str mnemonic;   // "ld"
    int line;       // in the PTX
    int depth;      // 0 directly in the body
    int location;   // the .loc in force, or NONE
    int guard;      // the register in @p, or NONE
    bool guard_negated;
    PtxOp op;         // by its mnemonic alone, even in an unknown form
    unsigned effects; // PtxEffect
    bool is_known;    // an unknown instruction or form counts as reading and writing every register in it
    int operand_count;
    PtxOperand *operands;
    IntVec reads, writes; // registers; the guard is among the reads
    IntVec variables;     // of the function's own, those that it names
    IntVec targets;       // the labels that it may jump to
} PtxStatement;

typedef struct {
    int file, line, column;
    int inlined_at; // the location of the call that this one was inlined at, or NONE
    Str function;   // for inlined code, the label of the callee's name in .debug_str
} PtxLocation;

typedef struct {
    Str name;
    bool is_kernel, is_defined;
    Str lead;    // the space and comments before it
    Str header;  // up to, but without, the opening brace
    Str closing; // what follows the last statement, with the closing brace
    int line;
    int max_threads;   // from .maxntid or .reqntid; 0 if neither is given
    int max_registers; // from .maxnreg, or 0
    int min_blocks;    // from .minnctapersm, or 0
    bool uses_clusters, never_unrolls;
    VEC(PtxStatement) statements;
    VEC(PtxRegister) registers;
    VEC(PtxVariable) variables; // parameters first
    VEC(PtxLocation) locations;
} PtxFunction;

// One top-level piece: a function, or text that is only carried along.
typedef struct {
    Str text;
    int function;
} PtxItem;

typedef struct {
    int number;
    Str path; // as written between the quotes
} PtxFile;

typedef struct {
    int version; // 87 for 8.7
    Str target;  // "sm_90a"
    bool is_debug;
    bool is_from_llvm; // by its banner; NVVM is a branch of LLVM
    bool never_unrolls;
    VEC(PtxItem) items;
    VEC(PtxFunction) functions;
    VEC(PtxVariable) variables;
    VEC(PtxFile) files;
    IntVec pointer_targets;             // the functions whose address is taken; empty if no call is indirect
    Map function_index, variable_index; // a definition wins over a declaration
} PtxModule;

// The path of a .file number, with its escapes undone; or NULL.
const char *ptx_file_path(Arena *arena, const PtxModule *module, int number);

int ptx_parameter_count(const PtxFunction *function);
