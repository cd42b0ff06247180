#include "binary/kernel_name.h"
#include "render/json.h"
#include "render/terminal.h"

#include <setjmp.h>

#include <cmocka.h>

static void sizes_and_counts_are_readable(void **state) {
    (void)state;
    assert_string_equal(format_bytes(1023).text, "1023 B");
    assert_string_equal(format_bytes(8192).text, "8 KiB");
    assert_string_equal(format_bytes(60000).text, "58.6 KiB");
    assert_string_equal(format_bytes(15943335936).text, "14.8 GiB");
    assert_string_equal(format_bytes(-1).text, "?");
    assert_string_equal(format_count(0).text, "0");
    assert_string_equal(format_count(INT64_MAX).text, "9,223,372,036,854,775,807");
    assert_string_equal(format_percent(0.375).text, "38%");
}

static void only_harmful_characters_are_spelled_out(void **state) {
    (void)state;
    Arena arena = {0};
    assert_string_equal(terminal_safe(&arena, "gr\u00f6\u00dfe \U0001f680"), "gr\u00f6\u00dfe \U0001f680");
    assert_string_equal(terminal_safe(&arena, "a\033[2J\n\xc2\x9b\xff"), "a\\x1b[2J\\x0a\\x9b\\xff");
    assert_string_equal(terminal_safe(&arena, "\xe2\x80\xa8"), "\\u2028");
    arena_free(&arena);
}

static void json_text_is_always_valid(void **state) {
    (void)state;
    // A stray byte, an overlong form, a surrogate, and a character that is cut short.
    json_t *text = json_text("a\xff-\xc0\x80-\xed\xa0\x80-\xe2\x82");
    assert_string_equal(json_string_value(text), "a\ufffd-\ufffd\ufffd-\ufffd\ufffd\ufffd-\ufffd\ufffd");
    json_decref(text);
}

static void names_shrink_to_what_tells_them_apart(void **state) {
    (void)state;
    Arena arena = {0};
    const char *name = "void (anonymous namespace)::scale<ns::Pair<int, long>, 4>(float (*) [3], int)";
    assert_string_equal(kernel_name_fit(&arena, name, 100), name);
    assert_string_equal(kernel_name_fit(&arena, name, 60),
                        "(anonymous namespace)::scale<ns::Pair<int, long>, 4>");
    assert_string_equal(kernel_name_fit(&arena, name, 30), "scale<ns::Pair<int, long>, 4>");
    assert_string_equal(kernel_name_fit(&arena, name, 22), "scale<ns::Pair<..>, 4>");
    assert_string_equal(kernel_name_fit(&arena, name, 10), "scale<n...");
    assert_string_equal(kernel_name_fit(&arena, "_ZN7cutlass6KernelINS_4gemm6kernelEEEvT_", 30),
                        "cutlass::Kernel<..>");
    assert_string_equal(kernel_name_demangled(&arena, "__nv_static_8__a_cu_12__Z4statPi"), "stat(int*)");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_counts_are_readable),
        cmocka_unit_test(only_harmful_characters_are_spelled_out),
        cmocka_unit_test(json_text_is_always_valid),
        cmocka_unit_test(names_shrink_to_what_tells_them_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
