/* Lustre's file layouts, through the kernel's interface, so that no Lustre library is needed. */
#ifndef TR_STORAGE_LUSTRE_H
#define TR_STORAGE_LUSTRE_H

#include <fcntl.h>
#include <tailrace/types.h>

/* Zero, or an empty pool: not given. */
typedef struct tr_layout {
    int64_t stripe_count; /* Negative: that many stripes on every OST. */
    int64_t stripe_bytes;
    bool overstriped; /* An OST may hold several stripes. */
    char pool[16];
    int components; /* Of a progressive layout that was read; the rest then describes its last. */
} tr_layout;

static inline bool tr_layout_is_given(const tr_layout *layout) {
    return layout->stripe_count || layout->stripe_bytes || layout->overstriped || layout->pool[0];
}

/* Lustre's O_LOV_DELAY_CREATE: open() then creates a file that has no layout yet. */
#define TR_LUSTRE_NO_LAYOUT (O_NOCTTY | FASYNC)

/* Give such a file its layout, or a directory its default. What is not given becomes the file
 * system's default, and not the directory's. Returns 0 or an errno. */
int tr_lustre_set_layout(int fd, const tr_layout *layout);

/* A file's layout, or a directory's default, as the file system has it. */
bool tr_lustre_layout(const char *path, tr_layout *layout);
/* Likewise, but of a progressive layout the component that holds the byte at `offset`, and with a
 * negative stripe count resolved where the OSTs can be counted. */
bool tr_lustre_striping(const char *path, int64_t offset, tr_layout *layout);

#endif
