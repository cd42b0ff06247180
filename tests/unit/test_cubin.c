// What other code reads from a cubin besides its kernels. This one is tests/fuzz/seed.cu for sm_80.
#include "base/file.h"
#include "binary/cubin.h"

#include <setjmp.h>

#include <cmocka.h>

static void functions_and_spill_sites_are_reachable(void **state) {
    (void)state;
    Arena arena = {0};
    Str bytes;
    Cubin cubin;
    Error error;
    assert_true(file_read(&arena, TESTS_DIR "/fuzz/cases/binary/seed.cubin", &bytes, &error));
    assert_true(cubin_read(&arena, bytes, &cubin, &error));
    assert_int_equal(cubin.functions.count, 3);
    assert_int_equal(cubin_find_kernel(&cubin, "_Z6gatherPii")->stack_bytes, 48);
    int spill_bytes = 0, copies = 0;
    VEC_EACH (function, &cubin.functions) {
        VEC_EACH (spill, &function->spills) spill_bytes += spill->bytes;
        if (function->owner < 0) continue;
        copies++;
        assert_string_equal(function->mangled, "_Z4pickPKii");
        assert_string_equal(cubin.functions.items[function->owner].mangled, "_Z6gatherPii");
    }
    assert_int_equal(copies, 1);
    assert_int_equal(spill_bytes, 16 + 16); // stores and loads, as ptxas gave them
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions_and_spill_sites_are_reachable)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
