#include "binary/line_table.h"

#include "binary/bytes.h"
#include "binary/elf_view.h"

#include <dwarf.h>

enum { NVIDIA_INLINED_CALL = 0x90 };

typedef struct {
    uint64_t at; // in .debug_line
    uint32_t section;
    uint64_t address;
} Relocation;

typedef struct {
    Arena *arena;
    LineTable *table;
    Str bytes, strings;
    uint64_t at;
    VEC(Relocation) relocations;
    StringVec files;
    LineRow row;
    int start; // the first row of the current sequence
} Machine;

static unsigned take_byte(Machine *machine) {
    uint8_t byte;
    bytes_copy(machine->bytes, machine->at++, &byte, 1);
    return byte;
}

static uint64_t take_number(Machine *machine, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        unsigned byte = take_byte(machine);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
    return value;
}

static Str take_text(Machine *machine) {
    Str text = bytes_text(str_drop(machine->bytes, machine->at));
    machine->at += text.size + 1;
    return text;
}

static void read_relocations(Machine *machine, const ElfView *elf, const Elf64_Shdr *section) {
    Elf64_Shdr symbol_table = elf_view_section(elf, section->sh_link);
    Str entries, symbols;
    if (!elf_view_contents(elf, section, &entries) || !elf_view_contents(elf, &symbol_table, &symbols))
        return;
    size_t size = section->sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; at + size <= entries.size; at += size) {
        Elf64_Rela entry = {0};
        Elf64_Sym symbol;
        bytes_copy(entries, at, &entry, size);
        bytes_copy(symbols, ELF64_R_SYM(entry.r_info) * sizeof symbol, &symbol, sizeof symbol);
        VEC_PUSH(machine->arena, &machine->relocations,
                 (Relocation){entry.r_offset, symbol.st_shndx, symbol.st_value + (uint64_t)entry.r_addend});
    }
}

static void read_files(Machine *machine) {
    VEC(Str) folders = {0};
    for (Str folder; (folder = take_text(machine)).size;) VEC_PUSH(machine->arena, &folders, folder);
    machine->files.count = 0;
    for (Str name; (name = take_text(machine)).size;) {
        uint64_t folder = take_number(machine, false) - 1;
        take_number(machine, false); // its time
        take_number(machine, false); // its size
        VEC_PUSH(
            machine->arena, &machine->files,
            folder < folders.count && name.data[0] != '/'
                ? arena_printf(machine->arena, "%.*s/%.*s", STR_ARG(folders.items[folder]), STR_ARG(name))
                : arena_copy(machine->arena, name.data, name.size));
    }
}

static void set_file(Machine *machine, uint64_t number) {
    machine->row.file = number - 1 < machine->files.count ? machine->files.items[number - 1] : NULL;
}

static void start_sequence(Machine *machine) {
    machine->row = (LineRow){.line = 1, .caller = -1};
    machine->start = (int)machine->table->rows.count;
    set_file(machine, 1);
}

static void add_row(Machine *machine) {
    if (machine->start == (int)machine->table->rows.count)
        VEC_PUSH(machine->arena, &machine->table->starts, machine->start);
    VEC_PUSH(machine->arena, &machine->table->rows, machine->row);
}

static void run_extended(Machine *machine) {
    uint64_t length = take_number(machine, false), start = machine->at;
    unsigned opcode = take_byte(machine);
    if (opcode == DW_LNE_end_sequence) start_sequence(machine);
    for (size_t i = 0; opcode == DW_LNE_set_address && i < machine->relocations.count; i++) {
        const Relocation *relocation = &machine->relocations.items[i];
        if (relocation->at != machine->at) continue;
        machine->row.section = relocation->section;
        machine->row.offset = (uint32_t)(relocation->address + bytes_u64(machine->bytes, machine->at));
    }
    if (opcode == NVIDIA_INLINED_CALL) {
        uint64_t call = take_number(machine, false);
        Str name = bytes_text(str_drop(machine->strings, take_number(machine, false)));
        bool is_inlined = call && call <= machine->table->rows.count - (size_t)machine->start;
        machine->row.caller = is_inlined ? machine->start + (int)call - 1 : -1;
        machine->row.function =
            is_inlined && name.size ? arena_copy(machine->arena, name.data, name.size) : NULL;
    }
    machine->at = length < machine->bytes.size ? start + length : machine->bytes.size;
}

