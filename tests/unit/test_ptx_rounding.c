#include "optimize/rounding.h"
#include "ptx_fixture.h"

// The pieces of a kernel with one array. %r1 to %r3 and %p0 are known only at run time.
#define PRODUCT "mul.f32 %r4, %r1, %r2;"
#define SUM(reg) "add.f32 %r9, " reg ", %r3; st.global.f32 [%d0], %r9;"
#define STORE(reg) "st.local.f32 [%d2], " reg ";"
#define LOAD(reg) "ld.local.f32 " reg ", [%d2];"
#define LOOP(body) "L: " body "@%p0 bra L;"
#define COUNTED_LOOP(body)                                                                                   \
    "mov.b32 %r8, 0; L: " body "add.s32 %r8, %r8, 1; setp.ne.s32 %p1, %r8, 4; @%p1 bra L;"
#define PACKED_PRODUCT "mul.rn.f32x2 %d4, %d3, %d3;"

typedef struct {
    const char *code;
    int expected;
} Case;

static void check(const Case *cases, size_t count, int (*ask)(Fixture *)) {
    for (size_t i = 0; i < count; i++) {
        Fixture fixture;
        Arena arena = {0};
        fixture_open(
            &fixture,
            arena_printf(&arena,
                         ".local .align 8 .b8 a[2048]; mov.u64 %%d1, a; ld.global.u64 %%d3, [%%d0];"
                         "add.s64 %%d2, %%d1, %%d3; ld.global.v4.f32 {%%r0, %%r1, %%r2, %%r3}, [%%d0];"
                         "setp.eq.s32 %%p0, %%r0, 0; %s",
                         cases[i].code));
        int found = ask(&fixture);
        if (found != cases[i].expected) fail_msg("%s: %d", cases[i].code, found);
        arena_free(&fixture.arena);
        arena_free(&arena);
    }
}

static int in_registers(Fixture *fixture) {
    const bool all[] = {true};
    return rounding_hazard_in_registers(&fixture->analysis, all, all).code;
}

static int in_memory(Fixture *fixture) {
    return rounding_hazard_in_memory(&fixture->analysis, 0).code;
}

static int in_prefix(Fixture *fixture) {
    return rounding_hazard_in_prefix(&fixture->analysis, 0).code;
}

static int is_portable(Fixture *fixture) {
    return rounding_is_portable(&fixture->analysis);
}

static int depends_on_promotion(Fixture *fixture) {
    return rounding_depends_on_promotion(&fixture->analysis);
}

static void whatever_may_keep_a_product_passes_it_on(void **state) {
    (void)state;
#define PASSES(code)                                                                                         \
    { PRODUCT code SUM("%r5"), REASON_PRODUCTS_FUSE }
#define STOPS(code)                                                                                          \
    { PRODUCT code SUM("%r5"), REASON_NONE }
    static const Case cases[] = {
        PASSES("xor.b32 %r5, %r4, 0x80000000;"),
        PASSES("or.b32 %r5, %r4, 0;"),
        PASSES("prmt.b32 %r5, %r4, 0, 0x3210;"),
        PASSES("max.f32 %r5, %r4, %r4;"),
        PASSES("mul.rn.f32 %r5, %r4, 0fBF800000;"),
        PASSES("mov.b32 %r6, 1; cvt.rn.f32.s32 %r7, %r6; mul.rn.f32 %r5, %r7, %r4;"),
        PASSES("add.rn.f32 %r5, %r4, 0f80000000;"),
        PASSES("fma.rn.f32 %r5, %r4, 0f3F800000, 0f80000000;"),
        PASSES("div.rn.f32 %r5, %r4, 0f3F800000;"),
        PASSES("cvt.f64.f32 %d5, %r4; cvt.rn.f32.f64 %r5, %d5;"),
        PASSES("teleport %r5, %r4;"),
        PASSES("{ .param .b32 x; .param .b32 y; st.param.f32 [x], %r4; call (y), f, (x); ld.param.f32 %r5, "
               "[y]; }"),
        STOPS("mul.rn.f32 %r5, %r4, 0f40400000;"),
        STOPS("mul.rn.f32 %r5, %r4, %r1;"),
        STOPS("add.rn.f32 %r5, %r4, 0f00000000;"),
        STOPS("fma.rn.f32 %r5, %r1, 0f3F000000, %r4;"),
        STOPS("and.b32 %r6, %r0, 7; cvt.rn.f32.s32 %r7, %r6; add.rn.f32 %r5, %r7, %r4;"),
        STOPS("sqrt.rn.f32 %r5, %r4;"),
        STOPS("setp.lt.f32 %p1, %r4, %r1; selp.f32 %r5, %r1, %r2, %p1;"),
        STOPS("cvt.rzi.s32.f32 %r5, %r4;"),
        STOPS(STORE("%r4") LOAD("%r5")),
    };
    check(cases, COUNT_OF(cases), in_registers);
}

