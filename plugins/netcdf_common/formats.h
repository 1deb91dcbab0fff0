/* The names, types and sizes that each version of the netCDF format has. Inline, because the
 * strategy compiler takes each plugin's options.c and nothing else. */
#ifndef TR_NETCDF_COMMON_FORMATS_H
#define TR_NETCDF_COMMON_FORMATS_H

#include <inttypes.h>
#include <string.h>
#include <tailrace/options.h>
#include <tailrace/utf8.h>

/* The classic ones have the number that a file gives after "CDF". */
typedef enum { TR_CDF1 = 1, TR_CDF2 = 2, TR_NETCDF4 = 4, TR_CDF5 = 5 } tr_nc_format;

enum { TR_NC_MAX_NAME = 256 };

#define TR_NC_USE_WIDER "use CDF-5 (`options: {format: cdf5}`) or netCDF-4"

static inline tr_nc_format tr_nc_format_chosen(const tr_setting *options) {
    if (tr_setting_is(options, "format", "cdf1")) return TR_CDF1;
    if (tr_setting_is(options, "format", "cdf2")) return TR_CDF2;
    return tr_setting_is(options, "format", "netcdf4") ? TR_NETCDF4 : TR_CDF5;
}

static inline const char *tr_nc_format_name(tr_nc_format format) {
    return (const char *const[]){"", "CDF-1", "CDF-2", "", "netCDF-4", "CDF-5"}[format];
}

/* Whether the format is from before unsigned and 64-bit integers, and 64-bit sizes. */
static inline bool tr_nc_is_narrow(tr_nc_format format) { return format <= TR_CDF2; }

static inline const char *tr_nc_name_fault(const char *name, size_t length) {
    if (length == 0) return "it has an empty part";
    if (length > TR_NC_MAX_NAME) return "it is longer than 256 bytes";
    if (!tr_utf8_valid(name, length)) return "it is not UTF-8";
    unsigned char first = (unsigned char)name[0], letter = first | 0x20;
    if (first < 0x80 && first != '_' && (first < '0' || first > '9') &&
        (letter < 'a' || letter > 'z'))
        return "it must start with a letter, a digit or '_'";
    for (size_t i = 0; i < length; i++) {
        if (name[i] == '/') return "it contains '/'";
        if ((unsigned char)name[i] < ' ' || name[i] == 0x7f) return "it has a control character";
    }
    return name[length - 1] == ' ' ? "it ends with a space" : NULL;
}

/* `what` is "dimension" or "attribute". */
static inline tr_status tr_nc_check_name(const char *what, const char *name, tr_error *err) {
    const char *fault = tr_nc_name_fault(name, strlen(name));
    if (!fault) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "netCDF does not allow the %s name '%.300s': %s; rename it",
                   what, name, fault);
}

static inline tr_status tr_nc_check_path(tr_nc_format format, const char *path, tr_error *err) {
    for (const char *name = path + (*path == '/');; name++) {
        size_t length = strcspn(name, "/");
        if (name[length] && format != TR_NETCDF4)
            return tr_fail(err, TR_ERR_VALUE,
                           "'%s' is in a group, and %s has none; choose a name without '/' with "
                           "`as`, or use netCDF-4 (`backend: netcdf`) or hdf5",
                           path, tr_nc_format_name(format));
        const char *fault = tr_nc_name_fault(name, length);
        if (fault)
            return tr_fail(err, TR_ERR_VALUE,
                           "netCDF does not allow the name '%.300s': %s; choose another with `as`",
                           path, fault);
        name += length;
        if (!*name) return TR_OK;
    }
}

static inline bool tr_nc_is_wide(tr_kind kind) {
    return kind == TR_BYTE || (kind >= TR_INT64 && kind <= TR_UINT64);
}

static inline tr_status tr_nc_check_kind(tr_nc_format format, const char *name, tr_kind kind,
                                         tr_error *err) {
    const char *subject = *name ? name : "this variable";
    if (kind > TR_FLOAT64 && kind != TR_STRING)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' has the type %s, which cannot be stored in %s; write its parts as "
                       "separate variables, or use hdf5 or mpiio",
                       subject, tr_kind_name(kind), tr_nc_format_name(format));
    if (!tr_nc_is_narrow(format) || !tr_nc_is_wide(kind)) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' has the type %s, which %s lacks; " TR_NC_USE_WIDER
                   ", or store it as another `type`",
                   subject, tr_kind_name(kind), tr_nc_format_name(format));
}

/* The formats let one last variable be larger, but the order of variables should not matter. */
static inline tr_status tr_nc_check_variable(tr_nc_format format, const char *name, tr_kind kind,
                                             int64_t bytes, tr_error *err) {
    tr_status rc = *name ? tr_nc_check_path(format, name, err) : TR_OK;
    if (kind == TR_RECORD && format == TR_NETCDF4) return rc;
    if (rc == TR_OK) rc = tr_nc_check_kind(format, name, kind, err);
    int64_t limit = (INT64_C(1) << (format == TR_CDF1 ? 31 : 32)) - 4;
    if (rc != TR_OK || !tr_nc_is_narrow(format) || bytes <= limit) return rc;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' has %" PRId64 " bytes, and a variable in %s at most %" PRId64
                   "; " TR_NC_USE_WIDER,
                   *name ? name : "this variable", bytes, tr_nc_format_name(format), limit);
}

/* A plugin's check(). */
static inline tr_status tr_nc_check(const tr_setting *stream, const char *name, tr_kind kind,
                                    int64_t bytes, tr_error *err) {
    tr_nc_format format = tr_nc_format_chosen(tr_setting_at(stream, "options"));
    if (name) return tr_nc_check_variable(format, name, kind, bytes, err);
    const tr_setting *dimension = tr_setting_at(stream, "append.dimension");
    return dimension->given ? tr_nc_check_name("dimension", dimension->text, err) : TR_OK;
}

#endif
