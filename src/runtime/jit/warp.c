#include "runtime/jit/warp.h"

#include "runtime/jit/code.h"
#include "runtime/jit/hooks.h"
#include "runtime/jit/session.h"
#include "runtime/jit/sources.h"
#include "runtime/jit/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EIGHT_FROM(w) (w)[0], (w)[1], (w)[2], (w)[3], (w)[4], (w)[5], (w)[6], (w)[7]

static size_t call(void *real, void **words) {
    return ((size_t(*)(WARP_PARAMETERS))as_function(real))(EIGHT_FROM(words), EIGHT_FROM(words + 8),
                                                           EIGHT_FROM(words + 16), EIGHT_FROM(words + 24));
}

// The kernel tells, without a fault, whether a word points at the name of a file.
static bool names_cubin(const char *word) {
    const char *ending = syscall(SYS_faccessat, AT_FDCWD, word, R_OK) == 0 ? strrchr(word, '.') : NULL;
    return ending && strcmp(ending, ".cubin") == 0;
}

// The output's ending is all that tells Warp what to make.
static void compile_to_ptx(void *real, void **words, void **output, const char *cubin) {
    char path[PATH_MAX];
    int fd = snprintf(path, sizeof path, "%s/warp-XXXXXX.ptx", session.cache) < PATH_MAX
                 ? mkostemps(path, (int)strlen(".ptx"), O_CLOEXEC)
                 : -1;
    if (fd < 0) return;
    close(fd);
    void *programs = *output;
    *output = path;
    char *ptx = call(real, words) == 0 ? code_read_file(path, &(size_t){0}) : NULL;
    *output = programs;
    if (ptx) source_from_ptx(MAKER_WARP, ptx, cubin);
    free(ptx);
    unlink(path);
}

size_t warp_compile(void *real, void *words[WARP_WORD_COUNT]) {
    size_t status = call(real, words);
    if (status != 0 || !session.is_active) return status;
    int programs_errno = errno, output = 0;
    while (output < WARP_WORD_COUNT && !names_cubin(words[output])) output++;
    char *cubin = output < WARP_WORD_COUNT ? code_read_image(words[output]) : NULL;
    Record key = source_key(code_as_cubin(cubin));
    if (code_has_stack(key.parts[KEY_IMAGE]) && !store_has(session.cache, &key))
        compile_to_ptx(real, words, &words[output], cubin);
    free(cubin);
    errno = programs_errno;
    return status;
}
