// One build of the user's program.
#include "commands/tune/tuner.h"
#include "render/json.h"
#include "runtime/tune_protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

// Each is read at every launch, and a by-value table may have thousands.
enum { MOST_WATCHED = 64 };

static void add_arguments(Arena *arena, const json_t *arguments, Built *built) {
    json_t *item = NULL;
    size_t index = 0;
    json_array_foreach (arguments, index, item) {
        const char *name = json_string_value(json_object_get(item, "name"));
        Watched argument = {.bytes = (int)json_integer_value(json_object_get(item, "bytes"))};
        if (name && constant_name_read(str_of(name), &argument.field) && argument.bytes >= 1 &&
            argument.bytes <= 8 && built->arguments.count < MOST_WATCHED)
            VEC_PUSH(arena, &built->arguments, argument);
    }
}

static bool read_entry(Arena *arena, const json_t *object, PlanEntry *choice) {
    const char *entry = json_string_value(json_object_get(object, "plan_entry"));
    return entry && plan_entry_parse(arena, str_of(entry), choice, &(Error){0});
}

static void add_specialised(Arena *arena, const json_t *variants, Built *built) {
    json_t *item = NULL;
    size_t index = 0;
    PlanEntry choice;
    json_array_foreach (variants, index, item)
        if (read_entry(arena, item, &choice) && plan_entry_is_specialised(&choice))
            VEC_PUSH(arena, &built->specialised, choice);
}

// Of a kernel that is built for several architectures, the GPU runs the newest that is not too new.
static void add_kernel(Tuner *tuner, const json_t *kernel) {
    Built built = {.objects = (int)json_array_size(json_object_get(kernel, "objects")),
                   .registers = (int)json_integer_value(json_object_get(kernel, "original_registers")),
                   .spills = json_integer_value(json_object_get(kernel, "original_spill_store_bytes")) > 0,
                   .reads_block = json_is_true(json_object_get(kernel, "reads_blockdim"))};
    if (!read_entry(tuner->arena, kernel, &built.choice)) return;
    if (tuner->gpu_arch && built.choice.arch > tuner->gpu_arch) return;
    add_arguments(tuner->arena, json_object_get(kernel, "integer_arguments"), &built);
    add_specialised(tuner->arena, json_object_get(kernel, "variants"), &built);
    VEC_EACH (known, &tuner->built) {
        if (strcmp(known->choice.mangled, built.choice.mangled) != 0) continue;
        if (known->choice.arch < built.choice.arch) *known = built;
        return;
    }
    VEC_PUSH(tuner->arena, &tuner->built, built);
}

// Returns how many compilations reported.
static size_t read_reports(Tuner *tuner, StringVec *sources) {
    StringVec reports = tuner_collect(tuner, tuner->arena, TUNE_BUILD_ENDING);
    VEC_EACH (text, &reports) {
        json_t *report = json_loads(*text, 0, NULL), *item = NULL;
        size_t index = 0;
        json_array_foreach (json_object_get(report, "kernels"), index, item) add_kernel(tuner, item);
        json_array_foreach (json_object_get(report, "sources"), index, item)
            VEC_PUSH(tuner->arena, sources, arena_strdup(tuner->arena, json_string_value(item)));
        json_decref(report);
    }
    return reports.count;
}

static Process build_process(Tuner *tuner, const char *plan_path, bool is_trial) {
    Arena *arena = tuner->arena;
    Process process = tuner_shell(tuner, tuner->options->build);
    VEC_PUSH(arena, &process.variables, arena_printf(arena, TUNE_VARIABLE "=%s", tuner->folder));
    VEC_PUSH(arena, &process.variables,
             arena_printf(arena, "%s=%s", is_trial ? TUNE_TRIAL_VARIABLE : "KERNFIT_PLAN", plan_path));
    VEC_PUSH(arena, &process.variables, "CCACHE_DISABLE=1");
    // The sources are not known yet, and make may find that all is up to date.
    const char *flags = getenv("MAKEFLAGS");
    if (!tuner->builds)
        VEC_PUSH(
            arena, &process.variables,
            arena_printf(arena, "MAKEFLAGS=B%s%s", flags && *flags == '-' ? " " : "", flags ? flags : ""));
    return process;
}

bool tuner_build(Tuner *tuner, const char *plan_path, bool is_trial, Error *error) {
    VEC_EACH (source, &tuner->sources) utimensat(AT_FDCWD, *source, NULL, 0);
    Process process = build_process(tuner, plan_path, is_trial);
    ProcessResult result;
    StringVec sources = {0};
    tuner->builds++;
    tuner->built = (BuiltVec){0};
    if (!process_run(tuner->arena, &process, &result, error)) return false;
    size_t reports = read_reports(tuner, &sources);
    if (result.status)
        return FAIL(error, "the build failed with status %d%s", result.status,
                    tuner_last_words(tuner, &result));
    if (!reports)
        return FAIL(error,
                    "the build compiled nothing through 'kernfit nvcc'; it must use the wrapper, and rebuild "
                    "the CUDA sources (as 'cmake --build DIR --clean-first' does)");
    VEC_EACH (source, &tuner->sources)
        if (!strings_contain(&sources, *source))
            return FAIL(error, "the build did not compile %s again, though it was touched", *source);
    tuner->sources = sources;
    return true;
}
