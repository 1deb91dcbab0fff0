/* Other programs' virtual datasets. HDF5 reads a missing source as fill values without a word, and
 * cannot read a virtual dataset at all in a file that is open in parallel. */
#include "hdf5_common/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef ssize_t (*name_getter)(hid_t creation, size_t mapping, char *name, size_t size);

/* In a mapping's names "%%" is a percent sign, and "%b" makes `is_pattern`. */
static const char *source_name(h5_calls *calls, h5_file *file, name_getter get, hid_t creation,
                               size_t mapping, bool *is_pattern) {
    ssize_t length = get(creation, mapping, NULL, 0);
    char *name = h5_check(calls, length) ? h5_keep(calls, file, (size_t)length + 1, 1) : NULL;
    if (!name || !h5_check(calls, get(creation, mapping, name, (size_t)length + 1))) return NULL;
    char *to = name;
    for (const char *from = name; *from; from += from[0] == '%' && from[1] == '%' ? 2 : 1) {
        *is_pattern |= from[0] == '%' && from[1] == 'b';
        *to++ = *from;
    }
    *to = '\0';
    return name;
}

const char *h5_source_file(h5_calls *calls, h5_file *file, hid_t creation, size_t mapping) {
    return source_name(calls, file, H5Pget_virtual_filename, creation, mapping, &(bool){false});
}

static bool is_in(const char *directory, size_t length, const char *name, char *path) {
    return snprintf(path, PATH_MAX, "%.*s%s%s", (int)length, directory, length ? "/" : "", name) <
               PATH_MAX &&
           faccessat(AT_FDCWD, path, F_OK, 0) == 0;
}

static bool is_beside(const char *holder, const char *name, char *path) {
    const char *slash = strrchr(holder, '/');
    return is_in(holder, slash ? (size_t)(slash - holder) : 0, name, path);
}

/* Looks where HDF5 does, as H5Pset_virtual() describes. */
static bool find_source(const char *holder, const char *name, char *path) {
    static const char origin[] = "${ORIGIN}";
    if (strcmp(name, ".") == 0) return is_in("", 0, holder, path);
    if (*name == '/' && is_in("", 0, name, path)) return true;
    if (*name == '/') name = strrchr(name, '/') + 1;
    const char *list = getenv("HDF5_VDS_PREFIX");
    char other[PATH_MAX];
    if (list && strncmp(list, origin, strlen(origin)) == 0 &&
        snprintf(other, sizeof other, ".%s/%s", list + strlen(origin), name) < PATH_MAX &&
        is_beside(holder, other, path))
        return true;
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (is_in(list, length, name, path)) return true;
    }
    return is_beside(holder, name, path) || is_in("", 0, name, path) ||
           (realpath(holder, other) && is_beside(other, name, path));
}

static tr_status check_source(h5_file *file, const h5_dataset *dataset, hid_t creation,
                              size_t mapping, tr_error *err) {
    h5_calls calls = h5_begin(err, "read", dataset->name);
    bool is_pattern = false; /* Then the sources that exist say how large the dataset is. */
    const char *name =
        source_name(&calls, file, H5Pget_virtual_filename, creation, mapping, &is_pattern);
    const char *inner =
        source_name(&calls, file, H5Pget_virtual_dsetname, creation, mapping, &is_pattern);
    char holder[PATH_MAX], path[PATH_MAX];
    if (!name || !inner || is_pattern ||
        !h5_check(&calls, H5Fget_name(dataset->id, holder, sizeof holder)))
        return h5_end(&calls);
    bool found = find_source(holder, name, path);
    if (found) {
        hid_t access = h5_own(&calls, H5Pcreate(H5P_FILE_ACCESS));
        h5_set_locking(&calls, file, path, access);
        found = h5_exists(&calls, h5_own(&calls, H5Fopen(path, H5F_ACC_RDONLY, access)), inner);
    }
    if (!found)
        h5_refuse(
            &calls, TR_ERR_CORRUPT,
            "it is a virtual dataset, and its source '%s' in %s is missing; put that back, or "
            "point HDF5_VDS_PREFIX at it",
            inner, name);
    return h5_end(&calls);
}

static void reopen_alone(h5_calls *calls, h5_file *file, h5_dataset *dataset) {
    if (file->alone < 0) {
        hid_t access = h5_own(calls, H5Pcreate(H5P_FILE_ACCESS));
        h5_set_locking(calls, file, file->how.path, access);
        file->alone = H5Fopen(file->how.path, H5F_ACC_RDONLY, access);
    }
    hid_t id =
        h5_check(calls, file->alone) ? H5Dopen2(file->alone, dataset->name, H5P_DEFAULT) : -1;
    if (!h5_check(calls, id)) return;
    H5Dclose(dataset->id);
    dataset->id = id;
    dataset->independent = true;
}

tr_status h5_open_virtual(h5_file *file, h5_dataset *dataset, tr_error *err) {
    h5_calls calls = h5_begin(err, "read", dataset->name);
    hid_t creation = h5_own(&calls, H5Dget_create_plist(dataset->id));
    if (H5Pget_layout(creation) != H5D_VIRTUAL) return h5_end(&calls);
    size_t mappings = 0;
    int rank = 0, ranks = 1;
    h5_check(&calls, H5Pget_virtual_count(creation, &mappings));
    if (h5_is_parallel(file)) {
        MPI_Comm_rank(file->how.comm, &rank);
        MPI_Comm_size(file->how.comm, &ranks);
        reopen_alone(&calls, file, dataset);
    }
    for (size_t m = (size_t)rank; calls.status == TR_OK && m < mappings; m += (size_t)ranks)
        calls.status = check_source(file, dataset, creation, m, err);
    return h5_end(&calls);
}
