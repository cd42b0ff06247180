#include "commands/why/advice/spills.h"

#include "base/buffer.h"
#include "ptx/clone.h"
#include "ptx/print.h"

// Registers are handed out in eights. A run over SMALL_CODE statements costs a fraction of nvcc's start.
enum { MOST_REGISTERS = 255, REGISTER_STEP = 8, SMALL_CODE = 1500, QUICK_ROUNDS = 3 };

// The first is the second argument of __launch_bounds__.
static const char *const caps[] = {".minnctapersm", ".maxntid", ".reqntid", ".maxnctapersm", ".maxnreg"};

// It spills with `low` registers, and does not with `facts->vanish_at`.
typedef struct {
    const PtxFunction *function;
    const char *mangled;
    SpillFacts *facts;
    int low, trying;
    bool tries_one_block; // first, in place of a cap
} Search;

typedef VEC(Search) Searches;

static void find_cap(const PtxFunction *function, const Kernel *kernel, SpillFacts *facts) {
    facts->min_blocks = function ? function->min_blocks : 0;
    facts->vanish_at = UNKNOWN;
    facts->stores_with_one_block = UNKNOWN;
    facts->has_setmaxnreg =
        kernel->sets_registers || diagnostics_find(&kernel->diagnostics, "setmaxnreg-ignored");
    for (size_t i = 0; function && i < function->statements.count; i++)
        facts->has_setmaxnreg |= str_is(function->statements.items[i].mnemonic, "setmaxnreg");
    facts->cap_source = kernel->register_cap <= 0             ? CAP_NONE
                        : function && function->max_registers ? CAP_MAXNREG
                        : kernel_thread_bound(kernel) > 0     ? CAP_LAUNCH_BOUNDS
                                                              : CAP_FLAG;
}

static Str with_cap(Arena *arena, const Search *search) {
    const PtxFunction *function = search->function;
    Buffer out = {0};
    Str header = function->header;
    for (size_t i = 0; i < (search->tries_one_block ? 1 : COUNT_OF(caps)); i++)
        header = header_without(arena, header, caps[i]);
    buffer_add(&out, header);
    if (search->tries_one_block)
        buffer_puts(&out, "\n.minnctapersm 1\n{");
    else
        buffer_printf(&out, "\n.maxnreg %d\n{", search->trying);
    ptx_print_statements(&out, function, 0, function->statements.count);
    buffer_add(&out, function->closing);
    return buffer_finish(&out, arena);
}

static void take_result(Search *search, const Kernel *kernel) {
    SpillFacts *facts = search->facts;
    bool spills = kernel->spill_store_bytes > 0 || kernel->callee_spill_store_bytes > 0;
    if (search->tries_one_block) {
        search->tries_one_block = false;
        facts->stores_with_one_block = kernel_all_spill_stores(kernel);
        facts->one_block_sets_registers = kernel->sets_registers;
        search->trying = facts->has_setmaxnreg      ? 0
                         : kernel->register_cap > 0 ? kernel->register_cap
                                                    : MOST_REGISTERS;
        if (!search->trying) return;
        if (spills && search->trying < MOST_REGISTERS) {
            search->low = search->trying;
            search->trying = MOST_REGISTERS;
            return;
        }
    }
    // A cap of just the registers that were used can make it spill again, and the rest of the eight are free.
    int rounded = (kernel->registers + REGISTER_STEP - 1) / REGISTER_STEP * REGISTER_STEP;
    if (!spills) facts->vanish_at = rounded < search->trying ? rounded : search->trying;
    if (spills) search->low = search->trying;
    if (spills && search->trying == MOST_REGISTERS) facts->vanish_at = 0;
    int steps = (facts->vanish_at - 1) / REGISTER_STEP - search->low / REGISTER_STEP;

    facts->is_least = steps <= 0;
    search->trying = steps <= 0 ? 0 : (search->low / REGISTER_STEP + (steps + 1) / 2) * REGISTER_STEP;
}

// Tries each open search's next cap, all in one run. Returns whether there was any.
static bool run_round(Unit *unit, Searches *searches) {
    Arena *arena = &unit->arena;
    Str *replacements = ARENA_ARRAY(arena, Str, unit->module.functions.count);
    Buffer names = {0}, text = {0};
    VEC_EACH (search, searches) {
        if (!search->trying) continue;
        replacements[search->function - unit->module.functions.items] = with_cap(arena, search);
        buffer_printf(&names, "%s%s", names.size ? "," : "", search->mangled);
    }
    if (!names.size) return false;
    ptx_print(&text, &unit->module, replacements);
    MachineCode code;
    Error ignored;
    bool is_done = unit_assemble(unit, buffer_view(&text), names.data, &code, &ignored);
    buffer_free(&names);
    buffer_free(&text);
    VEC_EACH (search, searches) {
        const Kernel *kernel =
            is_done && search->trying ? cubin_find_kernel(&code.cubin, search->mangled) : NULL;
        if (kernel)
            take_result(search, kernel);
        else
            search->trying = 0;
    }
    return is_done;
}

void spills_probe(Unit *unit, Explanation *explanations, size_t count, bool thorough) {
    Searches searches = {0};
    size_t statements = 0;
    for (Explanation *explanation = explanations; explanation < explanations + count; explanation++) {
        const Kernel *kernel = &explanation->kernel;
        const PtxFunction *function = unit_function(unit, str_of(kernel->mangled));
        VEC_EACH (finding, &explanation->findings) {
            if (finding->cause != CAUSE_SPILL) continue;
            find_cap(function, kernel, &finding->spill);
            // With -rdc a callee is compiled alone, and no cap on the kernel reaches it.
            bool is_separate =
                unit->command && unit->command->is_relocatable && kernel->spill_store_bytes <= 0;
            if (kernel->registers == MOST_REGISTERS) finding->spill.vanish_at = 0;
            if (!function || is_separate || kernel->registers == MOST_REGISTERS) continue;
            bool is_bounded =
                finding->spill.cap_source == CAP_LAUNCH_BOUNDS && finding->spill.min_blocks != 1;
            if (finding->spill.has_setmaxnreg && (!is_bounded || kernel->sets_registers)) continue;
            VEC_PUSH(&unit->arena, &searches,
                     (Search){function, kernel->mangled, &finding->spill, kernel->registers, MOST_REGISTERS,
                              is_bounded});
            statements += function->statements.count;
        }
    }
    int rounds = thorough ? MOST_REGISTERS : statements < SMALL_CODE ? QUICK_ROUNDS : 1;
    while (rounds-- > 0 && run_round(unit, &searches)) continue;
}

bool spills_step_up(Finding *finding) {
    const Fix *fix = finding->fixes.count ? finding->fixes.items : NULL;
    const Trial *trial = fix && fix->aims_at_no_spills ? fix->trial : NULL;
    if (!trial || trial->failure || trial->removes_finding) return false;
    int *count = &finding->spill.vanish_at,
        tried = trial->after.registers > *count ? trial->after.registers : *count;
    *count = tried >= MOST_REGISTERS                  ? 0
             : tried + REGISTER_STEP > MOST_REGISTERS ? MOST_REGISTERS
                                                      : tried + REGISTER_STEP;
    return true;
}