static void some_instructions_merge_despite_their_rounding(void **state) {
    (void)state;
    static const Case cases[] = {
        {PRODUCT "mul.rn.f32 %r5, %r4, 0f40000000;", REASON_PRODUCTS_FUSE},
        {PRODUCT "div.full.f32 %r5, %r4, 0f40000000;", REASON_PRODUCTS_FUSE},
        {PRODUCT "mul.rn.f32 %r5, %r4, 0f41800000;", REASON_NONE},
        {PACKED_PRODUCT "add.rn.f32x2 %d6, %d4, %d3;", REASON_PRODUCTS_FUSE},
        {PACKED_PRODUCT "st.local.b64 [%d2], %d4; ld.local.b64 %d5, [%d2]; add.rn.f32x2 %d6, %d5, %d3;",
         REASON_PRODUCTS_FUSE},
        {PACKED_PRODUCT "st.local.b64 [%d2], %d4;", REASON_NONE},
    };
    check(cases, COUNT_OF(cases), in_registers);
}

static void a_product_in_a_loop_must_fuse_alike_in_every_copy(void **state) {
    (void)state;
    static const Case cases[] = {
        {LOOP(LOAD("%r1") PRODUCT SUM("%r4")), REASON_NONE},
        {LOOP(LOAD("%r1") PRODUCT STORE("%r4") SUM("%r4")), REASON_NONE},
        {LOOP(LOAD("%r1") SUM("%r5") PRODUCT "xor.b32 %r5, %r4, 0x80000000;"), REASON_FUSES_IF_UNROLLED},
        {LOOP(PRODUCT "or.b32 %r5, %r4, 0; add.f32 %r6, %r5, %r3;" STORE("%r6")), REASON_FUSES_IF_UNROLLED},
        {LOOP(LOAD("%r1") "add.rn.f32x2 %d6, %d4, %d6;" PACKED_PRODUCT), REASON_FUSES_IF_UNROLLED},
        {COUNTED_LOOP("cvt.rn.f32.s32 %r4, %r8; ex2.approx.f32 %r5, %r4;" STORE("%r5")),
         REASON_FOLDS_IF_UNROLLED},
    };
    check(cases, COUNT_OF(cases), in_memory);
}

static void no_test_may_come_between_a_product_and_its_sum(void **state) {
    (void)state;
    static const Case cases[] = {
        {PRODUCT LOAD("%r3") SUM("%r4"), REASON_TEST_SPLITS_PAIR},
        {PRODUCT "@%p0 bra J;" STORE("%r1") "J:" SUM("%r4"), REASON_TEST_SPLITS_PAIR},
        {PRODUCT COUNTED_LOOP(LOAD("%r3") SUM("%r4")), REASON_TEST_SPLITS_PAIR},
        {LOOP(PRODUCT SUM("%r5") "mov.b32 %r5, %r4;" STORE("%r1")), REASON_TEST_SPLITS_PAIR},
        {PRODUCT LOOP(LOAD("%r3") SUM("%r4")), REASON_NONE},
        {LOOP(LOAD("%r3") PRODUCT SUM("%r4") STORE("%r9")), REASON_NONE},
        {PRODUCT "ld.local.f32 %r3, [%d1+4];" SUM("%r4"), REASON_NONE},
        {PRODUCT "@%p0 bra J;" STORE("%r1") "ret; J:" SUM("%r4"), REASON_NONE},
    };
    check(cases, COUNT_OF(cases), in_prefix);
}

static void only_what_no_compiler_can_fuse_is_portable(void **state) {
    (void)state;
    static const Case cases[] = {
        {SUM("%r1"), true},
        {PRODUCT STORE("%r4") LOAD("%r5") "fma.rn.f32 %r6, %r5, %r1, %r2;", true},
        {"ex2.approx.f32 %r5, %r1;" STORE("%r5"), true},
        {PRODUCT SUM("%r4"), false},
        {PRODUCT "mul.f32 %r5, %r4, %r3;", false},
        {PRODUCT STORE("%r4") LOAD("%r5") SUM("%r5"), false},
        {"cvta.local.u64 %d4, %d1; st.global.u64 [%d0], %d4;" PRODUCT "st.f32 [%d3], %r4;" LOAD("%r5")
             SUM("%r5"),
         false},
        {STORE("0f40400000") LOAD("%r4") "ex2.approx.f32 %r5, %r4;", false},
    };
    check(cases, COUNT_OF(cases), is_portable);
}

