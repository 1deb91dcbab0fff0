/* The two sides of a transfer: the application's memory, and a driver that stores or fetches. */
#ifndef TR_TWOPHASE_DRIVER_H
#define TR_TWOPHASE_DRIVER_H

#include "filter/view.h"
#include "plan/selection.h"

/* The memory of one variable. */
typedef struct tr_operand {
    size_t variable; /* The driver's number for it. */
    const char *name;
    tr_packer packer;
    const void *fill; /* For the elements that no rank owns; NULL for zeros. */
    bool owned;       /* Its memory is Tailrace's until the write is complete. */
} tr_operand;

/* Elements of a variable, dense and in their stored type. */
typedef struct tr_block {
    size_t operand, variable;
    const tr_selection *where; /* NULL if the positions are indices. */
    tr_range positions;
    char *data;
    int64_t head, tail; /* Bytes at either end that another aggregator writes. */
    bool lasting;       /* It is the application's memory, which a write must not change. */
    bool trimmed;       /* Its chunks that hold only the fill value are left out. */
} tr_block;

typedef struct tr_driver tr_driver;
struct tr_driver {
    /* Store or fetch. Blocks rise by operand unless the domains are cyclic. */
    tr_status (*transfer)(tr_driver *driver, const tr_block *blocks, size_t count, tr_error *err);
    /* Optional. Called at the end of a pass, also after a failure. */
    tr_status (*finish)(tr_driver *driver, tr_error *err);
    /* Optional. The memory for the next transfer. NULL when memory runs out. */
    char *(*buffer)(tr_driver *driver, int64_t bytes);
    /* transfer() is collective over the aggregators, so it is called in every round, without blocks
     * if need be. Where the ranks have no rounds in common, finish() makes up the difference. */
    bool lockstep;
    bool distinct; /* A transfer takes at most one block of an operand. */
    bool changes;  /* It changes its blocks, so they must not be the application's memory. */
    bool keeps;    /* It uses them after the pass, so they must be its own memory, or owned. */
    bool uncached; /* It writes with O_DIRECT, which is slow from a shared segment's small pages. */
    bool used;     /* It has been given a block. */
};

#endif
