// What the runtime must and must not do, whichever way a race goes.
#include "program.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const VariantRecord LIKELY = {.is_likely = true};

// What a number of launches print.
static const char *messages_of(long count) {
    static char text[8192];
    FILE *file = tmpfile();
    assert_non_null(file);
    int saved = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    launch(count);
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

static void assert_has(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("no \"%s\" in:\n%s", part, text);
}

static int last_carveout(void) {
    for (unsigned i = 0; i < fake.last.config.attribute_count; i++)
        if (fake.last.attributes[i].id == CU_LAUNCH_CARVEOUT) return fake.last.attributes[i].value.number;
    return NO_CARVEOUT;
}

enum { THREADS = 6, LAUNCHES_EACH = 1200 };

// Threads 0 and 1 have no context at first. Returns non-NULL if a launch fails.
static void *launch_in_thread(void *argument) {
    int number = *(int *)argument;
    if (number > 1) fake_use_context(number % 3);
    for (int i = 0; i < LAUNCHES_EACH; i++) {
        const char *alias = (const char *)original + (i % 500);
        registry_add_alias(alias, &host_function); // the index grows under its readers
        if (i % 100 == 0) intercept_preload(&host_function);
        Dim3 grid = {1000U << (unsigned)(i / 100 % 12), 1, 1};
        if (intercept_launch(cudaLaunchKernel_ptsz, 1, i % 2 ? (void *)original : &host_function, grid,
                             config.block, arguments, 0, NULL) != 0)
            return argument;
    }
    return NULL;
}

static void threads_launch_at_once(void **state) {
    (void)state;
    const FakeFunction *variant = add_safe_variant(100);
    add_variant(3000, LIKELY);
    add_variant(10, LIKELY)->refusal = FAKE_FAILURE;
    register_kernel();
    fake.yields = true;
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, launch_in_thread, &numbers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    assert_null(fake.fault);
    assert_int_equal(fake.launches, THREADS * LAUNCHES_EACH);
    assert_true(variant->launches > 0);
}

static void each_device_has_its_own_verdict(void **state) {
    (void)state;
    FakeFunction *variant = add_variant(300, (VariantRecord){.arch = 90, .is_likely = true});
    variant->time[1] = 3000;
    fake.arch[2] = 86;
    for (int i = 0; i < 300; i++) {
        fake_use_context(i % 3);
        const FakeFunction *ran = launch(1);
        if (i > 200 || i % 3 == 2) assert_ptr_equal(ran, i % 3 ? original : variant);
    }
}

static void each_shape_has_its_own_verdict(void **state) {
    (void)state;
    FakeFunction *variant = add_variant(300, LIKELY);
    assert_ptr_equal(launch(100), variant);
    Config first = config, others[] = {config, config, config};
    others[0].block.y = 2, others[1].shared = 64, others[2].grid.y = 8;
    variant->time[0] = 3000;
    for (int i = 0; i < 3; i++) {
        config = others[i];
        assert_ptr_equal(launch(100), original);
    }
    config = first;
    config.grid.x++;
    assert_ptr_equal(launch(1), variant);
    for (config.shared = 1; config.shared < 300; config.shared++) launch(3);
}

static void device_reset_ends_all_handles(void **state) {
    (void)state;
    const FakeFunction *variant = add_safe_variant(300);
    for (int count = 1; count < 40; count++) {
        fake.is_queued = count % 2;
        launch(count);
        fake_reset_device(0);
        assert_ptr_equal(launch(1), variant);
    }
}

static void captured_launches_run_the_original(void **state) {
    (void)state;
    const FakeFunction *variant = add_safe_variant(300);
    config.stream = streams[0];
    for (int i = 0; i < 50; i++) {
        fake.captured_stream = streams[0];
        assert_ptr_equal(launch(1), original);
        fake.captured_stream = NULL;
        launch(1);
    }
    assert_ptr_equal(launch(1), variant);
    fake.captured_stream = streams[0];
    config.stream = NULL;
    assert_ptr_equal(launch(1), original);
}

static void another_capture_is_not_broken(void **state) {
    (void)state;
    add_safe_variant(600);
    const FakeFunction *best = add_variant(300, LIKELY);
    fake.captured_stream = streams[0];
    config.stream = streams[1];
    assert_ptr_equal(launch(200), best);
    fake_reset_device(0);
    intercept_preload(&host_function);
    assert_null(fake.fault);
}

static void preload_loads_the_variants(void **state) {
    (void)state;
    const FakeFunction *variant = add_variant(300, LIKELY);
    register_kernel();
    intercept_preload(&host_function);
    assert_int_equal(variant->loads, 1);
    assert_int_equal(fake.launches, 0);
}

static void cache_preference_is_given_to_variants(void **state) {
    (void)state;
    const FakeFunction *first = add_safe_variant(300), *second = add_variant(500, LIKELY);
    add_variant(100, LIKELY)->is_missing = true;
    register_kernel();
    intercept_cache_preference(&host_function, 2);
    intercept_preload(&host_function);
    assert_int_equal(first->cache_preference, 2);
    assert_int_equal(second->cache_preference, 2);
    assert_ptr_equal(launch(1), original); // less shared memory may be left for a slab
    assert_ptr_equal(launch(200), first);
    intercept_cache_preference(&host_function, 0);
    assert_int_equal(first->cache_preference, 0);
    config.block.x = 256;
    assert_ptr_equal(launch(1), first);
}

static void missing_variant_is_passed_over(void **state) {
    (void)state;
    FakeFunction *missing = add_safe_variant(100), *other = add_variant(500, LIKELY);
    missing->is_missing = true;
    assert_ptr_equal(launch(1), original);
    assert_ptr_equal(launch(100), other);
    other->is_missing = true;
    fake_reset_device(0);
    long records = fake.records;
    assert_ptr_equal(launch(100), original);
    assert_int_equal(fake.records, records);
}

static void refused_variant_is_not_tried_again(void **state) {
    (void)state;
    FakeFunction *variant = add_safe_variant(100);
    variant->refusal = FAKE_NO_MEMORY;
    assert_ptr_equal(launch(1), original);
    variant->refusal = 0;
    launch(5000);
    assert_int_equal(variant->launches, 0);
}

static void any_one_call_can_fail(void **state) {
    (void)state;
    add_safe_variant(600);
    add_variant(300, LIKELY);
    launch(60);
    for (long call = 1, count = fake.calls; call <= count; call++) {
        fake_reset_device(0);
        fake.failing_call = fake.calls + call;
        launch(60);
    }
}

static void any_function_can_always_fail(void **state) {
    (void)state;
#define NAME(name, parameters) #name,
    static const char *const names[] = {CUDA_DRIVER_FUNCTIONS(NAME) "fake_get_function"};
    const FakeFunction *variant = add_variant(300, LIKELY);
    launch(1);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(names[i], "cuDriverGetVersion") == 0) continue; // it has been asked
        fake_reset_device(0);
        fake.failing_name = names[i];
        intercept_cache_preference(&host_function, 0);
        launch(1500);
        if (variant->launches) fail_msg("a variant ran without %s", names[i]);
    }
}

