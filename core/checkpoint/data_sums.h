/* The checksums of a global level's files, from the bytes that the ranks have moved. Only the
 * format's own structures, which lie between the data, are read for them. */
#ifndef TR_CHECKPOINT_DATA_SUMS_H
#define TR_CHECKPOINT_DATA_SUMS_H

#include "checkpoint/manifest.h"
#include "comm/group.h"
#include "file/checksum.h"

/* A writer's tr_file_settings.published. It leaves the files whose checksums it could take in a
 * manifest beside them, TR_CHECKSUMS_NAME. That is how they come from the servers too. */
void tr_data_sums_publish(const tr_group *group, tr_data_checksum *checksum, const char *path,
                          bool split, const char *own);

/* Collective, after a read of the checkpoint's file at `path`, whose structure is verified. Whether
 * the read has shown all the rest to be sound. It has not if something was damaged, but also if not
 * all was read on the direct path. */
bool tr_data_sums_confirm(const tr_group *group, tr_data_checksum *checksum, const char *path,
                          const tr_manifest *manifest);

#endif
