// A call as nvcc writes it: in braces of its own, with a .param variable for each argument and result.
//
//   { .param .b32 param0;
//     st.param.b32 [param0], %r1;
//     .param .b32 retval0;
//     call.uni (retval0), callee, (param0);
//     ld.param.b32 %r2, [retval0]; }
#pragma once
#include "passes/reason.h"
#include "ptx/builder.h"

// Eight bytes of a parameter. They are held in registers as wide as the widest element that lies there.
typedef struct {
    int widest;
    bool is_stored_in_parts;
} ParameterWord;

// One of the callee's results or parameters, which are its first variables.
typedef struct {
    int argument; // the caller's variable
    ParameterWord *words;
} SiteParameter;

typedef struct {
    const PtxFunction *caller, *callee;
    int open, call, close; // statements
    VEC(SiteParameter) parameters;
    int number, temporaries; // these keep the names of its registers apart
} CallSite;

// False if the call has another form, or if a parameter is used by anything but plain loads and stores.
bool call_site_read(Arena *arena, const PtxFunction *caller, int call, const PtxFunction *callee,
                    CallSite *site);

// The parameter that a statement of the caller or the callee loads or stores, or NONE.
int call_site_parameter(const CallSite *site, const PtxFunction *function, const PtxStatement *statement);

// Declares the registers that stand for the parameters.
void call_site_start(Builder *builder, const CallSite *site);
// Moves one element of such a load or store. `data` is the name that its register now has.
void call_site_move(Builder *builder, CallSite *site, const PtxFunction *function,
                    const PtxStatement *statement, int element, Str data);
