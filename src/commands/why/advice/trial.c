#include "commands/why/advice/trial.h"

#include "base/buffer.h"
#include "base/file.h"
#include "commands/why/advice/overlay.h"
#include "commands/why/cause/stack.h"
#include "commands/why/model/names.h"
#include "gpu/occupancy.h"

#include <errno.h>
#include <stdlib.h>

// The program, built again with one fix.
typedef struct {
    Arena arena;
    Sources sources;
    Program program;
    MachineCode linked;
    const char *failure;
    bool is_rejected;
} Rebuild;

static bool write_copies(Rebuild *rebuild, const char *root, const Fix *fix, Error *error) {
    Arena *arena = &rebuild->arena;
    StringVec files = edits_files(arena, &fix->edits);
    VEC_EACH (file, &files) {
        Str rest;
        if (!file_read_as(arena, *file, FILE_SOURCE, &rest, error)) return false;
        Buffer copy = {0};
        for (int line = 1; rest.size; line++)
            buffer_add(&copy, edits_apply(arena, &fix->edits, *file, line, text_take_line(&rest)));
        if (!overlay_put(arena, root, *file, buffer_finish(&copy, arena), error)) return false;
    }
    return true;
}

// An absolute #include, for one, goes past the overlay.
static bool read_the_copies(Rebuild *rebuild, const Unit *unit, const Fix *fix, Error *error) {
    VEC_EACH (file, &unit->module.files) {
        Location location = source_location(&rebuild->sources,
                                            ptx_file_path(&rebuild->arena, &unit->module, file->number), 1);
        VEC_EACH (edit, &fix->edits)
            if (strcmp(location.file, edit->file) == 0)
                return FAIL(error, "the build cannot be made to read a copy of %s", path_name(edit->file));
    }
    return true;
}

static const char *first_error(Arena *arena, Str log, const Error *error) {
    while (log.size) {
        Str line = str_split(&log, '\n');
        const char *word = memmem(line.data, line.size, "error", strlen("error"));
        if (word) return arena_copy(arena, word, (size_t)(line.data + line.size - word));
    }
    return arena_strdup(arena, error->message);
}

static bool build(Rebuild *rebuild, const Program *original, const Fix *fix, Error *error) {
    Arena *arena = &rebuild->arena;
    const Unit *first = original->units.items[0];
    char *root = arena_printf(arena, "%s/try-XXXXXX", first->workspace);
    if (!mkdtemp(root))
        return FAIL(error, "cannot make a folder in %s: %s", first->workspace, strerror(errno));
    if (!write_copies(rebuild, root, fix, error)) return false;
    VEC_EACH (model, &original->units) {
        NvccCommand *command = ARENA_NEW(arena, NvccCommand);
        *command = fix->edits.count ? overlay_command(arena, root, (*model)->command) : *(*model)->command;
        if (fix->max_registers) command->max_registers = fix->max_registers;
        Unit *unit = ARENA_NEW(arena, Unit);
        *unit =
            (Unit){.input = (*model)->input, .arch = (*model)->arch, .command = command, .workspace = root};
        VEC_PUSH(arena, &rebuild->program.units, unit);
        if (!unit_compile(unit, error)) {
            rebuild->is_rejected = str_contains(unit->complaint, "error");
            return FAIL(error, "%s", first_error(arena, unit->complaint, error));
        }
        if (!read_the_copies(rebuild, unit, fix, error)) return false;
    }
    bool is_linked = original->code != &first->code;
    rebuild->program.code = is_linked ? &rebuild->linked : &rebuild->program.units.items[0]->code;
    return !is_linked || program_link(&rebuild->program, &rebuild->linked, error);
}

static const Kernel *rebuilt_kernel(Rebuild *rebuild, const Kernel *before) {
    const Kernel *same = cubin_find_kernel(&rebuild->program.code->cubin, before->mangled);
    if (same) return same;
    // The names of static kernels hold a hash of their file's path.
    const char *key = name_key(&rebuild->arena, str_of(before->mangled));
    VEC_EACH (other, &rebuild->program.code->cubin.kernels)
        if (strcmp(name_key(&rebuild->arena, str_of(other->mangled)), key) == 0) return other;
    return NULL;
}

static double occupancy_at(const Kernel *kernel, int block) {
    const Arch *arch = arch_by_number(kernel->arch);
    return arch && block ? occupancy_of(arch, kernel_footprint(kernel), block).fraction : -1;
}

static bool is_worse(const Kernel *before, const Kernel *after, int block) {
    return (before->stack_bytes != UNKNOWN && after->stack_bytes > before->stack_bytes) ||
           kernel_all_spill_stores(after) > kernel_all_spill_stores(before) ||
           (occupancy_at(before, block) > 0 && occupancy_at(after, block) == 0);
}

// Arrays that each leave the occupancy as it is can lower it together.
static bool loses_to_shared(const Kernel *before, const Kernel *after, int block) {
    Kernel without = *after;
    without.shared_bytes = before->shared_bytes;
    return occupancy_at(after, block) < occupancy_at(&without, block);
}

