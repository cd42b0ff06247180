// The interfaces that other commands read built files through. The cubin is tests/fuzz/seed.cu for sm_80.
#include "binary/cubin.h"
#include "binary/walk.h"

#include <setjmp.h>

#include <cmocka.h>

static const char seed[] = TESTS_DIR "/fuzz/cases/binary/seed.cubin";

typedef struct {
    Arena arena;
    int wanted_arch, visits;
    Cubin cubin;
} Visit;

static bool wants(void *context, const DeviceCode *code) {
    return code->arch == ((Visit *)context)->wanted_arch;
}

static void on_code(void *context, const DeviceCode *code, Str bytes) {
    Visit *visit = context;
    Error error;
    assert_int_equal(code->kind, CODE_CUBIN);
    assert_true(cubin_read(&visit->arena, bytes, &visit->cubin, &error));
    visit->visits++;
}

static void functions_and_spill_sites_are_reachable(void **state) {
    (void)state;
    Visit visit = {.wanted_arch = 80};
    Error error;
    assert_true(walk_device_code(seed, &(CodeVisitor){&visit, wants, on_code}, &error));
    assert_int_equal(visit.cubin.functions.count, 3);
    assert_int_equal(cubin_find_kernel(&visit.cubin, "_Z6gatherPii")->stack_bytes, 48);
    int spill_bytes = 0, copies = 0;
    VEC_EACH (function, &visit.cubin.functions) {
        VEC_EACH (spill, &function->spills) spill_bytes += spill->bytes;
        if (function->owner < 0) continue;
        copies++;
        assert_string_equal(function->mangled, "_Z4pickPKii");
        assert_string_equal(visit.cubin.functions.items[function->owner].mangled, "_Z6gatherPii");
    }
    assert_int_equal(copies, 1);
    assert_int_equal(spill_bytes, 16 + 16); // stores and loads, as ptxas gave them
    arena_free(&visit.arena);
}

static void unwanted_code_is_no_fault_but_no_code_is(void **state) {
    (void)state;
    Visit visit = {.wanted_arch = 90};
    CodeVisitor visitor = {&visit, wants, on_code};
    Error error;
    assert_true(walk_device_code(seed, &visitor, &error));
    assert_false(walk_device_code("/proc/self/exe", &visitor, &error));
    assert_true(str_contains(str_of(error.message), "host-only"));
    assert_int_equal(visit.visits, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_and_spill_sites_are_reachable),
        cmocka_unit_test(unwanted_code_is_no_fault_but_no_code_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
