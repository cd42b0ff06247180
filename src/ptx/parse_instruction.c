// One instruction: its guard, opcode and operands, and the registers that it reads and writes.
#include "base/buffer.h"
#include "ptx/instruction.h"
#include "ptx/parser.h"

static Str text_of(Tokens tokens) {
    return str_between(tokens.at->text.data, token_end(tokens.end[-1]));
}

// A number after any run of signs, as in "+-4".
static bool read_signed(Tokens tokens, PtxOperand *operand) {
    bool negative = false;
    for (; tokens.at < tokens.end && (token_is(*tokens.at, '+') || token_is(*tokens.at, '-')); tokens.at++)
        negative ^= token_is(*tokens.at, '-');
    if (tokens.end - tokens.at != 1 || !token_number(*tokens.at, &operand->value, &operand->is_float_literal))
        return false;
    if (negative) operand->value = (int64_t)(0 - (uint64_t)operand->value);
    return !(negative && operand->is_float_literal);
}

// A number, a name, or a name with an offset.
static PtxOperandKind read_term(Parser *parser, Tokens tokens, PtxOperand *operand) {
    if (tokens.at == tokens.end) return PTX_OTHER;
    if (tokens.at->kind != TOKEN_WORD) return read_signed(tokens, operand) ? PTX_INTEGER : PTX_OTHER;
    Tokens offset = {tokens.at + 1, tokens.end};
    if (offset.at < offset.end && (offset.at->kind != TOKEN_MARK || !read_signed(offset, operand)))
        return PTX_OTHER;
    operand->name = tokens.at->text;
    operand->reg = find_register(parser, operand->name);
    if (operand->reg != NONE) return PTX_REGISTER;
    operand->variable = find_variable(parser, operand->name);
    Str parts = operand->name;
    // Part of a register, as in %v.x, is not a symbol.
    return find_register(parser, str_split(&parts, '.')) == NONE ? PTX_SYMBOL : PTX_OTHER;
}

static bool read_operands(Parser *parser, Tokens tokens, bool nested, PtxOperand **operands, int *count);

static bool read_operand(Parser *parser, Tokens tokens, bool nested, PtxOperand *operand) {
    *operand = (PtxOperand){.text = text_of(tokens), .reg = NONE, .variable = NONE};
    Token first = *tokens.at, last = tokens.end[-1];
    Tokens inside = {tokens.at + 1, tokens.end - 1};
    if (token_is(first, '[') && token_is(last, ']')) {
        operand->kind = read_term(parser, inside, operand) == PTX_OTHER ? PTX_OTHER : PTX_ADDRESS;
    } else if (!nested && ((token_is(first, '{') && token_is(last, '}')) ||
                           (token_is(first, '(') && token_is(last, ')')))) {
        operand->kind = token_is(first, '{') ? PTX_VECTOR : PTX_LIST;
        if (operand->kind == PTX_VECTOR && inside.at == inside.end)
            return PARSE_FAIL(parser, first.line, "%s", "an operand is missing");
        return read_operands(parser, inside, true, &operand->items, &operand->count);
    } else {
        operand->kind = read_term(parser, tokens, operand);
        if (operand->kind == PTX_REGISTER && tokens.end - tokens.at > 1) operand->kind = PTX_OTHER;
    }
    if (operand->kind == PTX_OTHER) operand->reg = operand->variable = NONE;
    return true;
}

static bool read_operands(Parser *parser, Tokens tokens, bool nested, PtxOperand **operands, int *count) {
    for (Tokens rest = tokens; rest.at < rest.end; tokens_split(&rest)) ++*count;
    *operands = ARENA_ARRAY(parser->arena, PtxOperand, (size_t)*count);
    for (int i = 0; i < *count; i++) {
        Tokens operand = tokens_split(&tokens);
        if (operand.at == operand.end)
            return PARSE_FAIL(parser, operand.at->line, "%s", "an operand is missing");
        if (!read_operand(parser, operand, nested, &(*operands)[i])) return false;
    }
    return true;
}

