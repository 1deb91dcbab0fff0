/* The records of an appended file: which datasets have them, and how many there are. */
#include "hdf5_common/file.h"

#include <sys/mman.h>

/* Tells Tailrace's records from another program's growing dataset. Its value is a version. */
static const char MARK[] = "tailrace_records";

void h5_mark_appended(h5_calls *calls, hid_t dataset) {
    hid_t space = h5_own(calls, H5Screate(H5S_SCALAR));
    hid_t mark =
        h5_own(calls, H5Acreate2(dataset, MARK, H5T_STD_I8LE, space, H5P_DEFAULT, H5P_DEFAULT));
    h5_check(calls, H5Awrite(mark, H5T_NATIVE_INT, &(int){1}));
}

bool h5_is_marked(hid_t dataset) { return H5Aexists(dataset, MARK) > 0; }

typedef struct visit {
    h5_file *file;
    tr_error *err;
    tr_status status;
} visit;

static herr_t open_if_appended(hid_t group, const char *name, const H5L_info_t *link,
                               void *context) {
    visit *v = context;
    if (link->type != H5L_TYPE_HARD) return 0;
    h5_calls calls = h5_begin(v->err, "open", name);
    hid_t object = h5_own(&calls, H5Oopen(group, name, H5P_DEFAULT));
    h5_dataset seen = {.id = object};
    if (H5Iget_type(object) == H5I_DATASET && h5_is_marked(object)) h5_read_layout(&calls, &seen);
    h5_dataset *dataset =
        seen.appended ? h5_adopt(&calls, v->file, name, H5Dopen2(group, name, H5P_DEFAULT)) : NULL;
    if (dataset) h5_read_layout(&calls, dataset);
    v->status = h5_end(&calls);
    return v->status == TR_OK ? 0 : -1;
}

tr_status h5_open_appended(h5_file *file, tr_error *err) {
    visit v = {file, err, TR_OK};
    herr_t result = H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, open_if_appended, &v);
    h5_calls calls = h5_begin(err, "list the datasets", NULL);
    if (v.status == TR_OK) h5_check(&calls, result);
    return v.status == TR_OK ? h5_end(&calls) : v.status;
}

tr_status h5_count_records(void *handle, int64_t *records, tr_error *err) {
    h5_file *file = handle;
    size_t first = file->dataset_count;
    tr_status rc = h5_open_appended(file, err);
    *records = 0;
    for (size_t i = first; rc == TR_OK && i < file->dataset_count; i++)
        if (i == first || (int64_t)file->datasets[i]->shape[0] < *records)
            *records = (int64_t)file->datasets[i]->shape[0];
    return rc;
}

bool h5_has_surplus(const h5_file *file) {
    for (size_t i = 0; file->how.record_dimension && i < file->dataset_count; i++)
        if (file->datasets[i]->appended && (int64_t)file->datasets[i]->shape[0] > file->how.records)
            return true;
    return false;
}

tr_status h5_set_records(h5_file *file, int64_t records, tr_error *err) {
    h5_calls calls = h5_begin(err, "extend", NULL);
    /* A dataset that parallel HDF5 made is filled as it grows. Held back until the commit, that
     * fill would cover the record. */
    file->io.writes_data = records > file->how.records;
    for (size_t i = 0; i < file->dataset_count; i++) {
        h5_dataset *dataset = file->datasets[i];
        if (!dataset->appended || dataset->shape[0] == (hsize_t)records) continue;
        calls.name = dataset->name;
        if (!dataset->chunk[0]) {
            h5_refuse(&calls, TR_ERR_VALUE,
                      "it is split into parts; set `files` as it was, or append to a new file");
            break;
        }
        dataset->shape[0] = (hsize_t)records;
        h5_check(&calls, H5Dset_extent(dataset->id, dataset->shape));
    }
    file->io.writes_data = false;
    return h5_end(&calls);
}

static tr_status blank(h5_file *file, const h5_dataset *dataset, int64_t record, tr_error *err) {
    h5_calls calls = h5_begin(err, "clear a record of", dataset->name);
    hid_t type = h5_own(&calls, H5Dget_type(dataset->id));
    hid_t space = h5_own(&calls, H5Dget_space(dataset->id));
    int64_t starts[TR_MAX_DIMS] = {0}, sizes[TR_MAX_DIMS];
    size_t bytes = H5Tget_size(type);
    for (int d = 1; d < dataset->ndims; d++) {
        sizes[d - 1] = (int64_t)dataset->shape[d];
        bytes *= dataset->shape[d];
    }
    if (bytes == 0) return h5_end(&calls);
    int rank = 0;
    if (h5_is_parallel(file)) MPI_Comm_rank(file->how.comm, &rank);
    void *zeros = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED) h5_refuse(&calls, TR_ERR_MEMORY, "out of address space");
    bool writes = rank == 0 && zeros != MAP_FAILED;
    hid_t memory = h5_own(&calls, h5_space(-1, dataset->ndims - 1, sizes));
    if (!writes) h5_check(&calls, H5Sselect_none(memory));
    h5_select(&calls, space, record, 1, dataset->ndims - 1, writes, starts, sizes);
    file->io.writes_data = true;
    h5_check(&calls, H5Dwrite(dataset->id, type, memory, space, file->transfer, zeros));
    file->io.writes_data = false;
    if (zeros != MAP_FAILED) munmap(zeros, bytes);
    return tr_agree(file->how.comm, h5_end(&calls), err);
}

/* A record that has room in the file, and that HDF5 does not fill, would show what was there
 * before: an append that failed, or records that a restart dropped. */
static tr_status blank_unwritten(h5_file *file, const h5_dataset *dataset, tr_error *err) {
    int64_t now = file->how.records, first = now, together = (int64_t)dataset->chunk[0];
    if (!dataset->appended || dataset->filtered || dataset->has_fill ||
        (file->journaled && together == 1))
        return TR_OK;
    if (dataset->uncommitted) first = file->journaled ? now - now % together : 0;
    tr_status rc = TR_OK;
    for (int64_t record = first; rc == TR_OK && record < now + !dataset->in_schema; record++)
        rc = blank(file, dataset, record, err);
    return rc;
}

tr_status h5_begin_record(h5_file *file, tr_error *err) {
    file->extended = true;
    tr_status rc = tr_agree(file->how.comm, h5_set_records(file, file->how.records + 1, err), err);
    for (size_t i = 0; rc == TR_OK && i < file->dataset_count; i++)
        rc = blank_unwritten(file, file->datasets[i], err);
    return rc;
}
