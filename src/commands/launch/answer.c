#include "commands/launch/answer.h"

#include "binary/kernel_name.h"
#include "commands/launch/variants.h"
#include "gpu/cliff.h"
#include "inventory/lists.h"
#include "render/json.h"
#include "render/terminal.h"
#include "render/wrap.h"

#include <inttypes.h>

enum { LABEL_WIDTH = 13 };

static void print_line(Arena *arena, const char *colour, const char *label, const char *text) {
    printf("  %s%-*s%s", colour, LABEL_WIDTH, label, *colour ? terminal_palette(stdout).reset : "");
    print_wrapped(stdout, 2 + LABEL_WIDTH, terminal_safe(arena, text));
}

static bool knows_occupancy(const Answer *answer) {
    return answer->verdict.ok && answer->launch.registers != UNKNOWN;
}

static bool find_nearest(const Answer *answer, Launch *nearest) {
    return !answer->verdict.ok && answer->can_be_repaired &&
           launch_nearest(answer->device, &answer->launch, nearest);
}

static bool needs_opt_in(const Answer *answer, const Launch *nearest) {
    return nearest->dynamic_shared_limit != answer->launch.dynamic_shared_limit;
}

static const char *blocks_text(Arena *arena, Occupancy occupancy) {
    if (!occupancy.blocks_per_sm) return "no block at all";
    return arena_printf(arena, "%d block%s (%s)", occupancy.blocks_per_sm,
                        occupancy.blocks_per_sm == 1 ? "" : "s", format_percent(occupancy.fraction).text);
}

static void print_cliffs(Arena *arena, Cliffs cliffs, const char *unit) {
    if (cliffs.down.amount != UNKNOWN)
        print_line(arena, "", "cliff",
                   arena_printf(arena, "%" PRId64 " %s would leave %s", cliffs.down.amount, unit,
                                blocks_text(arena, cliffs.down.occupancy)));
    if (cliffs.up.amount != UNKNOWN)
        print_line(arena, "", "step up",
                   arena_printf(arena, "%" PRId64 " %s would allow %s", cliffs.up.amount, unit,
                                blocks_text(arena, cliffs.up.occupancy)));
}

static void print_fit(Arena *arena, const Answer *answer) {
    const Arch *arch = &answer->device->limits;
    const Launch *launch = &answer->launch;
    Footprint footprint = launch_footprint(launch);
    Occupancy occupancy = answer->verdict.occupancy;
    int64_t threads = launch_volume(launch->block),
            rounded = occupancy_block_registers(arch, launch->registers, threads);
    print_line(arena, "", "registers",
               arena_printf(arena,
                            "%d x %" PRId64 " = %" PRId64 "%s of %d a block; the grid never enters this sum",
                            launch->registers, threads, launch->registers * threads,
                            rounded == launch->registers * threads
                                ? ""
                                : arena_printf(arena, ", rounded to %" PRId64 ",", rounded),
                            arch->registers_per_block));
    if (footprint.shared_bytes)
        print_line(arena, "", "shared",
                   arena_printf(arena, "%" PRId64 " of %d bytes a block", footprint.shared_bytes,
                                footprint.shared_bytes > arch->shared_per_block ? arch->shared_opt_in
                                                                                : arch->shared_per_block));
    print_line(arena, "", "occupancy",
               arena_printf(arena, "%s an SM, %d of %d warps, limited by %s", blocks_text(arena, occupancy),
                            occupancy.warps_per_sm, arch->threads_per_sm / WARP_SIZE,
                            limiter_name(occupancy.limiter)));
    print_cliffs(arena, cliffs_of_registers(arch, footprint, threads), "registers a thread");
    print_cliffs(arena, cliffs_of_shared(arch, footprint, threads), "bytes of shared memory a block");
}

static const char *use_in_words(Arena *arena, const Answer *answer, const VariantUse *use) {
    if (!use->is_usable)
        return arena_printf(arena, "%s: %s [%s]", use->is_known ? "not used" : "unknown", use->reason,
                            use->code);
    const KernelVariant *variant = use->variant;
    bool is_planned = variant->is_planned && (!variant->planned_block ||
                                              variant->planned_block == launch_volume(answer->launch.block));
    Occupancy occupancy = {.blocks_per_sm = use->fit.blocks_per_sm, .fraction = use->fit.occupancy};
    return arena_printf(
        arena, "%s%s, with %s an SM%s", is_planned ? "runs as planned" : "usable",
        variant->is_specialised ? " if the launch has those values" : "", blocks_text(arena, occupancy),
        use->fit.slab_bytes
            ? arena_printf(arena, " and %" PRId64 " more bytes of shared memory", use->fit.slab_bytes)
            : "");
}

