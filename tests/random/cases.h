// Kernels with the signature (const unsigned *in, unsigned *out, unsigned n), and how they are all run.
#pragma once

enum { CASE_BLOCKS = 5, CASE_INPUTS = 1024, CASE_OUTPUTS = CASE_BLOCKS * 1024 };

struct Case {
    using Launch = void (*)(const unsigned *in, unsigned *out, unsigned n);
    Case(const char *name, Launch launch);
};
