#include "base/error.h"

#include "base/buffer.h"

#include <stdio.h>

void error_set(Error *error, const char *format, ...) {
    // Formatted aside, since an argument may be the message that is being replaced.
    Error next;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *error = next;
}

void note(const char *format, ...) {
    Buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    // One write, so that lines from parallel builds do not mix.
    fprintf(stderr, "kernfit: %s\n", buffer_view(&line).data);
    buffer_free(&line);
}
