#include "base/demangle.h"

#include <stdlib.h>
#include <string.h>

// From the C++ runtime, whose own header is not C.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

const char *demangle(Arena *arena, const char *symbol) {
    int status = 0;
    // Without the prefix, a kernel named "f" would be taken for the type float.
    char *name = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    const char *copy = arena_strdup(arena, name ? name : symbol);
    free(name);
    return copy;
}
