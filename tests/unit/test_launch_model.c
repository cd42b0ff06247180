#include "runtime/launch_model.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const KernfitDevice hopper = {132, 50 << 20, 228 << 10, 227 << 10, 1024, 1};
static const KernfitWork scattered_stores = {
    .instructions = 2000, .stored_sectors = 20000, .local_bytes = 128};
static const KernfitWork on_chip = {.instructions = 2200, .cache_cycles = 800};

static KernfitLaunch large_grid(int added_shared) {
    return (KernfitLaunch){
        .warps = 4, .blocks = 1e5, .blocks_per_sm = 16, .added_shared = added_shared, .fixed_carveout = -1};
}

static void memory_that_does_not_fit_gains_nothing(void **state) {
    (void)state;
    KernfitLaunch launch = large_grid(227 << 10);
    assert_int_equal(kernfit_choose(&scattered_stores, &on_chip, &hopper, &launch).blocks_per_sm, 1);
    launch.static_shared = 16;
    assert_true(kernfit_choose(&scattered_stores, &on_chip, &hopper, &launch).gain <= 0);
}

static void gathers_keep_room_in_l1(void **state) {
    (void)state;
    KernfitLaunch launch = large_grid(16 << 10);
    KernfitChoice choice = kernfit_choose(&scattered_stores, &on_chip, &hopper, &launch);
    assert_true(choice.gain > KERNFIT_WORTHWHILE_GAIN && choice.carveout == -1 && choice.blocks_per_sm == 13);
    KernfitWork gathering = on_chip;
    gathering.global_sectors = 5000;
    assert_in_range(kernfit_choose(&scattered_stores, &gathering, &hopper, &launch).carveout, 14, 71);
}

static void the_carveout_never_starves_the_original_body(void **state) {
    (void)state;
    KernfitLaunch launch = large_grid(1 << 10);
    launch.static_shared = 9 << 10;
    KernfitWork gathering = on_chip;
    gathering.global_sectors = 50000;
    assert_int_equal(kernfit_choose(&scattered_stores, &gathering, &hopper, &launch).carveout,
                     100 * 164 / 228);
}

static void a_fixed_carveout_is_kept(void **state) {
    (void)state;
    KernfitLaunch launch = large_grid(16 << 10);
    launch.fixed_carveout = 25;
    KernfitChoice choice = kernfit_choose(&scattered_stores, &on_chip, &hopper, &launch);
    assert_true(choice.carveout == -1 && choice.blocks_per_sm == 3);
}

static void a_kernel_that_waits_on_global_memory_keeps_its_occupancy(void **state) {
    (void)state;
    KernfitWork original = {.instructions = 2000, .stored_sectors = 500, .global_waits = 300},
                moved = original;
    moved.stored_sectors = 0;
    KernfitLaunch launch = large_grid(64 << 10);
    assert_true(kernfit_choose(&original, &moved, &hopper, &launch).gain < 1);
}

static void a_tiny_launch_is_not_worth_the_calls(void **state) {
    (void)state;
    KernfitWork original = {.instructions = 50, .stored_sectors = 200}, moved = {.instructions = 50};
    KernfitLaunch launch = large_grid(16);
    assert_true(kernfit_choose(&original, &moved, &hopper, &launch).gain > 2);
    launch.blocks = 1;
    assert_true(kernfit_choose(&original, &moved, &hopper, &launch).gain < 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_that_does_not_fit_gains_nothing),
        cmocka_unit_test(gathers_keep_room_in_l1),
        cmocka_unit_test(the_carveout_never_starves_the_original_body),
        cmocka_unit_test(a_fixed_carveout_is_kept),
        cmocka_unit_test(a_kernel_that_waits_on_global_memory_keeps_its_occupancy),
        cmocka_unit_test(a_tiny_launch_is_not_worth_the_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
