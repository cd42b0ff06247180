// Chooses which of a built file's cubins and PTX to read.
#include "binary/container.h"
#include "binary/ptxas_log.h"
#include "inventory/collect.h"
#include "inventory/cubin_pool.h"

// PTX that stands in for a cubin which its fatbin lacks.
typedef struct {
    const DeviceCode *code;
    Image target;
    bool is_only_code; // no cubin was chosen from its fatbin, and no newer PTX
} PtxTask;

typedef struct {
    Inventory *inventory;
    Arena scratch;
    const Manifest *manifest;
    VEC(CubinTask) tasks;
    VEC(PtxTask) ptx_tasks;
    bool has_cubin;
} PlanEntry;

static bool is_live(const DeviceCode *code, CodeKind kind) {
    return code->kind == kind && !code->superseded;
}

static bool has_cubin_of(CodeRange module, Image wanted) {
    for (const DeviceCode *code = module.first; code != module.end; code++)
        if (is_live(code, CODE_CUBIN) && code->arch == wanted.arch &&
            (!wanted.suffix || wanted.suffix == code->arch_suffix))
            return true;
    return false;
}

static void add_ptx_task(PlanEntry *choice, const DeviceCode *code, Image target, bool is_only_code) {
    if (!code) return;
    if (!target.suffix) target.suffix = code->arch_suffix;
    VEC_PUSH(&choice->scratch, &choice->ptx_tasks, (PtxTask){code, target, is_only_code});
}

static void choose_ptx(PlanEntry *choice, CodeRange module, bool chose_cubin) {
    const Selection *selection = &choice->inventory->options->selection;
    int gpu = selection->gpu_arch;
    if (gpu && chose_cubin) return;
    VEC_EACH (wanted, &selection->archs)
        if (!has_cubin_of(module, *wanted))
            add_ptx_task(choice, device_code_best(module, CODE_PTX, false, wanted->arch), *wanted,
                         !chose_cubin);
    if (selection->archs.count) return;
    const DeviceCode *best = device_code_best(module, CODE_PTX, false, gpu);
    if (gpu) add_ptx_task(choice, best, (Image){.arch = gpu}, true);
    for (const DeviceCode *code = module.first; !gpu && code != module.end; code++) {
        Image own = {.arch = code->arch};
        if (is_live(code, CODE_PTX) && !has_cubin_of(module, own))
            add_ptx_task(choice, code, own, !chose_cubin && code == best);
    }
}

static void choose_lto(PlanEntry *choice, const DeviceCode *code, bool has_other_code) {
    Inventory *inventory = choice->inventory;
    if (code->superseded)
        VEC_PUSH(inventory->arena, &inventory->linked_lto, str_hash(code->stored));
    else if (!has_other_code)
        VEC_PUSH(
            inventory->arena, &inventory->unread,
            (UnreadCode){arena_strdup(inventory->arena, code->file), 0, true, str_hash(code->stored), NULL});
}

static void choose_from_module(PlanEntry *choice, CodeRange module) {
    const Selection *selection = &choice->inventory->options->selection;
    const DeviceCode *cubin = NULL, *lto = NULL;
    bool has_other_code = false;
    for (const DeviceCode *code = module.first; code != module.end; code++) {
        if (code->kind == CODE_LTO) lto = code;
        if (code->kind == CODE_LTO || code->superseded) continue;
        has_other_code = true;
        collect_image(choice->inventory, (Image){code->arch, code->arch_suffix, code->kind == CODE_PTX});
        choice->has_cubin |= code->kind == CODE_CUBIN;
        if (code->kind != CODE_CUBIN || !selection_takes_arch(selection, code->arch, code->arch_suffix))
            continue;
        if (device_code_is_better(code, cubin)) cubin = code;
        if (!selection->gpu_arch) VEC_PUSH(&choice->scratch, &choice->tasks, (CubinTask){.code = code});
    }
    // A GPU loads one cubin from each fatbin: the newest that it can run.
    if (cubin && selection->gpu_arch) VEC_PUSH(&choice->scratch, &choice->tasks, (CubinTask){.code = cubin});
    choose_ptx(choice, module, cubin != NULL);
    if (lto) choose_lto(choice, lto, has_other_code);
}

static void apply_manifest(const PlanEntry *choice, const DeviceCode *code, Kernel *kernel) {
    const ManifestEntry *entry = manifest_find(choice->manifest, code->file, kernel, code->arch);
    if (!entry) return;
    kernel_take_manifest(choice->inventory->arena, kernel, &entry->objects, &entry->variants);
    kernel_copy_lists(choice->inventory->arena, kernel);
}

