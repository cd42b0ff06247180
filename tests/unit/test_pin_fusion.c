// Reading and pinning fusion, with machine code that each test makes up.
#include "base/file.h"
#include "optimize/fusion.h"
#include "optimize/rounding.h"
#include "ptx/print.h"
#include "ptx_fixture.h"

#include <stdio.h>

// %r1 to %r4 are known only at run time.
#define INPUTS "ld.global.v4.f32 {%r1, %r2, %r3, %r4}, [%d0]; ld.param.u32 %r0, [n]; setp.lt.u32 %p0, %r0, 9;"
#define PRODUCT "mul.f32 %r5, %r1, %r2;"
#define RIVALS PRODUCT "mul.f32 %r6, %r3, %r4; sub.f32 %r7, %r5, %r6;"
#define REPEAT(count, body)                                                                                  \
    "mov.u32 %r19, 0; L: " body "add.u32 %r19, %r19, 1; setp.lt.u32 %p1, %r19, " count "; @%p1 bra L;"

// The last statement that writes %rNUMBER.
static int writer_of(Fixture *fixture, Str number) {
    int reg = fixture_register(fixture, arena_printf(&fixture->arena, "%%r%.*s", STR_ARG(number)));
    const IntVec *definitions = &fixture->analysis.function->registers.items[reg].definitions;
    return definitions->items[definitions->count - 1];
}

// In `code`, "M6 F7<6" is a multiply made for %r6, and an FMA for %r7 that adds its result. A is an add, and
// S a scaled multiply. Returns the pinned text, or the name of the refusal.
static const char *pin(Fixture *fixture, const char *body, const char *code) {
    static const char letters[] = " AMSF";
    Arena *arena = &fixture->arena;
    char text[1024];
    snprintf(text, sizeof text, "%s%s", INPUTS, body);
    fixture_open(fixture, text);
    TaggedKernel tagged = {0};
    for (Str rest = str_of(code); rest.size;) {
        Str word = str_split(&rest, ' '), addend = str_drop(word, 1), result = str_split(&addend, '<');
        VEC_PUSH(arena, &tagged.floats,
                 (MachineFloat){(SassFloatKind)(strchr(letters, word.data[0]) - letters),
                                result.size ? writer_of(fixture, result) : NONE,
                                addend.size ? writer_of(fixture, addend) : NONE});
    }
    const PtxFunction *function = fixture->analysis.function;
    Pin *pins = ARENA_ARRAY(arena, Pin, function->statements.count);
    Reason problem = fusion_obstacle(&fixture->analysis);
    if (problem.code) return reason_name(problem.code);
    FusionReading reading = fusion_read(&fixture->analysis, &tagged, pins);
    if (reading.refusal.code) return reason_name(reading.refusal.code);
    if (reading.doubt.code) return arena_printf(arena, "guess: %s", reason_name(reading.doubt.code));
    Str pinned = pin_fusion(&(PassInput){.arena = arena, .function = function, .pins = pins}).text;
    pinned = text_replace_all(arena, pinned, "%kernfit_pin_b32_", "s");
    return text_replace_all(arena, pinned, "\n\t", " ").data;
}

static void expect(const char *body, const char *code, const char *part) {
    Fixture fixture;
    const char *result = pin(&fixture, body, code);
    if (!strstr(result, part)) fail_msg("%s\nlacks: %s", result, part);
    arena_free(&fixture.arena);
}

static void expect_no_guess(const char *body, const char *code) {
    Fixture fixture;
    assert_string_equal(pin(&fixture, body, code), "product-unclear");
    arena_free(&fixture.arena);
}

static void writes_what_was_fused(void **state) {
    (void)state;
    expect(PRODUCT "add.f32 %r6, %r3, %r5;", "F6", "fma.rn.f32 %r6, s0, s1, %r3;");
    expect(PRODUCT "add.f32 %r6, %r3, %r5;", "M5 A6", "mul.rn.f32 %r5, %r1, %r2; add.rn.f32 %r6, %r3, %r5;");
    expect(RIVALS, "M6 F7<6", "neg.f32 s2, %r6; fma.rn.f32 %r7, s0, s1, s2;");
    expect(RIVALS, "M5 F7<5", "neg.f32 s2, s0; fma.rn.f32 %r7, s2, s1, %r5;");
    expect(PRODUCT "neg.f32 %r6, %r5; sub.f32 %r7, %r3, %r6;", "F7", "fma.rn.f32 %r7, s0, s1, %r3;");
    expect(PRODUCT "neg.f32 %r6, %r5;", "F6", "mul.rn.f32 %r5, %r1, %r2; neg.f32 %r6, %r5;");
    expect("mul.ftz.f32 %r5, %r1, %r2; @!%p0 add.ftz.sat.f32 %r6, %r5, %r3;", "F6",
           "@!%p0 fma.rn.ftz.sat.f32 %r6, s0, s1, %r3;");
}

