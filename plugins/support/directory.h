/* Output that is a directory. Only the files that its format makes are ever deleted. */
#ifndef TR_SUPPORT_DIRECTORY_H
#define TR_SUPPORT_DIRECTORY_H

#include <dirent.h>
#include <tailrace/types.h>

typedef struct tr_directory_format {
    const char *name;   /* For messages. */
    const char *marker; /* A file that all such output has. */
    bool (*is_own)(const char *file);
    bool nested; /* Its files may lie in subdirectories. */
} tr_directory_format;

/* The next entry but for "." and "..", or NULL. */
const struct dirent *tr_directory_next(DIR *listing);
/* A link to a directory is none. */
bool tr_directory_entry_is_directory(DIR *listing, const struct dirent *entry);

/* Refuse a directory that has contents but is not such output. */
tr_status tr_directory_check_replaceable(const tr_directory_format *format, const char *path,
                                         tr_error *err);
/* For a backend's rename() and remove(). Other files in replaced output move to the new. */
tr_status tr_directory_rename(const tr_directory_format *format, const char *from, const char *to,
                              bool durable, tr_error *err);
tr_status tr_directory_remove(const tr_directory_format *format, const char *path, tr_error *err);

#endif
