#include "program.h"

#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RECORDS = 8 };

const char host_function = 0;
FakeFunction *original;
Config config = {.grid = {10000, 1, 1}, .block = {128, 1, 1}};
void *arguments[2] = {&(uint64_t){11}, &(uint64_t){22}};
Handle const streams[2] = {&(char){0}, &(char){0}};

static struct Table {
    uint32_t count;
    VariantRecord records[MOST_RECORDS];
    RequiredArgument required[MOST_RECORDS][2];
    char kernel[4], symbols[MOST_RECORDS][8];
} table = {.kernel = "k"};

FakeFunction *add_variant(double time, VariantRecord record) {
    char *symbol = table.symbols[table.count];
    snprintf(symbol, sizeof table.symbols[0], "k__v%c", '1' + (int)table.count);
    record.kernel = offsetof(struct Table, kernel);
    record.symbol = (uint32_t)(symbol - (char *)&table);
    record.parameter_count = 2;
    if (!record.planned_carveout) record.planned_carveout = NO_CARVEOUT;
    table.records[table.count++] = record;
    FakeFunction *variant = fake_define(symbol, NULL);
    variant->parameter_count = record.slab_bytes ? 3 : 2;
    for (int i = 0; i < FAKE_CONTEXTS; i++) variant->time[i] = time;
    return variant;
}

FakeFunction *add_specialised_variant(Dim3 block, const RequiredArgument *required, uint32_t count) {
    RequiredArgument *list = table.required[table.count];
    for (uint32_t i = 0; i < count; i++) list[i] = required[i];
    return add_variant(100, (VariantRecord){.is_planned = true,
                                            .start_warps = 1,
                                            .required_block = {block.x, block.y, block.z},
                                            .required_arguments = (uint32_t)((char *)list - (char *)&table),
                                            .required_argument_count = count});
}

FakeFunction *add_safe_variant(double time) {
    return add_variant(time, (VariantRecord){.slab_bytes = 1024, .start_warps = 16, .is_likely = true});
}

void register_kernel(void) {
    if (!registry_find(&host_function)) registry_add((const VariantTable *)&table, NULL, &host_function, "k");
}

int try_launch(void) {
    register_kernel();
    long launches = fake.launches;
    int last_error = cudaPeekAtLastError();
    errno = EDOM;
    int status = config.attribute_count
                     ? intercept_launch_ex(cudaLaunchKernelExC, 0, &config, &host_function, arguments)
                     : intercept_launch(cudaLaunchKernel, 0, &host_function, config.grid, config.block,
                                        arguments, config.shared, config.stream);
    assert_int_equal(errno, EDOM);
    if (fake.fault) fail_msg("%s", fake.fault);
    assert_int_equal(fake.launches - launches, status ? 0 : 1);
    assert_int_equal(cudaPeekAtLastError(), status ? status : last_error);
    assert_int_equal(fake_capture_mode(), 0);
    return status;
}

const FakeFunction *launch(long count) {
    for (long i = 0; i < count; i++) assert_int_equal(try_launch(), 0);
    return fake.last.function;
}

int run_apart(const struct CMUnitTest *tests, size_t count, const char *only) {
    enum { SECONDS = 120 };
    int failures = 0;
    clearenv();
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW); // as some programs do
    original = fake_define("k", &host_function);
    original->parameter_count = 2;
    for (size_t i = 0; i < count; i++) {
        if (only && strcmp(only, tests[i].name) != 0) continue;
        fflush(NULL);
        pid_t child = fork();
        if (child == 0) {
            alarm(SECONDS);
            const struct CMUnitTest one[] = {tests[i]};
            exit(cmocka_run_group_tests(one, NULL, NULL));
        }
        int status = 0;
        if (child > 0 && waitpid(child, &status, 0) == child && status == 0) continue;
        fprintf(stderr, "failed: %s\n", tests[i].name);
        failures++;
    }
    return failures != 0;
}
