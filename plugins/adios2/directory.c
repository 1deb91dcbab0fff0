#include "adios2/directory.h"

#include "support/directory.h"

#include <string.h>

static bool is_numbered(const char *name, const char *stem) {
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && name[length] &&
           !name[length + strspn(name + length, "0123456789")];
}

static bool is_own(const char *name) {
    return is_numbered(name, "data.") || is_numbered(name, "md.") || is_numbered(name, "mmd.") ||
           strcmp(name, "md.idx") == 0 || strcmp(name, "profiling.json") == 0 ||
           strcmp(name, ".bpversion") == 0;
}

static const tr_directory_format format = {.name = "ADIOS2", .marker = "md.idx", .is_own = is_own};

tr_status tr_bp_check_replaceable(const char *path, tr_error *err) {
    return tr_directory_check_replaceable(&format, path, err);
}

tr_status tr_bp_rename(const char *from, const char *to, bool durable, tr_error *err) {
    return tr_directory_rename(&format, from, to, durable, err);
}

tr_status tr_bp_remove(const char *path, tr_error *err) {
    return tr_directory_remove(&format, path, err);
}
