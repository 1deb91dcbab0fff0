/** @file
 *  Decoding UTF-8. It is inline, so that a plugin's options.c can use it without the library. */
#ifndef TAILRACE_UTF8_H
#define TAILRACE_UTF8_H

#include <stddef.h>
#include <stdint.h>

/** The bytes of the character that starts @p text, which has @p room bytes; 0 if it is not UTF-8.
 */
static inline size_t tr_utf8_next(const char *text, size_t room, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)text;
    *code = at[0];
    if (at[0] < 0x80) return 1;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] > 0xf4 || length > room) return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
        *code = *code << 6 | (at[i] & 0x3fU);
    }
    return *code < smallest[length] || *code > 0x10ffff || *code >> 11 == 0x1b ? 0 : length;
}

static inline int tr_utf8_valid(const char *text, size_t bytes) {
    uint32_t code;
    for (size_t at = 0, length; at < bytes; at += length) {
        length = tr_utf8_next(text + at, bytes - at, &code);
        if (!length) return 0;
    }
    return 1;
}

#endif
