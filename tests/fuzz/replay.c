// Stands in for libFuzzer: runs each file that is named, and a spread of its prefixes.
#include "fuzz.h"

#include "base/file.h"

#include <stdlib.h>

// A block of exactly the input's size, so that the sanitizer sees a read past it.
static void run_prefix(Str contents, size_t size) {
    uint8_t *copy = checked_realloc(NULL, size);
    memcpy(copy, contents.data, size);
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

int main(int argc, char **argv) {
    enum { PREFIXES = 64 };
    for (int i = 1; i < argc; i++) {
        Arena arena = {0};
        Str contents;
        Error error;
        note("%s", argv[i]);
        bool is_read = file_read(&arena, argv[i], &contents, &error);
        for (size_t part = 0; is_read && part <= PREFIXES; part++)
            run_prefix(contents, contents.size * part / PREFIXES);
        arena_free(&arena);
        if (!is_read) return EXIT_FAILURE;
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
