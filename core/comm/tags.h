/* The messages on Tailrace's own communicators. MPI promises only 32,767 tags.
 *
 * No receive has a wildcard: with MPICH 5.0 over UCX, one from MPI_ANY_SOURCE never ends. */
#ifndef TR_COMM_TAGS_H
#define TR_COMM_TAGS_H

enum { TR_MOST_PENDING = 1024 };

enum {
    TR_TAG_ROUTE = 1,
    TR_TAG_CHUNKS,
    TR_TAG_CHECKPOINT,
    TR_TAG_REPORT,
    TR_TAG_DATA,         /* What a rank has asked to read. */
    TR_TAG_NODE_DATA,    /* What a leader has asked to read for its node. */
    TR_TAG_GRANT,        /* From an aggregator to a source. */
    TR_TAG_NODE_GRANT,   /* From an aggregator to a leader. */
    TR_TAG_MEMBER_GRANT, /* From a leader to a source. */
    TR_TAG_REPLY         /* Plus the number of the receive that is posted for it. */
};

#endif
