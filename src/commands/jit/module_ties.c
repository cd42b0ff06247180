#include "commands/jit/module_ties.h"

#include "analysis/calls.h"
#include "base/demangle.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "render/terminal.h"

typedef VEC(Str) Names;

static Names names_in(Arena *arena, Str text) {
    Names names = {0};
    Lexer lexer = {text.data, text.data + text.size, 1};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;)
        if (token.kind == TOKEN_WORD) VEC_PUSH(arena, &names, str_split(&token.text, '.'));
    return names;
}

static Names operand_names(Arena *arena, const PtxStatement *statement) {
    Names names = {0};
    for (int i = 0; statement->kind == PTX_INSTRUCTION && i < statement->operand_count; i++) {
        if (statement->operands[i].reg != NONE && statement->operands[i].kind == PTX_REGISTER) continue;
        Names own = names_in(arena, statement->operands[i].text);
        VEC_EACH (name, &own) VEC_PUSH(arena, &names, *name);
    }
    return names;
}

// ".global .u32 steps[2] = {1, 2};" is a candidate. With "= {generic(other)}", neither it nor `other` is.
static void read_declarations(Arena *arena, ModuleTies *ties) {
    const PtxModule *module = ties->module;
    IntVec pointed_at = {0};
    VEC_EACH (item, &module->items) {
        if (item->function != NONE) continue;
        Lexer lexer = {item->text.data, item->text.data + item->text.size, 1};
        int declared = NONE, depth = 0;
        bool is_managed = false, is_initializer = false;
        for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END && token.kind != TOKEN_UNCLOSED;) {
            int variable = token.kind == TOKEN_WORD ? map_get(&module->variable_index, token.text) : NONE;
            depth += token_is(token, '{') - token_is(token, '}');
            is_managed |= str_in(token.text, ".managed .unified .texref .surfref .samplerref");
            if (token_is(token, ',') && !depth) is_initializer = false;
            if (token_is(token, '=') && declared != NONE && !is_initializer) {
                is_initializer = true;
                ties->is_table[declared] = !is_managed;
            } else if (token.kind == TOKEN_WORD && is_initializer) {
                ties->is_table[declared] = false;
                if (variable != NONE) VEC_PUSH(arena, &pointed_at, variable);
            } else if (variable != NONE && !depth) {
                declared = variable;
            }
        }
    }
    VEC_EACH (variable, &pointed_at) ties->is_table[*variable] = false;
}

// printf and assert only read their strings.
static bool ends_use_of_address(const PtxFunction *function, int index) {
    const PtxStatement *statement = &function->statements.items[index];
    if (statement->is_known && ptx_is(statement, "ld ldu setp prefetch")) return true;
    int call = call_taking(function, index);
    return call != NONE && str_in(ptx_call_target(&function->statements.items[call]), "vprintf __assertfail");
}

// Follows the address that `first` names. `followed` holds, for each register, the last variable that it was
// followed for.
static bool is_only_loaded_from(Arena *arena, const PtxFunction *function, int first, int variable,
                                int *followed) {
    IntVec pending = {0};
    VEC_PUSH(arena, &pending, first);
    while (pending.count) {
        int index = pending.items[--pending.count];
        const PtxStatement *statement = &function->statements.items[index];
        if (ends_use_of_address(function, index)) continue;
        if (!statement->is_known || !ptx_is(statement, "mov cvta cvt add sub mad selp")) return false;
        VEC_EACH (reg, &statement->writes) {
            if (followed[*reg] == variable) continue;
            followed[*reg] = variable;
            VEC_EACH (use, &function->registers.items[*reg].uses) VEC_PUSH(arena, &pending, *use);
        }
    }
    return true;
}

ModuleTies module_ties_find(Arena *arena, const PtxModule *module) {
    ModuleTies ties = {module, ARENA_ARRAY(arena, bool, module->variables.count)};
    read_declarations(arena, &ties);
    VEC_EACH (function, &module->functions) {
        Arena scratch = {0};
        int *followed = indexes_of_none(&scratch, function->registers.count);
        for (int i = 0; i < (int)function->statements.count; i++) {
            Names names = operand_names(&scratch, &function->statements.items[i]);
            VEC_EACH (name, &names) {
                int variable = map_get(&module->variable_index, *name);
                if (variable != NONE && ties.is_table[variable])
                    ties.is_table[variable] = is_only_loaded_from(&scratch, function, i, variable, followed);
            }
        }
        arena_free(&scratch);
    }
    return ties;
}

static Reason tie_to(Arena *arena, Str variable) {
    return (Reason){REASON_MODULE_VARIABLE, 0,
                    demangle(arena, arena_copy(arena, variable.data, variable.size))};
}

static Reason tie_of_statement(Arena *arena, const ModuleTies *ties, const PtxStatement *statement,
                               bool *is_read) {
    const PtxModule *module = ties->module;
    const PtxOperand *callee = ptx_callee(statement);
    if (callee) return reason_of(callee->kind == PTX_SYMBOL ? REASON_NONE : REASON_FUNCTION_POINTER);
    Names names = operand_names(arena, statement);
    VEC_EACH (name, &names) {
        int variable = map_get(&module->variable_index, *name);
        if (map_get(&module->function_index, *name) != NONE) return reason_of(REASON_FUNCTION_POINTER);
        if (variable == NONE || module->variables.items[variable].space == PTX_SHARED) continue;
        if (!ties->is_table[variable]) return tie_to(arena, *name);
        is_read[variable] = true;
    }
    return reason_of(REASON_NONE);
}

Reason module_tie_of(Arena *arena, const ModuleTies *ties, int kernel, Buffer *tables) {
    const PtxModule *module = ties->module;
    bool *is_read = ARENA_ARRAY(arena, bool, module->variables.count);
    CallGraph graph;
    calls_walk(arena, module, kernel, &graph);
    VEC_EACH (index, &graph.functions) {
        // Inline assembly can declare one in a body.
        VEC_EACH (variable, &module->functions.items[*index].variables)
            if (variable->space == PTX_GLOBAL || variable->space == PTX_CONST)
                return tie_to(arena, variable->name);
        VEC_EACH (statement, &module->functions.items[*index].statements) {
            Reason tie = tie_of_statement(arena, ties, statement, is_read);
            if (tie.code) return tie;
        }
    }
    for (size_t i = 0; i < module->variables.count; i++) {
        if (!is_read[i]) continue;
        buffer_add(tables, module->variables.items[i].name);
        buffer_add(tables, (Str){"", 1});
    }
    return reason_of(REASON_NONE);
}

Reason module_size_obstacle(Arena *arena, const ElfView *cubin) {
    // Little beside the hundreds of MiB that a context takes.
    enum { MOST_COPIED_BYTES = 16 << 20 };
    uint64_t bytes = 0;
    for (size_t i = 0; i < cubin->section_count; i++) {
        Elf64_Shdr section = elf_view_section(cubin, i);
        if (elf_view_name_starts_with(cubin, &section, ".nv.global")) bytes += section.sh_size;
    }
    if (bytes <= MOST_COPIED_BYTES) return reason_of(REASON_NONE);
    return (Reason){REASON_LARGE_VARIABLES, 0, arena_strdup(arena, format_bytes((int64_t)bytes).text)};
}
