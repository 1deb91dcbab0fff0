#include "zarr/values.h"

#include <endian.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const type_names[] = {[TR_BOOL] = "bool",
                                         [TR_INT8] = "int8",
                                         [TR_INT16] = "int16",
                                         [TR_INT32] = "int32",
                                         [TR_INT64] = "int64",
                                         [TR_UINT8] = "uint8",
                                         [TR_UINT16] = "uint16",
                                         [TR_UINT32] = "uint32",
                                         [TR_UINT64] = "uint64",
                                         [TR_FLOAT32] = "float32",
                                         [TR_FLOAT64] = "float64",
                                         [TR_COMPLEX64] = "complex64",
                                         [TR_COMPLEX128] = "complex128",
                                         [TR_STRING] = TR_ZARR_STRING};

static const char digits64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const char *tr_zarr_type_name(tr_kind kind) { return type_names[kind < TR_BOOL ? TR_UINT8 : kind]; }

tr_kind tr_zarr_kind_named(const char *name) {
    for (tr_kind kind = TR_BOOL; kind < TR_STRING; kind++)
        if (strcmp(name, type_names[kind]) == 0) return kind;
    return TR_OPAQUE;
}

tr_kind tr_zarr_part_kind(tr_kind kind) {
    return kind == TR_COMPLEX64 ? TR_FLOAT32 : kind == TR_COMPLEX128 ? TR_FLOAT64 : kind;
}

static void print_base64(tr_json *json, const char *key, const unsigned char *data, size_t bytes) {
    tr_json_literal(json, key, "\"");
    for (size_t at = 0; at < bytes; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++) group = group << 8 | (at + i < bytes ? data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            (void)fputc(at + i <= bytes ? digits64[group >> (18 - 6 * i) & 63] : '=', json->file);
    }
    (void)fputc('"', json->file);
}

/* The number of bytes, or -1 if `text` is not base64 of at most `room`. */
static int64_t parse_base64(const char *text, unsigned char *data, int64_t room) {
    size_t length = strspn(text, digits64);
    if (text[length + strspn(text + length, "=")] || (int64_t)length * 6 / 8 > room) return -1;
    int64_t bytes = 0;
    for (uint32_t i = 0, group = 0, bits = 0; i < length; i++) {
        group = group << 6 | (uint32_t)(strchr(digits64, text[i]) - digits64);
        bits += 6;
        if (bits >= 8) data[bytes++] = (unsigned char)(group >> (bits -= 8));
    }
    return bytes;
}

static void print_real(tr_json *json, const char *key, tr_kind kind, const void *data,
                       bool base64) {
    float narrow = 0;
    double number = 0;
    memcpy(kind == TR_FLOAT32 ? (void *)&narrow : &number, data,
           (size_t)tr_scalar_type(kind)->bytes);
    if (kind == TR_FLOAT32) number = narrow;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits = htole64(bits);
    if (base64)
        print_base64(json, key, (unsigned char *)&bits, sizeof bits);
    else if (isfinite(number))
        tr_json_number(json, key, kind, data);
    else
        tr_json_string(json, key, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
}

void tr_zarr_print_element(tr_json *json, const char *key, const tr_type *type, const void *element,
                           bool base64) {
    tr_kind kind = type->kind, part = tr_zarr_part_kind(kind);
    if (kind == TR_STRING) {
        print_base64(json, key, element, strnlen(element, (size_t)type->bytes));
    } else if (part != kind) {
        tr_json_open(json, key, '[');
        print_real(json, NULL, part, element, base64);
        print_real(json, NULL, part, (const char *)element + type->bytes / 2, base64);
        tr_json_close(json, ']');
    } else if (kind == TR_FLOAT32 || kind == TR_FLOAT64) {
        print_real(json, key, kind, element, base64);
    } else {
        tr_json_number(json, key, kind, element);
    }
}

static void store_low_bytes(uint64_t bits, int64_t bytes, void *element) {
    int64_t skipped = BYTE_ORDER == BIG_ENDIAN ? (int64_t)sizeof bits - bytes : 0;
    memcpy(element, (char *)&bits + skipped, (size_t)bytes);
}

static bool parse_integer(const char *text, const tr_type *type, void *element) {
    bool is_signed = type->kind >= TR_INT8 && type->kind <= TR_INT64, negative = *text == '-';
    if (text[negative] < '0' || text[negative] > '9') return false;
    char *end;
    errno = 0;
    uint64_t size = strtoull(text + negative, &end, 10);
    uint64_t most = UINT64_MAX >> (64 - 8 * type->bytes + is_signed);
    if (negative) most = is_signed ? most + 1 : 0;
    store_low_bytes(negative ? -size : size, type->bytes, element);
    /* Writers in JavaScript and Python have spelled whole numbers with ".0". */
    return !errno && size <= most && (!*end || strcmp(end, ".0") == 0);
}

/* Python writes NaN and Infinity without the quotes, so either form counts. */
static bool parse_decimal(const tr_json_node *node, double *number) {
    bool is_named =
        tr_zarr_is(node, "NaN") || tr_zarr_is(node, "Infinity") || tr_zarr_is(node, "-Infinity");
    if (!is_named && (node->is_string || node->text[strspn(node->text, "0123456789+-.eE")]))
        return false;
    char *end;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    *number = strtod(node->text, &end);
    uselocale(own);
    if (plain) freelocale(plain);
    return end > node->text && !*end;
}

static bool parse_real(const tr_json_node *node, const tr_type *type, bool base64, void *element) {
    const char *text = node->text;
    double number = 0;
    uint64_t bits = 0;
    if (strncmp(text, "0x", 2) == 0 && (int64_t)strlen(text) == 2 + 2 * type->bytes &&
        !text[2 + strspn(text + 2, "0123456789abcdefABCDEF")]) {
        store_low_bytes(strtoull(text, NULL, 16), type->bytes, element);
        return true;
    }
    if (!parse_decimal(node, &number)) {
        if (!base64 || parse_base64(text, (unsigned char *)&bits, sizeof bits) != sizeof bits)
            return false;
        bits = le64toh(bits);
        memcpy(&number, &bits, sizeof number);
    }
    if (type->kind == TR_FLOAT32)
        memcpy(element, &(float){(float)number}, sizeof(float));
    else
        memcpy(element, &number, sizeof number);
    return true;
}

bool tr_zarr_parse_element(const tr_json_node *node, const tr_type *type, bool base64,
                           void *element) {
    tr_kind kind = type->kind, part = tr_zarr_part_kind(kind);
    if (part != kind)
        return node->kind == TR_JSON_LIST && node->count == 2 &&
               parse_real(node->items[0], tr_scalar_type(part), base64, element) &&
               parse_real(node->items[1], tr_scalar_type(part), base64,
                          (char *)element + type->bytes / 2);
    if (kind == TR_FLOAT32 || kind == TR_FLOAT64) return parse_real(node, type, base64, element);
    memset(element, 0, (size_t)type->bytes);
    if (kind == TR_STRING)
        return node->is_string && parse_base64(node->text, element, type->bytes) >= 0;
    if (node->is_string) return false;
    if (kind != TR_BOOL) return parse_integer(node->text, type, element);
    *(bool *)element = tr_zarr_is(node, "true");
    return tr_zarr_is(node, "true") || tr_zarr_is(node, "false");
}