static void copies_factors_before_they_are_overwritten(void **state) {
    (void)state;
    expect("mul.f32 %r1, %r1, %r2; mov.f32 %r2, %r4; add.f32 %r6, %r1, %r2;", "F6",
           "mov.f32 s0, %r1; mov.f32 s1, %r2; mul.rn.f32 %r1, %r1, %r2; mov.f32 %r2, %r4; "
           "fma.rn.f32 %r6, s0, s1, %r2;");
}

static void leaves_only_a_private_quotient_unrounded(void **state) {
    (void)state;
#define QUOTIENT "div.approx.f32 %r5, %r1, %r2; add.f32 %r6, %r5, %r3;"
    expect(QUOTIENT, "F6", "add.f32 %r6");
    expect(QUOTIENT, "M5 A6", "add.rn.f32 %r6");
    expect_no_guess(QUOTIENT "mul.f32 %r7, %r1, %r2; mul.f32 %r8, %r3, %r4; add.f32 %r9, %r7, %r8;", "F6 F9");
    expect(QUOTIENT "add.f32 %r7, %r5, %r4;", "F6 F7", "product-unclear");
}

static void declines_uneven_copies(void **state) {
    (void)state;
    expect(REPEAT("%r0", PRODUCT "add.f32 %r3, %r3, %r5;"), "F3 M5 A3", "fused-unevenly");
    // The first copy is folded. With a run-time count, ptxas may still put one in front of the loop.
#define FROM_CONSTANT(count)                                                                                 \
    "mov.f32 %r6, 0f3e99999a;" REPEAT(count, "mul.f32 %r5, %r6, %r6; sub.f32 %r6, %r5, 0f3dcccccd;")
    expect(FROM_CONSTANT("3"), "F6 F6", "fused-unevenly");
    expect(FROM_CONSTANT("%r0"), "F6 F6", "fused-unevenly");
#define FROM_TESTED(test)                                                                                    \
    "setp." test ".u32 %p2, %r0, 3; @%p2 ret; cvt.rn.f32.u32 %r6, %r0;" REPEAT(                              \
        "3", "mul.f32 %r5, %r6, %r6; sub.f32 %r7, %r5, 0f3dcccccd; ld.global.f32 %r6, [%d0];")
    expect(FROM_TESTED("ne"), "F7 F7", "fused-unevenly");
    expect(FROM_TESTED("lt"), "F7 F7 F7", "fma.rn");
    // The first copy multiplies by one, which lets the earlier product through.
#define FROM_FACTOR(bits)                                                                                    \
    PRODUCT "mov.f32 %r6, " bits ";" REPEAT("3", "mul.f32 %r7, %r5, %r6; add.f32 %r6, %r7, %r3;")
    expect(FROM_FACTOR("0f3f800000"), "M5 F6 F6 F6", "fused-unevenly");
    expect(FROM_FACTOR("0f3e99999a"), "M5 F6 F6 F6", "fma.rn");
}

static void declines_an_fma_without_one_clear_product(void **state) {
    (void)state;
    expect(RIVALS, "F7", "product-unclear");
    expect(RIVALS, "M5 M6 F7<6", "product-unclear");
    expect(RIVALS, "M6 F7", "product-unclear");
    expect(REPEAT("%r0", RIVALS), "M6 F7<6 F7<6", "product-unclear");
    expect(PRODUCT "xor.b32 %r6, %r5, 0x80000000; add.f32 %r7, %r6, %r3;", "F7", "product-unclear");
    expect("@%p0 " PRODUCT "add.f32 %r6, %r5, %r3;", "F6", "product-unclear");
    expect("@%p0 bra L;" PRODUCT "L: add.f32 %r6, %r5, %r3;", "F6", "product-unclear");
    expect(PRODUCT "add.ftz.f32 %r6, %r5, %r3;", "F6", "product-unclear");
    expect(PRODUCT "add.rn.f32 %r6, %r5, %r3;", "F6", "product-unclear");
    expect(PRODUCT "div.approx.f32 %r6, %r3, %r4; add.f32 %r7, %r5, %r6;", "F7", "product-unclear");
    expect(PRODUCT "neg.f32 %r6, %r5; add.f32 %r7, %r6, %r3;", "F6 F7", "product-unclear");
    // As when the cubin has no line table.
    expect("add.f32 %r6, %r1, %r3;", "F", "product-unclear");
}