static void a_large_frame_may_be_promoted_too(void **state) {
    (void)state;
    static const Case cases[] = {
        {PRODUCT STORE("%r4") LOAD("%r5") SUM("%r5"), true},
        {PRODUCT SUM("%r4") STORE("%r9"), false},
    };
    check(cases, COUNT_OF(cases), depends_on_promotion);
}

static void a_sum_and_a_comparison_must_flush_alike(void **state) {
    (void)state;
#define COMPARED(sum, test)                                                                                  \
    "sub" sum ".f32 %r4, %r1, %r2;" STORE("%r4") "setp.lt" test ".f32 %p1, %r4, 0f00000000;"
    static const Case cases[] = {
        {COMPARED("", ".ftz"), REASON_MIXED_FLUSHING},
        {COMPARED(".rn", ".ftz"), REASON_NONE},
        {COMPARED(".ftz", ".ftz"), REASON_NONE},
        {COMPARED("", ""), REASON_NONE},
    };
    check(cases, COUNT_OF(cases), in_memory);
}

static int in_registers_with_loops_kept(Fixture *fixture) {
    return rounding_hazard_in_registers(&fixture->analysis, (bool[]){true}, (bool[]){false}).code;
}

static void what_precedes_a_loops_test_may_gain_a_constant(void **state) {
    (void)state;
#define START "mov.f32 %r4, 0f3e99999a; L:" STORE("%r4") LOAD("%r5") "ex2.approx.f32 %r6, %r5;"
#define NEXT "ld.global.f32 %r4, [%d0];"
    static const Case cases[] = {
        {START "@%p0 bra E;" NEXT "bra L; E: ret;", REASON_GAINS_CONSTANT_OPERAND},
        {START NEXT "@%p0 bra E; bra L; E: ret;", REASON_NONE},
        {START NEXT "@%p0 bra L;", REASON_NONE},
    };
    check(cases, COUNT_OF(cases), in_registers_with_loops_kept);
}

static void ptxas_may_unroll_a_loop_that_fills_a_promoted_array(void **state) {
    (void)state;
#define LOGARITHM LOAD("%r5") "lg2.approx.f32 %r6, %r5;"
    static const Case cases[] = {
        {COUNTED_LOOP("cvt.rn.f32.u32 %r4, %r8;" STORE("%r4")) LOGARITHM, REASON_GAINS_CONSTANT_OPERAND},
        {COUNTED_LOOP(".pragma \"nounroll\"; cvt.rn.f32.u32 %r4, %r8;" STORE("%r4")) LOGARITHM, REASON_NONE},
    };
    check(cases, COUNT_OF(cases), in_registers_with_loops_kept);
}

// From %r1 to %r4, and from %r5 to %r6.
#define AT_MOST(bound) "min.f32 %r4, %r1, " bound ";"
#define AT_LEAST(bound) "max.f32 %r6, %r5, " bound ";"
#define ONE "0f3f800000"
#define ZERO "0f00000000"
#define RECIPROCAL "rcp.approx.ftz.f32 %r4, %r1;"
#define THROUGH_ARRAY STORE("%r4") LOAD("%r5")

