#include "storage/path.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

tr_status tr_path_printf(tr_path *path, tr_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (length >= 0 && (size_t)length < sizeof path->text) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "the path %.80s... is too long; shorten it", path->text);
}

const char *tr_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void tr_path_directory(const char *path, tr_path *directory) {
    int length = (int)(tr_path_name(path) - path);
    while (length > 1 && path[length - 1] == '/') length--;
    (void)snprintf(directory->text, sizeof directory->text, "%.*s", length ? length : 1,
                   length ? path : ".");
}

tr_status tr_follow_links(const char *start, tr_path *path, tr_error *err) {
    enum { MOST_LINKS = 40 };
    tr_status rc = tr_path_printf(path, err, "%s", start);
    for (int links = 0; rc == TR_OK && links < MOST_LINKS; links++) {
        tr_path from = *path, target;
        int length = (int)readlink(from.text, target.text, sizeof target.text);
        if (length <= 0) return TR_OK;
        while (length > 1 && target.text[length - 1] == '/') length--;
        int directory = target.text[0] == '/' ? 0 : (int)(tr_path_name(from.text) - from.text);
        rc = tr_path_printf(path, err, "%.*s%.*s", directory, from.text, length, target.text);
    }
    return rc == TR_OK ? tr_fail_system(err, ELOOP, "create", start) : rc;
}