static void accounts_for_every_vanished_product(void **state) {
    (void)state;
    expect(PRODUCT "mul.f32 %r6, %r5, 0f3f800000; add.f32 %r7, %r6, %r3;", "F7", "fused-unevenly");
    expect("mul.f32 %r5, %r1, 0f3f800000; st.global.f32 [%d0], %r5;", "", "product-vanished");
    expect(PRODUCT "or.b32 %r6, %r5, 0; mul.f32 %r7, %r3, %r4; add.f32 %r8, %r6, %r7;", "F8",
           "product-vanished");
    expect(PRODUCT "mul.f32 %r6, %r1, %r2; st.global.v2.f32 [%d0], {%r5, %r6};", "M5", "mul.rn.f32 %r6");
}

static void declines_a_sum_that_may_share_unlike_code(void **state) {
    (void)state;
    expect(PRODUCT "add.f32 %r6, %r5, %r3;", "", "sum-vanished");
    expect("sub.f32 %r5, %r1, %r2; neg.f32 %r6, %r5; setp.lt.ftz.f32 %p1, %r6, 0f00000000;", "",
           "mixed-flushing");
#define TWINS(addend)                                                                                        \
    REPEAT("%r0", "mul.f32 %r5, %r1, %r1; add.f32 %r6, %r5, 0f3dcccccd; ld.global.f32 %r1, [%d0];"           \
                  "mul.f32 %r7, %r1, %r1; add.f32 %r8, %r7, " addend "; st.global.f32 [%d0], %r7;")
    expect(TWINS("0f3dcccccd"), "F6 M7 A8 M7 A8", "sum-vanished");
    expect(TWINS("0f3dcccccd"), "F6 F6 M7 A8 M7 A8", "fma.rn");
    expect(TWINS("0f3e99999a"), "F6 M7 A8 M7 A8", "fma.rn");
}

static void declines_scalings_and_other_types(void **state) {
    (void)state;
    expect(PRODUCT "mul.f32 %r6, %r5, 0f40000000;", "S6", "scaling-merged");
    expect("mul.f16x2 %r5, %r1, %r2;", "", "type-not-decoded");
    expect("mul.bf16 %s0, %s1, %s2;", "", "type-not-decoded");
    expect("add.rn.f32x2 %d1, %d2, %d3;", "", "type-not-decoded");
    expect("add.f16x2 %r5, %r1, %r2;", "", "add.rn.f16x2");
}

static void expect_once_pinned(const char *body, ReasonCode code) {
    Fixture fixture;
    fixture_open(&fixture, body);
    assert_int_equal(rounding_hazard_once_pinned(&fixture.analysis).code, code);
    arena_free(&fixture.arena);
}

static void approximate_operations_stay_hazards(void **state) {
    (void)state;
    expect_once_pinned(INPUTS QUOTIENT, REASON_NONE);
    expect_once_pinned(INPUTS "div.approx.f32 %r3, %r4, %r2;" QUOTIENT, REASON_PRODUCT_UNCLEAR);
    expect_once_pinned(INPUTS "div.approx.f32 %r5, %r1, %r2; mul.rn.f32 %r6, %r5, 0f40000000;",
                       REASON_PRODUCT_UNCLEAR);
    expect_once_pinned(INPUTS REPEAT("3", "cvt.rn.f32.u32 %r5, %r19; ex2.approx.f32 %r6, %r5;"),
                       REASON_FOLDS_IF_UNROLLED);
}

