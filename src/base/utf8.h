#pragma once
#include "base/buffer.h"

// Takes one character from `text`, which is not empty. A byte that is not valid UTF-8 is taken alone,
// and then the result is false and `code` is that byte.
bool utf8_take(Str *text, uint32_t *code);
void utf8_add(Buffer *text, uint32_t code);
