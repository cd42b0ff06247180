#include "capture.h"

#include "driver.h"

#include <stdatomic.h>

static atomic_int open_captures;

void capture_began(void) {
    open_captures++;
}

void capture_ended(void) {
    int count = open_captures;
    while (count > 0 && !atomic_compare_exchange_weak(&open_captures, &count, count - 1)) continue;
}

bool captures_are_open(void) {
    return open_captures > 0;
}

bool stream_is_capturing(Handle stream) {
    int status = 0;
    return captures_are_open() && driver.cuStreamIsCapturing(stream, &status) == 0 && status != 0;
}