static void print_variants(Arena *arena, const Answer *answer) {
    const Kernel *kernel = answer->kernel;
    VEC_EACH (variant, &kernel->variants) {
        VariantUse use = variant_use(arena, answer, variant);
        print_line(arena, "", arena_printf(arena, "variant %td", variant - kernel->variants.items + 1),
                   arena_printf(arena, "(%s) %s", variant_form_text(arena, variant),
                                use_in_words(arena, answer, &use)));
    }
    StringVec objects = list_in_words(arena, kernel, LIST_OBJECTS);
    for (size_t i = 0; i < objects.count && !kernel_has_general_variant(kernel); i++)
        print_line(arena, "", "no variant", objects.items[i]);
}

static bool may_hang(const Answer *answer) {
    return answer->kernel && answer->kernel->sets_registers;
}

void answer_print_text(Arena *arena, const Answer *answer) {
    enum { NAME_WIDTH = 48 };
    Palette palette = terminal_palette(stdout);
    const Device *device = answer->device;
    const LaunchVerdict *verdict = &answer->verdict;
    Str name = answer->kernel ? kernel_name_short(kernel_name_fit(
                                    arena, terminal_safe(arena, answer->kernel->name), NAME_WIDTH))
                              : str_of("");
    printf("%s%.*s%s %s%s%s%s%s\n", palette.bold, STR_ARG(name), launch_spelling(arena, &answer->launch),
           verdict->ok ? palette.green : palette.red, verdict->ok ? "fits" : "cannot run", palette.reset,
           device->limits.number == UNKNOWN ? "" : arena_printf(arena, " on sm_%d", device->limits.number),
           device->name ? arena_printf(arena, " (%s)", terminal_safe(arena, device->name)) : "");
    VEC_EACH (finding, &verdict->findings) {
        const char *colour = finding->severity == SEVERITY_ERROR     ? palette.red
                             : finding->severity == SEVERITY_WARNING ? palette.yellow
                                                                     : palette.cyan;
        print_line(arena, colour, severity_name(finding->severity),
                   arena_printf(arena, "%s [%s]", finding->problem, finding->code));
        if (finding->fix) print_line(arena, "", "  fix", finding->fix);
    }
    Launch nearest;
    if (find_nearest(answer, &nearest))
        print_line(
            arena, palette.green, "nearest",
            arena_printf(arena, "%s would run%s", launch_spelling(arena, &nearest),
                         needs_opt_in(answer, &nearest) ? ", after opting in to the shared memory" : ""));
    else if (!verdict->ok)
        print_line(arena, "", "nearest", "no other grid or block would run");
    if (knows_occupancy(answer)) print_fit(arena, answer);
    if (answer->kernel && answer->is_as_built) print_variants(arena, answer);
    if (answer->launch.registers == UNKNOWN && answer->can_be_repaired)
        print_line(arena, "", "unchecked", "registers and occupancy; give a file or --regs");
    if (verdict->ok && answer->kernel && answer->kernel->stack_is_unbounded)
        print_line(arena, "", "unchecked",
                   "the stack, which has no known bound and may overflow at run time (cudaLimitStackSize)");
    if (knows_occupancy(answer) && !may_hang(answer))
        print_line(arena, "", "if it fails",
                   "these limits are not the cause. A failure that comes only with larger grids suggests a "
                   "display watchdog's "
                   "time-out or an index out of range; 'kernfit run' reports what the driver says");
}

static json_t *sides_json(const int64_t sides[3]) {
    return json_pack("[I,I,I]", (json_int_t)sides[0], (json_int_t)sides[1], (json_int_t)sides[2]);
}

static json_t *shape_json(Arena *arena, const Launch *launch) {
    return json_pack("{s:o,s:o,s:I,s:s}", "grid", sides_json(launch->grid), "block",
                     sides_json(launch->block), "dynamic_shared_bytes", (json_int_t)launch->dynamic_shared,
                     "text", launch_spelling(arena, launch));
}