static void driver_that_does_not_open_is_left_alone(void **state) {
    (void)state;
    add_safe_variant(300);
    fake.failing_name = "cuDriverGetVersion";
    assert_ptr_equal(launch(100), original);
    assert_int_equal(fake.calls, 1);
}

static void no_failure_makes_a_risky_start(void **state) {
    (void)state;
    FakeFunction *variant = add_safe_variant(10000);
    launch(1);
    variant->launches = 0;
    for (int call = 1; call < 120; call++) {
        variant->blocks_per_sm = call % 2 ? 1 : 16;
        original->attributes[CU_FUNCTION_LOCAL_BYTES] = call % 2 ? 0 : 4096;
        fake_reset_device(0);
        fake.failing_call = fake.calls + (call + 1) / 2;
        launch(1);
        assert_int_equal(variant->launches, 0);
    }
}

static void earlier_error_stays(void **state) {
    (void)state;
    const FakeFunction *variant = add_variant(300, LIKELY);
    assert_int_equal(cudaLaunchKernelExC(NULL, NULL, NULL), FAKE_INVALID);
    assert_ptr_equal(launch(100), variant);
    assert_int_equal(cudaGetLastError(), FAKE_INVALID);
}

static void refused_launches_stay_refused(void **state) {
    (void)state;
    const FakeFunction *variant = add_safe_variant(300);
    original->attributes[CU_FUNCTION_LARGEST_BLOCK] = 256;
    Config good = config, bad[] = {config, config, config, config, config, config};
    bad[0].block.x = 512, bad[1].block.y = 0, bad[2].grid.x = 0, bad[3].shared = 48 * 1024 + 1;
    bad[4].shared = (size_t)1 << 32U, bad[5].block = (Dim3){65536, 65536, 1};
    for (int i = 0; i < 60; i++) {
        config = bad[i % 6];
        assert_int_equal(try_launch(), FAKE_INVALID);
        config = good;
        launch(1);
    }
    assert_int_equal(intercept_launch_ex(cudaLaunchKernelExC, 0, NULL, &host_function, arguments),
                     FAKE_INVALID);
    assert_int_equal(intercept_launch_ex(cudaLaunchKernelExC, 0, &config, &host_function, NULL),
                     FAKE_INVALID);
    assert_int_equal(intercept_launch_ex(cudaLaunchKernelExC, 0, &config, NULL, arguments), FAKE_NO_FUNCTION);
    assert_ptr_equal(launch(1), variant);
}

