/* One read: the plan of a write, run backwards. Shapes, types and values that could fail to fit are
 * all checked before the application's memory is touched. */
#ifndef TR_FILE_READ_H
#define TR_FILE_READ_H

#include "file/access.h"

/* Collective. Check the request, open its file, and read. `status` is as for tr_request_check(). */
tr_status tr_request_read(tr_file_access *access, tr_request *request, tr_status status,
                          tr_error *err);

#endif
