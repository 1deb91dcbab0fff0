/* The sidecar as JSON that is also YAML, which is how version 1 of Tailrace reads it. */
#include "mpiio/description.h"
#include "support/files.h"
#include "support/utf8.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define ORDER "<"
#else
#define ORDER ">"
#endif

const char *tr_raw_dtype(tr_kind kind) {
    static const char *const names[] = {[TR_BYTE] = "|V1",
                                        [TR_CHAR] = "c",
                                        [TR_BOOL] = "|b1",
                                        [TR_INT8] = "|i1",
                                        [TR_INT16] = ORDER "i2",
                                        [TR_INT32] = ORDER "i4",
                                        [TR_INT64] = ORDER "i8",
                                        [TR_UINT8] = "|u1",
                                        [TR_UINT16] = ORDER "u2",
                                        [TR_UINT32] = ORDER "u4",
                                        [TR_UINT64] = ORDER "u8",
                                        [TR_FLOAT32] = ORDER "f4",
                                        [TR_FLOAT64] = ORDER "f8",
                                        [TR_COMPLEX64] = ORDER "c8",
                                        [TR_COMPLEX128] = ORDER "c16"};
    return names[kind];
}

typedef struct printer {
    FILE *out;
    const char *bad_name;
} printer;

/* A failure stays with the stream, and is looked at when it is closed. */
TR_PRINTF(2, 3) static void say(const printer *p, const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)vfprintf(p->out, format, args);
    va_end(args);
}

static const char *comma(size_t position) { return position ? ", " : ""; }

static void say_text(printer *p, const char *text, size_t bytes) {
    say(p, "\"");
    uint32_t code;
    for (size_t at = 0, length; at < bytes; at += length) {
        length = tr_utf8_next(text + at, bytes - at, &code);
        if (length == 0) {
            p->bad_name = text;
            break;
        }
        /* JSON's escapes, and what YAML takes for a line break or does not allow. */
        if (code < ' ' || code == '"' || code == '\\' || (code >= 0x7f && code < 0xa0) ||
            code == 0x2028 || code == 0x2029 || code == 0xfeff || code == 0xfffe || code == 0xffff)
            say(p, "\\u%04" PRIx32, code);
        else
            (void)fwrite(text + at, 1, length, p->out);
    }
    say(p, "\"");
}

static void say_name(printer *p, const char *before, const char *name) {
    say(p, "%s", before);
    say_text(p, name, strlen(name));
}

static void say_shape(const printer *p, int rank, const int64_t *shape) {
    say(p, "[");
    for (int d = 0; d < rank; d++) say(p, "%s%" PRId64, comma((size_t)d), shape[d]);
    say(p, "]");
}

static void say_type(printer *p, const tr_type *type) {
    if (type->kind == TR_STRING) {
        say(p, "\"|S%" PRId64 "\"", type->bytes);
    } else if (type->kind == TR_ARRAY) {
        int64_t shape[TR_MAX_DIMS];
        for (int d = 0; d < type->count; d++) shape[d] = type->axes[d].size;
        say(p, "[");
        say_type(p, type->element);
        say(p, ", ");
        say_shape(p, type->count, shape);
        say(p, "]");
    } else if (type->kind == TR_RECORD) {
        size_t count = (size_t)type->count;
        say(p, "{\"names\": [");
        for (size_t i = 0; i < count; i++) say_name(p, comma(i), type->members[i].name);
        say(p, "], \"formats\": [");
        for (size_t i = 0; i < count; i++) {
            say(p, "%s", comma(i));
            say_type(p, type->members[i].type);
        }
        say(p, "], \"offsets\": [");
        for (size_t i = 0; i < count; i++) say(p, "%s%" PRId64, comma(i), type->members[i].offset);
        say(p, "], \"itemsize\": %" PRId64 "}", type->bytes);
    } else {
        say(p, "\"%s\"", tr_raw_dtype(type->kind));
    }
}

static double real_at(const tr_type *type, const char *data) {
    union {
        float narrow;
        double wide;
    } value;
    memcpy(&value, data, (size_t)type->bytes);
    return type->kind == TR_FLOAT32 ? value.narrow : value.wide;
}

/* Whether JSON has a value for the element. */
static bool is_plain(const tr_type *type, const char *data) {
    if (type->kind == TR_STRING) return tr_utf8_valid(data, strnlen(data, (size_t)type->bytes));
    if (type->kind == TR_FLOAT32 || type->kind == TR_FLOAT64) return isfinite(real_at(type, data));
    return type->kind >= TR_BOOL && type->kind <= TR_UINT64;
}

