/* What a container holds. Each task has its values, variable after variable and box after box.
 * Task 0 then has the index: the description, the table of boxes, and a footer.
 * docs/sionlib-typhonio.md gives the layout. */
#ifndef TR_SIONLIB_INDEX_H
#define TR_SIONLIB_INDEX_H

#include "blocks_common/gather.h"
#include "raw_common/description.h"

typedef struct sionlib_footer {
    int64_t description_bytes, table_bytes;
    char magic[8];
} sionlib_footer;

/* Zeroed, it is empty. */
typedef struct sionlib_index {
    tr_raw_description description;
    int tasks;
    tr_decomposition *decompositions; /* One for each variable of the description. */
} sionlib_index;

/* The caller frees the bytes. */
tr_status sionlib_index_print(const sionlib_index *index, char **bytes, size_t *count,
                              tr_error *err);
/* The length of the index that ends in `footer`, within a task of `task_bytes`. */
tr_status sionlib_index_length(const sionlib_footer *footer, int64_t task_bytes, int64_t *length,
                               tr_error *err);
/* `index->tasks` must be set. The bytes may be damaged, so every number is checked. */
tr_status sionlib_index_parse(const char *bytes, size_t count, sionlib_index *index, tr_error *err);
void sionlib_index_free(sionlib_index *index);

#endif
