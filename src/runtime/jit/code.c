#include "runtime/jit/code.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { CUDA_MACHINE = 190 };

Str code_as_cubin(const void *code) {
    Elf64_Ehdr header;
    if (!code || strncmp(code, ELFMAG, SELFMAG) != 0) return (Str){0};
    memcpy(&header, code, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != CUDA_MACHINE) return (Str){0};
    // NVIDIA's tools put the two tables last.
    size_t sections = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize,
           segments = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    return (Str){code, sections > segments ? sections : segments};
}

// It starts with a comment or a directive.
Str code_as_ptx(const void *code) {
    const char *first = code ? (const char *)code + strspn(code, " \t\r\n") : "";
    return *first == '/' || *first == '.' ? str_of(code) : (Str){0};
}

char *code_read_file(const char *path, size_t *size) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file) return NULL;
    *size = (size_t)status.st_size;
    char *bytes = calloc(1, *size + 1);
    if (bytes && fread(bytes, 1, *size, file) != *size) {
        free(bytes);
        bytes = NULL;
    }
    fclose(file);
    return bytes;
}