static void decodes_as_nvdisasm_does(void **state) {
    (void)state;
    static const struct {
        int arch;
        uint64_t words[2];
        SassFloat expected;
    } cases[] = {
        {90, {0x00000000090b7220, 0x010fe40000400000}, {SASS_MULTIPLY, 11, -1}},        // FMUL R11, R9, R0
        {90, {0x00000000090f7220, 0x002fca0000200000}, {SASS_SCALED_MULTIPLY, 15, -1}}, // FMUL.D4 R15, R9, R0
        {120, {0x0000000609077221, 0x000fca0000000000}, {SASS_ADD, 7, -1}},             // FADD R7, R9, R6
        {120, {0x0000000609077223, 0x000fca0000000002}, {SASS_FMA, 7, 2}},              // FFMA R7, R9, R6, R2
        {120, {0x3f80000009077423, 0x000fca0000000002}, {SASS_FMA, 7, -1}},             // FFMA R7, R9, R2, 1
        {120, {0x000000060804722b, 0x000fca0000000002}, {SASS_FMA, 4, 2}},              // DFMA R4, R8, R6, R2
        {120, {0x0000000609077255, 0x000fca0008000000}, {SASS_FMA, -1, -1}},  // UFFMA UR7, UR9, UR6, UR0
        {120, {0x0000000609077224, 0x000fca00078e0200}, {SASS_OTHER, 7, -1}}, // IMAD R7, R9, R6, R0
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SassFloat found = sass_float_at(cases[i].arch, (Str){(const char *)cases[i].words, 16}, 0);
        assert_memory_equal(&found, &cases[i].expected, sizeof found);
    }
}

static void declines_an_unknown_architecture(void **state) {
    (void)state;
    Arena arena = {0};
    PtxFunction kernel = {.name = str_of("k")};
    PtxModule module = {.functions = {&kernel, 1, 1}};
    IntVec kernels = {(int[]){0}, 1, 1};
    assert_int_equal(
        tags_read(&arena, NULL, &module, &(Assembly){.cubin.arch = 70}, &kernels, "")->refusal.code,
        REASON_CODE_NOT_DECODED);
    arena_free(&arena);
}

static void declines_when_the_tagged_code_differs(void **state) {
    (void)state;
    Fixture fixture;
    fixture_open(&fixture, INPUTS PRODUCT "add.f32 %r6, %r5, %r3; st.global.f32 [%d0], %r6; ret;");
    Arena *arena = &fixture.arena;
    const char *folder = NULL;
    Error error;
    assert_true(temp_folder_create(arena, &folder, &error));
    const char *stem = arena_printf(arena, "%s/k", folder),
               *cubin_path = arena_printf(arena, "%s.cubin", stem);
    Buffer text = {0};
    ptx_print(&text, &fixture.module, NULL);
    assert_true(file_write(stem, buffer_finish(&text, arena), &error));
    Ptxas ptxas = {.path = "ptxas"};
    VEC_PUSH(arena, &ptxas.flags, "-arch=sm_80");
    Cubin cubin;
    Assembly before;
    bool has_ptxas = ptxas_assemble(arena, &ptxas, stem, cubin_path, &cubin, &error);
    if (has_ptxas) {
        IntVec kernels = {(int[]){0}, 1, 1};
        assert_true(assembly_open(arena, cubin_path, &cubin, &before, &error));
        const TaggedKernel *tagged = tags_read(arena, &ptxas, &fixture.module, &before, &kernels, stem);
        assert_int_equal(tagged->floats.count, 1);
        assert_int_equal(tagged->floats.items[0].statement, writer_of(&fixture, str_of("6")));
        VEC_PUSH(arena, &ptxas.flags, "--fmad=false");
        tagged = tags_read(arena, &ptxas, &fixture.module, &before, &kernels, stem);
        assert_int_equal(tagged->refusal.code, REASON_TAGS_CHANGE_CODE);
    }
    folder_remove(folder);
    arena_free(arena);
    if (!has_ptxas) skip();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_what_was_fused),
        cmocka_unit_test(copies_factors_before_they_are_overwritten),
        cmocka_unit_test(leaves_only_a_private_quotient_unrounded),
        cmocka_unit_test(declines_uneven_copies),
        cmocka_unit_test(declines_an_fma_without_one_clear_product),
        cmocka_unit_test(accounts_for_every_vanished_product),
        cmocka_unit_test(declines_a_sum_that_may_share_unlike_code),
        cmocka_unit_test(declines_scalings_and_other_types),
        cmocka_unit_test(approximate_operations_stay_hazards),
        cmocka_unit_test(decodes_as_nvdisasm_does),
        cmocka_unit_test(declines_when_the_tagged_code_differs),
        cmocka_unit_test(declines_an_unknown_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
