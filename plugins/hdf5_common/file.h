/* An open HDF5 file, and what the backend's source files ask of one another. */
#ifndef TR_HDF5_FILE_H
#define TR_HDF5_FILE_H

#include "hdf5_common/calls.h"
#include "hdf5_common/connector.h"
#include "hdf5_common/driver.h"

enum { H5_FILTER_ZSTD = 32015 }; /* As registered with The HDF Group. */

typedef struct h5_dataset {
    char *name;
    hid_t id, memory_type;
    int64_t element_bytes;
    int ndims; /* Counts the record dimension. */
    hsize_t shape[TR_MAX_DIMS + 1];
    hsize_t chunk[TR_MAX_DIMS + 1]; /* All 0 unless it is chunked. */
    bool appended, filtered, has_fill;
    bool elsewhere; /* An external link leads to it, so its addresses are another file's. */
    bool widens;    /* It can grow, but not along its first dimension. */
    bool in_schema;
    bool plain;        /* Its bytes in the file are what memory, or the core's compressor, has. */
    bool independent;  /* Each rank reads it alone, since a collective read would hang or fail. */
    bool has_strings;  /* Of variable length, which are read into `element_bytes` each. */
    bool uncommitted;  /* Created since the last commit. */
    bool unnamed;      /* Its dimensions have yet to get their scales. */
    bool takes_chunks; /* The core reserves each of its chunks, though it has no filter. */
    /* Of a ragged variable, whose dataset is not `appended`: the rows of the record in hand. */
    bool ragged, is_stored; /* With the second, an earlier record has those rows already. */
    int64_t first_row, rows;
    /* Where the chunk lies that begins at `known_record`, when it holds several records. */
    int64_t known_record, known_offset;
} h5_dataset;

typedef struct h5_file {
    tr_open how; /* With its own copies of the strings. */
    hid_t id, driver, transfer, sentinel;
    hid_t
        contiguous; /* The creation list of datasets without chunks or a fill value; or negative. */
    hid_t alone;   /* The same file without MPI, for what parallel HDF5 cannot read; or negative. */
    bool released; /* It has no handles, as after the application has called H5close(). */
    bool journaled, defined;
    bool extended; /* The datasets have a record that is not committed. */
    bool left;     /* The last search for a dataset met an external link. */
    tr_hdf5_io io;
    hsize_t user_block_bytes;

    h5_dataset **datasets; /* Every one that is open. */
    size_t dataset_count;
    h5_dataset **variables; /* By number. */
    size_t variable_capacity;

    tr_extent *extents;
    size_t extent_capacity;
    void *zeros; /* Address space for the driver's placeholder; never touched. */
    size_t zero_bytes;
    /* Optional. Called when records are dropped, to change what goes with them in that commit. */
    tr_status (*on_rewind)(struct h5_file *file, tr_error *err);
    struct h5_scale *scales; /* Those whose names are known. */
    struct h5_block *blocks; /* Memory that lasts until the file is closed. */
} h5_file;

static inline bool h5_is_parallel(const h5_file *file) { return file->how.comm != MPI_COMM_NULL; }

/* The name of the record dimension that a write gives the variable, or NULL. */
static inline const char *h5_record_dimension(const h5_file *file, const tr_variable *variable) {
    return variable->flags & (TR_VARIABLE_FIXED | TR_VARIABLE_RAGGED) ? NULL
                                                                      : file->how.record_dimension;
}

/* Whether writes go to a new record of the dataset. */
static inline bool h5_appends(const h5_file *file, const h5_dataset *dataset) {
    return file->how.record_dimension && dataset->appended;
}

