// Declarations, and the scopes in which their names are found.
#include "ptx/instruction.h"
#include "ptx/parser.h"

#include <ctype.h>

// Far above any real variable, and small enough that sums of sizes cannot overflow.
static const int64_t MAX_VARIABLE_BYTES = INT64_C(1) << 40;

typedef struct {
    PtxVariable variable;
    PtxType type;
    int vector_width;
    bool is_register;
} Attributes;

void scope_open(Parser *parser) {
    VEC_PUSH(parser->arena, &parser->scopes, (Scope){.parent = parser->scope});
    parser->scope = (int)parser->scopes.count - 1;
}

static int add_register(Parser *parser, int scope, PtxRegister model, Str name) {
    int index = (int)parser->function->registers.count;
    model.name = name;
    VEC_PUSH(parser->arena, &parser->function->registers, model);
    map_put(parser->arena, &parser->scopes.items[scope].registers, name, index);
    return index;
}

// Members of a family such as %r<1000> come into being when they are first named.
static int find_family_member(Parser *parser, int scope, Str name) {
    for (size_t size = name.size; size > 1 && isdigit((unsigned char)name.data[size - 1]); size--) {
        int family = map_get(&parser->scopes.items[scope].families, (Str){name.data, size - 1});
        int64_t number = 0;
        if (!str_to_int(str_drop(name, size - 1), &number)) break;
        if (family != NONE && number < parser->families.items[family].count)
            return add_register(parser, scope, parser->families.items[family].model, name);
    }
    return NONE;
}

int find_register(Parser *parser, Str name) {
    for (int scope = parser->scope; scope != NONE; scope = parser->scopes.items[scope].parent) {
        if (map_get(&parser->scopes.items[scope].variables, name) != NONE) return NONE;
        int reg = map_get(&parser->scopes.items[scope].registers, name);
        if (reg == NONE) reg = find_family_member(parser, scope, name);
        if (reg != NONE) return reg;
    }
    return NONE;
}

int find_variable(const Parser *parser, Str name) {
    int variable = NONE;
    for (int scope = parser->scope; scope != NONE && variable == NONE;
         scope = parser->scopes.items[scope].parent)
        variable = map_get(&parser->scopes.items[scope].variables, name);
    return variable;
}

static Attributes read_attributes(Tokens *tokens) {
    Attributes found = {.vector_width = 1};
    for (int depth = 0; tokens->at < tokens->end && (depth || tokens->at->kind != TOKEN_WORD); tokens->at++) {
        depth += token_is(*tokens->at, '(') - token_is(*tokens->at, ')');
        if (tokens->at->kind != TOKEN_DIRECTIVE) continue;
        Str word = str_drop(tokens->at->text, 1);
        int64_t number = 0;
        if (ptx_type_named(word).kind) found.type = ptx_type_named(word);
        // The second space in ".param .u64 .ptr .global" is where the pointer points.
        if (found.variable.space == PTX_GENERIC) found.variable.space = ptx_space_named(word);
        if (str_in(word, "v2 v4 v8")) found.vector_width = word.data[1] - '0';
        found.is_register |= str_is(word, "reg");
        found.variable.is_extern |= str_is(word, "extern");
        // So is an alignment after ".ptr".
        found.variable.is_pointer |= str_is(word, "ptr");
        if (!found.variable.is_pointer && str_is(word, "align") && tokens->at + 1 < tokens->end &&
            token_number(tokens->at[1], &number, NULL) && number > 0 && number <= 1 << 20)
            found.variable.alignment = (int)number;
    }
    return found;
}

static void declare_register(Parser *parser, const Attributes *attributes, Tokens declarator) {
    PtxRegister model = {.type = attributes->type, .is_vector = attributes->vector_width > 1};
    RegisterFamily family = {.model = model};
    if (declarator.end - declarator.at > 2 && token_is(declarator.at[1], '<') &&
        token_number(declarator.at[2], &family.count, NULL)) {
        map_put(parser->arena, &parser->scopes.items[parser->scope].families, declarator.at->text,
                (int)parser->families.count);
        VEC_PUSH(parser->arena, &parser->families, family);
    } else {
        add_register(parser, parser->scope, model, declarator.at->text);
    }
}

static void declare_variable(Parser *parser, const Attributes *attributes, Tokens declarator, int statement) {
    PtxVariable variable = attributes->variable;
    variable.name = declarator.at->text;
    variable.statement = statement;
    variable.bytes = attributes->type.bytes * attributes->vector_width;
    if (!variable.alignment) variable.alignment = variable.bytes ? (int)variable.bytes : 1;
    for (const Token *at = declarator.at + 1; at + 2 < declarator.end && token_is(*at, '['); at += 3) {
        int64_t count = 0;
        variable.is_array = true;
        bool is_stated = token_number(at[1], &count, NULL) && token_is(at[2], ']') && count > 0;
        variable.bytes =
            is_stated && variable.bytes <= MAX_VARIABLE_BYTES / count ? variable.bytes * count : 0;
    }
    if (parser->function) {
        map_put(parser->arena, &parser->scopes.items[parser->scope].variables, variable.name,
                (int)parser->function->variables.count);
        VEC_PUSH(parser->arena, &parser->function->variables, variable);
    } else {
        map_put(parser->arena, &parser->module->variable_index, variable.name,
                (int)parser->module->variables.count);
        VEC_PUSH(parser->arena, &parser->module->variables, variable);
    }
}

void declare(Parser *parser, Tokens declaration, int statement) {
    Attributes attributes = read_attributes(&declaration);
    while (declaration.at < declaration.end) {
        // The declarator's view runs on to the end, so that it includes whatever closes it.
        Tokens declarator = {tokens_split(&declaration).at, declaration.end};
        if (declarator.at->kind != TOKEN_WORD) continue;
        if (attributes.is_register && parser->function)
            declare_register(parser, &attributes, declarator);
        else if (attributes.variable.space != PTX_GENERIC)
            declare_variable(parser, &attributes, declarator, statement);
    }
}
