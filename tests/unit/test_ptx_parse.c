#include "base/file.h"
#include "ptx/instruction.h"
#include "ptx/print.h"
#include "ptx_fixture.h"

static const char odd_module[] =
    "\xEF\xBB\xBF// banner\r\n.version 99.9 .target sm_300a, texmode_new\n.future_directive 1 2 { nested { } "
    "}\n"
    ".file 1 \"a;b{.cu\"\n.global .b8 text[3] = {1, 2, 3}; /* ; } */\n"
    ".extern .func (.param .b32 r) other(.param .b32 a);\n"
    ".visible .entry k() .maxntid 4, 8 .pragma \"nounroll\"; .new_hint 7\n{\n"
    "\t.reg.b32 a, %r<3>;\n\t.loc 1 5 2\n\t.loc 1 9 3, function_name $L__s, inlined_at 1 5 2\n"
    "\tteleport.far::away .b32 a, [%r1, {%r2}];\n\t.unheard_of 3\n"
    "L: { .reg .b32 a; L: mov.b32 a, 0x10; bra L; } ;\n\tbra L;\n}\n"
    ".section .debug_str\n{\n$L__s:\n.b8 102,0\n}\n   ";

static void assert_round_trip(Arena *arena, Str text, PtxModule *module) {
    Error error = {""};
    ptx_parse(arena, "test", text, module, &error);
    assert_string_equal(error.message, "");
    Buffer printed = {0};
    ptx_print(&printed, module, NULL);
    assert_true(str_equal(buffer_view(&printed), text));
    buffer_free(&printed);
}

static void files_come_back_byte_for_byte(void **state) {
    (void)state;
    const char *paths[] = {TESTS_DIR "/ptx/forms.ptx", TESTS_DIR "/../examples/ring_histogram.ptx"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Arena arena = {0};
        Str text;
        PtxModule module;
        assert_true(file_read(&arena, paths[i], &text, &(Error){0}));
        assert_round_trip(&arena, text, &module);
        arena_free(&arena);
    }
}

static void what_is_unknown_is_carried_along(void **state) {
    (void)state;
    Arena arena = {0};
    PtxModule module;
    assert_round_trip(&arena, (Str){odd_module, sizeof odd_module}, &module);
    assert_true(str_is(module.target, "sm_300a") && str_is(module.files.items[0].path, "a;b{.cu"));
    const PtxFunction *kernel = &module.functions.items[1];
    assert_true(kernel->is_kernel && kernel->never_unrolls && !module.functions.items[0].is_defined);
    assert_int_equal(kernel->max_threads, 32);

    const PtxStatement *unknown = &kernel->statements.items[3];
    assert_true(!unknown->is_known && str_is(unknown->opcode, "teleport.far::away.b32"));
    assert_int_equal(unknown->reads.count, 3);
    assert_int_equal(unknown->writes.count, 3);
    const PtxLocation *location = &kernel->locations.items[unknown->location];
    assert_int_equal(location->line, 9);
    assert_int_equal(kernel->locations.items[location->inlined_at].line, 5);

    // The braces have a register and a label of their own.
    assert_int_not_equal(kernel->statements.items[9].writes.items[0], unknown->operands[0].reg);
    assert_int_equal(kernel->statements.items[10].targets.items[0], 8);
    assert_int_equal(kernel->statements.items[13].targets.items[0], 5);
    arena_free(&arena);
}

static void every_prefix_parses_whole_or_fails_with_a_line(void **state) {
    (void)state;
    int failures = 0;
    for (size_t size = 0; size < sizeof odd_module; size++) {
        Arena arena = {0};
        PtxModule module;
        Error error;
        Str prefix = {memcpy(ARENA_ARRAY(&arena, char, size), odd_module, size), size};
        if (ptx_parse(&arena, "x", prefix, &module, &error)) {
            assert_round_trip(&arena, prefix, &module);
        } else {
            assert_true(str_starts_with(str_of(error.message), "x:") && error.message[2] >= '1' &&
                        error.message[2] <= '9');
            failures++;
        }
        arena_free(&arena);
    }
    assert_true(failures > 100);
}

