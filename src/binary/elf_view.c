#include "binary/elf_view.h"

#include "binary/bytes.h"

#include <inttypes.h>

bool elf_view_has_magic(Str bytes) {
    return str_starts_with(bytes, ELFMAG);
}

bool elf_view_is_cubin(Str bytes) {
    return elf_view_has_magic(bytes) && bytes_u16(bytes, offsetof(Elf64_Ehdr, e_machine)) == MACHINE_CUDA;
}

Elf64_Shdr elf_view_section(const ElfView *elf, size_t index) {
    Elf64_Shdr section = {0};
    if (index < elf->section_count)
        bytes_copy(elf->bytes, elf->header.e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

bool elf_view_contents(const ElfView *elf, const Elf64_Shdr *section, Str *contents) {
    *contents = (Str){0};
    return section->sh_type == SHT_NOBITS ||
           bytes_slice(elf->bytes, section->sh_offset, section->sh_size, contents);
}

bool elf_view_name_starts_with(const ElfView *elf, const Elf64_Shdr *section, const char *prefix) {
    return str_starts_with(str_drop(elf->names, section->sh_name), prefix);
}

bool elf_view_name_is(const ElfView *elf, const Elf64_Shdr *section, const char *name) {
    Str spelled;
    size_t size = strlen(name) + 1;
    return bytes_slice(elf->names, section->sh_name, size, &spelled) && str_equal(spelled, (Str){name, size});
}

static bool find_sections(ElfView *elf, Error *error) {
    const Elf64_Ehdr *header = &elf->header;
    if (header->e_shentsize != sizeof(Elf64_Shdr))
        return FAIL(error, "corrupt: its ELF section headers have size %d", header->e_shentsize);
    // With very many sections, the first header holds the count and the index of the names.
    Elf64_Shdr first;
    bool has_first = bytes_copy(elf->bytes, header->e_shoff, &first, sizeof first);
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    if (header->e_shoff >> 40 || count >> 32)
        return FAIL(error, "corrupt: its ELF header puts the section table at an impossible place");
    if (!has_first || count > (elf->bytes.size - header->e_shoff) / sizeof first)
        return FAIL(error, "truncated: it has %zu bytes, and its section table ends at byte %" PRIu64,
                    elf->bytes.size, header->e_shoff + count * sizeof first);
    elf->section_count = count;

    size_t names_index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    Elf64_Shdr names = elf_view_section(elf, names_index);
    if (names.sh_type != SHT_STRTAB || !elf_view_contents(elf, &names, &elf->names))
        return FAIL(error, "corrupt: its table of section names is missing");
    return true;
}

bool elf_view_open(Str bytes, ElfView *elf, Error *error) {
    *elf = (ElfView){.bytes = bytes};
    if (!elf_view_has_magic(bytes)) return FAIL(error, "corrupt: it does not start as an ELF file does");
    if (!bytes_copy(bytes, 0, &elf->header, sizeof elf->header))
        return FAIL(error, "truncated: it has %zu bytes, less than an ELF header", bytes.size);
    if (elf->header.e_ident[EI_CLASS] != ELFCLASS64 || elf->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return FAIL(error, "unsupported: only 64-bit little-endian ELF files can be read");
    return elf->header.e_shoff == 0 || find_sections(elf, error);
}
