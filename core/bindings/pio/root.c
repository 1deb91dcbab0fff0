/* Calls that rank 0 makes for all. */
#include "state.h"

#include <limits.h>

bool pio_enter(pio_file *f, bool changes) {
    f->refusal = tr_attachment_is_pending(f->attachment)
                     ? pio_code_of(tr_attachment_wait(f->attachment))
                     : NC_NOERR;
    if (!f->is_root) return false;
    if (!f->refusal) f->refusal = pio_dataset_acquire(&f->set);
    f->set.changed |= changes && f->writable;
    return !f->refusal;
}

int pio_share(const pio_file *f, int status, void *data, size_t bytes) {
    /* Most answers fit beside the status, and then take one broadcast. */
    struct {
        int status;
        size_t bytes;
        char data[112];
    } first = {status, status == NC_NOERR || status == NC_ERANGE ? bytes : 0, ""};
    size_t done = first.bytes < sizeof first.data ? first.bytes : sizeof first.data;
    if (f->is_root && done) memcpy(first.data, data, done);
    if (f->is_root && status == NC_EIO && f->set.failure.status != TR_OK)
        (void)fprintf(stderr, "[tailrace] error: %s: %s\n", f->path, f->set.failure.message);
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, f->group->comm);
    done = first.bytes < sizeof first.data ? first.bytes : sizeof first.data;
    if (!f->is_root && done && data) memcpy(data, first.data, done);
    for (size_t step; done < first.bytes; done += step) {
        step = first.bytes - done < INT_MAX ? first.bytes - done : INT_MAX;
        MPI_Bcast((char *)data + done, (int)step, MPI_BYTE, 0, f->group->comm);
    }
    return first.status;
}
