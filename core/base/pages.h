/* Large, page-aligned memory that is kept between uses. A zeroed tr_pages is empty. */
#ifndef TR_BASE_PAGES_H
#define TR_BASE_PAGES_H

#include <string.h>
#include <tailrace/types.h>

typedef struct tr_pages {
    char *data;
    int64_t bytes;
} tr_pages;

/* Make room for `bytes`. The contents are lost if it grows, and kept if it cannot. */
tr_status tr_pages_reserve(tr_pages *pages, int64_t bytes, tr_error *err);
/* What room for `bytes` takes. */
int64_t tr_pages_size(int64_t bytes);
void tr_pages_free(tr_pages *pages);

/* memcpy() to memory that is not read soon. It bypasses the cache, which saves fetching what it
 * overwrites. The C library does so only for far larger copies. */
void tr_copy_streaming(char *to, const char *from, int64_t bytes);

/* Must follow a series of those copies, before another thread or rank is told of them. */
void tr_copy_streaming_end(void);

/* memcpy(), without a call for a single number. */
static inline void tr_copy_piece(char *to, const char *from, int64_t bytes, bool streaming) {
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else if (bytes == sizeof(float))
        memcpy(to, from, sizeof(float));
    else if (streaming)
        tr_copy_streaming(to, from, bytes);
    else
        memcpy(to, from, (size_t)bytes);
}

#endif
