#include "toolchain/dryrun.h"

#include <stdlib.h>

static bool is_assignment(const char *line) {
    size_t name = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    return name > 0 && line[name] == '=';
}

bool nvcc_dry_run(Arena *arena, const Process *nvcc, DryRun *run, Error *error) {
    *run = (DryRun){0};
    Process process = {.folder = nvcc->folder, .capture = true};
    VEC_EACH (variable, &nvcc->variables) VEC_PUSH(arena, &process.variables, *variable);
    // A ccache that poses as nvcc would store an object that is lying about as the dry run's result.
    VEC_PUSH(arena, &process.variables, "CCACHE_DISABLE=1");
    // With --threads, nvcc 12 fails to read the output of steps that it never ran. The last value counts.
    const char *appended = getenv("NVCC_APPEND_FLAGS");
    VEC_PUSH(arena, &process.variables,
             arena_printf(arena, "NVCC_APPEND_FLAGS=%s --threads=1", appended ? appended : ""));
    VEC_EACH (argument, &nvcc->arguments) {
        VEC_PUSH(arena, &process.arguments, *argument);
        if (argument == nvcc->arguments.items) VEC_PUSH(arena, &process.arguments, "--dryrun");
    }
    ProcessResult result;
    if (!process_run(arena, &process, &result, error)) return false;
    if (result.status != 0) return FAIL(error, "%.*s", STR_ARG(str_trim(result.errors)));
    for (Str rest = result.errors; rest.size;) {
        Str line = str_split(&rest, '\n');
        if (!str_starts_with(line, "#$ ")) continue;
        const char *text = arena_copy(arena, line.data + 3, line.size - 3);
        StringVec *list = !run->steps.count && is_assignment(text) ? &run->variables : &run->steps;
        VEC_PUSH(arena, list, text);
    }
    return true;
}

const char *dry_run_variable(const DryRun *run, const char *name) {
    const char *value = NULL;
    VEC_EACH (variable, &run->variables) {
        Str rest = str_of(*variable);
        if (str_is(str_split(&rest, '='), name)) value = *variable + strlen(name) + 1;
    }
    return value;
}

bool dry_run_has_step(const DryRun *run, const char *program, const char *word) {
    VEC_EACH (step, &run->steps) {
        Str rest = str_of(*step), command = str_split(&rest, ' ');
        if (str_ends_with(command, "\"")) command.size--;
        if (str_ends_with(command, program) && strstr(*step, word)) return true;
    }
    return false;
}

// Temporary files are named as in tmpxft_00007674_00000000-11_a.cubin.
static const char *past_serial_number(const char *at) {
    static const char prefix[] = "tmpxft_";
    if (strncmp(at, prefix, strlen(prefix)) != 0) return at;
    at += strlen(prefix);
    at += strspn(at, "0123456789abcdef_");
    return at + strspn(at, "-0123456789");
}

static bool steps_agree(const char *a, const char *b) {
    for (;; a++, b++) {
        a = past_serial_number(a);
        b = past_serial_number(b);
        if (*a != *b || !*a) return *a == *b;
    }
}

bool dry_runs_agree(const DryRun *a, const DryRun *b) {
    for (size_t i = 0; i < a->steps.count && i < b->steps.count; i++)
        if (!steps_agree(a->steps.items[i], b->steps.items[i])) return false;
    return a->steps.count == b->steps.count;
}