static void add_to_line(Machine *machine, uint64_t change) {
    machine->row.line = (int)((uint32_t)machine->row.line + (uint32_t)change);
}

static bool run_program(Machine *machine) {
    uint64_t start = machine->at, end = start + 4 + bytes_u32(machine->bytes, start);
    uint64_t program = start + 10 + bytes_u32(machine->bytes, start + 6);
    machine->at = start + 10;
    unsigned step = take_byte(machine);
    take_byte(machine); // whether rows are statements
    unsigned line_base = (take_byte(machine) ^ 0x80U) - 0x80U;
    unsigned line_range = take_byte(machine), opcode_base = take_byte(machine);
    if (end > machine->bytes.size || bytes_u16(machine->bytes, start + 4) > 3 || !line_range || !opcode_base)
        return false;
    uint64_t lengths = machine->at;
    machine->at += opcode_base - 1;
    read_files(machine);
    start_sequence(machine);
    for (machine->at = program; machine->at < end;) {
        unsigned opcode = take_byte(machine);
        if (opcode >= opcode_base) {
            machine->row.offset += (opcode - opcode_base) / line_range * step;
            add_to_line(machine, line_base + (opcode - opcode_base) % line_range);
            add_row(machine);
            continue;
        }
        switch (opcode) {
        case 0: run_extended(machine); break;
        case DW_LNS_copy: add_row(machine); break;
        case DW_LNS_advance_pc: machine->row.offset += (uint32_t)take_number(machine, false) * step; break;
        case DW_LNS_advance_line: add_to_line(machine, take_number(machine, true)); break;
        case DW_LNS_set_file: set_file(machine, take_number(machine, false)); break;
        case DW_LNS_const_add_pc: machine->row.offset += (255 - opcode_base) / line_range * step; break;
        case DW_LNS_fixed_advance_pc:
            machine->row.offset += bytes_u16(machine->bytes, machine->at);
            machine->at += 2;
            break;
        default:
            for (unsigned i = bytes_u16(machine->bytes, lengths + opcode - 1) & 0xffU; i > 0; i--)
                take_number(machine, false);
        }
    }
    machine->at = end;
    return true;
}

LineTable line_table_read(Arena *arena, Str cubin) {
    LineTable table = {0};
    Machine machine = {.arena = arena, .table = &table};
    ElfView elf;
    Error ignored;
    if (!elf_view_open(cubin, &elf, &ignored)) return table;
    for (size_t i = 0; i < elf.section_count; i++) {
        Elf64_Shdr section = elf_view_section(&elf, i);
        if (elf_view_name_is(&elf, &section, ".debug_line"))
            elf_view_contents(&elf, &section, &machine.bytes);
        if (elf_view_name_is(&elf, &section, ".debug_str"))
            elf_view_contents(&elf, &section, &machine.strings);
        if (elf_view_name_is(&elf, &section, ".rel.debug_line") ||
            elf_view_name_is(&elf, &section, ".rela.debug_line"))
            read_relocations(&machine, &elf, &section);
    }
    while (machine.at < machine.bytes.size && run_program(&machine)) continue;
    return table;
}

const LineRow *line_table_find(const LineTable *table, uint32_t section, uint32_t offset) {
    const LineRow *rows = table->rows.items, *best = NULL;
    for (size_t i = 0; i < table->starts.count; i++) {
        size_t low = (size_t)table->starts.items[i];
        size_t high = i + 1 < table->starts.count ? (size_t)table->starts.items[i + 1] : table->rows.count;
        if (rows[low].section != section || rows[low].offset > offset) continue;
        while (high - low > 1) {
            size_t middle = (low + high) / 2;
            *(rows[middle].offset <= offset ? &low : &high) = middle;
        }
        if (!best || rows[low].offset > best->offset) best = &rows[low];
    }
    return best;
}