static void large_stack_is_first_asked_for_by_the_original(void **state) {
    (void)state;
    const FakeFunction *variant = add_safe_variant(300);
    original->attributes[CU_FUNCTION_LOCAL_BYTES] = 400000;
    original->refusal = FAKE_NO_MEMORY;
    for (int i = 0; i < 40; i++) {
        config.block.x = 32 * (1 + i % 4);
        assert_int_equal(try_launch(), FAKE_NO_MEMORY);
    }
    original->refusal = 0;
    config.block.x = 256;
    assert_ptr_equal(launch(1), original);
    assert_ptr_equal(launch(1), variant);
    config.block.x = 512;
    assert_ptr_equal(launch(1), variant);
}

static void later_settings_are_obeyed(void **state) {
    (void)state;
    const FakeFunction *variant = add_safe_variant(300);
    config.shared = 4096;
    assert_ptr_equal(launch(200), variant);
    original->attributes[CU_FUNCTION_DYNAMIC_LIMIT] = 4095;
    assert_int_equal(try_launch(), FAKE_INVALID);
    original->attributes[CU_FUNCTION_DYNAMIC_LIMIT] = 4096;
    const int settings[] = {CU_FUNCTION_CLUSTER_WIDTH, CU_FUNCTION_SHARED_MODE};
    for (int i = 0; i < 2; i++) {
        assert_ptr_equal(launch(1), variant);
        original->attributes[settings[i]] = 2;
        assert_ptr_equal(launch(1), original);
        original->attributes[settings[i]] = 0;
    }
}

static void attributes_are_passed_on_or_run_the_original(void **state) {
    (void)state;
    const FakeFunction *variant = add_safe_variant(300);
    launch(200);
    long records = fake.records;
    for (int i = 0; i < 2 * 32; i++) {
        int id = i / 2, value = i % 2;
        bool is_plain = id <= 1 || (id >= 8 && id <= 10) || id == 14 || (!value && (id == 2 || id == 6));
        Attribute given[] = {{CU_LAUNCH_PRIORITY, .value.bytes = {[63] = 5}}, {id, .value.number = value}};
        config.attributes = given;
        config.attribute_count = 2;
        assert_ptr_equal(launch(1), is_plain ? variant : original);
        assert_int_equal(fake.last.config.attribute_count, 2);
        assert_int_equal(fake.last.attributes[0].value.bytes[63], 5);
        assert_int_equal(fake.last.attributes[1].id, id);
        assert_int_equal(fake.last.attributes[1].value.number, value);
    }
    static const Attribute many[FAKE_ATTRIBUTES];
    config.attributes = many;
    config.attribute_count = FAKE_ATTRIBUTES;
    assert_ptr_equal(launch(1), original);
    assert_int_equal(fake.records, records);
}

