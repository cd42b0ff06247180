#include "binary/walk.h"

#include "binary/container.h"

static bool visit_all(const Container *container, const CodeVisitor *visitor, Error *error) {
    bool is_sound = !container->problems.count || FAIL(error, "%s", container->problems.items[0]);
    Unpacker unpacker = {0};
    VEC_EACH (code, &container->codes) {
        if (code->kind == CODE_LTO || (visitor->wants && !visitor->wants(visitor->context, code))) continue;
        Str bytes;
        Error problem;
        if (device_code_unpack(code, &unpacker, &bytes, &problem))
            visitor->on_code(visitor->context, code, bytes);
        else if (is_sound)
            is_sound = FAIL(error, "%s: %s", code->file, problem.message);
    }
    unpacker_free(&unpacker);
    return is_sound;
}

bool walk_device_code(const char *path, const CodeVisitor *visitor, Error *error) {
    Arena arena = {0};
    Mapping file;
    bool is_sound = mapping_open(&arena, path, &file, error);
    if (is_sound) {
        Container container = container_read(&arena, path, file.bytes);
        is_sound = visit_all(&container, visitor, error) &&
                   (container.codes.count || FAIL(error, "%s: %s", path, container_why_empty(file.bytes)));
        container_close(&container);
        mapping_close(&file);
    }
    arena_free(&arena);
    return is_sound;
}
