#include "optimize/plan_check.h"

#include "base/demangle.h"
#include "render/terminal.h"

ConstantArgument argument_as_constant(const Argument *argument) {
    return (ConstantArgument){.position = argument->position,
                              .offset = argument->offset,
                              .bytes = argument->is_whole ? 0 : argument->bytes};
}

static const char *list_integers(Arena *arena, const Arguments *arguments) {
    enum { MOST_LISTED = 24 };
    Buffer list = {0};
    int count = 0;
    VEC_EACH (argument, arguments) {
        ConstantArgument named = argument_as_constant(argument);
        if (argument->kind != ARGUMENT_INTEGER || count++ > MOST_LISTED) continue;
        buffer_printf(&list, "%s%s", count > 1 ? ", " : "it loads ",
                      count > MOST_LISTED ? "and more" : constant_name(arena, &named));
    }
    return count ? buffer_finish(&list, arena).data : "it loads none";
}

static const Argument *argument_named(const Arguments *arguments, const ConstantArgument *constant) {
    VEC_EACH (argument, arguments)
        if (argument->position == constant->position && argument->offset == constant->offset &&
            (constant->bytes ? argument->bytes == constant->bytes : argument->is_whole))
            return argument;
    return NULL;
}

static bool argument_fits(Arena *arena, const PtxFunction *kernel, const Arguments *arguments,
                          const ConstantArgument *constant, Error *error) {
    const char *name = constant_name(arena, constant);
    const Argument *argument = argument_named(arguments, constant);
    int count = ptx_parameter_count(kernel);
    if (constant->position >= count)
        return FAIL(error, "there is no %s, as it has %d parameters and the first is arg0", name, count);
    if (!argument)
        return FAIL(error, "%s is no integer that it loads; %s", name, list_integers(arena, arguments));
    if (argument->kind == ARGUMENT_POINTER)
        return FAIL(error, "%s is or may be a pointer, and only integers can be constants", name);
    if (argument->kind == ARGUMENT_FLOAT)
        return FAIL(error, "%s is a floating-point value, and only integers can be constants", name);
    return constant_fits(constant, argument->bytes) ||
           FAIL(error, "%s does not fit the %d B of %s", constant_value_text(arena, constant),
                argument->bytes, name);
}

static bool constants_fit(const Constants *constants, const PtxFunction *kernel, Error *error) {
    int threads = constants_threads(constants);
    if (kernel->max_threads && threads > kernel->max_threads)
        return FAIL(error, "blockdim has %d threads, and its bounds allow %d", threads, kernel->max_threads);
    Arena scratch = {0};
    Arguments arguments = arguments_find(&scratch, kernel, ptx_constants(&scratch, kernel, NULL));
    bool fits = true;
    VEC_EACH (constant, &constants->arguments)
        fits = fits && argument_fits(&scratch, kernel, &arguments, constant, error);
    arena_free(&scratch);
    return fits;
}

bool plan_fits_module(const Plan *plan, const PtxModule *module, int arch, Error *error) {
    VEC_EACH (choice, plan) {
        int index = map_get(&module->function_index, str_of(choice->mangled));
        if (!plan_entry_is_specialised(choice) || choice->arch != arch || index == NONE) continue;
        const PtxFunction *kernel = &module->functions.items[index];
        if (choice->code != plan_fingerprint(kernel) || constants_fit(&choice->constants, kernel, error))
            continue;
        Arena scratch = {0};
        error_set(error, "%s:%d: for %.300s, %s", choice->path, choice->line,
                  terminal_safe(&scratch, demangle(&scratch, choice->mangled)), error->message);
        arena_free(&scratch);
        return false;
    }
    return true;
}