static bool any_kernel(Rebuild *rebuild, const Subjects *subjects,
                       bool (*test)(const Kernel *, const Kernel *, int)) {
    VEC_EACH (before, &subjects->program->code->cubin.kernels) {
        const Kernel *after = rebuilt_kernel(rebuild, before);
        int block = 0;
        for (size_t i = 0; i < subjects->count; i++)
            if (strcmp(subjects->explanations[i].kernel.mangled, before->mangled) == 0)
                block = subjects->explanations[i].block;
        if (!after || test(before, after, block)) return true;
    }
    return false;
}

static int64_t bytes_found(const Explanation *explanation) {
    int64_t bytes = 0;
    VEC_EACH (finding, &explanation->findings) bytes += finding->size > 0 ? finding->size : 0;
    return bytes;
}

static Trial judge(Rebuild *rebuild, const Explanation *before, const Finding *finding) {
    if (rebuild->failure) return (Trial){.failure = rebuild->failure, .is_rejected = rebuild->is_rejected};
    const Kernel *kernel = rebuilt_kernel(rebuild, &before->kernel);
    if (!kernel) return (Trial){.failure = "the kernel is not in the new build"};
    Graph graph;
    graph_build(&rebuild->sources, &rebuild->program, kernel, &graph);
    Explanation after = {0};
    stack_explain(&graph, &after);
    arena_free(&graph.scratch);
    Trial trial = {.after = *kernel,
                   .occupancy_before = occupancy_at(&before->kernel, before->block),
                   .occupancy = occupancy_at(kernel, before->block),
                   .removes_finding = true,
                   .backfires = is_worse(&before->kernel, kernel, before->block)};
    trial.after.mangled = before->kernel.mangled;
    VEC_EACH (left, &after.findings)
        if (finding->name ? left->name && strcmp(left->name, finding->name) == 0
                          : left->cause == finding->cause)
            trial.removes_finding = false;
    // A variable that shares its bytes with another can go without the stack shrinking.
    trial.helps =
        !trial.backfires && (bytes_found(&after) < bytes_found(before) ||
                             kernel_all_spill_stores(kernel) < kernel_all_spill_stores(&before->kernel));
    return trial;
}

static void rebuild_start(Rebuild *rebuild, const Subjects *subjects, const Fix *fix) {
    *rebuild = (Rebuild){.sources.arena = &rebuild->arena};
    Error error;
    if (!build(rebuild, subjects->program, fix, &error))
        rebuild->failure = arena_strdup(subjects->arena, error.message);
}

static void rebuild_free(Rebuild *rebuild) {
    VEC_EACH (unit, &rebuild->program.units) arena_free(&(*unit)->arena);
    arena_free(&rebuild->arena);
}

static void try_fix(const Subjects *subjects, const Fix *fix) {
    Rebuild rebuild;
    rebuild_start(&rebuild, subjects, fix);
    bool harms = !rebuild.failure && any_kernel(&rebuild, subjects, is_worse);
    for (size_t i = 0; i < subjects->count; i++) {
        VEC_EACH (finding, &subjects->explanations[i].findings) {
            VEC_EACH (same, &finding->fixes) {
                if (same->max_registers != fix->max_registers || !edits_equal(&same->edits, &fix->edits))
                    continue;
                same->trial = ARENA_NEW(subjects->arena, Trial);
                *same->trial = judge(&rebuild, &subjects->explanations[i], finding);
                same->trial->harms_others = harms && !same->trial->backfires;
            }
        }
    }
    rebuild_free(&rebuild);
}

void trials_run(const Subjects *subjects) {
    for (size_t i = 0; i < subjects->count; i++)
        VEC_EACH (finding, &subjects->explanations[i].findings)
            VEC_EACH (fix, &finding->fixes)
                if (!fix->trial && (fix->edits.count || fix->max_registers)) try_fix(subjects, fix);
}

void trials_withdraw_rejected(const Subjects *subjects) {
    for (size_t i = 0; i < subjects->count; i++) {
        VEC_EACH (finding, &subjects->explanations[i].findings) {
            size_t kept = 0;
            VEC_EACH (fix, &finding->fixes) {
                if (fix->trial && fix->trial->is_rejected)
                    VEC_PUSH(subjects->arena, &finding->will_not_help,
                             arena_printf(subjects->arena,
                                          "the fix '%s', which was tried and did not build (%s)", fix->kind,
                                          fix->trial->failure));
                else
                    finding->fixes.items[kept++] = *fix;
            }
            finding->fixes.count = kept;
        }
    }
}

bool trial_accepts(const Subjects *subjects, const Edits *edits) {
    Rebuild rebuild;
    rebuild_start(&rebuild, subjects, &(Fix){.edits = *edits});
    bool is_sound = !rebuild.failure && !any_kernel(&rebuild, subjects, is_worse) &&
                    !any_kernel(&rebuild, subjects, loses_to_shared);
    rebuild_free(&rebuild);
    return is_sound;
}
