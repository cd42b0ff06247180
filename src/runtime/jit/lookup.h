// Python's frameworks link no CUDA library: they open it and ask dlsym. So the library stands in for dlsym.
// Its own calls of dlsym get the real answers, by the linker's --wrap.
#pragma once
#include <stdbool.h>

// dlsym can be called before a sanitizer has set up its strcmp.
static inline bool is_same_name(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

// The symbol as the library that holds `address` sees it, or NULL.
void *symbol_beside(const void *address, const char *name);
