// The list of kernels itself: selecting, naming, and saying what is missing from it.
#include "inventory/collect.h"

#include "base/buffer.h"
#include "binary/kernel_name.h"
#include "binary/variant_name.h"
#include "render/terminal.h"

#include <stdlib.h>

bool selection_takes_arch(const Selection *selection, int arch, char suffix) {
    if (selection->gpu_arch && !image_runs_on((Image){arch, suffix, false}, selection->gpu_arch))
        return false;
    VEC_EACH (wanted, &selection->archs)
        if (wanted->arch == arch && (!wanted->suffix || wanted->suffix == suffix)) return true;
    return !selection->archs.count;
}

static const KnownName *know_name(Inventory *inventory, const char *mangled) {
    int index = map_get(&inventory->name_index, str_of(mangled));
    if (index >= 0) return &inventory->names.items[index];
    Arena *arena = inventory->arena;
    KnownName known = {arena_strdup(arena, mangled), kernel_name_demangled(arena, mangled), false};
    known.wanted = kernel_name_is_selected(&inventory->options->selection.patterns, known.name, mangled);
    if (!known.wanted) VEC_PUSH(arena, &inventory->other_names, known.name);
    map_put(arena, &inventory->name_index, str_of(known.mangled), (int)inventory->names.count);
    VEC_PUSH(arena, &inventory->names, known);
    return &inventory->names.items[inventory->names.count - 1];
}

bool collect_kernel(Inventory *inventory, Kernel kernel, const char *file) {
    const Selection *selection = &inventory->options->selection;
    if (is_variant_name(kernel.mangled)) return false;
    if (kernel.arch != UNKNOWN) {
        collect_image(inventory, (Image){kernel.arch, kernel.arch_suffix, false});
        if (!selection_takes_arch(selection, kernel.arch, kernel.arch_suffix)) return false;
    } else if (selection->archs.count == 1) { // a log did not say, and the user did
        kernel.arch = selection->archs.items[0].arch;
        kernel.arch_suffix = selection->archs.items[0].suffix;
    } else if (selection->gpu_arch) {
        kernel.arch = selection->gpu_arch;
    }
    const KnownName *known = know_name(inventory, kernel.mangled);
    if (!known->wanted) return false;
    kernel.mangled = known->mangled;
    kernel.name = known->name;
    kernel.file = file;
    if (!kernel.framework) kernel.framework = framework_of_symbol(kernel.mangled);
    kernel_copy_lists(inventory->arena, &kernel);
    VEC_PUSH(inventory->arena, &inventory->stages, inventory->stage);
    VEC_PUSH(inventory->arena, &inventory->kernels, kernel);
    return true;
}

void collect_image(Inventory *inventory, Image image) {
    VEC_EACH (seen, &inventory->images)
        if (seen->arch == image.arch && seen->suffix == image.suffix && seen->is_ptx == image.is_ptx) return;
    VEC_PUSH(inventory->arena, &inventory->images, image);
}

void collect_problem(Inventory *inventory, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(inventory->arena, &inventory->problems, arena_vprintf(inventory->arena, format, arguments));
    va_end(arguments);
}

void collect_note(Inventory *inventory, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(inventory->arena, &inventory->notes, arena_vprintf(inventory->arena, format, arguments));
    va_end(arguments);
}

static void note_first_error(Inventory *inventory, const DiagnosticVec *diagnostics) {
    VEC_EACH (diagnostic, diagnostics)
        if (diagnostic->severity == SEVERITY_ERROR && !inventory->build_failure)
            inventory->build_failure =
                arena_strdup(inventory->arena, diagnostic_text_with_name(inventory->arena, diagnostic));
}

void collect_diagnostics(Inventory *inventory, const char *path, const PtxasLog *log) {
    Arena *arena = inventory->arena;
    DiagnosticVec copy = diagnostics_copy(arena, &log->diagnostics);
    inventory->has_failed_build |= log->has_failed;
    VEC_EACH (kernel, &log->kernels) note_first_error(inventory, &kernel->diagnostics);
    note_first_error(inventory, &log->diagnostics);
    VEC_EACH (diagnostic, &copy) {
        VEC_PUSH(arena, &inventory->diagnostics, *diagnostic);
        if (diagnostic->severity != SEVERITY_ERROR) continue;
        collect_problem(inventory, "%s: the build failed: %s", path,
                        diagnostic_text_with_name(arena, diagnostic));
        inventory->understood_problems += !diagnostic_is(diagnostic, "unknown");
    }
}

