/* How much more memory this node can give the job without the kernel killing a rank. */
#ifndef TR_STORAGE_MEMORY_H
#define TR_STORAGE_MEMORY_H

#include <stdint.h>

/* The least that the machine and the process's control groups have left, where caches count as
 * free. INT64_MAX if none of them tells. `root` is "" but in tests. */
int64_t tr_memory_available(const char *root);

#endif