static void say_element(printer *p, const tr_type *type, const char *data) {
    size_t bytes = (size_t)type->bytes;
    if (type->kind == TR_STRING) {
        say_text(p, data, strnlen(data, bytes));
    } else if (type->kind == TR_BOOL) {
        say(p, *data ? "true" : "false");
    } else if (type->kind >= TR_FLOAT32) {
        say(p, "%.17g", real_at(type, data));
    } else {
        uint64_t bits = 0, sign = UINT64_C(1) << (8 * bytes - 1);
        memcpy((char *)&bits + (*ORDER == '>' ? 8 - bytes : 0), data, bytes);
        bool negative = type->kind <= TR_INT64 && (bits & sign);
        say(p, "%s%" PRIu64, negative ? "-" : "", negative ? 2 * sign - bits : bits);
    }
}

static void say_attribute(printer *p, const tr_attribute *attribute) {
    size_t count = (size_t)tr_element_count(attribute->rank, attribute->shape);
    size_t bytes = (size_t)attribute->type->bytes;
    const char *data = attribute->data;
    bool plain = true;
    for (size_t i = 0; i < count; i++) plain &= is_plain(attribute->type, data + i * bytes);
    say(p, ": {\"dtype\": ");
    say_type(p, attribute->type);
    say(p, ", \"shape\": ");
    say_shape(p, attribute->rank, attribute->shape);
    if (!plain) {
        say(p, ", \"hex\": \"");
        for (size_t i = 0; i < count * bytes; i++) say(p, "%02x", (unsigned char)data[i]);
        say(p, "\"}");
        return;
    }
    say(p, ", \"value\": %s", attribute->rank ? "[" : "");
    for (size_t i = 0; i < count; i++) {
        say(p, "%s", comma(i));
        say_element(p, attribute->type, data + i * bytes);
    }
    say(p, attribute->rank ? "]}" : "}");
}

static void say_attributes(printer *p, const tr_raw_attributes *attributes) {
    say(p, "\"attributes\": {");
    for (size_t i = 0; i < attributes->count; i++) {
        say_name(p, comma(i), attributes->items[i].name);
        say_attribute(p, &attributes->items[i]);
    }
    say(p, "}");
}

static void say_variable(printer *p, const tr_raw_variable *variable) {
    say(p, ": {\"dtype\": ");
    say_type(p, variable->type);
    say(p, ", \"shape\": ");
    say_shape(p, variable->rank, variable->shape);
    if (variable->parts.count == 0) say(p, ", \"offset\": %" PRId64, variable->offset);
    for (size_t i = 0; i < variable->parts.count; i++) {
        const tr_part *part = &variable->parts.parts[i];
        say_name(p, i ? ", {\"file\": " : ", \"parts\": [{\"file\": ", part->file);
        say(p, ", \"count\": %" PRId64 "}%s", part->count,
            i + 1 == variable->parts.count ? "]" : "");
    }
    for (int d = 0; variable->dimensions && d < variable->rank; d++) {
        say_name(p, d ? ", " : ", \"dimensions\": [",
                 variable->dimensions[d] ? variable->dimensions[d] : "");
        if (d + 1 == variable->rank) say(p, "]");
    }
    say(p, ", ");
    say_attributes(p, &variable->attributes);
    say(p, "}");
}

static void say_description(printer *p, const tr_raw_description *description) {
    say(p, "{\n \"tailrace_raw\": %d,\n", TR_RAW_VERSION);
    if (description->record_dimension) {
        say_name(p, " \"record_dimension\": ", description->record_dimension);
        say(p, ",\n");
    }
    say(p, " \"records\": %" PRId64 ",\n \"record_bytes\": %" PRId64 ",\n ", description->records,
        description->record_bytes);
    say_attributes(p, &description->attributes);
    say(p, ",\n \"variables\": {");
    for (size_t i = 0; i < description->count; i++) {
        say_name(p, i ? ",\n  " : "\n  ", description->variables[i].name);
        say_variable(p, &description->variables[i]);
    }
    say(p, "\n }\n}\n");
}

tr_status tr_raw_print(const tr_raw_description *description, char **text, size_t *bytes,
                       tr_error *err) {
    *text = NULL;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* For the decimal point. */
    printer p = {.out = plain ? open_memstream(text, bytes) : NULL};
    bool done = false;
    if (p.out) {
        locale_t own = uselocale(plain);
        say_description(&p, description);
        uselocale(own);
        done = !ferror(p.out);
        done &= fclose(p.out) == 0;
    }
    if (plain) freelocale(plain);
    if (!done) return tr_pool_exhausted(err);
    if (!p.bad_name) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "the name '%.100s' is not UTF-8; change it", p.bad_name);
}
