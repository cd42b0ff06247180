// A function that can fail returns false and says why in an Error.
#pragma once
#include <stdbool.h>

typedef struct {
    char message[1024];
} Error;

void error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// `return FAIL(error, "cannot read %s", path);` A macro, so that analysers see the false.
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)

// Prints "kernfit: MESSAGE" as one line on stderr.
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
