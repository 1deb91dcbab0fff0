/* Classic files: where their variables lie, and growing their header without risk to their data. */
#include "dataset/dataset.h"

#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Room for later attributes, and the alignment of the first variable. */
enum { SPARE_BYTES = 4096, LEAST_ALIGNMENT = 4 };

static tr_status read_header(pio_dataset *set, tr_error *err) {
    if (set->header.places) return TR_OK;
    int fd = open(set->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return tr_fail_system(err, errno, "open", "the file");
    tr_pool_free(&set->pool);
    tr_status rc = tr_nc_read_header(fd, &set->pool, &set->header, err);
    close(fd);
    if (rc != TR_OK) set->header.places = NULL;
    return rc;
}

static int64_t padded(size_t bytes) { return ((int64_t)bytes + 3) / 4 * 4; }

/* These two follow the specification of the format. `count` is the size of a count there. */
static int64_t attributes_bytes(int id, int varid, int64_t count) {
    int64_t bytes = 4 + count;
    char name[NC_MAX_NAME + 1];
    for (int i = 0; nc_inq_attname(id, varid, i, name) == NC_NOERR; i++) {
        nc_type type = NC_CHAR;
        size_t length = 0;
        nc_inq_att(id, varid, name, &type, &length);
        bytes +=
            2 * count + 4 + padded(strlen(name)) + padded(length * (size_t)tr_nc_type(type)->bytes);
    }
    return bytes;
}

static int64_t header_bytes(int id, tr_nc_format format) {
    int64_t count = format == TR_CDF5 ? 8 : 4, offset = format == TR_CDF1 ? 4 : 8;
    int64_t bytes = 4 + count + 2 * (4 + count) + attributes_bytes(id, NC_GLOBAL, count);
    char name[NC_MAX_NAME + 1];
    for (int i = 0; nc_inq_dimname(id, i, name) == NC_NOERR; i++)
        bytes += 2 * count + padded(strlen(name));
    for (int i = 0, ndims; nc_inq_var(id, i, name, NULL, &ndims, NULL, NULL) == NC_NOERR; i++)
        bytes += (3 + ndims) * count + 4 + offset + padded(strlen(name)) +
                 attributes_bytes(id, i, count);
    return bytes;
}

static int copy_file(const char *from, const char *to) {
    struct stat facts = {0};
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int copy = source < 0 || fstat(source, &facts) != 0
                   ? -1
                   : open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, facts.st_mode & 0777);
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0) sent = sendfile(copy, source, NULL, INT_MAX);
    int code = sent < 0 || fsync(copy) != 0 ? errno : 0;
    if (copy >= 0 && close(copy) != 0 && !code) code = errno;
    if (source >= 0) close(source);
    return code;
}

/* netCDF-C moves the data within the file that it has open. So for that time a copy has the file's
 * name, and the file itself another. */
static int move_data(pio_dataset *set) {
    char aside[PATH_MAX + 16], copy[sizeof aside];
    (void)snprintf(aside, sizeof aside, "%s.partial", set->path);
    (void)snprintf(copy, sizeof copy, "%s.copy.partial", set->path);
    unlink(aside);
    int status = copy_file(set->path, copy);
    if (!status && link(set->path, aside) != 0 && rename(set->path, aside) != 0) status = errno;
    if (!status && rename(copy, set->path) != 0) status = errno;
    if (status) {
        (void)rename(aside, set->path);
        unlink(aside);
        unlink(copy);
        return status;
    }
    status = nc__enddef(set->id, SPARE_BYTES, SPARE_BYTES, 0, LEAST_ALIGNMENT);
    if (!status) status = pio_dataset_release(set);
    if (!status) status = pio_stored(tr_publish(aside, set->path, true, &set->failure));
    if (!status) return status;
    /* The copy is the file from now on. */
    if (set->id >= 0) nc_abort(set->id);
    set->id = -1;
    unlink(aside);
    return status;
}

int pio_classic_enddef(pio_dataset *set, bool grows) {
    if (!set->has_data) return nc__enddef(set->id, SPARE_BYTES, SPARE_BYTES, 0, LEAST_ALIGNMENT);
    set->header.places = NULL;
    if (read_header(set, &set->failure) != TR_OK) return NC_EIO;
    const tr_nc_header *old = &set->header;
    bool fits = old->variable_count == 0 || header_bytes(set->id, old->format) <= old->data_offset;
    bool has_records = old->records > 0 && old->record_variables > 0;
    if (!fits || (grows && has_records)) return move_data(set);
    return nc__enddef(set->id, old->variable_count ? 0 : SPARE_BYTES, LEAST_ALIGNMENT, 0,
                      LEAST_ALIGNMENT);
}

static int64_t end_of_records(const tr_nc_header *header, int64_t records) {
    int64_t first = INT64_MAX;
    for (int64_t v = 0; v < header->variable_count; v++)
        if (header->places[v].is_record && header->places[v].offset < first)
            first = header->places[v].offset;
    return first + records * header->record_bytes;
}

tr_status pio_classic_prepare(pio_dataset *set, bool writing, tr_error *err) {
    tr_status rc = read_header(set, err);
    tr_nc_header *header = &set->header;
    if (rc != TR_OK || !writing || set->records <= header->records || !header->record_variables)
        return rc;
    int64_t bytes = end_of_records(header, set->records);
    int fd = open(set->path, O_WRONLY | O_CLOEXEC);
    int code = fd < 0 ? errno : tr_file_extend(fd, bytes, false);
    if (!code) code = tr_nc_write_record_count(fd, header->format, set->records);
    if (fd >= 0 && close(fd) != 0 && !code) code = errno;
    if (code) return tr_fail_system(err, code, "add a record to", "the file");
    header->records = set->records;
    if (header->file_bytes < bytes) header->file_bytes = bytes;
    return TR_OK;
}

tr_status pio_classic_locate(pio_dataset *set, const pio_slab *slab, bool writing,
                             tr_location *location, tr_error *err) {
    static _Thread_local tr_extent extent;
    const tr_nc_place *place = &set->header.places[slab->varid];
    int64_t size = tr_element_count(slab->array_ndims, slab->shape);
    int64_t step =
        place->is_record ? set->header.record_bytes : size * tr_nc_type(slab->type)->bytes;
    extent = (tr_extent){0, size, place->offset + slab->frame * step};
    *location = (tr_location){.known = slab->is_whole && (slab->has_frame || !place->is_record),
                              .swapped = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                              .count = 1,
                              .extents = &extent};
    return writing ? TR_OK : tr_nc_check_length(&set->header, slab->varid, err);
}
