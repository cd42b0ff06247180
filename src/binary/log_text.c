#include "binary/log_text.h"

#include "base/vec.h"

#include <iconv.h>

// iconv's name for the encoding, or NULL if it is not UTF-16.
static const char *utf16_encoding(Str bytes) {
    if (str_starts_with(bytes, "\xff\xfe")) return "UTF-16LE";
    if (str_starts_with(bytes, "\xfe\xff")) return "UTF-16BE";
    // Without a mark, mostly-ASCII text has a NUL in every other byte, and none between.
    size_t zeros[2] = {0, 0}, sample = bytes.size < 256 ? bytes.size : 256;
    for (size_t i = 0; i < sample; i++) zeros[i % 2] += bytes.data[i] == 0;
    if (!zeros[0] && zeros[1] > sample / 4) return "UTF-16LE";
    return !zeros[1] && zeros[0] > sample / 4 ? "UTF-16BE" : NULL;
}

bool text_is_utf16(Str bytes) {
    return utf16_encoding(bytes) != NULL;
}

Str text_decode(Arena *arena, Str bytes) {
    const char *encoding = utf16_encoding(bytes);
    if (!encoding) return str_without_mark(bytes);
    iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
    if ((intptr_t)converter == -1) return bytes;
    size_t room = bytes.size / 2 * 3;
    char *from = (char *)bytes.data, *text = arena_alloc(arena, room + 1, 1), *end = text;
    // It stops early after it has passed over what is no character.
    for (size_t left = SIZE_MAX; bytes.size < left;) {
        left = bytes.size;
        iconv(converter, &from, &bytes.size, &end, &room);
    }
    iconv_close(converter);
    return str_without_mark(str_between(text, end));
}

// The length of the terminal escape sequence at the start of `text`.
static size_t escape_size(Str text) {
    size_t size = 2;
    if (str_starts_with(text, "\033[")) {
        while (size < text.size && text.data[size] >= ' ' && text.data[size] < '@') size++;
        return size + (size < text.size && text.data[size] >= '@');
    }
    if (str_starts_with(text, "\033]") || str_starts_with(text, "\033_")) { // a title, link or CI marker
        while (size < text.size && (unsigned char)text.data[size] >= ' ') size++;
        return size;
    }
    if (str_starts_with(text, "\033(")) return 3;
    return str_starts_with(text, "\033\\") ? 2 : 1;
}

// Gives the plain form of the next character, 0 for none, and takes it from `rest`.
static char take_plain(Str *rest) {
    static const struct {
        const char *spelling;
        char plain;
    } fancy[] = {
        {"\u2018", '\''}, {"\u2019", '\''}, {"\u201c", '\''}, {"\u201d", '\''}, {"\u00b4", '\''},
        {"\u00a0", ' '},  {"\u202f", ' '},  {"\u2009", ' '},  {"\u3000", ' '},  {"\u200b", 0},
        {"\ufeff", 0},    {"\u00ad", 0},    {"\u2028", '\n'}, {"\x91", '\''},   {"\x92", '\''},
        {"\x93", '\''},   {"\x94", '\''},   {"\xa0", ' '},
    };
    unsigned char first = (unsigned char)rest->data[0];
    for (size_t i = 0; first >= 0x80 && i < COUNT_OF(fancy); i++) {
        if (!str_starts_with(*rest, fancy[i].spelling)) continue;
        *rest = str_drop(*rest, strlen(fancy[i].spelling));
        return fancy[i].plain;
    }
    size_t size = first == '\r' && str_starts_with(*rest, "\r\n") ? 2 : 1;
    *rest = str_drop(*rest, first == '\033' ? escape_size(*rest) : size);
    if (first == '\r' || first == '\n') return '\n';
    if (first == '\t') return ' ';
    if (first == '"' || first == '`') return '\'';
    return (char)(first < ' ' ? 0 : first);
}

Str log_text_clean(Arena *arena, Str bytes) {
    Str rest = text_decode(arena, bytes);
    char *clean = arena_alloc(arena, rest.size + 1, 1);
    size_t size = 0;
    while (rest.size) {
        char plain = take_plain(&rest);
        if (plain && (plain != ' ' || (size && clean[size - 1] != ' '))) clean[size++] = plain;
        // The rest of a UTF-8 character must not be taken for Windows-1252 quotation marks.
        while ((unsigned char)plain >= 0xc2 && rest.size && ((unsigned char)rest.data[0] & 0xc0U) == 0x80) {
            clean[size++] = rest.data[0];
            rest = str_drop(rest, 1);
        }
    }
    return (Str){clean, size};
}

bool log_text_is_cut(Arena *arena, Str text) {
    size_t start = text.size;
    while (start && text.data[start - 1] != '\n' && text.data[start - 1] != '\r') start--;
    Str line = str_trim(log_text_clean(arena, str_drop(text, start)));
    if (!line.size) return false;
    if (!str_contains(line, "ptxas info :"))
        return line.size <= strlen("ptxas info :") && memcmp(line.data, "ptxas info :", line.size) == 0;
    // An editor or a script may have taken only the last line end.
    static const char *const endings[] = {" ms",       "]",         " registers", " barriers", "mem", " size",
                                          " textures", " surfaces", " samplers",  ".",         "'"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (str_ends_with(line, endings[i])) return false;
    return true;
}
