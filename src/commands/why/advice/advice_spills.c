// The words for spills: the cap, the lines, and the price of more registers.
#include "commands/why/advice/advice.h"

#include "base/buffer.h"
#include "commands/why/advice/edits.h"
#include "render/terminal.h"

enum { LINES_LISTED = 4, MOST_REGISTERS = 255, REGISTER_STEP = 8, LONGEST_DECLARATION = 4 };

// "__launch_bounds__(256, 2)" or "launch_bounds=(256, 2)". A `second` of 0 is left out.
static const char *setting(const Advisor *advisor, const char *name, int first, int second) {
    if (second) return arena_printf(advisor->arena, "%s(%d, %d)", name, first, second);
    return arena_printf(advisor->arena, str_ends_with(str_of(name), "=") ? "%s%d" : "%s(%d)", name, first);
}

static const char *bounds_setting(const Advisor *advisor, int threads, int blocks) {
    return setting(advisor, framework_words(advisor->kernel->framework)->bounds, threads, blocks);
}

static const char *cap_setting(const Advisor *advisor, int registers) {
    return setting(advisor, framework_words(advisor->kernel->framework)->max_registers, registers, 0);
}

static const char *cap_in_words(Advisor *advisor) {
    const Kernel *kernel = advisor->kernel;
    const SpillFacts *facts = &advisor->finding->spill;
    Arena *arena = advisor->arena;
    int cap = kernel->register_cap, threads = kernel_thread_bound(kernel);
    switch (facts->cap_source) {
    case CAP_LAUNCH_BOUNDS:
        if (!facts->min_blocks && kernel->registers + REGISTER_STEP <= cap)
            return arena_printf(arena, "under %s, which allows %d registers, ptxas chose to stop at %d",
                                bounds_setting(advisor, threads, 0), cap, kernel->registers);
        return arena_printf(arena, "%s caps the kernel at %d registers",
                            bounds_setting(advisor, threads, facts->min_blocks), cap);
    case CAP_MAXNREG:
    case CAP_FLAG:
        return arena_printf(arena, "%s caps the kernel at %d registers",
                            framework_compiles_python(kernel->framework) ? cap_setting(advisor, cap)
                            : facts->cap_source == CAP_FLAG              ? "-maxrregcount"
                                                                         : "__maxnreg__",
                            cap);
    case CAP_NONE: break;
    }
    return kernel->registers >= MOST_REGISTERS - 1
               ? "the kernel needs more than the 255 registers that a thread can have"
               : arena_printf(arena, "nothing caps the kernel, but ptxas chose to stop at %d registers",
                              kernel->registers);
}

static void note_lines(Advisor *advisor) {
    const Finding *finding = advisor->finding;
    if (!finding->traffic.count) return;
    Buffer list = {0};
    for (size_t i = 0; i < finding->traffic.count && i < LINES_LISTED; i++) {
        const Traffic *at = &finding->traffic.items[i];
        buffer_printf(&list, "%s%s (%d store%s, %d load%s)", i ? ", " : "",
                      advisor_line(advisor, &at->location), at->stores, at->stores == 1 ? "" : "s", at->loads,
                      at->loads == 1 ? "" : "s");
    }
    if (finding->traffic.count > LINES_LISTED)
        buffer_printf(&list, " and %zu more", finding->traffic.count - LINES_LISTED);
    advise_note(advisor, "they fall at %s", list.data);
    buffer_free(&list);
}

static void note_price(Advisor *advisor, int registers) {
    double before = advisor_occupancy(advisor, advisor->kernel->registers, 0);
    double after = advisor_occupancy(advisor, registers, 0);
    const char *lead = arena_printf(advisor->arena,
                                    advisor->finding->spill.is_least
                                        ? "they vanish at about %d registers"
                                        : "they vanish at %d registers or fewer (--try finds the least)",
                                    registers);
    if (before < 0)
        advise_note(advisor, "%s", lead);
    else if (after == 0)
        advise_note(advisor, "%s, which is too many for a block of %d threads: the largest is then %d", lead,
                    advisor->block.threads, occupancy_largest_block(advisor->arch, registers));
    else
        advise_note(advisor, "%s; with %d-thread blocks, occupancy then %s", lead, advisor->block.threads,
                    occupancy_change(advisor->arena, before, after));
}

static Fix *offer_bounds(Advisor *advisor, int threads, int blocks, const char *effect) {
    bool is_same = threads == kernel_thread_bound(advisor->kernel);
    Fix *fix =
        advise_fix(advisor, "launch-bounds", "write %s%s", bounds_setting(advisor, threads, blocks), effect);
    if (advisor->function.name)
        fix->edits = edit_launch_bounds(advisor->code, &advisor->function, is_same ? 0 : threads, blocks);
    fix->changes_launch = !is_same;
    return fix;
}

static bool offer_one_block(Advisor *advisor) {
    int64_t stores = advisor->finding->spill.stores_with_one_block;
    if (stores == UNKNOWN || stores >= kernel_all_spill_stores(advisor->kernel)) return false;
    offer_bounds(advisor, kernel_thread_bound(advisor->kernel), 1,
                 stores ? arena_printf(advisor->arena, ", which cuts the spill stores from %s to about %s",
                                       format_bytes(kernel_all_spill_stores(advisor->kernel)).text,
                                       format_bytes(stores).text)
                        : "");
    return true;
}

