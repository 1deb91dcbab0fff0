/* After a read: giving each element to its other owners, from memory to memory. */
#ifndef TR_FILE_REPLICATE_H
#define TR_FILE_REPLICATE_H

#include "file/access.h"

/* Local. Allocate what tr_replicate() needs, and an operand for each item. */
tr_status tr_replicate_prepare(const tr_file_access *access, const tr_request *request,
                               tr_operand **operands, tr_error *err);
/* Collective. Rank 0 broadcasts what is replicated, many variables at a time, and each rank fills
 * the entries that its maps repeat. Only GPU memory makes it fail, and then only on its own rank.
 */
tr_status tr_replicate(const tr_file_access *access, const tr_request *request,
                       const tr_operand *operands, tr_error *err);

#endif
