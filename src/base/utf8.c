#include "base/utf8.h"

bool utf8_take(Str *text, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text->data;
    size_t following = (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t value = following ? bytes[0] & 0x3fU >> following : bytes[0];
    bool valid = following < text->size && (bytes[0] < 0x80 || (following && bytes[0] < 0xf8));
    for (size_t i = 1; valid && i <= following; i++) {
        valid = (bytes[i] & 0xc0U) == 0x80;
        value = value << 6U | (bytes[i] & 0x3fU);
    }
    valid = valid && value >= smallest[following] && value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
    *code = valid ? value : bytes[0];
    *text = str_drop(*text, valid ? following + 1 : 1);
    return valid;
}

void utf8_add(Buffer *text, uint32_t code) {
    static const unsigned leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4] = {(char)(leads[following] | code >> 6 * following)};
    for (unsigned i = 1; i <= following; i++)
        bytes[i] = (char)(0x80U | (code >> 6 * (following - i) & 0x3fU));
    buffer_add(text, (Str){bytes, following + 1});
}