static void add_cliff(json_t *list, const char *resource, const char *direction, Cliff cliff) {
    if (cliff.amount == UNKNOWN) return;
    json_array_append_new(list,
                          json_pack("{s:s,s:s,s:I,s:i,s:f}", "resource", resource, "direction", direction,
                                    "amount", (json_int_t)cliff.amount, "blocks_per_sm",
                                    cliff.occupancy.blocks_per_sm, "occupancy", cliff.occupancy.fraction));
}

static void add_occupancy(json_t *document, const Answer *answer) {
    const Occupancy *occupancy = &answer->verdict.occupancy;
    bool known = knows_occupancy(answer), fails = !answer->verdict.ok;
    json_set_figure(document, "blocks_per_sm", known || fails ? occupancy->blocks_per_sm : UNKNOWN);
    json_object_set_new(document, "occupancy", known || fails ? json_real(occupancy->fraction) : json_null());
    json_set_text(document, "limiter", known ? limiter_name(occupancy->limiter) : NULL);
    json_t *list = json_set_array(document, "cliffs");
    if (!known) return;
    const Arch *arch = &answer->device->limits;
    int64_t threads = launch_volume(answer->launch.block);
    Cliffs registers = cliffs_of_registers(arch, launch_footprint(&answer->launch), threads);
    Cliffs shared = cliffs_of_shared(arch, launch_footprint(&answer->launch), threads);
    add_cliff(list, "registers", "down", registers.down);
    add_cliff(list, "registers", "up", registers.up);
    add_cliff(list, "shared_bytes", "down", shared.down);
    add_cliff(list, "shared_bytes", "up", shared.up);
}

static void add_variants(Arena *arena, json_t *document, const Answer *answer) {
    json_t *list = json_set_array(document, "variants");
    if (!answer->kernel || !answer->is_as_built) return;
    VEC_EACH (variant, &answer->kernel->variants) {
        VariantUse use = variant_use(arena, answer, variant);
        json_t *entry = json_object();
        json_set_text(entry, "symbol", variant->symbol);
        json_set_text(entry, "form", variant_form_text(arena, variant));
        json_set_text(entry, "constants", variant->constants);
        json_object_set_new(entry, "usable", use.is_known ? json_boolean(use.is_usable) : json_null());
        json_set_text(entry, "reason", use.reason);
        json_set_text(entry, "reason_code", use.code);
        json_set_figure(entry, "shared_bytes", use.fit.shared_bytes);
        json_set_figure(entry, "max_block", use.fit.most_threads);
        json_set_figure(entry, "blocks_per_sm", use.fit.blocks_per_sm);
        json_object_set_new(entry, "occupancy",
                            use.fit.occupancy < 0 ? json_null() : json_real(use.fit.occupancy));
        json_array_append_new(list, entry);
    }
}

void answer_print_json(Arena *arena, const Answer *answer) {
    json_t *document = json_document();
    json_set_flag(document, "ok", answer->verdict.ok);
    int arch = answer->device->limits.number;
    json_set_text(document, "arch", arch == UNKNOWN ? NULL : arch_name(arch, 0).text);
    json_set_text(document, "gpu", answer->device->name);
    json_set_text(document, "kernel",
                  answer->kernel && answer->kernel->mangled[0] ? answer->kernel->name : NULL);
    json_set_figure(document, "registers", answer->launch.registers);
    json_object_set_new(document, "launch", shape_json(arena, &answer->launch));
    add_occupancy(document, answer);
    json_t *findings = json_set_array(document, "findings");
    VEC_EACH (finding, &answer->verdict.findings)
        json_array_append_new(findings, json_pack("{s:s,s:s,s:o}", "code", finding->code, "severity",
                                                  severity_name(finding->severity), "message",
                                                  json_text(finding->message)));
    Launch nearest;
    bool has_nearest = find_nearest(answer, &nearest);
    json_t *repair = has_nearest ? shape_json(arena, &nearest) : json_null();
    if (has_nearest) json_set_flag(repair, "needs_opt_in", needs_opt_in(answer, &nearest));
    json_object_set_new(document, "nearest", repair);
    add_variants(arena, document, answer);
    json_print(document);
}

void print_known_gpus(void) {
    printf("%-25s %-7s %4s %9s\n", "gpu", "arch", "SMs", "memory");
    Device card;
    for (size_t i = 0; device_at(i, &card); i++) {
        bool is_sized = card.sm_count > 0;
        printf("%-25s %-7s %4s %9s\n", card.name, arch_name(card.limits.number, 0).text,
               is_sized ? format_count(card.sm_count).text : "-",
               is_sized ? format_bytes(card.memory_bytes).text : "-");
    }
}