static void operations_that_merge_must_not_meet_through_an_array(void **state) {
    (void)state;
    static const Case cases[] = {
        {AT_MOST(ONE) THROUGH_ARRAY AT_LEAST(ZERO), REASON_OPERATIONS_MERGE},
        {"max.f32 %r4, %r1, " ZERO ";" THROUGH_ARRAY "min.f32 %r6, %r5, " ONE ";", REASON_OPERATIONS_MERGE},
        {STORE(ZERO) LOAD("%r7") AT_MOST(ONE) "mov.b32 %r5, %r4;" AT_LEAST("%r7"), REASON_OPERATIONS_MERGE},
        {AT_MOST("%r2") THROUGH_ARRAY AT_LEAST(ZERO), REASON_NONE},
        {AT_MOST(ONE) "mov.b32 %r5, %r4;" AT_LEAST(ZERO) STORE("%r6"), REASON_NONE},
        {RECIPROCAL THROUGH_ARRAY "div.approx.ftz.f32 %r6, %r2, %r5;", REASON_OPERATIONS_MERGE},
        {RECIPROCAL THROUGH_ARRAY "div.approx.ftz.f32 %r6, %r5, %r2;", REASON_NONE},
        {"ex2.approx.ftz.f32 %r4, %r1;" THROUGH_ARRAY "rcp.approx.ftz.f32 %r6, %r5;",
         REASON_OPERATIONS_MERGE},
        {"div.full.f32 %r4, %r1, %r2;" THROUGH_ARRAY "mul.rn.f32 %r6, %r5, 0f40800000;",
         REASON_OPERATIONS_MERGE},
        {"div.full.f32 %r4, %r1, %r2;" THROUGH_ARRAY "mul.rn.f32 %r6, %r5, %r3;", REASON_NONE},
        {"cvt.rmi.f32.f32 %r4, %r1;" THROUGH_ARRAY "cvt.rzi.ftz.s32.f32 %r6, %r5;", REASON_OPERATIONS_MERGE},
        {"cvt.rmi.f32.f32 %r4, %r1;" THROUGH_ARRAY "cvt.rzi.s32.f32 %r6, %r5;", REASON_NONE},
    };
    check(cases, COUNT_OF(cases), in_registers_with_loops_kept);
    check(&(Case){cases[0].code, REASON_NONE}, 1, in_memory);
    check(&(Case){cases[0].code, true}, 1, depends_on_promotion);
    check(&(Case){cases[0].code, false}, 1, is_portable);
}

#define SELECT(test, from, bound, to)                                                                        \
    "setp." test " %p1, " from ", " bound "; selp.b32 " to ", " from ", " bound ", %p1;"

static void a_clamp_may_be_a_select_or_treat_a_float_as_an_integer(void **state) {
    (void)state;
#define SORTS(first) STORE(first) LOAD("%r4") LOAD("%r5") SELECT("lt.f32", "%r4", "%r5", "%r6") STORE("%r6")
    static const Case cases[] = {
        {SELECT("lt.f32", "%r1", ONE, "%r4") THROUGH_ARRAY SELECT("gt.f32", "%r5", ZERO, "%r6"),
         REASON_OPERATIONS_MERGE},
        {SELECT("lt.f32", "%r1", "%r2", "%r4") THROUGH_ARRAY SELECT("gt.f32", "%r5", ZERO, "%r6"),
         REASON_NONE},
        {"setp.geu.f32 %p1, %r1, " ONE "; not.pred %p2, %p1; selp.f32 %r4, %r1, " ONE
         ", %p2;" THROUGH_ARRAY AT_LEAST(ZERO),
         REASON_OPERATIONS_MERGE},
        {"mov.f32 %r4, %r1; setp.geu.f32 %p1, %r1, " ONE "; @%p1 mov.f32 %r4, " ONE
         ";" THROUGH_ARRAY AT_LEAST(ZERO),
         REASON_OPERATIONS_MERGE},
        {"setp.lt.f32 %p1, %r2, " ONE "; selp.f32 %r4, %r1, " ONE ", %p1;" THROUGH_ARRAY AT_LEAST(ZERO),
         REASON_NONE},
        {"max.s32 %r4, %r1, 0;" THROUGH_ARRAY "min.f32 %r6, %r5, " ONE ";", REASON_OPERATIONS_MERGE},
        {"max.s32 %r4, %r1, 0;" THROUGH_ARRAY "min.s32 %r6, %r5, 0x3f800000; min.f32 %r7, %r2, %r3;",
         REASON_NONE},
        {STORE(ONE) SORTS(ZERO), REASON_OPERATIONS_MERGE},
        {SORTS("0f7f7fffff"), REASON_NONE},
        {"st.local.v2.f32 [%d2], {%r1, %r2};" SORTS("%r3"), REASON_NONE},
        {"st.local.u16 [%d2], 0x3f80;" SORTS("0f7f7f0000"), REASON_OPERATIONS_MERGE},
    };
    check(cases, COUNT_OF(cases), in_registers_with_loops_kept);
}

