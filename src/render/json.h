// What every JSON document of kernfit has in common. Build the rest with Jansson.
#pragma once
#include "base/error.h"
#include "base/vec.h"

#include <jansson.h>
#include <stdint.h>

enum { JSON_SCHEMA = 1 };

// {"schema": 1}
json_t *json_document(void);

// A string in which bytes that are not UTF-8 have become U+FFFD; null for NULL.
json_t *json_text(const char *text);
// An integer; null for a negative one, which is how UNKNOWN is held.
json_t *json_figure(int64_t value);

// Each adds a member to `object`.
void json_set_text(json_t *object, const char *key, const char *text);
void json_set_figure(json_t *object, const char *key, int64_t value);
void json_set_flag(json_t *object, const char *key, bool value);
void json_set_texts(json_t *object, const char *key, const StringVec *texts);
// Returns the new, empty array, which `object` owns.
json_t *json_set_array(json_t *object, const char *key);

// Both write the document, indented and with a final newline, and then release it.
void json_print(json_t *document);
bool json_save(json_t *document, const char *path, Error *error);
