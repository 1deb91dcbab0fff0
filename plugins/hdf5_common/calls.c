#include "hdf5_common/calls.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reason {
    char text[400];
    bool locking, damage, system;
} reason;

static herr_t note(unsigned depth, const H5E_error2_t *entry, void *context) {
    reason *r = context;
    if (depth == 0) (void)snprintf(r->text, sizeof r->text, "%s", entry->desc ? entry->desc : "");
    r->system |= entry->desc && strstr(entry->desc, "errno = ");
    r->locking |= entry->min_num == H5E_CANTLOCKFILE;
    r->damage |= entry->min_num == H5E_TRUNCATED || entry->min_num == H5E_NOTHDF5 ||
                 entry->min_num == H5E_CANTLOAD || entry->min_num == H5E_CANTFILTER;
    return 0;
}

bool h5_check(h5_calls *calls, int64_t result) {
    if (result >= 0 || calls->status != TR_OK) return result >= 0;
    reason r = {.text = "HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &r);
    r.damage &= !r.system; /* A read that failed says nothing of the file. */
    for (char *c = r.text; (c = strchr(c, '\n'));) *c = ' ';
    const char *remedy = r.damage
                             ? "the file is damaged or is not HDF5: move it away, or restore it"
                             : "check the name, the free space and the permissions";
    if (r.locking)
        remedy = "file locking failed: close the programs that have it open, or set `options: "
                 "{locking: false}`";
    h5_refuse(calls, r.damage ? TR_ERR_CORRUPT : TR_ERR_IO, "%s; %s", r.text, remedy);
    return false;
}

hid_t h5_own(h5_calls *calls, hid_t handle) {
    if (h5_check(calls, handle)) calls->handles[calls->count++] = handle;
    return handle;
}

void h5_refuse(h5_calls *calls, tr_status status, const char *format, ...) {
    if (calls->status != TR_OK) return;
    char text[sizeof calls->err->message];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    calls->status = status;
    if (calls->name)
        tr_fail(calls->err, status, "cannot %s '%s': %s", calls->action, calls->name, text);
    else
        tr_fail(calls->err, status, "cannot %s: %s", calls->action, text);
}

void *h5_allocate(h5_calls *calls, size_t count, size_t item_bytes) {
    void *memory = calloc(count ? count : 1, item_bytes ? item_bytes : 1);
    if (!memory) h5_refuse(calls, TR_ERR_MEMORY, "out of memory; use fewer ranks a node");
    return memory;
}

bool h5_agree(h5_calls *calls, MPI_Comm comm) {
    calls->status = tr_agree(comm, calls->status, calls->err);
    return calls->status == TR_OK;
}

tr_status h5_end(h5_calls *calls) {
    while (calls->count > 0) h5_check(calls, H5Idec_ref(calls->handles[--calls->count]));
    return calls->status;
}

hid_t h5_space(int64_t records, int ndims, const int64_t *shape) {
    hsize_t sizes[TR_MAX_DIMS + 1] = {(hsize_t)records}, limits[TR_MAX_DIMS + 1] = {H5S_UNLIMITED};
    int count = records >= 0;
    for (int d = 0; d < ndims; d++, count++) sizes[count] = limits[count] = (hsize_t)shape[d];
    return count ? H5Screate_simple(count, sizes, limits) : H5Screate(H5S_SCALAR);
}

/* H5Lexists() fails, rather than says no, when a group along the way is missing. */
bool h5_found(h5_calls *calls, htri_t answer) {
    reason r = {0};
    if (answer < 0) H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &r);
    if (r.system || r.damage) h5_check(calls, answer);
    return answer > 0;
}

bool h5_exists(h5_calls *calls, hid_t file, const char *path) {
    return path[strspn(path, "/")] == '\0' || h5_found(calls, H5Lexists(file, path, H5P_DEFAULT));
}
