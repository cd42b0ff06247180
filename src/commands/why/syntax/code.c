#include "commands/why/syntax/code.h"

#include "base/buffer.h"
#include "base/file.h"

static CodeName *enter_name(Code *code, Str name) {
    int index = map_get(&code->name_index, name);
    if (index < 0) {
        index = (int)code->names.count;
        map_put(code->arena, &code->name_index, name, index);
        VEC_PUSH(code->arena, &code->names, (CodeName){0});
    }
    return &code->names.items[index];
}

static void index_names(Code *code, const TokenFile *file) {
    SPAN_EACH (token, file->tokens) {
        if (token->kind != TOKEN_NAME) continue;
        TokenList *uses = &enter_name(code, token->text)->uses;
        VEC_PUSH(code->arena, uses, token);
    }
    VEC_EACH (macro, &file->macros) {
        MacroList *macros = &enter_name(code, macro->name)->macros;
        VEC_PUSH(code->arena, macros, macro);
        SPAN_EACH (token, macro->body)
            if (token->kind == TOKEN_NAME && !macro_has_parameter(macro, token))
                enter_name(code, token->text)->is_in_macro = true;
    }
}

static void add_included(Code *code, const TokenFile *file, const char *name) {
    const char *path = name[0] == '/'
                           ? name
                           : arena_printf(code->arena, "%s/%s", path_folder(code->arena, file->path), name);
    VEC_EACH (folder, &code->include_folders)
        if (!file_exists(path)) path = arena_printf(code->arena, "%s/%s", *folder, name);
    if (file_exists(path)) code_file(code, path);
}

const TokenFile *code_file(Code *code, const char *path) {
    Location start = source_location(code->sources, path, 1);
    if (!start.text || start.is_library) return NULL;
    int index = map_get(&code->file_index, str_of(start.file));
    if (index >= 0) return code->files.items[index];
    Buffer joined = {0};
    const char *line;
    for (int number = 1; (line = source_line(code->sources, path, number)); number++)
        buffer_printf(&joined, "%s\n", line);
    const TokenFile *file = tokens_read(code->arena, start.file, buffer_finish(&joined, code->arena).data);
    map_put(code->arena, &code->file_index, str_of(start.file), (int)code->files.count);
    VEC_PUSH(code->arena, &code->files, file);
    index_names(code, file);
    VEC_EACH (name, &file->includes) add_included(code, file, *name);
    return file;
}

const Token *code_token_at(Code *code, const Location *location) {
    const TokenFile *file = code_file(code, location->file);
    if (!file) return NULL;
    SPAN_EACH (token, file->tokens)
        if (token->line >= location->line) return token;
    return NULL;
}

static const CodeName *name_of(const Code *code, Str name) {
    static const CodeName unused;
    int index = map_get(&code->name_index, name);
    return index < 0 ? &unused : &code->names.items[index];
}

const TokenList *code_uses(const Code *code, Str name) {
    return &name_of(code, name)->uses;
}

const MacroList *code_macros(const Code *code, const Token *name) {
    return &name_of(code, name->text)->macros;
}

bool code_macro_uses(const Code *code, const Token *name) {
    return name_of(code, name->text)->is_in_macro;
}