static void add_once(Arena *arena, IntVec *list, int value) {
    // Lists are short, and a repeat does no harm, so the search gives up on long ones.
    for (size_t i = 0; i < list->count && i < 16; i++)
        if (list->items[i] == value) return;
    VEC_PUSH(arena, list, value);
}

// Works on tokens, so that it also sees into operands of a form that we do not know.
static void list_names(Parser *parser, Tokens operands, PtxStatement *statement) {
    const char *written_until = ptx_writes_first_operand(statement)
                                    ? statement->operands[0].text.data + statement->operands[0].text.size
                                    : statement->text.data;
    for (const Token *token = operands.at; token < operands.end; token++) {
        if (token->kind != TOKEN_WORD) continue;
        Str parts = token->text, name = str_split(&parts, '.');
        int reg = find_register(parser, name), variable = reg == NONE ? find_variable(parser, name) : NONE;
        if (variable != NONE) add_once(parser->arena, &statement->variables, variable);
        if (reg == NONE) continue;
        bool is_written = token->text.data < written_until;
        if (is_written || !statement->is_known) add_once(parser->arena, &statement->writes, reg);
        if (!is_written || !statement->is_known || parts.size)
            add_once(parser->arena, &statement->reads, reg);
    }
}

static bool read_guard(Parser *parser, Tokens *tokens, PtxStatement *statement) {
    if (!token_is(*tokens->at, '@')) return true;
    statement->guard_negated = token_is(*++tokens->at, '!');
    tokens->at += statement->guard_negated;
    if (tokens->at->kind == TOKEN_WORD) statement->guard = find_register(parser, tokens->at->text);
    if (statement->guard == NONE)
        return PARSE_FAIL(parser, statement->line, "the guard '%.*s' is not a declared register",
                          STR_ARG(tokens->at->text));
    tokens->at++;
    VEC_PUSH(parser->arena, &statement->reads, statement->guard);
    return true;
}

// PTX allows space before a modifier; the opcode is kept without it.
static void read_opcode(Parser *parser, Tokens *tokens, PtxStatement *statement) {
    statement->opcode = tokens->at++->text;
    if (tokens->at->kind == TOKEN_DIRECTIVE) {
        Buffer joined = {0};
        buffer_add(&joined, statement->opcode);
        while (tokens->at->kind == TOKEN_DIRECTIVE) buffer_add(&joined, tokens->at++->text);
        statement->opcode = buffer_finish(&joined, parser->arena);
    }
    Str parts = statement->opcode;
    statement->mnemonic = str_split(&parts, '.');
    statement->op = ptx_op_named(statement->mnemonic);
}

bool parse_instruction(Parser *parser, Tokens tokens, PtxStatement *statement) {
    // The final semicolon stays behind the end, where it stops every look-ahead.
    tokens.end--;
    if (!read_guard(parser, &tokens, statement)) return false;
    if (tokens.at->kind != TOKEN_WORD)
        return PARSE_FAIL(parser, tokens.at->line, "expected an instruction, found '%.*s'",
                          STR_ARG(tokens.at->text));
    read_opcode(parser, &tokens, statement);
    for (const Token *token = tokens.at; statement->op != OP_UNKNOWN && token + 1 < tokens.end; token++)
        if (token[1].kind == TOKEN_WORD && token[1].line > token->line &&
            (token->kind != TOKEN_MARK || strchr(")]}", token->text.data[0])))
            return PARSE_FAIL(parser, token->line, "%s", "this statement has no ';'");
    if (!read_operands(parser, tokens, false, &statement->operands, &statement->operand_count)) return false;
    statement->is_known = ptx_has_known_form(statement);
    statement->effects = ptx_find_effects(statement);
    list_names(parser, tokens, statement);
    return true;
}
