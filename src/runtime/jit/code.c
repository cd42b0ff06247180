#include "runtime/jit/code.h"

#include "binary/cubin_attributes.h"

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

static bool lists_stack(Str records) {
    for (Attribute attribute; attribute_next(&records, &attribute);)
        if ((attribute.id == ATTRIBUTE_FRAME_SIZE || attribute.id == ATTRIBUTE_STACK_SIZE) &&
            bytes_u32(attribute.payload, sizeof(uint32_t)))
            return true;
    return false;
}

bool code_has_stack(Str cubin) {
    enum { SECTION_OF_ATTRIBUTES = SHT_LOPROC };
    Elf64_Ehdr header;
    Elf64_Shdr section;
    Str records;
    if (!bytes_copy(cubin, 0, &header, sizeof header)) return false;
    for (size_t i = 0; bytes_copy(cubin, header.e_shoff + i * sizeof section, &section, sizeof section) &&
                       i < header.e_shnum;
         i++)
        if (section.sh_type == SECTION_OF_ATTRIBUTES &&
            bytes_slice(cubin, section.sh_offset, section.sh_size, &records) && lists_stack(records))
            return true;
    return false;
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

char *code_read_image(const char *path) {
    size_t size = 0;
    char *code = code_read_file(path, &size);
    if (size >= sizeof(Elf64_Ehdr) && code_as_cubin(code).size <= size) return code;
    free(code);
    return NULL;
}
