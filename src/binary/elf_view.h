// The section table of a 64-bit little-endian ELF file, read in place. libelf would not do here: it
// shows a truncated file as one without sections, and telling those apart is the point.
#pragma once
#include "base/error.h"
#include "base/str.h"

#include <elf.h>

enum { MACHINE_CUDA = 190 };

typedef struct {
    Str bytes;
    Elf64_Ehdr header;
    size_t section_count;
    Str names;
} ElfView;

bool elf_view_has_magic(Str bytes);
bool elf_view_is_cubin(Str bytes);

// A failure's message starts with "truncated", "corrupt" or "unsupported".
bool elf_view_open(Str bytes, ElfView *elf, Error *error);

// All zeros for an index past the table.
Elf64_Shdr elf_view_section(const ElfView *elf, size_t index);
// False if the section does not lie within the file.
bool elf_view_contents(const ElfView *elf, const Elf64_Shdr *section, Str *contents);
bool elf_view_name_is(const ElfView *elf, const Elf64_Shdr *section, const char *name);
bool elf_view_name_starts_with(const ElfView *elf, const Elf64_Shdr *section, const char *prefix);
