// A pass takes one kernel and gives it back changed, as valid PTX. FOR_EACH_PASS lists those that
// pipeline.c runs. Those that prepare a kernel beforehand have headers of their own, and optimize/ runs them.
#pragma once
#include "analysis/analysis.h"
#include "passes/reason.h"
#include "passes/recipe.h"
#include "ptx/builder.h"

typedef struct {
    Arena *arena;
    const PtxModule *module;
    const PtxFunction *original;
    const PtxFunction *function; // as the passes before have left it
    const Recipe *recipe;
    const struct Pin *pins;       // for pin_fusion: one for each statement
    const unsigned char *shields; // for specialise: for each statement, a bit for each operand; or NULL
} PassInput;

// A zeroed one means that the pass had nothing to do.
typedef struct {
    Str text;    // the function
    Str globals; // declarations that it needs in the module
    Reason refusal;
} PassOutput;

typedef PassOutput Pass(const PassInput *input);

// The passes that turn a recipe into a variant, in the order in which they run. Each is in the file of its
// name, which says what it does and why that is safe. to_table comes before unroll, which would hide the
// constants that fill a table.
// clang-format off
#define FOR_EACH_PASS(X) \
    X(split_frame) \
    X(to_table) \
    X(parameter_in_place) \
    X(unroll) \
    X(to_registers) \
    X(to_selects) \
    X(add_slab) \
    X(to_shared) \
    X(split_prefix) \
    X(divide_by_constants) \
    X(copy_shared) \
    X(limit_registers) \
    X(spill_to_shared) \
    X(merge_bodies)
// clang-format on

#define DECLARE_PASS(pass) Pass pass;
FOR_EACH_PASS(DECLARE_PASS)
#undef DECLARE_PASS

// The variable that split_frame gives to an object of the original's frame.
Name object_variable(int object);

// The objects that the recipe sends to one place, as they stand in the function now.
typedef struct {
    Analysis analysis; // only its control flow, constants and frame
    int *original_of;  // for each object of that frame: the recipe's object, or NONE if it is not among them
    bool *is_chosen;   // for each object of that frame
    int *root_of;      // for each statement: its place in Frame.roots, or NONE
    Reason refusal;
} Chosen;

// False if there are none, or if one's accesses cannot all be seen, which sets `refusal`.
bool choose_objects(const PassInput *input, Placement placement, Chosen *chosen);

// Where a moved object seems to be, to the pointer arithmetic that stays as it was. It is aligned more
// than any array, pointers can walk below it, and it vanishes from a 32-bit address scaled by 32.
enum { PRETEND_ADDRESS = 1 << 28 };

// Takes the chosen objects out of local memory: their declarations go, pointers to them start from
// somewhere else, and each access is written by `write_access`. Other statements are copied.
typedef struct Mover {
    const PassInput *input;
    const Chosen *chosen;
    Builder builder;
    void (*write_access)(struct Mover *mover, const FrameAccess *access, int original);
    // NULL starts pointers from PRETEND_ADDRESS.
    void (*write_root)(struct Mover *mover, const FrameRoot *root, int original);
    // NULL copies them.
    void (*write_other)(struct Mover *mover, const PtxStatement *statement);
} Mover;

Str move_objects(Mover *mover);

// Whether it is a `used_bytes_mask` pragma, which tells ptxas what bytes the next load needs. Drop it with
// that load, or it would apply to the one after.
bool is_load_hint(const PtxStatement *statement);

// Why an object's accesses may not all be known, or a zeroed Reason.
Reason escape_reason(const Analysis *analysis, int object);
