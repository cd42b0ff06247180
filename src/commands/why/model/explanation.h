// What `kernfit why` finds out about a kernel: the model that the analyses fill and the printers read.
#pragma once
#include "base/str.h"
#include "binary/kernel.h"
#include "commands/why/model/edit.h"

// Each cause, with its name in the output and in docs/causes.md.
// clang-format off
#define FOR_EACH_CAUSE(X) \
    X(CAUSE_DYNAMIC_INDEX, "dynamic-index") \
    X(CAUSE_NOT_UNROLLED, "not-unrolled") \
    X(CAUSE_ADDRESS_ESCAPES, "address-escapes") \
    X(CAUSE_POINTER_SELECT, "pointer-select") \
    X(CAUSE_PARAM_COPY, "param-copy") \
    X(CAUSE_TYPE_PUNNING, "type-punning") \
    X(CAUSE_VOLATILE, "volatile") \
    X(CAUSE_PRINTF, "printf") \
    X(CAUSE_MATH_SLOW_PATH, "math-slow-path") \
    X(CAUSE_RECURSION, "recursion") \
    X(CAUSE_ALLOCA, "alloca") \
    X(CAUSE_SPILL, "spill") \
    X(CAUSE_CALL_FRAME, "call-frame")
// clang-format on

#define CAUSE_CONSTANT(constant, name) constant,
typedef enum { CAUSE_UNKNOWN, FOR_EACH_CAUSE(CAUSE_CONSTANT) } Cause;
#undef CAUSE_CONSTANT

// A position in the source, and how the kernel gets there.
typedef struct Location {
    const char *file;     // NULL if it is unknown
    int line, column;     // from 1
    int length;           // the bytes to underline from that column
    const char *text;     // the whole line, or NULL if the file cannot be read
    const char *written;  // the same for people: in Python, `text` has blanks for comments and strings
    const char *function; // a short name
    bool is_library;      // in a header of the toolkit or the system
    bool is_called;       // `caller` is a real call; otherwise this code was inlined there
    const struct Location *caller;
} Location;

typedef VEC(Location) Locations;

typedef enum { INDEX_UNKNOWN, INDEX_UNIFORM, INDEX_DIVERGENT } IndexKind;

// In order of how hard each is to overcome.
typedef enum {
    ROLLED_BLOCK_COPY,     // the compiler's own loop, which copies or clears memory
    ROLLED_FOLLOWS_OUTER,  // its bound is the counter of another rolled loop
    ROLLED_TOO_LONG,       // a constant count that the compiler chose not to unroll
    ROLLED_PRAGMA,         // #pragma unroll with a count
    ROLLED_RUN_TIME_BOUND, // counted, but to a bound that is no constant
    ROLLED_NO_COUNT,       // it ends on a condition
} RolledReason;

typedef struct {
    Location location;
    RolledReason reason;
    unsigned bound_depends_on; // ON_THREAD and so on
} RolledLoop;

typedef struct {
    const char *failure; // why there are no figures, or NULL
    bool is_rejected;    // the failure is the compiler's, so the fix is wrong
    Kernel after;
    double occupancy_before, occupancy; // negative if they are unknown
    bool removes_finding, helps, backfires;
    bool harms_others; // it backfires in another kernel of the program
} Trial;

typedef struct {
    const char *kind; // "unroll"; docs/why.md lists them
    const char *text;
    const char *example; // lines of code, or NULL
    // What makes it mechanical: edits to the source, or another value for -maxrregcount.
    Edits edits;
    int max_registers;
    bool aims_at_no_spills;
    bool changes_launch;      // the edits are not all of it
    bool must_keep_occupancy; // else only a measurement can show that it helps
    Trial *trial;             // NULL unless it was tried
    bool is_in_patch;
} Fix;

typedef struct {
    const char *name; // "float[4][8]"
    int64_t bytes;    // 0 if the type is unknown
    // Of an array, through all its dimensions; otherwise the type itself. NULL unless "ELEMENT name" is C++.
    const char *element;
    int64_t element_bytes;
    int64_t extent;           // an array's first dimension, or 0
    const char *array_member; // of a struct that has other members too, its largest array
    bool is_record;           // its element is a struct or a union
    bool is_aggregate, is_const, is_volatile, is_union, has_pointer;
} TypeFacts;

