// What `kernfit jit` told the library. It is read as the program starts, which may clear its variables later.
#pragma once
#include <stdbool.h>

typedef struct {
    bool is_active; // false if the library was preloaded in some other way
    bool wants_decisions;
    const char *program, *cache, *tools;
    char **variables; // NAME=VALUE for each in protocol.h that is set, and then NULL
} Session;

extern Session session;
