// Plans: an entry that is read must be written and read back as it was, and be held against a kernel.
#include "fuzz.h"

#include "binary/variant_name.h"
#include "optimize/plan_check.h"
#include "ptx/parse.h"

static const char kernel_text[] =
    ".version 8.0\n.target sm_80\n"
    ".entry k(.param .u64 out, .param .u32 count, .param .align 4 .b8 pair[8], .param .f32 x) .maxntid 256 "
    "{\n"
    ".reg .b64 %d; .reg .b32 %r; .reg .b16 %s; .reg .f32 %f;\n"
    "ld.param.u64 %d, [out]; ld.param.u32 %r, [count]; ld.param.s16 %s, [pair+4]; ld.param.f32 %f, [x];\n"
    "st.global.u32 [%d], %r;\n}";

static void check_reads_back(Arena *arena, const PlanEntry *entry) {
    const char *text = plan_entry_text(arena, entry);
    PlanEntry again;
    Error error;
    require(plan_entry_parse(arena, str_of(text), &again, &error));
    require(strcmp(plan_entry_text(arena, &again), text) == 0);
    require(constants_equal(&again.constants, &entry->constants));

    Str form = plan_entry_form(arena, entry);
    const char *symbol = variant_name_write(arena, &(VariantName){str_of("k"), form, entry->arch, 0, 0});
    require(plan_entry_of_variant(arena, str_of(symbol), &again));
    again.constants = entry->constants;
    require(str_equal(plan_entry_form(arena, &again), form));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Plan plan = {0};
    Error error;
    PtxModule module;
    require(ptx_parse(&arena, "kernel", str_of(kernel_text), &module, &error));
    if (!plan_parse(&arena, "input", (Str){(const char *)data, size}, &plan, &error))
        require(str_starts_with(str_of(error.message), "input:"));
    VEC_EACH (entry, &plan) {
        check_reads_back(&arena, entry);
        entry->mangled = "k";
        entry->code = plan_fingerprint(module.functions.items);
        plan_fits_module(&(Plan){entry, 1, 1}, &module, entry->arch, &error);
    }
    arena_free(&arena);
    return 0;
}
