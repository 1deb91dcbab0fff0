#include "base/pages.h"

#include "base/arith.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
/* clang-tidy may have only GCC's headers, whose intrinsics it cannot read. */
#if defined(__SSE2__) && !defined(__clang_analyzer__)
#define HAS_STREAMING_STORES
#include <emmintrin.h>
#endif

/* Huge pages fault in faster, and O_DIRECT gains nothing from ordinary ones. */
static int64_t page_for(int64_t bytes) { return bytes >= 2 * TR_MIB ? 2 * TR_MIB : 4 * TR_KIB; }

int64_t tr_pages_size(int64_t bytes) {
    return tr_divide_up(tr_max(1, bytes), page_for(bytes)) * page_for(bytes);
}

tr_status tr_pages_reserve(tr_pages *pages, int64_t bytes, tr_error *err) {
    if (pages->data && bytes <= pages->bytes) return TR_OK;
    bytes = tr_pages_size(bytes);
    char *data = aligned_alloc((size_t)page_for(bytes), (size_t)bytes);
    if (!data) return tr_fail_memory(err);
    if (bytes >= 2 * TR_MIB) (void)madvise(data, (size_t)bytes, MADV_HUGEPAGE);
    free(pages->data);
    *pages = (tr_pages){data, bytes};
    return TR_OK;
}

void tr_pages_free(tr_pages *pages) {
    free(pages->data);
    *pages = (tr_pages){0};
}

void tr_copy_streaming(char *to, const char *from, int64_t bytes) {
    int64_t done = 0;
#ifdef HAS_STREAMING_STORES
    enum { LINE = 64 };
    if (bytes >= 4 * (int64_t)LINE) {
        done = (int64_t)(-(uintptr_t)to % LINE);
        memcpy(to, from, (size_t)done);
        for (; done + LINE <= bytes; done += LINE)
            for (int64_t at = done; at < done + LINE; at += (int64_t)sizeof(__m128i))
                _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
    }
#endif
    memcpy(to + done, from + done, (size_t)(bytes - done));
}

void tr_copy_streaming_end(void) {
#ifdef HAS_STREAMING_STORES
    _mm_sfence();
#endif
}
