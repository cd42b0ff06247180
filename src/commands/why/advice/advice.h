// Puts each finding into words: what happened, what to change, and what will not help.
// A fix must compile and keep the code's meaning; where the source does not show that, it is left out.
#pragma once
#include "commands/why/advice/block.h"
#include "commands/why/advice/wrapper.h"
#include "commands/why/cause/graph.h"
#include "gpu/occupancy.h"

// What the kernels of one program share. Zero it and set the first group of fields.
typedef struct {
    const WhyOptions *options;
    const Program *program;
    Sources *sources;

    Code code;
    WrapperAnswer wrapper;
} AdviceContext;

// The program's source, which is read when it is first asked for.
Code *advice_code(AdviceContext *context);

// Findings that have their words already are left alone.
void advice_write(AdviceContext *context, Graph *graph, Explanation *explanation);

// What follows is shared by the files that write advice.
typedef struct {
    Arena *arena;
    AdviceContext *context;
    Code *code;
    Graph *graph;
    const Explanation *explanation;
    const Kernel *kernel;
    const Arch *arch;  // NULL if it is not in the table
    Function function; // the kernel in the source, if it was found
    LaunchBlock block;
    bool gave_dynamic_shared; // there is only one such array

    Finding *finding;
    const char *name;         // "'bins'", or "it" if there is none
    Declaration declaration;  // of its variable, if it was found
    VEC(TypeFacts) instances; // its type in each instance of a template, since an edit changes them all
} Advisor;

#define ADVICE_FORMAT(position) __attribute__((format(printf, position, (position) + 1)))
void advise_note(Advisor *advisor, const char *format, ...) ADVICE_FORMAT(2);
void advise_against(Advisor *advisor, const char *format, ...) ADVICE_FORMAT(2);
// The result lasts until the next fix is added.
Fix *advise_fix(Advisor *advisor, const char *kind, const char *format, ...) ADVICE_FORMAT(3);
// Returns the words, marked as a part of a note or a fix that a reader needs only once.
const char *said_once(Advisor *advisor, const char *words);

// "line 12", with the file's name if it is not the finding's own.
const char *advisor_line(Advisor *advisor, const Location *location);
// The share of an SM's warps that blocks of the advisor's size fill; negative if it is unknown.
double advisor_occupancy(const Advisor *advisor, int registers, int64_t added_shared);
// The kernel as it is launched, with that much more shared memory.
Footprint advisor_footprint(const Advisor *advisor, int64_t added_shared);
// NULL if the kernel does not reach such a function.
Node *advisor_node(const Advisor *advisor, const char *mangled);

// "stays 100%" or "falls from 100% to 50%".
const char *occupancy_change(Arena *arena, double before, double after);

void advise_variable_fixes(Advisor *advisor);
void advise_python_fixes(Advisor *advisor);
void advise_library(Advisor *advisor);
void advise_spills(Advisor *advisor);
void advise_wrapper(Advisor *advisor);
// What the wrapper did to a kernel of which only the machine code is known.
void advise_built_moves(Advisor *advisor);
void advise_unrolling(Advisor *advisor);
void advise_shared(Advisor *advisor);
void advise_workspace(Advisor *advisor);
void advise_selects(Advisor *advisor);
// These return whether they offered a fix that removes the copy.
bool advise_for_copy(Advisor *advisor);
bool advise_for_argument(Advisor *advisor);

// Whether the variable is small enough to live in registers beside the rest of a kernel.
bool could_be_registers(const Finding *finding);
// Whether a value of its type, or of its element's, needs no constructor in any instance.
bool advisor_has_plain_type(const Advisor *advisor);
// The array's first dimension; 0 if it is unknown, or differs between instances.
int64_t advisor_common_extent(const Advisor *advisor);
