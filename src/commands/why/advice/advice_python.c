// The fixes for a variable of a Numba or Warp kernel, the best first.
#include "commands/why/advice/advice.h"

#include "commands/why/syntax/python_arrays.h"
#include "render/terminal.h"

enum { FEW_ELEMENTS = 16, STATIC_SHARED_BYTES = 48 * 1024 };

static bool is_numba(const Advisor *advisor) {
    return advisor->kernel->framework == FRAMEWORK_NUMBA;
}

// Its `name` is NULL if the source does not show it.
static PythonArray find_array(Advisor *advisor) {
    const Location *location = &advisor->finding->declaration;
    Arena *arena = &advisor->graph->scratch;
    PythonFile *file = ARENA_NEW(arena, PythonFile);
    if (location->text && source_is_python(location->file))
        *file = python_read(arena, advisor->graph->sources, location->file);
    const PythonStatement *declaration = python_statement_at(file, location->line);
    PythonFunction function = declaration ? python_function_around(file, declaration) : (PythonFunction){0};
    PythonArrays arrays =
        function.first ? python_arrays(arena, advisor->kernel->framework, &function) : (PythonArrays){0};
    VEC_EACH (array, &arrays)
        if (array->declaration == declaration && strcmp(array->name, advisor->finding->name) == 0)
            return *array;
    return (PythonArray){0};
}

static const char *fresh_name(Advisor *advisor, const PythonArray *array, const char *name) {
    VEC_EACH (statement, &array->function.file->statements)
        if (text_find_word(statement->text, name))
            return fresh_name(advisor, array, arena_printf(advisor->arena, "%s_", name));
    return name;
}

// ":, :, " for a rank of 2.
static const char *whole_sides(Advisor *advisor, const PythonArray *array) {
    const char *sides = "";
    VEC_EACH (side, &array->shape) sides = arena_printf(advisor->arena, "%s:, ", sides);
    return sides;
}

// Numbers, since the source's own expressions have lost their strings and operators such as //.
static const char *shape_of(Advisor *advisor, const PythonArray *array) {
    Str sides = python_inside(str_of(array->type.name));
    return arena_copy(advisor->arena, sides.data, sides.size);
}

static void offer_shared(Advisor *advisor, const PythonArray *array) {
    int threads = advisor->block.threads;
    int64_t bytes = advisor->finding->size * threads, used = advisor->kernel->shared_bytes;
    double before = advisor_occupancy(advisor, advisor->kernel->registers, 0),
           after = advisor_occupancy(advisor, advisor->kernel->registers, bytes);
    if (bytes + (used > 0 ? used : 0) > STATIC_SHARED_BYTES || after <= 0) return;
    Fix *fix = advise_fix(
        advisor, "shared",
        "move %s to shared memory by hand%s: %s for blocks of up to %d threads, and occupancy %s",
        advisor->name, said_once(advisor, ", with a column for each thread; only its declaration changes"),
        format_bytes(bytes).text, threads, occupancy_change(advisor->arena, before, after));
    const char *rank = fresh_name(advisor, array, "rank");
    fix->example = arena_printf(
        advisor->arena,
        "# with launch_bounds=%d on the kernel, so that a larger block cannot launch\n"
        "%s = cuda.threadIdx.x + cuda.blockDim.x * (cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z)\n"
        "%s = cuda.shared.array((%s, %d), %.*s)[%s%s]",
        threads, rank, array->name, shape_of(advisor, array), threads, STR_ARG(array->dtype),
        whole_sides(advisor, array), rank);
}

static void offer_workspace(Advisor *advisor, const PythonArray *array) {
    const char *workspace = fresh_name(advisor, array, "workspace");
    advise_fix(advisor, "workspace",
               "%spass in a device array with a column for each thread, and use that for %s",
               said_once(advisor, "to free the device memory that the stack reserves, "), advisor->name)
        ->example = arena_printf(
        advisor->arena, "%s = %s[%scuda.grid(1)]  # of shape (%s, threads launched), in a 1-D grid",
        array->name, workspace, whole_sides(advisor, array), shape_of(advisor, array));
}

