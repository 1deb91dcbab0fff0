#include <tailrace/json.h>

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/utf8.h>

static void break_line(const tr_json *j) {
    (void)fprintf(j->file, "\n%*s", j->indent * j->depth, "");
}

static void separate(tr_json *j) {
    if (j->depth > 0 && !j->empty) (void)fputs(j->depth > j->levels ? ", " : ",", j->file);
    if (j->depth > 0 && j->depth <= j->levels) break_line(j);
    j->empty = false;
}

/* JSON's escapes, and what YAML takes for a line break or does not allow, since YAML's readers are
 * often given JSON. */
static bool needs_escape(uint32_t code) {
    return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
           code == 0xfeff || code == 0xfffe || code == 0xffff;
}

static void quote(tr_json *j, const char *text, size_t bytes) {
    bytes = bytes == SIZE_MAX ? strlen(text) : strnlen(text, bytes);
    (void)fputc('"', j->file);
    for (size_t at = 0; at < bytes;) {
        uint32_t code;
        size_t length = tr_utf8_next(text + at, bytes - at, &code);
        if (length == 0) j->bad_text = text;
        if (length > 0 && (code == '"' || code == '\\')) (void)fputc('\\', j->file);
        if (length == 0 || needs_escape(code))
            (void)fprintf(j->file, "\\u%04" PRIx32, length ? code : 0xfffd);
        else
            (void)fwrite(text + at, 1, length, j->file);
        at += length ? length : 1;
    }
    (void)fputc('"', j->file);
}

void tr_json_key(tr_json *j, const char *key, size_t bytes) {
    separate(j);
    quote(j, key, bytes);
    (void)fputs(": ", j->file);
    j->keyed = true;
}

static void begin_value(tr_json *j, const char *key) {
    if (key) tr_json_key(j, key, SIZE_MAX);
    if (!j->keyed) separate(j);
    j->keyed = false;
}

void tr_json_open(tr_json *j, const char *key, char bracket) {
    begin_value(j, key);
    (void)fputc(bracket, j->file);
    j->depth++;
    j->empty = true;
}

void tr_json_close(tr_json *j, char bracket) {
    if (--j->depth < j->levels && !j->empty) break_line(j);
    (void)fputc(bracket, j->file);
    j->empty = false;
}

void tr_json_text(tr_json *j, const char *key, const char *text, size_t bytes) {
    begin_value(j, key);
    quote(j, text, bytes);
}

void tr_json_literal(tr_json *j, const char *key, const char *format, ...) {
    begin_value(j, key);
    va_list args;
    va_start(args, format);
    (void)vfprintf(j->file, format, args);
    va_end(args);
}

/* With no more digits than it takes to read the same number back. The C locale takes no memory. */
static void put_real(tr_json *j, const char *key, double number) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    char text[32] = "null";
    for (int digits = 15; isfinite(number) && digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number) break;
    }
    uselocale(own);
    if (plain) freelocale(plain);
    tr_json_literal(j, key, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

void tr_json_number(tr_json *j, const char *key, tr_kind kind, const void *data) {
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } n = {0};
    memcpy(&n, data, (size_t)tr_scalar_type(kind)->bytes);
    switch (kind) {
    case TR_BOOL: tr_json_literal(j, key, "%s", n.u8 ? "true" : "false"); break;
    case TR_INT8: tr_json_literal(j, key, "%d", n.i8); break;
    case TR_INT16: tr_json_literal(j, key, "%d", n.i16); break;
    case TR_INT32: tr_json_literal(j, key, "%" PRId32, n.i32); break;
    case TR_INT64: tr_json_literal(j, key, "%" PRId64, n.i64); break;
    case TR_UINT16: tr_json_literal(j, key, "%d", n.u16); break;
    case TR_UINT32: tr_json_literal(j, key, "%" PRIu32, n.u32); break;
    case TR_UINT64: tr_json_literal(j, key, "%" PRIu64, n.u64); break;
    case TR_FLOAT32: put_real(j, key, n.f32); break;
    case TR_FLOAT64: put_real(j, key, n.f64); break;
    default: tr_json_literal(j, key, "%d", n.u8);
    }
}
