/* The steps of tr_output_define() that the backend takes part in. */
#ifndef TR_FILE_DEFINE_H
#define TR_FILE_DEFINE_H

#include "file/output.h"

/* Local. Copy the request's schema, unless the last record had the same. */
tr_status tr_output_describe(tr_output *output, const tr_request *request, tr_error *err);

/* Collective over the openers. Open the file if need be, and define its variables. On the direct
 * path, also add each variable's location to `locations`, and set the output's striping. */
tr_status tr_output_create(tr_output *output, const tr_request *request, tr_status status,
                           tr_message *locations, tr_error *err);

#endif
