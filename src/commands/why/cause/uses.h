// What a function does with each slot of its frame.
#pragma once
#include "analysis/analysis.h"
#include "commands/why/debug/variables.h"

typedef enum {
    USE_LOAD,
    USE_STORE,
    USE_PASSED,   // its address is an argument of `call`
    USE_STORED,   // its address is written to memory
    USE_SELECTED, // its address is one of several that a pointer may hold
    USE_OTHER,    // its address is used as a number, or by an instruction such as an atomic
} UseKind;

// Who a use is for: a slot can serve a variable at one time and the compiler at another.
typedef enum { FOR_VARIABLE, FOR_PRINTF, FOR_MATH } Purpose;

typedef struct {
    int statement;
    UseKind kind;
    Purpose purpose;
    const FrameAccess *access; // for a load or a store
    int call;                  // a statement, or NONE
    bool is_certain;           // the pointer can be in no other slot
} Use;

typedef VEC(Use) Uses;

// Some of a slot's uses, which are those of one variable, temporary or scratch area.
typedef struct {
    int slot;
    Uses uses;
    Purpose purpose;
    const Variable *variable; // NULL if it has no name
    const Member *member;     // if the slot holds only this part of the variable
    int64_t bytes;            // its share of the slot, if the variable's size does not tell; else 0
    bool is_exact;            // the variable has its bytes of the slot to itself, as debug information says
} Claim;

typedef VEC(Claim) Claims;

// One list for each slot, in the order of the statements.
Uses *uses_by_slot(Arena *arena, const Analysis *analysis);
