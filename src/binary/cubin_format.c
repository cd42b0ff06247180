#include "binary/cubin_format.h"

#include "binary/bytes.h"

#include <ctype.h>

enum { OLD_ABI_SUFFIX_A = 0x800, NEW_ABI_SUFFIX_A = 0x8, COMPAT_SUFFIX_A = 9 };

bool cubin_has_old_abi(const ElfView *elf) {
    return elf->header.e_ident[EI_ABIVERSION] < 8;
}

// What follows the first `marker`, or nothing.
static Str text_after(Str text, const char *marker) {
    const char *found = text.size ? memmem(text.data, text.size, marker, strlen(marker)) : NULL;
    return found ? str_between(found + strlen(marker), text.data + text.size) : (Str){0};
}

static Str leading_word(Str text) {
    size_t size = 0;
    while (size < text.size && (isalnum((unsigned char)text.data[size]) || text.data[size] == '.')) size++;
    return (Str){text.data, size};
}

// The note holds the tool's version line and its options as plain text.
static void read_tool_note(Str note, Cubin *cubin) {
    int number = 0;
    char suffix = 0;
    if (arch_parse_name(leading_word(text_after(note, "release ")), &number, NULL)) cubin->toolkit = number;
    if (arch_parse_name(leading_word(text_after(note, "-arch sm_")), &number, &suffix) &&
        number == cubin->arch && suffix)
        cubin->arch_suffix = suffix;
}

static void read_compatibility(Str records, Cubin *cubin) {
    for (Attribute attribute; attribute_next(&records, &attribute);)
        if (attribute.id == COMPAT_SUFFIX_A && attribute.value == 1) cubin->arch_suffix = 'a';
}

static Str section_named(const ElfView *elf, const char *name) {
    Str contents = {0};
    for (size_t i = 0; i < elf->section_count; i++) {
        Elf64_Shdr section = elf_view_section(elf, i);
        if (elf_view_name_is(elf, &section, name) && elf_view_contents(elf, &section, &contents)) break;
    }
    return contents;
}

void cubin_read_target(const ElfView *elf, Cubin *cubin) {
    uint32_t flags = elf->header.e_flags, version = elf->header.e_version;
    bool old_abi = cubin_has_old_abi(elf);
    // ptxas gives -ewp code, which nvlink has yet to see, the first type that is left to the processor.
    cubin->linked = elf->header.e_type != ET_REL && elf->header.e_type != ET_LOPROC;
    cubin->arch = (int)((old_abi ? flags : flags >> 8U) & 0xffU);
    cubin->arch_suffix = flags & (old_abi ? OLD_ABI_SUFFIX_A : NEW_ABI_SUFFIX_A) ? 'a' : 0;
    cubin->toolkit = version >= 10 && version < 1000 ? (int)version : UNKNOWN;
    if (old_abi) return;
    read_tool_note(section_named(elf, ".note.nv.tkinfo"), cubin);
    read_compatibility(section_named(elf, ".nv.compat"), cubin);
}

Str cubin_assembler_options(const ElfView *elf) {
    for (Str rest = section_named(elf, ".note.nv.tkinfo"); rest.size;) {
        Str text = str_split(&rest, '\0');
        if (str_contains(text, "-arch sm_")) return str_trim(text);
    }
    return (Str){0};
}