static void slab_follows_the_programs_shared_memory(void **state) {
    (void)state;
    FakeFunction *variant = add_safe_variant(300);
    variant->attributes[CU_FUNCTION_STATIC_SHARED] = 40;
    config.block = (Dim3){10, 5, 2};
    config.shared = 100;
    fake.arch[0] = 90, fake.arch[1] = 86;
    for (int context = 0; context < 2; context++) {
        fake_use_context(context);
        assert_ptr_equal(launch(1), variant);
        assert_int_equal(fake.last.arguments[0], 11);
        assert_int_equal(fake.last.arguments[1], 22);
        assert_int_equal(fake.last.arguments[2], (100ULL << 32U) + 256 + (context ? 0 : FAKE_RESERVE));
        assert_int_equal(fake.last.config.shared, 256 + 4 * 1024 - 40);
    }
}

static void per_thread_stream_is_named_to_the_driver(void **state) {
    (void)state;
    const FakeFunction *variant = add_safe_variant(300);
    register_kernel();
    for (int i = 0; i < 4; i++) {
        config.stream = i < 2 ? streams[0] : NULL;
        uintptr_t wanted = i < 2 ? (uintptr_t)streams[0] : CU_PER_THREAD_STREAM;
        if (i % 2)
            intercept_launch_ex(cudaLaunchKernelExC_ptsz, 1, &config, &host_function, arguments);
        else
            intercept_launch(cudaLaunchKernel_ptsz, 1, &host_function, config.grid, config.block, arguments,
                             0, config.stream);
        assert_ptr_equal(fake.last.function, variant);
        assert_int_equal((uintptr_t)fake.last.config.stream, wanted);
        if (i) assert_int_equal((uintptr_t)fake.last_recorded_stream, wanted);
    }
}

static void launch_after_unloading(void) {
    int status = intercept_launch_ex(cudaLaunchKernelExC, 0, &config, &host_function, arguments);
    _exit(status != FAKE_NO_FUNCTION || fake.fault);
}

// In the order of a global object that was made before the kernel was registered.
static void launch_at_exit_uses_no_handle(void **state) {
    (void)state;
    add_safe_variant(300);
    fflush(NULL);
    if (fork() == 0) {
        atexit(launch_after_unloading);
        register_kernel();
        atexit(fake_unload);
        intercept_launch_ex(cudaLaunchKernelExC, 0, &config, &host_function, arguments);
        exit(1);
    }
    int status = -1;
    wait(&status);
    assert_int_equal(status, 0);
}

static void disable_leaves_the_driver_alone(void **state) {
    (void)state;
    setenv("KERNFIT_DISABLE", "1", 1);
    setenv("KERNFIT_FORCE", "1", 1);
    add_safe_variant(300);
    assert_ptr_equal(launch(100), original);
    intercept_preload(&host_function);
    assert_int_equal(fake.calls, 0);
}

static void force_counts_the_variants_that_fit(void **state) {
    (void)state;
    setenv("KERNFIT_FORCE", "2", 1);
    const FakeFunction *first = add_variant(9000, LIKELY);
    const FakeFunction *second = add_variant(9000, (VariantRecord){.slab_bytes = 32 * 1024});
    FakeFunction *third = add_variant(9000, LIKELY);
    third->attributes[CU_FUNCTION_LARGEST_BLOCK] = 256;
    assert_ptr_equal(launch(100), second);
    config.block.x = 256;
    assert_ptr_equal(launch(100), third);
    config.block.x = 512;
    assert_ptr_equal(launch(100), first);
    assert_int_equal(original->launches + fake.records, 0);
}

static void carveout_is_given_to_variants(void **state) {
    (void)state;
    setenv("KERNFIT_FORCE", "1", 1);
    setenv("KERNFIT_CARVEOUT", "25", 1);
    add_safe_variant(300);
    launch(1);
    assert_int_equal(last_carveout(), 25);
    config.attributes = &(Attribute){CU_LAUNCH_CARVEOUT, .value.number = 75};
    config.attribute_count = 1;
    launch(1);
    assert_int_equal(fake.last.config.attribute_count, 1);
    assert_int_equal(last_carveout(), 75);
}

