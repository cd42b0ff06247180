#include "commands/report/summary.h"

#include "render/terminal.h"

#include <stdlib.h>

// Below this, the target is mostly nvcc's default and not the user's GPU.
enum { FIRST_CHOSEN_ARCH = 80 };

typedef struct {
    Arena *arena, scratch;
    BuildSummary summary;
    Map first_copies, reasons_by_code;
    size_t from_ptx, without_lines;
    size_t lost_in_ptx;
    int newest_arch; // of machine code
} Tally;

static void count_object(Tally *tally, const Kernel *kernel, StackObject object) {
    BuildSummary *summary = &tally->summary;
    int index = map_get(&tally->reasons_by_code, str_of(object.reason_code));
    if (index < 0 || !summary->reasons.items) {
        index = (int)summary->reasons.count;
        map_put(&tally->scratch, &tally->reasons_by_code, str_of(object.reason_code), index);
        VEC_PUSH(tally->arena, &summary->reasons,
                 (StayReason){object.reason_code, .kernel = kernel, .largest = object});
    }
    StayReason *reason = &summary->reasons.items[index];
    reason->kernels += reason->last_counted != kernel;
    reason->last_counted = kernel;
    if (object.bytes > 0) reason->bytes += object.bytes;
    if (object.bytes <= reason->largest.bytes) return;
    reason->kernel = kernel;
    reason->largest = object;
}

static void count_stack(Tally *tally, const Kernel *kernel, int64_t bytes, const char *code,
                        const char *words) {
    count_object(tally, kernel, (StackObject){bytes, "local", words, code, NULL, UNKNOWN});
}

// The wrapper lists every kernel that has a frame of its own.
static void explain_unlisted(Tally *tally, const Kernel *kernel) {
    int64_t bytes = kernel->stack_bytes;
    if (kernel->framework)
        count_stack(tally, kernel, bytes, "compiled-at-run-time", "a Python library compiles it at run time");
    else if (!kernel->is_from_code)
        count_stack(tally, kernel, bytes, "no-code", "a log, or a report of 0.1.0, does not show variants");
    else if (kernel->is_debug)
        count_stack(tally, kernel, bytes, "debug-build", "this is a debug build");
    else if (kernel->frame_bytes > 0)
        count_stack(tally, kernel, bytes, "no-manifest",
                    "kernfit did not compile it, or its manifest was removed");
    else if (kernel->stack_is_unbounded)
        count_stack(tally, kernel, bytes, "unbounded-stack", "its stack has no known bound");
    else
        count_stack(tally, kernel, bytes, "callee-frames", "the stack belongs to functions that it calls");
}

static void explain_listed(Tally *tally, const Kernel *kernel) {
    bool is_explained = kernel_has_general_variant(kernel);
    int64_t rest = kernel->stack_bytes;
    VEC_EACH (object, &kernel->objects) {
        rest -= object->bytes;
        if (!stack_object_stays(object) || stack_object_harmless_use(object)) continue;
        StackObject counted = *object;
        // A recursive function cannot be inlined, so it needs another remedy.
        if (kernel->stack_is_unbounded && strcmp(object->reason_code, "in-callee") == 0) {
            counted.reason_code = "unbounded-stack";
            counted.reason = "its stack has no known bound";
        }
        count_object(tally, kernel, counted);
        tally->without_lines += !object->file;
        is_explained = true;
    }
    const KernelVariant *leanest = kernel_leanest_variant(kernel);
    if (kernel_all_spill_stores(kernel) > 0 && (!leanest || leanest->spill_store_bytes > 0))
        count_stack(tally, kernel, rest > 0 ? rest : UNKNOWN, "spills", "the kernel spills registers");
    else if (kernel->stack_is_unbounded && !is_explained)
        count_stack(tally, kernel, UNKNOWN, "unbounded-stack", "its stack has no known bound");
    else if (!is_explained)
        count_stack(tally, kernel, rest > 0 ? rest : UNKNOWN, "callee-frames",
                    "the stack belongs to functions that it calls");
}

// A static library goes into many programs. The inventory holds each name once, so its address will do.
static bool is_copy(Tally *tally, const KernelVec *kernels, const Kernel *kernel) {
    const int64_t identity[] = {(intptr_t)kernel->mangled, kernel->arch,
                                kernel->arch_suffix,       kernel->registers,
                                kernel->stack_bytes,       (int64_t)kernel->variants.count,
                                kernel->has_manifest};
    Str key = {(const char *)identity, sizeof identity};
    int first = map_get(&tally->first_copies, key);
    if (first >= 0) return kernel->mangled[0] && strcmp(kernels->items[first].file, kernel->file) != 0;
    key.data = arena_copy(&tally->scratch, key.data, key.size);
    map_put(&tally->scratch, &tally->first_copies, key, (int)(kernel - kernels->items));
    return false;
}

