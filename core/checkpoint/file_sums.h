/* The checksums of a global checkpoint's files, from reading them. Nothing here uses MPI. */
#ifndef TR_CHECKPOINT_FILE_SUMS_H
#define TR_CHECKPOINT_FILE_SUMS_H

#include "checkpoint/file.h"

/* The work is dealt in blocks to `shares` ranks. */
typedef struct tr_sum_share {
    int share, shares;
    bool structure_only;
} tr_sum_share;

/* Add this share to one sum for each of the manifest's files, and check the sizes of those that it
 * touches. The shares of version 1 combine by addition, and later ones by exclusive or. */
tr_status tr_files_sum(const char *folder, const tr_manifest *manifest, tr_sum_share share,
                       uint64_t *sums, tr_error *err);
/* The checksum of file `number`, from all the shares of its sum. */
uint64_t tr_file_checksum(const tr_manifest *manifest, size_t number, uint64_t sum);

/* Add the terms of an open file's range. See filter/crc.h. */
tr_status tr_file_add_terms(tr_stored_file *file, tr_range range, uint64_t *terms, tr_error *err);

#endif
