/* The names of dimensions. HDF5's high-level library keeps labels and scales in attributes, which
 * its "Dimension Scale Specification" lays down. */
#include "hdf5_common/references.h"

#include "support/dimensions.h"

#include <limits.h>
#include <string.h>

static const char LABELS[] = "DIMENSION_LABELS";

typedef struct h5_scale {
    struct h5_scale *next;
    hobj_ref_t reference;
    const char *name;
} h5_scale;

tr_status h5_write_labels(hid_t dataset, const char *record_dimension, const tr_variable *variable,
                          tr_error *err) {
    if (!record_dimension && !variable->dimensions) return TR_OK;
    const char *labels[TR_MAX_DIMS + 1] = {record_dimension};
    int64_t count = record_dimension != NULL;
    for (int d = 0; d < variable->rank; d++)
        labels[count++] = variable->dimensions ? variable->dimensions[d] : "";
    h5_calls calls = h5_begin(err, "name the dimensions of", variable->name);
    h5_put_attribute(&calls, dataset, LABELS, h5_text_type(&calls, H5T_CSET_ASCII),
                     h5_own(&calls, h5_space(-1, 1, &count)), (const void *)labels);
    return h5_end(&calls);
}

bool h5_names_dimensions(const char *attribute) {
    static const char *const names[] = {LABELS, H5_SCALES, H5_USERS, H5_CLASS, H5_NAME};
    for (size_t i = 0; i < TR_COUNT(names); i++)
        if (strcmp(attribute, names[i]) == 0) return true;
    return false;
}

/* Negative unless the dataset has this attribute, with a value for each dimension. */
static hid_t open_list(h5_calls *calls, const h5_dataset *dataset, const char *name) {
    if (!h5_found(calls, H5Aexists(dataset->id, name))) return H5I_INVALID_HID;
    hid_t id = h5_own(calls, H5Aopen(dataset->id, name, H5P_DEFAULT));
    hssize_t count = H5Sget_simple_extent_npoints(h5_own(calls, H5Aget_space(id)));
    return count == dataset->ndims ? id : H5I_INVALID_HID;
}

/* The caller frees them with H5free_memory(). */
static void fetch_labels(h5_calls *calls, const h5_dataset *dataset, char **labels) {
    hid_t id = open_list(calls, dataset, LABELS);
    if (id < 0) return;
    hid_t stored = h5_own(calls, H5Aget_type(id));
    if (H5Tis_variable_str(stored) > 0)
        h5_check(calls, H5Aread(id, h5_text_type(calls, H5Tget_cset(stored)), (void *)labels));
}

bool h5_may_be_labelled(hid_t dataset, const char *label) {
    tr_error ignored;
    h5_calls calls = h5_begin(&ignored, "read a label", NULL);
    char *found = NULL;
    fetch_labels(&calls, &(h5_dataset){.id = dataset, .ndims = 1}, &found);
    bool may = !found || !*found || strcmp(found, label) == 0;
    H5free_memory(found);
    return h5_end(&calls) == TR_OK && may;
}

static void read_labels(h5_calls *calls, h5_file *file, const h5_dataset *dataset,
                        const char **names) {
    char *labels[TR_MAX_DIMS + 1] = {0};
    fetch_labels(calls, dataset, labels);
    for (int d = 0; d < dataset->ndims; d++) {
        if (labels[d] && labels[d][0])
            names[d] = h5_keep_text(calls, file, labels[d]);
        else if (names[d] && tr_dimension_is_unnamed(names[d]))
            names[d] = NULL;
        H5free_memory(labels[d]);
    }
}

/* HDF5 searches the whole file for the name, so it is asked once. NULL if the scale is gone. */
static const char *scale_name(h5_calls *calls, h5_file *file, hobj_ref_t reference) {
    for (const h5_scale *scale = file->scales; scale; scale = scale->next)
        if (scale->reference == reference) return scale->name;
    char path[PATH_MAX] = "";
    if (H5Rget_name(file->id, H5R_OBJECT, &reference, path, sizeof path) <= 0) return NULL;
    const char *slash = strrchr(path, '/');
    const char *name = h5_keep_text(calls, file, slash ? slash + 1 : path);
    h5_scale *scale = h5_keep(calls, file, 1, sizeof *scale);
    if (scale) *scale = (h5_scale){file->scales, reference, name};
    if (scale) file->scales = scale;
    return name;
}

static void read_scales(h5_calls *calls, h5_file *file, const h5_dataset *dataset,
                        const char **names) {
    /* A reference is an address, and means nothing in another file. */
    hobj_ref_t scales[TR_MAX_DIMS + 1];
    if (dataset->elsewhere || h5_read_scales(calls, dataset->id, scales) != dataset->ndims) return;
    for (int d = 0; d < dataset->ndims; d++)
        if (scales[d]) names[d] = scale_name(calls, file, scales[d]);
}

tr_status h5_read_dimensions(h5_file *file, const h5_dataset *dataset, const char **names,
                             tr_error *err) {
    h5_calls calls = h5_begin(err, "read the dimensions of", dataset->name);
    read_scales(&calls, file, dataset, names);
    /* The labels are the names as they were given, also where a scale has had to take another. */
    read_labels(&calls, file, dataset, names);
    return h5_end(&calls);
}
