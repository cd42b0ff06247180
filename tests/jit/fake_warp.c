// Like Warp's library, it compiles by itself, to what the output's ending asks for. Its source is a PTX file.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t wp_cuda_compile_program(const char *source, int arch, bool a, bool b, bool c, bool d, bool e, bool f,
                               const char *folder, const char *output, int last);

size_t wp_cuda_compile_program(const char *source, int arch, bool a, bool b, bool c, bool d, bool e, bool f,
                               const char *folder, const char *output, int last) {
    const char *ending = strrchr(output, '.');
    char command[1000];
    puts(ending);
    if (strcmp(ending, ".ptx") == 0)
        snprintf(command, sizeof command, "cp '%s' '%s'", source, output);
    else
        snprintf(command, sizeof command, "ptxas -arch=sm_%d '%s' -o '%s'", arch, source, output);
    return !(a && b && c && d && e && f) || folder || last != 12345 || system(command);
}
