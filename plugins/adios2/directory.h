/* A BP "file" is a directory. Only the files that ADIOS2 makes in it are ever deleted. */
#ifndef TR_ADIOS2_DIRECTORY_H
#define TR_ADIOS2_DIRECTORY_H

#include <tailrace/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Refuse a directory that has contents but is not BP output. */
tr_status tr_bp_check_replaceable(const char *path, tr_error *err);
tr_status tr_bp_rename(const char *from, const char *to, bool durable, tr_error *err);
tr_status tr_bp_remove(const char *path, tr_error *err);

#ifdef __cplusplus
}
#endif
#endif