static void broken_structure_is_named(void **state) {
    (void)state;
    // The text, the place that the error starts with, and what it must name.
    static const char *const cases[][3] = {
        {".entry k() {\n.reg .b32 a;\nmov.b32 a, 1\nret;\n}", "x:4: ", "';'"},
        {".entry k() {\nld.u32 a, [b;\n}", "x:3: ", "'['"},
        {".entry k() {\n@nobody ret;\n}", "x:3: ", "'nobody'"},
        {".entry k() {\nadd.u32 a,, b;\n}", "x:3: ", "operand"},
        {".entry k() {\nst.u32 [a], {};\n}", "x:3: ", "operand"},
        {".entry k(.local .b8 a[4]) {\n}", "x:2: ", "'a'"},
        {"\n/* for ever", "x:3: ", "comment"},
        {"ret;", "x:2: ", "'ret'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Error error;
        assert_false(ptx_parse(&arena, "x", str_of(arena_printf(&arena, ".version 8.0\n%s", cases[i][0])),
                               &(PtxModule){0}, &error));
        assert_true(str_starts_with(str_of(error.message), cases[i][1]));
        assert_non_null(strstr(error.message, cases[i][2]));
        arena_free(&arena);
    }
}

static void every_opcode_is_found_by_its_mnemonic(void **state) {
    (void)state;
    for (PtxOp op = OP_UNKNOWN; op < OP_COUNT; op++)
        assert_int_equal(ptx_op_named(str_of(ptx_opcode(op)->mnemonic)), op);
}

static void an_unknown_form_writes_all_its_registers(void **state) {
    (void)state;
    static const struct {
        const char *code;
        bool is_known;
        size_t writes;
        unsigned effects;
    } cases[] = {
        {"popc.b32 %r0, %r1;", true, 1, 0},
        {"popc.b32 %r0, %r1, %r2;", false, 3, 0},
        {"popc.twice.b32 %r0, %r1;", false, 2, 0},
        {"ld.global.nc.L1::evict_last.v2.u32 {%r0, %r1}, [%d0];", true, 2, DOES_LOAD},
        {"ld.global.u32 %r0, %r1, [%d0];", false, 3, DOES_LOAD},
        {"st.global.u32 [%d0], %r0;", true, 0, DOES_STORE},
        {"cp.async.wait_group 0;", true, 0, 0},
        {"bar.sync %r0, %r1;", true, 0, DOES_SYNC | DOES_UNIFORM},
        {"bar.red.popc.u32 %r0, 0, %p0;", true, 1, DOES_SYNC | DOES_UNIFORM},
        {"barrier.cluster.wait;", true, 0, DOES_SYNC | DOES_UNIFORM | DOES_CLUSTERS},
        {"shfl.up.b32 %r0|%p0, %r1, 1, 0;", true, 2, DOES_ACTIVE_LANES},
        {"shfl.sync.up.b32 %r0, %r1, 1, 0, -1;", true, 1, 0},
        {"call (%r0), f, (%r1);", true, 1, 0},
        {"call %d0, (%r1), prototype;", true, 0, 0},
        {"fence.everything;", false, 0, DOES_FENCE},
        {"mbarrier.try_wait.b64 %p0, %r0, [%d0], %d1;", false, 4,
         DOES_LOAD | DOES_STORE | DOES_SYNC | DOES_PER_LANE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Fixture fixture;
        fixture_open(&fixture, cases[i].code);
        const PtxStatement *statement =
            analysis_statement(&fixture.analysis, (int)fixture.analysis.function->statements.count - 1);
        if (statement->is_known != cases[i].is_known || statement->writes.count != cases[i].writes ||
            statement->effects != cases[i].effects)
            fail_msg("%s", cases[i].code);
        arena_free(&fixture.arena);
    }
}

static void a_pointers_alignment_is_not_the_parameters(void **state) {
    (void)state;
    Arena arena = {0};
    PtxModule module;
    assert_round_trip(&arena, str_of(".version 9.0\n.entry k(.param .u64 .ptr .align 1 p) { ret; }"),
                      &module);
    assert_int_equal(module.functions.items[0].variables.items[0].alignment, 8);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(files_come_back_byte_for_byte),
                                       cmocka_unit_test(what_is_unknown_is_carried_along),
                                       cmocka_unit_test(every_prefix_parses_whole_or_fails_with_a_line),
                                       cmocka_unit_test(broken_structure_is_named),
                                       cmocka_unit_test(a_pointers_alignment_is_not_the_parameters),
                                       cmocka_unit_test(every_opcode_is_found_by_its_mnemonic),
                                       cmocka_unit_test(an_unknown_form_writes_all_its_registers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