static int compare_images(const void *a, const void *b) {
    const Image *left = a, *right = b;
    if (left->is_ptx != right->is_ptx) return left->is_ptx - right->is_ptx;
    return left->arch != right->arch ? left->arch - right->arch : left->suffix - right->suffix;
}

// A program keeps the LTO code of the objects that it was linked from.
static void drop_linked_lto(Inventory *inventory) {
    size_t kept = 0;
    VEC_EACH (code, &inventory->unread) {
        bool is_linked = false;
        VEC_EACH (hash, &inventory->linked_lto) is_linked |= !code->arch && *hash == code->hash;
        if (!is_linked) inventory->unread.items[kept++] = *code;
    }
    inventory->unread.count = kept;
}

static void note_unread_code(Inventory *inventory) {
    IntVec spare_archs = {0};
    VEC_EACH (code, &inventory->unread) {
        if (!code->arch) {
            collect_note(inventory, "%s: it holds LTO code, which has no figures until it is linked",
                         code->file);
        } else if (code->arch == UNKNOWN) {
            collect_note(inventory, "%s %s", code->file, code->damage);
        } else if (code->is_only_code) {
            inventory->ptx_only_modules++;
        } else if (!ints_contain(&spare_archs, code->arch)) {
            VEC_PUSH(inventory->arena, &spare_archs, code->arch);
            collect_note(inventory,
                         "the PTX for sm_%d is left out, having no machine code to match; --jit compiles it "
                         "with ptxas",
                         code->arch);
        }
    }
    if (inventory->ptx_only_modules)
        collect_note(
            inventory,
            "%s module(s) left out, having PTX but no machine code to match; --jit compiles them with ptxas",
            format_count((int64_t)inventory->ptx_only_modules).text);
}

void inventory_finish(Inventory *inventory) {
    inventory->is_incomplete = inventory->problems.count > 0;
    collect_drop_copies(inventory);
    if (inventory->images.count)
        qsort(inventory->images.items, inventory->images.count, sizeof(Image), compare_images);
    drop_linked_lto(inventory);
    note_unread_code(inventory);
}

// A message may go on with a compiler's own lines.
static void tell(Arena *arena, const char *message) {
    Str rest = str_of(message), line = str_split(&rest, '\n');
    note("%s", terminal_safe(arena, arena_copy(arena, line.data, line.size)));
    while (rest.size) {
        line = str_split(&rest, '\n');
        char *copy = arena_copy(arena, line.data, line.size);
        for (char *tab = copy; (tab = strchr(tab, '\t'));) *tab = ' ';
        fprintf(stderr, "  %s\n", terminal_safe(arena, copy));
    }
}

bool inventory_tell(const Inventory *inventory) {
    enum { MOST_PROBLEMS_TOLD = 20 };
    VEC_EACH (message, &inventory->notes) tell(inventory->arena, *message);
    for (size_t i = 0; i < inventory->problems.count && i < MOST_PROBLEMS_TOLD; i++)
        tell(inventory->arena, inventory->problems.items[i]);
    if (inventory->problems.count > MOST_PROBLEMS_TOLD)
        note("and %zu more problems", inventory->problems.count - MOST_PROBLEMS_TOLD);
    return !inventory->problems.count;
}

static const char *nearest_name(const Inventory *inventory, const char *pattern) {
    Str nearest = {0};
    size_t least = SIZE_MAX;
    VEC_EACH (name, &inventory->other_names) {
        Str bare = kernel_name_bare(*name);
        size_t distance = str_distance(str_of(pattern), bare);
        if (distance >= least) continue;
        least = distance;
        nearest = bare;
    }
    return arena_copy(inventory->arena, nearest.data, nearest.size);
}

const char *inventory_why_none(const Inventory *inventory) {
    const Selection *selection = &inventory->options->selection;
    Arena *arena = inventory->arena;
    if (inventory->other_names.count)
        return arena_printf(arena, "no kernel matches '%s' (the nearest name is '%s')",
                            selection->patterns.items[0],
                            nearest_name(inventory, selection->patterns.items[0]));
    bool any_selected = false;
    Buffer present = {0};
    VEC_EACH (image, &inventory->images) {
        any_selected |= !image->is_ptx && selection_takes_arch(selection, image->arch, image->suffix);
        buffer_printf(&present, "%s%s%s", present.size ? ", " : "", image->is_ptx ? "PTX for " : "",
                      arch_name(image->arch, image->suffix).text);
    }
    Str list = buffer_finish(&present, arena);
    if (!list.size) return "there is no kernel with figures in it";
    if (any_selected) return "the device code has no kernels, only device functions or data";
    return arena_printf(arena, "there is no machine code for that architecture; the input has %s", list.data);
}