static void a_select_must_not_merge_with_a_comparison_that_flushes(void **state) {
    (void)state;
    static const Case cases[] = {
        {STORE(ZERO) LOAD("%r5") SELECT("gt.ftz.f32", "%r1", "%r5", "%r6"), REASON_OPERATIONS_MERGE},
        {STORE(ZERO) LOAD("%r5") SELECT("gt.f32", "%r1", "%r5", "%r6"), REASON_NONE},
        {STORE(ONE) LOAD("%r5") SELECT("gt.ftz.f32", "%r1", "%r5", "%r6"), REASON_NONE},
        {STORE("%r1") LOAD("%r5") SELECT("gt.ftz.f32", "%r5", ZERO, "%r6"), REASON_NONE},
        {STORE("%r1") LOAD("%r5") "setp.gt.ftz.f32 %p1, %r1, " ZERO "; selp.f32 %r6, %r5, " ZERO ", %p1;",
         REASON_OPERATIONS_MERGE},
    };
    check(cases, COUNT_OF(cases), in_registers_with_loops_kept);
}

// In registers, a store that nothing reads goes.
static void a_use_that_keeps_two_operations_apart_must_stay(void **state) {
    (void)state;
#define INVERSE_POWER "ex2.approx.ftz.f32 %r4, %r1; rcp.approx.ftz.f32 %r6, %r4;"
    static const Case cases[] = {
        {INVERSE_POWER STORE("%r4"), REASON_OPERATIONS_MERGE},
        {INVERSE_POWER STORE("%r6"), REASON_NONE},
        {SELECT("gt.ftz.f32", "%r1", ZERO, "%r6") "selp.b32 %r7, 1, 0, %p1;" STORE("%r7"),
         REASON_OPERATIONS_MERGE},
    };
    check(cases, COUNT_OF(cases), in_registers_with_loops_kept);
    check(&(Case){cases[0].code, REASON_NONE}, 1, in_memory);
}

static void the_edge_of_a_loop_must_not_lie_between_them(void **state) {
    (void)state;
#define POWER "ex2.approx.ftz.f32 %r4, %r1;"
#define DIVIDES LOAD("%r5") "div.approx.ftz.f32 %r6, %r5, %r4;" STORE("%r6")
    static const Case cases[] = {
        {POWER LOOP(DIVIDES), REASON_OPERATIONS_MERGE},
        {LOOP(POWER DIVIDES), REASON_NONE},
        {RECIPROCAL LOOP(DIVIDES), REASON_NONE},
        {LOOP(LOAD("%r1") AT_MOST(ONE)) "mov.b32 %r5, %r4;" AT_LEAST(ZERO), REASON_OPERATIONS_MERGE},
    };
    check(cases, COUNT_OF(cases), in_memory);
    check(cases, COUNT_OF(cases), in_registers);
}

static void nor_from_one_iteration_to_the_next(void **state) {
    (void)state;
#define INVERTS(from) "rcp.approx.ftz.f32 %r1, " from ";" STORE("%r2")
    static const Case cases[] = {
        {LOOP(INVERTS("%r1")), REASON_OPERATIONS_MERGE},
        {LOOP(".pragma \"nounroll\";" INVERTS("%r1")), REASON_NONE},
        {LOOP(INVERTS("%r2")), REASON_NONE},
    };
    check(cases, COUNT_OF(cases), in_memory);
    check(&(Case){cases[1].code, REASON_OPERATIONS_MERGE}, 1, in_registers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_may_keep_a_product_passes_it_on),
        cmocka_unit_test(some_instructions_merge_despite_their_rounding),
        cmocka_unit_test(a_product_in_a_loop_must_fuse_alike_in_every_copy),
        cmocka_unit_test(no_test_may_come_between_a_product_and_its_sum),
        cmocka_unit_test(only_what_no_compiler_can_fuse_is_portable),
        cmocka_unit_test(a_large_frame_may_be_promoted_too),
        cmocka_unit_test(a_sum_and_a_comparison_must_flush_alike),
        cmocka_unit_test(what_precedes_a_loops_test_may_gain_a_constant),
        cmocka_unit_test(ptxas_may_unroll_a_loop_that_fills_a_promoted_array),
        cmocka_unit_test(operations_that_merge_must_not_meet_through_an_array),
        cmocka_unit_test(a_clamp_may_be_a_select_or_treat_a_float_as_an_integer),
        cmocka_unit_test(a_select_must_not_merge_with_a_comparison_that_flushes),
        cmocka_unit_test(a_use_that_keeps_two_operations_apart_must_stay),
        cmocka_unit_test(the_edge_of_a_loop_must_not_lie_between_them),
        cmocka_unit_test(nor_from_one_iteration_to_the_next)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
