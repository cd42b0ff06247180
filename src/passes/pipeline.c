#include "passes/pipeline.h"

#include "base/file.h"

#include <stdlib.h>

#define PASS_ROW(pass) {#pass, pass},
static const struct {
    const char *name;
    Pass *run;
} passes[] = {FOR_EACH_PASS(PASS_ROW)};

// Saves the pass's output in the dump folder, if one is set, as KERNEL.TARGET.ID.NUMBER-PASS.ptx.
static void dump(const PassInput *input, const char *name, size_t number, const Clone *clone,
                 const PassOutput *output) {
    enum { LONGEST_NAME = 150 };
    const char *folder = getenv(DUMP_VARIABLE);
    if (!folder || !*folder) return;
    Str kernel = input->original->name;
    if (kernel.size > LONGEST_NAME) kernel.size = LONGEST_NAME;
    const char *path = arena_printf(input->arena, "%s/%.*s.%.*s.%s.%02zu-%s.ptx", folder, STR_ARG(kernel),
                                    STR_ARG(input->module->target), input->recipe->id, number, name);
    const char *text = arena_printf(input->arena, "%.*s%.*s%.*s\n", STR_ARG(clone->globals),
                                    STR_ARG(output->globals), STR_ARG(output->text));
    Error error;
    if (!file_write(path, str_of(text), &error)) note("%s", error.message);
}

Reason run_pass(Arena *arena, PassInput input, Pass *pass, const char *name, size_t number, Clone *clone,
                bool *has_changed) {
    Arena scratch = {0};
    input.arena = &scratch;
    input.function = &clone->function;
    PassOutput output = pass(&input);
    Reason refusal = output.refusal;
    Error error;
    if (refusal.detail) refusal.detail = arena_strdup(arena, refusal.detail);
    if (output.text.size) dump(&input, name, number, clone, &output);
    if (output.text.size && clone_update(arena, clone, input.original, output.text, output.globals, &error))
        *has_changed = true;
    else if (output.text.size)
        refusal = (Reason){REASON_INVALID_PTX, 0, arena_printf(arena, "%s: %s", name, error.message)};
    arena_free(&scratch);
    return refusal;
}

Reason run_passes(Arena *arena, const PtxModule *module, const PtxFunction *kernel, const Recipe *recipe,
                  Clone *clone) {
    *clone = clone_kernel(kernel);
    PassInput input = {.module = module, .original = kernel, .recipe = recipe};
    // Only the latest form is kept, so that memory does not grow with the number of passes.
    Arena latest = {0};
    Reason refusal = {0};
    for (size_t i = 0; i < COUNT_OF(passes) && !refusal.code; i++) {
        Arena next = {0};
        bool has_changed = false;
        refusal = run_pass(&next, input, passes[i].run, passes[i].name, i + 1, clone, &has_changed);
        if (has_changed) arena_free(&latest);
        arena_adopt(&latest, &next);
    }
    arena_adopt(arena, &latest);
    return refusal;
}
