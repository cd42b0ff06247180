// Chooses which of a built file's cubins and PTX to read.
#include "binary/container.h"
#include "binary/ptxas_log.h"
#include "inventory/collect.h"
#include "inventory/cubin_pool.h"

typedef struct {
    Inventory *inventory;
    Arena scratch;
    VEC(CubinTask) tasks;
    VEC(const DeviceCode *) lone_ptx; // of fatbins from which no cubin was chosen
    bool has_cubin, has_lto;
} Choice;

static bool is_better(const DeviceCode *code, const DeviceCode *best) {
    return !best || code->arch > best->arch ||
           (code->arch == best->arch && code->arch_suffix && !best->arch_suffix);
}

static bool can_assemble(const Selection *selection, const DeviceCode *code) {
    Image image = {code->arch, code->arch_suffix, true};
    if (selection->gpu_arch) return image_runs_on(image, selection->gpu_arch);
    VEC_EACH (wanted, &selection->archs)
        if (image_runs_on(image, wanted->arch)) return true;
    return !selection->archs.count;
}

static void choose_from_fatbin(Choice *choice, const DeviceCode *first, const DeviceCode *end) {
    const Selection *selection = &choice->inventory->options->selection;
    const DeviceCode *cubin = NULL, *ptx = NULL;
    for (const DeviceCode *code = first; code != end; code++) {
        choice->has_lto |= code->kind == CODE_LTO;
        if (code->kind == CODE_LTO || code->superseded) continue;
        collect_image(choice->inventory, (Image){code->arch, code->arch_suffix, code->kind == CODE_PTX});
        choice->has_cubin |= code->kind == CODE_CUBIN;
        if (code->kind == CODE_PTX && can_assemble(selection, code) && is_better(code, ptx)) ptx = code;
        if (code->kind != CODE_CUBIN || !selection_takes_arch(selection, code->arch, code->arch_suffix))
            continue;
        if (is_better(code, cubin)) cubin = code;
        if (!selection->gpu_arch) VEC_PUSH(&choice->scratch, &choice->tasks, (CubinTask){.code = code});
    }
    // A GPU loads one cubin from each fatbin: the newest that it can run.
    if (cubin && selection->gpu_arch) VEC_PUSH(&choice->scratch, &choice->tasks, (CubinTask){.code = cubin});
    if (!cubin && ptx) VEC_PUSH(&choice->scratch, &choice->lone_ptx, ptx);
}

static void collect_tasks(Choice *choice) {
    Inventory *inventory = choice->inventory;
    const char *stored_name = NULL, *file = NULL;
    VEC_EACH (task, &choice->tasks) {
        const DeviceCode *code = task->code;
        if (!file || code->file != stored_name)
            file = arena_strdup(inventory->arena, stored_name = code->file);
        if (task->problem)
            collect_problem(inventory, "%s: %s (in code for %s)", file, task->problem,
                            arch_name(code->arch, code->arch_suffix).text);
        VEC_EACH (kernel, &task->kernels)
            if (collect_kernel(inventory, *kernel, file) && kernel->provisional && code->before_link)
                VEC_PUSH(inventory->arena, &inventory->unlinked, (int)inventory->kernels.count - 1);
    }
}

static void assemble_lone_ptx(Choice *choice, const char *path) {
    Inventory *inventory = choice->inventory;
    if (choice->has_cubin && !inventory->options->assemble_ptx) {
        inventory->ptx_only_modules += choice->lone_ptx.count;
        return;
    }
    collect_note(inventory,
                 "%s: with only PTX to go on, the figures are those of this machine's ptxas; the driver's "
                 "compiler may differ",
                 path);
    Unpacker unpacker = {0};
    size_t problems = inventory->problems.count;
    for (size_t i = 0; i < choice->lone_ptx.count && inventory->problems.count == problems; i++) {
        const DeviceCode *code = choice->lone_ptx.items[i];
        Str ptx;
        Error error;
        if (device_code_unpack(code, &unpacker, &ptx, &error))
            collect_ptx(inventory, arena_strdup(inventory->arena, code->file), ptx, &(StringVec){0});
        else
            collect_problem(inventory, "%s: %s (in PTX)", code->file, error.message);
    }
    unpacker_free(&unpacker);
}

bool collect_binary(Inventory *inventory, const char *path, const Mapping *file, Str log) {
    Choice choice = {.inventory = inventory};
    Container container = container_read(&choice.scratch, path, file->bytes);
    mapping_release(file, file->bytes);
    VEC_EACH (problem, &container.problems) collect_problem(inventory, "%s", *problem);
    const DeviceCode *codes = container.codes.items;
    for (size_t first = 0, end = 0; first < container.codes.count; first = end) {
        while (end < container.codes.count && codes[end].fatbin == codes[first].fatbin) end++;
        choose_from_fatbin(&choice, codes + first, codes + end);
    }

    cubin_pool_run(&choice.scratch, file, choice.tasks.items, choice.tasks.count, inventory->options->jobs);
    PtxasLog told = ptxas_log_read(&choice.scratch, log);
    VEC_EACH (task, &choice.tasks) ptxas_log_fill_spills(&told, &task->kernels);
    collect_tasks(&choice);
    if (choice.lone_ptx.count)
        assemble_lone_ptx(&choice, path);
    else if (choice.has_lto && !choice.has_cubin)
        collect_note(inventory, "%s: it holds LTO code, which has no figures until it is linked", path);

    bool found = container.codes.count || container.problems.count;
    container_close(&container);
    arena_free(&choice.scratch);
    return found;
}
