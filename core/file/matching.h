/* A read's items against what the file holds. All of this is local. */
#ifndef TR_FILE_MATCHING_H
#define TR_FILE_MATCHING_H

#include "file/input.h"

/* Give the items the file's shapes and types. `risky` is set if some values may not fit. */
tr_status tr_input_match(const tr_input *input, const tr_request *request, bool *risky,
                         tr_error *err);
/* Fill in the sizes and the attributes that were asked for; `how` is for tr_convert(). */
tr_status tr_input_deliver(const tr_input *input, const tr_request *request, unsigned how,
                           tr_error *err);

#endif
