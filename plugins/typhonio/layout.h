/* How a variable becomes TyphonIO's objects. docs/sionlib-typhonio.md gives the layout. */
#ifndef TR_TYPHONIO_LAYOUT_H
#define TR_TYPHONIO_LAYOUT_H

#include "blocks_common/boxes.h"
#include "typhonio/library.h"

/* The state of the variables without records, the group of a state's scalars, and the variable
 * that holds its description. */
#define TIO_ONCE "once"
#define TIO_SCALARS "scalars"
#define TIO_DESCRIPTION "tailrace"

enum { TIO_RECORD_ONCE = -1 };

typedef struct tio_name {
    char text[TIO_STRLEN];
} tio_name;

tio_name tio_state_name(int64_t record);

/* TyphonIO has only plain numbers, on meshes of at most three dimensions. So the parts of a string
 * or a complex number lengthen the fastest dimension, and the slowest ones are taken as one. This
 * folding keeps the values in their order. */
typedef struct tio_folding {
    int given_ndims;
    const int64_t *given_shape;
    int64_t parts; /* Numbers in an element. */
    TIO_Data_t type;
    int64_t number_bytes;
    int ndims;
    int64_t shape[3];
} tio_folding;

tio_folding tio_fold(const tr_type *type, int ndims, const int64_t *shape);

/* These return false when memory runs out. */
bool tio_fold_box(const tio_folding *folding, const int64_t *start, const int64_t *size,
                  tr_boxes *folded);
/* Fold boxes, and cut them into chunks that a reader can hold. */
bool tio_make_chunks(const tio_folding *folding, const tr_boxes *boxes, tr_boxes *chunks);

/* Where the values of a quantity, or of a scalar, begin in the file; -1 if they are not in one
 * piece. `owner` is the name of its mesh, or NULL for a scalar. */
int64_t tio_offset_of(const tio_handle *file, int64_t record, const char *owner, const char *name);

#endif