static void carveout_that_is_no_number_is_ignored(void **state) {
    (void)state;
    setenv("KERNFIT_FORCE", "yes", 1);
    setenv("KERNFIT_CARVEOUT", "-1", 1);
    const FakeFunction *variant = add_variant(300, LIKELY);
    original->attributes[CU_FUNCTION_CARVEOUT] = 60;
    assert_ptr_equal(launch(1), variant);
    assert_int_equal(last_carveout(), 60);
}

static void verbose_tells_the_story(void **state) {
    (void)state;
    setenv("KERNFIT_VERBOSE", "1", 1);
    add_variant(500, LIKELY);
    add_variant(500, LIKELY)->is_missing = true;
    add_variant(500, (VariantRecord){.slab_bytes = 64 * 1024});
    const char *text = messages_of(100);
    assert_has(text, "kernfit: k, 10000 blocks of 128 threads: runs the original, until times come in\n");
    assert_has(text, "cannot run k__v2: the code that was loaded does not have it");
    assert_has(text, "cannot run k__v3: it needs 262144 B of shared memory");
    assert_has(text, "tried variant v1 (0 B of dynamic shared memory): 2.00 times as fast as the original");
    assert_has(text, "so it wins");
}

static void plan_holds_for_its_block(void **state) {
    (void)state;
    const FakeFunction *planned = add_variant(
        3000, (VariantRecord){.is_planned = true, .planned_threads = 128, .planned_carveout = 30});
    assert_string_equal(messages_of(200), "");
    assert_int_equal(planned->launches, 200);
    assert_int_equal(last_carveout(), 30);
    assert_int_equal(fake.records, 0);
    config.block.x = 64;
    assert_has(messages_of(200), "is for blocks of 128 threads, and is ignored for 64");
    assert_ptr_equal(fake.last.function, original);
    config.block.x = 32;
    assert_string_equal(messages_of(200), "");
}

static const RequiredArgument FIRST_IS_11 = {.bytes = 8, .value = {11}},
                              SECOND_IS_22 = {.position = 1, .bytes = 4, .value = {22}};

static void a_specialised_variant_runs_only_with_its_values(void **state) {
    (void)state;
    const FakeFunction *both =
        add_specialised_variant((Dim3){0}, (RequiredArgument[]){FIRST_IS_11, SECOND_IS_22}, 2);
    const FakeFunction *member =
        add_specialised_variant((Dim3){0}, &(RequiredArgument){1, 2, 2, true, {0xff, 0xff}}, 1);
    uint64_t *first = arguments[0], *second = arguments[1];
    for (int round = 0; round < 100; round++) {
        *first = 11, *second = 22;
        assert_ptr_equal(launch(1), both);
        *second = 22 | UINT64_C(1) << 32; // beyond the bytes that count
        assert_ptr_equal(launch(1), both);
        *first = 11 | UINT64_C(1) << 63;
        assert_ptr_equal(launch(1), original);
        *first = 11, *second = 23;
        assert_ptr_equal(launch(1), original);
        *second = 0xffff0000 | (unsigned)round;
        assert_ptr_equal(launch(1), member);
        *second = 0x7fff0000;
        assert_ptr_equal(launch(1), original);
    }
}

static void a_specialised_variant_runs_only_with_its_block(void **state) {
    (void)state;
    const FakeFunction *variant = add_specialised_variant((Dim3){16, 4, 2}, NULL, 0);
    static const Dim3 others[] = {{128, 1, 1}, {4, 16, 2}, {16, 8, 1}, {16, 4, 1}, {16, 2, 2}, {8, 4, 2}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        config.block = others[i];
        assert_ptr_equal(launch(20), original);
        config.block = (Dim3){16, 4, 2};
        assert_ptr_equal(launch(20), variant);
    }
}

