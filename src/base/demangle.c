#include "base/demangle.h"

#include "base/python_name.h"

#include <setjmp.h>
#include <string.h>

// From GCC's libsupc++. Unlike __cxa_demangle it can be stopped, and it allocates nothing.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __gcclibcxx_demangle_callback(const char *symbol, void (*add)(const char *, size_t, void *),
                                  void *context);

// A symbol of a few hundred characters can stand for a name of terabytes.
typedef struct {
    char text[1 << 16];
    size_t size;
    jmp_buf too_long;
} Name;

static void add(const char *text, size_t size, void *context) {
    Name *name = context;
    if (size > sizeof name->text - name->size) longjmp(name->too_long, 1);
    memcpy(name->text + name->size, text, size);
    name->size += size;
}

const char *demangle_as_cpp(Arena *arena, const char *symbol) {
    Name name;
    name.size = 0;
    // Without the prefix, a kernel named "f" would be taken for the type float.
    if (strncmp(symbol, "_Z", 2) != 0) return arena_strdup(arena, symbol);
    if (setjmp(name.too_long)) return arena_strdup(arena, symbol);
    if (__gcclibcxx_demangle_callback(symbol, add, &name) != 0) return arena_strdup(arena, symbol);
    return arena_copy(arena, name.text, name.size);
}

const char *demangle(Arena *arena, const char *symbol) {
    const char *name = numba_name(arena, symbol);
    if (!name) name = warp_name(arena, symbol);
    return name ? name : demangle_as_cpp(arena, symbol);
}
