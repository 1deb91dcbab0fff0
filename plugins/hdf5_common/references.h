/* The references between datasets and their dimension scales, as HDF5's "Dimension Scale
 * Specification" lays them down. H5DSattach_scale() would rewrite a scale's list for each dataset.
 */
#ifndef TR_HDF5_REFERENCES_H
#define TR_HDF5_REFERENCES_H

#include "hdf5_common/file.h"

#define H5_CLASS "CLASS"
#define H5_NAME "NAME"
#define H5_SCALES "DIMENSION_LIST"
#define H5_USERS "REFERENCE_LIST"

/* A dimension of a dataset, which uses a scale. */
typedef struct h5_use {
    hobj_ref_t dataset;
    int dimension;
} h5_use;

/* An attribute holds 64 KiB. Readers find a dataset's scales without the scale's own list. */
enum { H5_MOST_USES = 64000 / sizeof(h5_use) };

typedef struct h5_uses {
    h5_use *items; /* From malloc(). */
    size_t count;
} h5_uses;

hobj_ref_t h5_reference(h5_calls *calls, hid_t object);
void h5_uses_add(h5_calls *calls, h5_uses *uses, h5_use use);

/* A dataset's first scale for each dimension, or 0. Reading returns how many dimensions it has. */
int h5_read_scales(h5_calls *calls, hid_t dataset, hobj_ref_t *scales);
void h5_write_scales(h5_calls *calls, hid_t dataset, int ndims, hobj_ref_t *scales);

/* A scale's list of what uses it. Reading adds to `uses`. */
void h5_read_uses(h5_calls *calls, hid_t scale, h5_uses *uses);
void h5_write_uses(h5_calls *calls, hid_t scale, const h5_uses *uses);

/* Make a dataset a scale, whose NAME is `name`. */
void h5_mark_scale(h5_calls *calls, hid_t dataset, const char *name);

#endif
