// Warp has NVRTC inside its own library, where no stand-in reaches. When the driver is older than that NVRTC,
// Warp writes a cubin, and its PTX is had by calling Warp's compile function a second time.
#pragma once
#include <stddef.h>

#define WARP_COMPILE "wp_cuda_compile_program"

// The function's parameters change from release to release, but all are integers or pointers, and each takes
// a word. So more words than it has are passed on, which it does not notice.
#define EIGHT_WORDS(p)                                                                                       \
    void *p##0, void *p##1, void *p##2, void *p##3, void *p##4, void *p##5, void *p##6, void *p##7
#define EIGHT_NAMES(p) p##0, p##1, p##2, p##3, p##4, p##5, p##6, p##7
#define WARP_PARAMETERS EIGHT_WORDS(a), EIGHT_WORDS(b), EIGHT_WORDS(c), EIGHT_WORDS(d)
#define WARP_WORDS EIGHT_NAMES(a), EIGHT_NAMES(b), EIGHT_NAMES(c), EIGHT_NAMES(d)
enum { WARP_WORD_COUNT = 32 };

// Makes the program's call, and notes the source of a cubin with local memory.
size_t warp_compile(void *real, void *words[WARP_WORD_COUNT]);
