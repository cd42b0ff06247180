#include "render/wrap.h"

#include "base/str.h"
#include "render/terminal.h"

enum { PIPE_WIDTH = 100, NARROWEST = 60 };

int layout_width(FILE *stream) {
    int width = terminal_width(stream);
    return !width ? PIPE_WIDTH : width < NARROWEST ? NARROWEST : width;
}

void print_wrapped(FILE *stream, int indent, const char *text) {
    size_t room = (size_t)(layout_width(stream) - indent), used = 0;
    for (Str rest = str_of(text); rest.size;) {
        Str word = str_split(&rest, ' ');
        if (used && used + 1 + word.size > room) {
            fprintf(stream, "\n%*s", indent, "");
            used = 0;
        }
        used += (size_t)fprintf(stream, "%s%.*s", used ? " " : "", STR_ARG(word));
    }
    fputc('\n', stream);
}
