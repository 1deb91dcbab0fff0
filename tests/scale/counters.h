/* What counters.c counts on one rank, between counters_start() and counters_stop(). */
#ifndef TR_TESTS_COUNTERS_H
#define TR_TESTS_COUNTERS_H

#include <stdint.h>

enum { MOST_OSTS = 1024 };

typedef struct counts {
    int64_t collectives;  /* Those whose communicator spans nodes. */
    int64_t messages;     /* Sent to other nodes, outside collectives. */
    int64_t posted;       /* The most receives at once. */
    int64_t memory_bytes; /* The most held at once. Only simulated ranks count it. */
    int64_t cpu_ns;       /* Outside MPI and the file system. Likewise. */
    int64_t blocks;       /* The basic blocks of Tailrace that ran. Likewise. */
    unsigned char wrote_to[MOST_OSTS];
} counts;

/* Ranks lie on nodes in blocks, and stripes are dealt to the OSTs in turn. */
typedef struct machine {
    int ranks_per_node, osts;
    int64_t stripe_bytes;
} machine;

void counters_start(machine modelled);
counts counters_stop(void);

#endif