/* file.c */
void h5_describe(char *text, size_t size);
tr_status h5_open(const tr_open *how, void **file, tr_error *err);
tr_status h5_close(void *file, tr_error *err);
tr_status h5_commit(void *file, tr_error *err);
/* For a caller that has another library change the file first: open only its journal. */
tr_status h5_open_journal(const tr_open *how, h5_file **file, tr_error *err);
/* Open and close HDF5's handles. Neither commits the journal, as h5_flush() does. */
tr_status h5_attach(h5_file *file, tr_error *err);
tr_status h5_detach(h5_file *file, tr_error *err);
tr_status h5_flush(h5_file *file, tr_error *err);
/* Turn locking off in `access`, for reading `path`, if it is not wanted or not possible. */
void h5_set_locking(h5_calls *calls, const h5_file *file, const char *path, hid_t access);
/* Open the file anew if the application has closed the library. */
tr_status h5_revive(h5_file *file, tr_error *err);
/* Drop the surplus records for good. With a journal, what was defined is taken back first. */
tr_status h5_rewind(h5_file *file, tr_error *err);
/* HDF5 takes what it could not read for damage. This gives the system's reason in its place. */
tr_status h5_cause(const h5_file *file, tr_status status, tr_error *err);
void *h5_keep(h5_calls *calls, h5_file *file, size_t count, size_t item_bytes);
const char *h5_keep_text(h5_calls *calls, h5_file *file, const char *text);

/* datasets.c */
tr_status h5_define(void *file, const tr_schema *schema, tr_error *err);
tr_status h5_inquire(void *file, const char *name, size_t variable, tr_stored *stored,
                     tr_error *err);
/* Take `id` over; the caller describes the dataset. Collective, and NULL on all ranks or none. */
h5_dataset *h5_adopt(h5_calls *calls, h5_file *file, const char *name, hid_t id);
void h5_read_layout(h5_calls *calls, h5_dataset *dataset);
/* Make it the core's number `variable`. */
void h5_number(h5_calls *calls, h5_file *file, size_t variable, h5_dataset *dataset);
/* Whether a dataset with these settings has a filter. */
static inline bool h5_filters(const tr_compression *compress) {
    return (compress->codec && compress->codec != TR_CODEC_STORED) || compress->checksum;
}
void h5_set_filters(h5_calls *calls, hid_t creation, const tr_compression *compress);
/* Whether chunks that the core compresses for `variable` are what the dataset expects. */
bool h5_same_filters(h5_calls *calls, const h5_dataset *dataset, const tr_variable *variable);
/* Create a variable's dataset, which `creation` lays out, with its attributes and labels. */
hid_t h5_create_dataset(h5_calls *calls, const h5_file *file, const tr_variable *variable,
                        int64_t records, hid_t creation);
void h5_dataset_free(h5_dataset *dataset, bool released);

/* records.c */
void h5_mark_appended(h5_calls *calls, hid_t dataset);
bool h5_is_marked(hid_t dataset);
tr_status h5_count_records(void *file, int64_t *records, tr_error *err);
/* Open every appended dataset. */
tr_status h5_open_appended(h5_file *file, tr_error *err);
/* Whether one of them has more records than are to be kept. */
bool h5_has_surplus(const h5_file *file);
/* Give them all this many records. */
tr_status h5_set_records(h5_file *file, int64_t records, tr_error *err);
/* Add one record to them all. What is not going to be written reads as zeros, or as the fill. */
tr_status h5_begin_record(h5_file *file, tr_error *err);

/* ragged.c */
h5_dataset *h5_create_ragged(h5_calls *calls, h5_file *file, const tr_variable *variable);
void h5_check_ragged(h5_calls *calls, h5_dataset *dataset, const tr_variable *variable, hid_t type);
/* Make room at its end for the record in hand. */
void h5_add_rows(h5_calls *calls, h5_file *file, h5_dataset *dataset, int64_t rows);

/* types.c: the handles belong to the caller. */
hid_t h5_type_of(const tr_type *type);
/* The nearest type that the core knows, and HDF5's description of that. NULL if there is none. */
const tr_type *h5_type_from(h5_calls *calls, h5_file *file, hid_t stored, hid_t *memory);

/* attributes.c */
tr_status h5_write_attributes(const h5_file *file, hid_t object, const tr_attribute *attributes,
                              size_t count, tr_error *err);
