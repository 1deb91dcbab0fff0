/* The containers of PDI's decl_sion. Each rank has a task, with its own data as it is in memory. */
#ifndef TR_PDI_SION_TRANSFER_H
#define TR_PDI_SION_TRANSFER_H

#include <tailrace/backend.h>

typedef struct pdi_sion_item {
    const char *name;
    tr_value shared, dense; /* The second is a copy if the first has ghost cells or pointers. */
} pdi_sion_item;

typedef struct pdi_sion_transfer {
    MPI_Comm comm;
    const char *path;
    int files;
    bool keyed; /* The items are stored under their names. Otherwise there is one. */
    size_t count;
    pdi_sion_item *items;
} pdi_sion_transfer;

/* Collective. */
tr_status pdi_sion_write(const pdi_sion_transfer *transfer, tr_error *err);
tr_status pdi_sion_read(const pdi_sion_transfer *transfer, tr_error *err);

#endif