static int blocks_that_fit(const Advisor *advisor, int registers, int threads) {
    return occupancy_of(advisor->arch, (Footprint){.registers = registers}, threads).blocks_per_sm;
}

// Halving keeps the grid's threads the same, which a kernel without a test of its index needs.
static Fix *loosen_bounds(Advisor *advisor, int registers) {
    int bound = kernel_thread_bound(advisor->kernel), threads = bound;
    while (!blocks_that_fit(advisor, registers, threads) && threads % (2 * WARP_SIZE) == 0) threads /= 2;
    int blocks = blocks_that_fit(advisor, registers, threads);
    if (!blocks || (threads < bound && !block_can_be_split(advisor->graph))) return NULL;
    return offer_bounds(
        advisor, threads, blocks,
        threads < bound
            ? arena_printf(advisor->arena, ", and launch the same threads in blocks of %d", threads)
            : "");
}

static Fix *raise_cap(Advisor *advisor, int registers) {
    const char *attribute = cap_setting(advisor, registers);
    CapSource source = advisor->finding->spill.cap_source;
    if (kernel_thread_bound(advisor->kernel) > 0 && source != CAP_MAXNREG && advisor->arch)
        return loosen_bounds(advisor, registers);
    if (advisor_occupancy(advisor, registers, 0) == 0) return NULL;
    if (source == CAP_FLAG && !framework_compiles_python(advisor->kernel->framework)) {
        Fix *fix =
            advise_fix(advisor, "maxrregcount",
                       "build with -maxrregcount=%d; %s on the kernel overrides the flag for that one alone",
                       registers, attribute);
        fix->max_registers = registers;
        return fix;
    }
    Fix *fix = advise_fix(advisor, "maxnreg", "declare the kernel with %s", attribute);
    if (advisor->function.name) fix->edits = edit_max_registers(advisor->code, &advisor->function, registers);
    return fix;
}

// The warps' requests add up to what the kernel starts with, so no other cap is safe to suggest.
static void advise_on_setmaxnreg(Advisor *advisor) {
    Finding *finding = advisor->finding;
    const Diagnostic *ignored = diagnostics_find(&advisor->kernel->diagnostics, "setmaxnreg-ignored");
    if (advisor->kernel->sets_registers) {
        advise_fix(advisor, "setmaxnreg",
                   "if other warps can give up more registers, ask for those in the setmaxnreg.inc of the "
                   "warps that spill");
        return;
    }
    finding->reason = arena_printf(advisor->arena, "%s, so %s",
                                   ignored ? ignored->problem : "ptxas ignored setmaxnreg", finding->reason);
    if (!(finding->spill.one_block_sets_registers && offer_one_block(advisor)) && ignored && ignored->fix)
        advise_fix(advisor, "setmaxnreg", "%s", ignored->fix);
}

static void advise_on_cap(Advisor *advisor) {
    const SpillFacts *facts = &advisor->finding->spill;
    if (facts->vanish_at > 0) note_price(advisor, facts->vanish_at);
    Fix *cure = facts->vanish_at > 0 ? raise_cap(advisor, facts->vanish_at) : NULL;
    if (cure) cure->aims_at_no_spills = true;
    if ((cure && !cure->changes_launch) || offer_one_block(advisor) || cure) return;
    if (facts->vanish_at == 0)
        advise_against(advisor, "raising a cap: it still spills with the %d registers that a thread can have",
                       MOST_REGISTERS);
    else if (facts->cap_source != CAP_NONE && facts->min_blocks != 1 &&
             facts->stores_with_one_block == UNKNOWN)
        advise_fix(advisor, "raise-cap",
                   "raise that cap as far as the block allows, at some cost in occupancy");
}

// The declaration may start a few lines above the kernel's name.
static Location find_cap(Sources *sources, const Location *kernel) {
    for (int above = 0; kernel->text && above < LONGEST_DECLARATION; above++) {
        Location location = source_location(sources, kernel->file, kernel->line - above);
        if (!location.text || (above && strpbrk(location.text, ";}"))) break;
        location.function = kernel->function;
        if (point_at_call(&location,
                          "__launch_bounds__ __maxnreg__ launch_bounds max_registers cuda_max_registers"))
            return location;
    }
    return (Location){0};
}

void advise_spills(Advisor *advisor) {
    Finding *finding = advisor->finding;
    finding->subject = arena_printf(advisor->arena, "registers are spilled to local memory (%s)",
                                    format_bytes(finding->size).text);
    finding->reason = cap_in_words(advisor);
    Location cap = find_cap(advisor->graph->sources, &advisor->explanation->location);
    if (cap.file && finding->spill.cap_source != CAP_NONE) finding->location = cap;
    note_lines(advisor);
    if (finding->heat == HEAT_COLD)
        advise_note(advisor, "none is in a busy loop, so they probably cost little");
    if (finding->spill.has_setmaxnreg)
        advise_on_setmaxnreg(advisor);
    else
        advise_on_cap(advisor);
    advise_fix(advisor, "less-live", "keep fewer values live at once%s",
               said_once(advisor, ": a smaller tile for each thread, less unrolling, or two kernels"));
    if (!framework_compiles_python(advisor->kernel->framework))
        advise_against(advisor, "#pragma unroll, which keeps more values live");
}