/* Those of the file, whose names may lead to other objects. */
tr_status h5_write_file_attributes(const h5_file *file, const tr_schema *schema, tr_error *err);
/* Create or replace an attribute. */
void h5_put_attribute(h5_calls *calls, hid_t object, const char *name, hid_t type, hid_t space,
                      const void *data);
/* A string of variable length, which `calls` owns. */
hid_t h5_text_type(h5_calls *calls, H5T_cset_t characters);
/* All but those that name its dimensions. */
void h5_drop_attributes(h5_calls *calls, hid_t object);
tr_status h5_read_attribute(void *file, const char *object, const char *name,
                            tr_attribute *attribute, tr_error *err);

/* dimensions.c */
tr_status h5_write_labels(hid_t dataset, const char *record_dimension, const tr_variable *variable,
                          tr_error *err);
/* Each dimension's label, or else the name of its scale. The others are left as they are. */
tr_status h5_read_dimensions(h5_file *file, const h5_dataset *dataset, const char **names,
                             tr_error *err);

bool h5_names_dimensions(const char *attribute);
/* Whether the one dimension of a dataset has no label, or this one. */
bool h5_may_be_labelled(hid_t dataset, const char *label);

/* scales.c */
/* Give the new datasets of a schema that names dimensions their dimension scales. */
tr_status h5_attach_scales(h5_file *file, const tr_schema *schema, tr_error *err);
/* Whether it is the scale of a dimension without a coordinate variable, and so has no values. */
bool h5_is_placeholder(hid_t dataset);
/* Move such a scale out of the way of a new dataset called `name`. */
tr_status h5_free_name(const h5_file *file, const char *name, tr_error *err);
/* Take a dataset's name from it, and leave no reference that leads nowhere. */
tr_status h5_unlink(const h5_file *file, const h5_dataset *dataset, tr_error *err);

/* locate.c */
tr_status h5_locate(void *file, size_t variable, int64_t record, tr_location *location,
                    tr_error *err);
tr_status h5_reserve(void *file, size_t variable, const int64_t *start, int64_t bytes,
                     int64_t *offset, tr_error *err);

/* chunks.c: the location stays unknown unless the core can decode every chunk that there is. */
void h5_locate_compressed(h5_calls *calls, h5_file *file, const h5_dataset *dataset, int64_t record,
                          tr_location *location);

/* transfer.c */
tr_status h5_write(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status h5_read(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
/* Select boxes in `space`, behind `records` records from `record` on unless that is negative.
 * Returns how many elements the boxes hold. */
int64_t h5_select(h5_calls *calls, hid_t space, int64_t record, int64_t records, int ndims,
                  size_t count, const int64_t *starts, const int64_t *sizes);

/* index.c */
/* In the names of a mapping, HDF5 takes "%" for a pattern. The caller frees the copy. */
char *h5_escaped(h5_calls *calls, const char *text);
tr_status h5_write_index(const tr_open *how, const tr_schema *schema, const tr_parts *parts,
                         tr_error *err);
/* The parts of a virtual dataset that Tailrace made; none for any other dataset. */
tr_status h5_read_parts(h5_file *file, const h5_dataset *dataset, tr_parts *parts, tr_error *err);

/* The name of the file that a mapping reads, as it is stored but for its escapes. */
const char *h5_source_file(h5_calls *calls, h5_file *file, hid_t creation, size_t mapping);

/* virtual.c: prepare to read another program's virtual dataset, if it is one. */
tr_status h5_open_virtual(h5_file *file, h5_dataset *dataset, tr_error *err);

/* strings.c: datasets of strings of variable length. */
/* The type that holds the longest. */
const tr_type *h5_measure_strings(h5_calls *calls, h5_file *file, h5_dataset *dataset,
                                  hid_t stored);
/* Read `count` of them, selected in the two spaces. */
void h5_read_strings(h5_calls *calls, const h5_dataset *dataset, hid_t memory, hid_t space,
                     int64_t count, char *data);

/* zstd_filter.c: let HDF5 use zstd, unless it has a filter for that already. */
void h5_provide_zstd(void);

#endif