static bool has_portable_variant(const Kernel *kernel) {
    VEC_EACH (variant, &kernel->variants)
        if (variant->is_in_ptx) return true;
    return false;
}

static void count_kernel(Tally *tally, const Kernel *kernel) {
    BuildSummary *summary = &tally->summary;
    bool has_frame = kernel->stack_bytes > 0 || kernel->stack_is_unbounded;
    summary->kernels++;
    summary->has_code |= kernel->is_from_code;
    summary->has_manifest |= kernel->has_manifest;
    summary->with_frame += has_frame;
    summary->with_variants += kernel->variants.count > 0;
    tally->from_ptx += kernel->is_from_ptx && !kernel->framework;
    tally->lost_in_ptx += kernel->arch == tally->newest_arch && kernel->has_manifest &&
                          kernel->variants.count && !has_portable_variant(kernel);
    if (!has_frame) return;
    bool has_moved = kernel_has_general_variant(kernel);
    if (kernel->harmless_uses && !has_moved) {
        summary->harmless++;
        return;
    }
    summary->stayed += !has_moved;
    if (kernel->has_manifest)
        explain_listed(tally, kernel);
    else if (!has_moved)
        explain_unlisted(tally, kernel);
}

static const char *kernels_text(Arena *arena, size_t count) {
    return arena_printf(arena, "%s kernel%s", format_count((int64_t)count).text, count == 1 ? "" : "s");
}

static const char *ptx_only_hint(Tally *tally) {
    Arena *arena = tally->arena;
    int index = map_get(&tally->reasons_by_code, str_of("needs-known-gpu"));
    const StayReason *held = index < 0 ? NULL : &tally->summary.reasons.items[index];
    const char *gain = held ? arena_printf(arena,
                                           ", and let kernfit consider the %s that stay local in %s because "
                                           "the driver's compiler could "
                                           "round a variant differently",
                                           format_bytes(held->bytes).text, kernels_text(arena, held->kernels))
                       : tally->summary.has_manifest
                           ? "; no array here stays local for want of it"
                           : ", and let 'kernfit nvcc' make variants of kernels with floating-point products";
    return arena_printf(
        arena,
        "%s: PTX only. Naming the GPU, as in -arch=sm_90, would give exact figures and spare the "
        "driver its compile%s.",
        kernels_text(arena, tally->from_ptx), gain);
}

static void add_hints(Tally *tally, bool has_ptx) {
    Arena *arena = tally->arena;
    StringVec *hints = &tally->summary.hints;
    if (tally->from_ptx) VEC_PUSH(arena, hints, ptx_only_hint(tally));
    if (has_ptx && tally->lost_in_ptx && tally->newest_arch < FIRST_CHOSEN_ARCH)
        VEC_PUSH(
            arena, hints,
            arena_printf(arena,
                         "A GPU newer than sm_%d compiles the PTX, which lacks the variants of %s. Name your "
                         "GPU, as in -arch=sm_90, to keep them.",
                         tally->newest_arch, kernels_text(arena, tally->lost_in_ptx)));
    if (tally->without_lines) VEC_PUSH(arena, hints, "Build with -lineinfo for source lines.");
}

static int compare_reasons(const void *left, const void *right) {
    const StayReason *a = left, *b = right;
    if (a->kernels != b->kernels) return a->kernels > b->kernels ? -1 : 1;
    return a->bytes != b->bytes ? (a->bytes > b->bytes ? -1 : 1) : strcmp(a->code, b->code);
}

BuildSummary summary_of(Arena *arena, const Inventory *inventory) {
    Tally tally = {.arena = arena};
    bool has_ptx = false;
    VEC_EACH (image, &inventory->images) {
        has_ptx |= image->is_ptx;
        if (!image->is_ptx && image->arch > tally.newest_arch) tally.newest_arch = image->arch;
    }
    bool has_several_files = false;
    VEC_EACH (kernel, &inventory->kernels)
        has_several_files |= kernel->file != inventory->kernels.items[0].file;
    VEC_EACH (kernel, &inventory->kernels) {
        if (has_several_files && is_copy(&tally, &inventory->kernels, kernel))
            tally.summary.copies++;
        else
            count_kernel(&tally, kernel);
    }
    add_hints(&tally, has_ptx);
    if (tally.summary.reasons.count)
        qsort(tally.summary.reasons.items, tally.summary.reasons.count, sizeof(StayReason), compare_reasons);
    arena_free(&tally.scratch);
    return tally.summary;
}