static void a_launch_that_misses_gets_the_other_variants_and_is_told_why(void **state) {
    (void)state;
    setenv("KERNFIT_VERBOSE", "1", 1);
    const FakeFunction *specialised = add_specialised_variant((Dim3){128, 1, 1}, &SECOND_IS_22, 1);
    const FakeFunction *ordinary = add_safe_variant(300);
    assert_has(messages_of(1), "runs variant v1");
    assert_ptr_equal(fake.last.function, specialised);
    long before = specialised->launches;
    *(uint64_t *)arguments[1] = UINT32_MAX;
    assert_has(messages_of(500), "cannot run k__v1: it is for arg1=22, and this launch has -1\n");
    assert_true(ordinary->launches > 450);
    *(uint64_t *)arguments[1] = 22;
    config.block.y = 2;
    assert_has(messages_of(500), "it is for blockdim=128x1x1, and this launch has 128x2x1\n");
    assert_int_equal(specialised->launches, before);
}

static void force_never_takes_a_variant_for_other_values(void **state) {
    (void)state;
    setenv("KERNFIT_FORCE", "1", 1);
    const FakeFunction *specialised = add_specialised_variant((Dim3){0}, &FIRST_IS_11, 1);
    const FakeFunction *ordinary = add_safe_variant(300);
    assert_ptr_equal(launch(1), specialised);
    *(uint64_t *)arguments[0] = 12;
    assert_ptr_equal(launch(1), ordinary);
}

static void a_launch_without_arguments_meets_no_requirement(void **state) {
    (void)state;
    const FakeFunction *specialised = add_specialised_variant((Dim3){0}, &FIRST_IS_11, 1);
    register_kernel();
    original->parameter_count = 0; // so that the fake reads none
    intercept_launch(cudaLaunchKernel, 0, &host_function, config.grid, config.block, NULL, 0, NULL);
    intercept_launch(cudaLaunchKernel, 0, &host_function, config.grid, config.block, (void *[2]){0}, 0, NULL);
    assert_int_equal(original->launches, 2);
    assert_int_equal(specialised->launches, 0);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_launch_at_once),
        cmocka_unit_test(a_specialised_variant_runs_only_with_its_values),
        cmocka_unit_test(a_specialised_variant_runs_only_with_its_block),
        cmocka_unit_test(a_launch_that_misses_gets_the_other_variants_and_is_told_why),
        cmocka_unit_test(force_never_takes_a_variant_for_other_values),
        cmocka_unit_test(a_launch_without_arguments_meets_no_requirement),
        cmocka_unit_test(each_device_has_its_own_verdict),
        cmocka_unit_test(each_shape_has_its_own_verdict),
        cmocka_unit_test(device_reset_ends_all_handles),
        cmocka_unit_test(captured_launches_run_the_original),
        cmocka_unit_test(another_capture_is_not_broken),
        cmocka_unit_test(preload_loads_the_variants),
        cmocka_unit_test(cache_preference_is_given_to_variants),
        cmocka_unit_test(missing_variant_is_passed_over),
        cmocka_unit_test(refused_variant_is_not_tried_again),
        cmocka_unit_test(any_one_call_can_fail),
        cmocka_unit_test(any_function_can_always_fail),
        cmocka_unit_test(driver_that_does_not_open_is_left_alone),
        cmocka_unit_test(no_failure_makes_a_risky_start),
        cmocka_unit_test(earlier_error_stays),
        cmocka_unit_test(refused_launches_stay_refused),
        cmocka_unit_test(large_stack_is_first_asked_for_by_the_original),
        cmocka_unit_test(later_settings_are_obeyed),
        cmocka_unit_test(attributes_are_passed_on_or_run_the_original),
        cmocka_unit_test(slab_follows_the_programs_shared_memory),
        cmocka_unit_test(per_thread_stream_is_named_to_the_driver),
        cmocka_unit_test(launch_at_exit_uses_no_handle),
        cmocka_unit_test(disable_leaves_the_driver_alone),
        cmocka_unit_test(force_counts_the_variants_that_fit),
        cmocka_unit_test(carveout_is_given_to_variants),
        cmocka_unit_test(carveout_that_is_no_number_is_ignored),
        cmocka_unit_test(verbose_tells_the_story),
        cmocka_unit_test(plan_holds_for_its_block),
    };
    return run_apart(tests, sizeof tests / sizeof *tests, count > 1 ? words[1] : NULL);
}
