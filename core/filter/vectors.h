/* For loops that gain from wider vectors than those of baseline x86-64, which packages are built
 * for. */
#ifndef TR_FILTER_VECTORS_H
#define TR_FILTER_VECTORS_H

#include <stdint.h> /* For __GLIBC__. */

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define TR_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define TR_VECTORISED
#endif

#endif
