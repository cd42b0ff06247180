#include "optimize/tags.h"

#include "binary/line_table.h"
#include "ptx/parse.h"
#include "ptx/print.h"

// Lines below this stand for no statement.
enum { FIRST_LINE = 2 };
// How far before an FMA the writer of its addend is looked for.
enum { LONGEST_SEARCH = 4096 };

// A callee that ptxas inlines would take the line of the statement before it, so it gets line 1 throughout.
static Str tag_function(Arena *arena, const PtxFunction *function, int file) {
    Buffer out = {0};
    buffer_add(&out, function->header);
    buffer_puts(&out, "{");
    for (size_t i = 0; i < function->statements.count; i++) {
        const PtxStatement *statement = &function->statements.items[i];
        if (statement->kind == PTX_DIRECTIVE && str_is(statement->opcode, ".loc")) continue;
        if (statement->kind == PTX_INSTRUCTION)
            buffer_printf(&out, "\n.loc %d %zu 0", file, function->is_kernel ? FIRST_LINE + i : 1);
        buffer_printf(&out, "\n%.*s", STR_ARG(statement->text));
    }
    buffer_puts(&out, "\n}");
    return buffer_finish(&out, arena);
}

static Str tag_module(Arena *arena, const PtxModule *module, const IntVec *kernels) {
    int file = 1;
    VEC_EACH (other, &module->files)
        if (other->number >= file) file = other->number + 1;
    Str *replacements = ARENA_ARRAY(arena, Str, module->functions.count);
    VEC_EACH (index, kernels)
        replacements[*index] = tag_function(arena, &module->functions.items[*index], file);
    VEC_EACH (function, &module->functions)
        if (function->is_defined && !function->is_kernel)
            replacements[function - module->functions.items] = tag_function(arena, function, file);
    Buffer out = {0};
    ptx_print(&out, module, replacements);
    Str text = ptx_bare(buffer_finish(&out, arena));
    return str_of(arena_printf(arena, "%.*s\n.file %d \"tags\"\n", STR_ARG(text), file));
}

static bool assemble_tagged(Arena *arena, const Ptxas *ptxas, Str ptx, const char *stem, Assembly *tagged) {
    Ptxas with_lines = {.path = ptxas->path};
    VEC_EACH (flag, &ptxas->flags)
        if (!str_in(str_of(*flag), "-lineinfo --generate-line-info"))
            VEC_PUSH(arena, &with_lines.flags, *flag);
    VEC_PUSH(arena, &with_lines.flags, "-lineinfo");
    return assembly_make(arena, &with_lines, ptx, arena_printf(arena, "%s.tags", stem), tagged);
}

// For each instruction of the section, its statement or NONE.
static int *statements_of(Arena *arena, const LineTable *table, int section, size_t instructions,
                          const PtxFunction *kernel) {
    int *statements = indexes_of_none(arena, instructions);
    for (size_t s = 0; s < table->starts.count; s++) {
        const LineRow *row = &table->rows.items[table->starts.items[s]];
        const LineRow *end =
            table->rows.items +
            (s + 1 < table->starts.count ? (size_t)table->starts.items[s + 1] : table->rows.count);
        for (; row < end && (int)row->section == section; row++) {
            size_t last = row + 1 < end ? row[1].offset / SASS_INSTRUCTION_BYTES : instructions;
            bool is_tag = row->line >= FIRST_LINE && row->line - FIRST_LINE < (int)kernel->statements.count;
            for (size_t i = row->offset / SASS_INSTRUCTION_BYTES; i < last && i < instructions; i++)
                statements[i] = is_tag ? row->line - FIRST_LINE : NONE;
        }
    }
    return statements;
}

// Goes by the order of the code alone, so the answer is evidence and no proof.
static int find_addend(int arch, Str code, const int *statements, size_t fma, int addend) {
    for (size_t i = fma; addend != SASS_NO_REGISTER && i-- > 0 && fma - i < LONGEST_SEARCH;) {
        SassFloat writer = sass_float_at(arch, code, i * SASS_INSTRUCTION_BYTES);
        if (writer.result == addend) return writer.kind == SASS_MULTIPLY ? statements[i] : NONE;
    }
    return NONE;
}

// The functions that it calls, ptxas's own among them, may follow it in its section.
static Str own_code(const Assembly *assembly, const char *name, int section) {
    Str code = cubin_function_code(&assembly->sections, name);
    VEC_EACH (function, &assembly->cubin.functions)
        if ((int)function->section == section && function->owner >= 0 && function->offset < code.size)
            code.size = function->offset;
    return code;
}

static TaggedKernel read_kernel(Arena *arena, const Assembly *tagged, const LineTable *table,
                                const PtxFunction *kernel, const char *name) {
    Arena scratch = {0};
    int section = map_get(&tagged->sections.index, str_of(arena_printf(&scratch, ".text.%s", name)));
    Str code = own_code(tagged, name, section);
    size_t count = code.size / SASS_INSTRUCTION_BYTES;
    const int *statements = statements_of(&scratch, table, section, count, kernel);
    TaggedKernel result = {0};
    for (size_t i = 0; i < count; i++) {
        SassFloat found = sass_float_at(tagged->cubin.arch, code, i * SASS_INSTRUCTION_BYTES);
        if (found.kind != SASS_OTHER)
            VEC_PUSH(arena, &result.floats,
                     (MachineFloat){found.kind, statements[i],
                                    find_addend(tagged->cubin.arch, code, statements, i, found.addend)});
    }
    arena_free(&scratch);
    return result;
}

TaggedKernel *tags_read(Arena *arena, const Ptxas *ptxas, const PtxModule *module, const Assembly *before,
                        const IntVec *kernels, const char *stem) {
    TaggedKernel *results = ARENA_ARRAY(arena, TaggedKernel, kernels->count);
    Arena scratch = {0};
    Assembly tagged;
    ReasonCode problem = REASON_NONE;
    if (!sass_float_is_decoded(before->cubin.arch))
        problem = REASON_CODE_NOT_DECODED;
    else if (!assemble_tagged(&scratch, ptxas, tag_module(&scratch, module, kernels), stem, &tagged))
        problem = REASON_TAGS_CHANGE_CODE;
    LineTable table = problem ? (LineTable){0} : line_table_read(&scratch, tagged.sections.elf.bytes);
    for (size_t i = 0; i < kernels->count; i++) {
        const PtxFunction *kernel = &module->functions.items[kernels->items[i]];
        const char *name = arena_copy(&scratch, kernel->name.data, kernel->name.size);
        if (problem || !cubin_function_is_same(&before->sections, &tagged.sections, name))
            results[i].refusal = reason_of(problem ? problem : REASON_TAGS_CHANGE_CODE);
        else
            results[i] = read_kernel(arena, &tagged, &table, kernel, name);
    }
    arena_free(&scratch);
    return results;
}
