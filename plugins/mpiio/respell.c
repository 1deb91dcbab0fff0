/* libyaml, which Tailrace needs anyway, keeps each number's digits and line. But YAML 1.1 reads
 * only most of JSON: it differs on tabs, on long keys, on a line break before a colon, on surrogate
 * pairs and on some characters in strings. These are spelled here as it wants them. */
#include "mpiio/description.h"
#include "support/utf8.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The UTF-16 unit of an escape at `at`, or 0. */
static uint32_t escaped_unit(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return 0;
    return (uint32_t)strtoul((char[]){at[2], at[3], at[4], at[5], 0}, NULL, 16);
}

static void respell_string(FILE *out, const char *at, const char *end) {
    while (at < end) {
        uint32_t code = escaped_unit(at, end), low = code ? escaped_unit(at + 6, end) : 0;
        size_t length = 1;
        if (code >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
            (void)fprintf(out, "\\U%08" PRIx32, 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)));
            length = 12;
        } else if (code >= 0xd800 && code < 0xe000) {
            (void)fputs("\\ufffd", out);
            length = 6;
        } else if (*at == '\\' && end - at > 1) {
            (void)fwrite(at, 1, length = 2, out);
        } else if ((unsigned char)*at >= 0x7f && tr_utf8_next(at, (size_t)(end - at), &code) > 0) {
            length = tr_utf8_next(at, (size_t)(end - at), &code);
            (void)fprintf(out, "\\U%08" PRIx32, code);
        } else {
            (void)fputc(*at, out);
        }
        at += length;
    }
}

char *tr_raw_respell(const char *json, size_t *bytes) {
    const char *end = json + *bytes;
    char *text = NULL;
    FILE *out = open_memstream(&text, bytes);
    if (!out) return NULL;
    for (const char *at = json; at < end;) {
        if (*at != '"') {
            (void)fputc(*at == '\t' ? ' ' : *at, out);
            at++;
            continue;
        }
        const char *stop = at + 1;
        while (stop < end && *stop != '"') stop += *stop == '\\' && end - stop > 1 ? 2 : 1;
        const char *next = stop += stop < end;
        while (next < end && strchr(" \t\r\n", *next)) next++;
        if (next < end && *next == ':') (void)fputs("? ", out);
        respell_string(out, at, stop);
        at = stop;
    }
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return text;
    free(text);
    return NULL;
}
