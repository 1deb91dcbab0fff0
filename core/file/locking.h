/* A write has its file's lock from before it looks at what is there until it is committed, and an
 * access that appends keeps the lock from one record to the next. All of this is local. */
#ifndef TR_FILE_LOCKING_H
#define TR_FILE_LOCKING_H

#include "file/output.h"

/* On rank 0: lock the output's file, and have the policy decide its mode. `busy` is set if another
 * writer has the lock. */
tr_status tr_output_lock(tr_output *output, const tr_output_policy *policy, bool *busy,
                         tr_error *err);

/* Note which file it is that has the name that is appended to. */
void tr_appended_note(tr_file_access *access);
/* Fail, once, if it no longer has that name. */
tr_status tr_appended_check(tr_file_access *access, tr_error *err);
void tr_appended_release(tr_file_access *access);

#endif