static void offer_selects(Advisor *advisor, const PythonArray *array) {
    int count = (int)array->type.extent;
    const char *name = array->name, *k = fresh_name(advisor, array, "k");
    advise_fix(advisor, "select",
               "keep %s in registers by visiting every element, which costs %d steps an access",
               advisor->name, count)
        ->example = arena_printf(
        advisor->arena,
        "for %s in range(%d): value = %s[%s] if %s == index else value  # for value = %s[index]\n"
        "for %s in range(%d): %s[%s] = value if %s == index else %s[%s]  # for %s[index] = value",
        k, count, name, k, k, name, k, count, name, k, k, name, k, name);
}

static void offer_unrolling(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    if (!could_be_registers(finding)) return;
    if (finding->loops.items[0].reason == ROLLED_RUN_TIME_BOUND)
        advise_fix(advisor, "constant-bound", "give each loop over %s a constant bound%s", advisor->name,
                   said_once(advisor, is_numba(advisor)
                                          ? ", so that it can be unrolled: a global, or an argument of a "
                                            "Python function that makes the kernel"
                                          : " of at most max_unroll, so that it is unrolled: a global, or an "
                                            "argument of a Python function that makes the kernel"));
    else if (finding->loops.items[0].reason == ROLLED_TOO_LONG && !is_numba(advisor))
        advise_fix(advisor, "unroll",
                   "write the loop's bound as range(wp.static(N)), which Warp always unrolls");
}

static void offer_for_cause(Advisor *advisor, const PythonArray *array) {
    const Finding *finding = advisor->finding;
    if (finding->cause == CAUSE_NOT_UNROLLED) {
        offer_unrolling(advisor);
    } else if (finding->cause == CAUSE_POINTER_SELECT) {
        advise_fix(advisor, "select-values",
                   "let each name keep its array: copy the elements, in a loop with a constant bound");
    } else if (finding->cause == CAUSE_ADDRESS_ESCAPES && finding->callee && is_numba(advisor)) {
        advise_fix(advisor, "forceinline", "declare '%s' with cuda.jit(device=True, forceinline=True)",
                   finding->callee);
    } else if (finding->cause == CAUSE_ADDRESS_ESCAPES && array->name &&
               str_contains(str_of(array->declaration->text), ".zeros(")) {
        advise_note(advisor, "wp.zeros reaches its elements through a pointer, which is stored beside them");
        advise_fix(advisor, "keep-address",
                   "make %s a vector or a matrix, as with wp.vector(length=N, dtype=TYPE)%s", advisor->name,
                   said_once(advisor, ", which is in registers if every index is a constant"));
    }
}

void advise_python_fixes(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    PythonArray array = find_array(advisor);
    bool is_library = !array.name && finding->location.is_library;
    if (!is_numba(advisor) && str_ends_with(str_of(advisor->explanation->name), ".backward"))
        advise_note(advisor,
                    "a backward kernel holds each variable's adjoint too, and runs only for gradients");
    if (!is_library) offer_for_cause(advisor, &array);
    advise_wrapper(advisor);
    if (is_library) {
        advise_library(advisor);
        return;
    }
    if (finding->depends_on == ON_PARAMETER && finding->is_dynamic && could_be_registers(finding))
        advise_fix(advisor, "template",
                   "if the argument that the index comes from has few values, make a kernel for each, "
                   "in a Python function that takes it");
    // The examples need the shape and the type.
    if (array.type.name && finding->cause != CAUSE_POINTER_SELECT) {
        offer_shared(advisor, &array);
        if (finding->cause == CAUSE_DYNAMIC_INDEX && array.shape.count == 1 &&
            array.type.extent <= FEW_ELEMENTS)
            offer_selects(advisor, &array);
        if (finding->size > DEFAULT_STACK_BYTES) offer_workspace(advisor, &array);
    }
    if (!finding->fixes.count)
        advise_fix(advisor, "shrink", "make it smaller, or work through it in pieces that fit in registers");
}
