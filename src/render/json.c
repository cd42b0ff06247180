#include "render/json.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/utf8.h"

#include <stdio.h>

static const size_t dump_flags = JSON_INDENT(2) | JSON_REAL_PRECISION(6);

json_t *json_document(void) {
    return json_pack("{s:i}", "schema", JSON_SCHEMA);
}

json_t *json_text(const char *text) {
    if (!text) return json_null();
    json_t *string = json_string(text);
    if (string) return string;
    Buffer valid = {0};
    for (Str rest = str_of(text); rest.size;) {
        const char *start = rest.data;
        uint32_t code = 0;
        bool is_valid = utf8_take(&rest, &code);
        buffer_add(&valid, is_valid ? str_between(start, rest.data) : str_of("\ufffd"));
    }
    string = json_string(buffer_view(&valid).data);
    buffer_free(&valid);
    return string;
}

json_t *json_figure(int64_t value) {
    return value < 0 ? json_null() : json_integer(value);
}

void json_set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, json_text(text));
}

void json_set_figure(json_t *object, const char *key, int64_t value) {
    json_object_set_new(object, key, json_figure(value));
}

void json_set_flag(json_t *object, const char *key, bool value) {
    json_object_set_new(object, key, json_boolean(value));
}

json_t *json_set_array(json_t *object, const char *key) {
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

void json_set_texts(json_t *object, const char *key, const StringVec *texts) {
    json_t *array = json_set_array(object, key);
    VEC_EACH (text, texts) json_array_append_new(array, json_text(*text));
}

void json_print(json_t *document) {
    json_dumpf(document, stdout, dump_flags);
    putchar('\n');
    json_decref(document);
}

static int append(const char *text, size_t size, void *buffer) {
    buffer_add(buffer, (Str){text, size});
    return 0;
}

bool json_save(json_t *document, const char *path, Error *error) {
    Buffer text = {0};
    json_dump_callback(document, append, &text, dump_flags);
    buffer_puts(&text, "\n");
    json_decref(document);
    bool saved = file_write(path, buffer_view(&text), error);
    buffer_free(&text);
    return saved;
}
