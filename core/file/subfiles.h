/* Subfiling. Aggregator k keeps its tiles of every variable, one after another as a 1-D variable,
 * in FILE.parts/GENERATION-k.EXT. FILE is an index over them, and is renamed last: until then
 * readers see the old generation whole.
 *
 * An append replaces the index, to raise its count of records. If there are many tiles, their list
 * is therefore written once, as a *table*: an index of more records than there will ever be. FILE
 * then only presents the table's first records. */
#ifndef TR_FILE_SUBFILES_H
#define TR_FILE_SUBFILES_H

#include "file/output.h"

/* Collective, once the output has its mode. Set its generation and its tiles. */
tr_status tr_subfiles_open(tr_output *output, const tr_request *request, tr_error *err);

/* The functions below are local. */

/* Whether the request suits the tiles of the open output. */
tr_status tr_subfiles_check(const tr_output *output, const tr_request *request, tr_error *err);
/* The path of this rank's subfile in a generation. */
tr_status tr_subfile_path(const tr_output *output, int64_t generation, tr_path *path,
                          tr_error *err);
/* Fill in this rank's `file_path` and `file_schema`. */
tr_status tr_subfiles_describe(tr_output *output, tr_error *err);
/* On rank 0: replace the index by one with `records` records. */
tr_status tr_subfiles_publish(tr_output *output, int64_t records, tr_path *backup, tr_error *err);

#endif
