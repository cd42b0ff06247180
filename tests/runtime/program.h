// A program of one kernel, which launches it through the runtime.
#pragma once
#include "fake_cuda.h"
#include "runtime/registry.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

extern const char host_function;
extern FakeFunction *original;
extern Config config;      // of the next launch; at first 10,000 blocks of 128 threads
extern void *arguments[2]; // point at 11 and 22
extern Handle const streams[2];

// `time` is in microseconds; the original's is 1,000. Variants must be added before the first launch.
FakeFunction *add_variant(double time, VariantRecord record);
// A plan's, for up to two arguments. A block of zeros stands for any.
FakeFunction *add_specialised_variant(Dim3 block, const RequiredArgument *required, uint32_t count);
// One that a first launch may take.
FakeFunction *add_safe_variant(double time);
void register_kernel(void);

// Checks that the launch happened once if it succeeded, and that the program can tell nothing.
int try_launch(void);
// All must succeed. Returns the function of the last.
const FakeFunction *launch(long count);

// Runs each test in a process of its own, since the runtime reads its settings and opens the driver once.
// An argument names the only test to run.
int run_apart(const struct CMUnitTest *tests, size_t count, const char *only);