// nvcc's warning names no kernel, but one that can do nothing except trap gives itself away.
static void apply_log(Arena *arena, const PtxasLog *log, KernelVec *kernels) {
    ptxas_log_fill_spills(log, kernels);
    const Diagnostic *trap = diagnostics_find(&log->diagnostics, "traps");
    VEC_EACH (kernel, kernels)
        if (trap && kernel->never_exits)
            kernel_add_diagnostic(
                arena, kernel,
                &(Diagnostic){trap->code, SEVERITY_ERROR, kernel->mangled, trap->problem, trap->fix});
}

static void collect_tasks(PlanEntry *choice) {
    Inventory *inventory = choice->inventory;
    const char *stored_name = NULL, *file = NULL;
    VEC_EACH (task, &choice->tasks) {
        const DeviceCode *code = task->code;
        if (!file || code->file != stored_name)
            file = arena_strdup(inventory->arena, stored_name = code->file);
        if (task->problem)
            collect_problem(inventory, "%s: %s (in code for %s)", file, task->problem,
                            arch_name(code->arch, code->arch_suffix).text);
        VEC_EACH (kernel, &task->kernels) {
            kernel->framework = code->framework;
            if (!collect_kernel(inventory, *kernel, file)) continue;
            int index = (int)inventory->kernels.count - 1;
            apply_manifest(choice, code, &inventory->kernels.items[index]);
            if (kernel->provisional && code->before_link)
                VEC_PUSH(inventory->arena, &inventory->unlinked, index);
        }
    }
}

static void assemble_ptx(PlanEntry *choice, const char *path) {
    Inventory *inventory = choice->inventory;
    Unpacker unpacker = {0};
    size_t problems = inventory->problems.count, assembled = 0;
    VEC_EACH (task, &choice->ptx_tasks) {
        const char *file = arena_strdup(inventory->arena, task->code->file);
        int arch = task->target.arch;
        if (!inventory->options->assemble_ptx && (choice->has_cubin || !task->is_only_code)) {
            VEC_PUSH(inventory->arena, &inventory->unread,
                     (UnreadCode){file, arch, task->is_only_code, 0, NULL});
            continue;
        }
        if (!assembled++)
            collect_note(inventory,
                         "%s: with only PTX to go on, the figures are those of this machine's ptxas; the "
                         "driver's compiler may differ",
                         path);
        if (!task->is_only_code && !ints_contain(&inventory->spare_ptx_archs, arch))
            VEC_PUSH(inventory->arena, &inventory->spare_ptx_archs, arch);
        size_t first = inventory->kernels.count;
        Str ptx;
        Error error;
        if (device_code_unpack(task->code, &unpacker, &ptx, &error))
            collect_ptx_for(inventory, file, ptx, arch_name(arch, task->target.suffix).text, &(StringVec){0});
        else
            collect_problem(inventory, "%s: %s (in PTX)", file, error.message);
        for (size_t added = first; added < inventory->kernels.count; added++) {
            inventory->kernels.items[added].is_from_ptx = true;
            if (task->code->framework) inventory->kernels.items[added].framework = task->code->framework;
            apply_manifest(choice, task->code, &inventory->kernels.items[added]);
        }
        if (inventory->problems.count > problems) break;
    }
    unpacker_free(&unpacker);
}

bool collect_binary(Inventory *inventory, const char *path, const Mapping *file, Str log) {
    PlanEntry choice = {.inventory = inventory};
    Container container = container_read(&choice.scratch, path, file->bytes);
    mapping_release(file, file->bytes);
    choice.manifest = &container.manifest;
    VEC_EACH (problem, &container.problems) collect_problem(inventory, "%s", *problem);
    const DeviceCode *codes = container.codes.items;
    for (size_t first = 0, end = 0; first < container.codes.count; first = end) {
        while (end < container.codes.count && codes[end].fatbin == codes[first].fatbin) end++;
        choose_from_module(&choice, (CodeRange){codes + first, codes + end});
    }

    VEC_EACH (task, &choice.tasks) task->wants_sources = inventory->options->wants_sources;
    cubin_pool_run(&choice.scratch, file, choice.tasks.items, choice.tasks.count, inventory->options->jobs);
    PtxasLog told = ptxas_log_read(&choice.scratch, log);
    VEC_EACH (task, &choice.tasks) apply_log(&choice.scratch, &told, &task->kernels);
    collect_diagnostics(inventory, path, &told);
    collect_tasks(&choice);
    assemble_ptx(&choice, path);

    bool found = container.codes.count || container.problems.count;
    container_close(&container);
    arena_free(&choice.scratch);
    return found;
}
