/* Redirecting the calls that a loaded library makes to the C library, as I/O profilers do. */
#ifndef TR_ADIOS2_IMPORTS_H
#define TR_ADIOS2_IMPORTS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Have every loaded library with `word` in its file name call `replacement` in place of `symbol`,
 * from now on. Returns how many of their references were changed. */
size_t tr_redirect_import(const char *word, const char *symbol, void *replacement);

#ifdef __cplusplus
}
#endif
#endif