typedef enum { HEAT_HARMLESS, HEAT_COLD, HEAT_HOT, HEAT_UNKNOWN } Heat;

typedef struct {
    Location location;
    int stores, loads; // instructions
    double runs;
} Traffic;

typedef enum { CAP_NONE, CAP_LAUNCH_BOUNDS, CAP_MAXNREG, CAP_FLAG } CapSource;

typedef struct {
    CapSource cap_source;
    int min_blocks; // the second argument of __launch_bounds__, or 0
    int vanish_at;  // registers that need no spills; 0 if even the most do; UNKNOWN if it was not tried
    bool is_least;  // the next step down spills
    bool has_setmaxnreg;
    // With 1 as that second argument: the spill stores, or UNKNOWN, and whether setmaxnreg takes effect.
    int64_t stores_with_one_block;
    bool one_block_sets_registers;
} SpillFacts;

// One variable, or one other use of the stack.
typedef struct {
    Cause cause;
    const char *name; // NULL for a temporary, or if it is unknown
    TypeFacts type;
    // `bytes` is its share of the stack, which is less than `size` where it reuses another's bytes.
    int64_t bytes, size;
    const char *shares_with;
    const char *holder; // the mangled name of the function whose frame holds it
    int frame_object;   // in that function's Frame, or NONE
    Location declaration, location;
    const char *callee, *callee_symbol; // what it is passed to; for calls and recursion, the function
    Cause copy_cause;                   // for a parameter, why it had to be copied

    IndexKind index;
    unsigned depends_on; // ON_THREAD and so on
    Location indexed_at; // an index known only at run time, whatever the main cause is
    VEC(RolledLoop) loops;
    Locations kept_by; // the writes whose values come from it, without which it would be dead code
    VEC(Traffic) traffic;
    bool is_dynamic, is_table, is_written, is_in_loop, is_kernel_parameter, is_indirect;
    bool gets_new_values; // some store is certainly no part of a copy
    bool is_moved;        // by the wrapper, in a built file
    SpillFacts spill;
    double accesses; // a thread, roughly
    double cost;
    Heat heat;

    const char *subject, *reason; // "'bins' (int[16], 64 B) is in local memory", "its index is ..."
    StringVec notes, will_not_help;
    StringVec general; // phrases of its notes and fixes that fit any variable, and are printed only once
    VEC(Fix) fixes;
} Finding;

typedef struct {
    const char *function;
    int64_t bytes;
} ChainLink;

typedef struct {
    Kernel kernel;
    const char *name, *short_name;
    const char *input;
    Location location;
    VEC(Finding) findings; // costliest first
    int64_t stack_bytes;   // what the findings and the next two add up to
    int64_t padding_bytes, unattributed_bytes;
    bool is_unbounded;    // the stack grows beyond that at run time
    VEC(ChainLink) chain; // the deepest calls, from the kernel; empty if none adds to the stack
    StringVec missing;    // functions that it calls whose code was not seen
    bool is_incomplete, is_from_source;
    int64_t reserved_bytes; // of device memory, beyond the default
    const char *reserved_note;
    int block; // the threads that the advice is for; 0 if there is no advice
    double cost;
} Explanation;

typedef struct {
    const char *complaint; // the compiler's own words, or ""
    const char *message;
} Failure;

typedef struct {
    VEC(Explanation) kernels; // costliest first
    StringVec all_names;      // of every kernel, selected or not
    StringVec notes;          // limits of the answer
    VEC(Failure) failures;
} Explanations;

// "dynamic-index"; NULL for CAUSE_UNKNOWN.
const char *cause_name(Cause cause);
// NULL for HEAT_UNKNOWN.
const char *heat_name(Heat heat);
const char *rolled_reason_name(RolledReason reason);

static inline bool location_same_line(const Location *a, const Location *b) {
    return a->line == b->line && (a->file && b->file ? strcmp(a->file, b->file) == 0 : a->file == b->file);
}

// The innermost place of the chain that is the user's own code, or else the place itself.
const Location *location_in_own_code(const Location *location);

// Whether two findings, perhaps of different template instances, are about the same thing in the source.
bool findings_match(const Finding *a, const Finding *b);

// The path from the current folder if it lies under that, and otherwise as it is.
const char *path_for_people(Arena *arena, const char *path);
