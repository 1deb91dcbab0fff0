#include "sion_common/container.h"

#include <inttypes.h>
#include <sion.h>

/* SIONlib counts a keyed read's bytes in an int. */
enum { MOST_KEYED_BYTES = 1 << 30 };

void tr_sion_close(tr_sion_input *in) {
    if (in->is_open) sion_close(in->id);
    in->is_open = false;
}

tr_status tr_sion_open(tr_sion_input *in, const tr_sion_path *name, int task, tr_error *err) {
    if (in->is_open && in->task == task) return TR_OK;
    tr_sion_close(in);
    tr_sion_path copy = *name;
    sion_int64 chunk_bytes = 0, position, *sizes = NULL;
    sion_int32 block_bytes = 0;
    int current, chunks = 0;
    in->task = task;
    in->id = sion_open_rank(copy.text, "r,keyval=unknown", &chunk_bytes, &block_bytes, &task, NULL);
    if (in->id < 0)
        return tr_fail(err, TR_ERR_IO, "SIONlib cannot open task %d of %s; see its message",
                       in->task, name->text);
    in->is_open = true;
    in->keyed = sion_get_keyval_mode(in->id) == SION_KEYVAL_INLINE;
    sion_get_current_location(in->id, &current, &position, &chunks, &sizes);
    in->bytes = 0;
    for (int i = 0; i < chunks; i++) in->bytes += sizes[i];
    return TR_OK;
}

tr_status tr_sion_read(const tr_sion_input *in, int64_t offset, void *data, int64_t bytes,
                       tr_error *err) {
    if (bytes == 0) return TR_OK;
    if (offset < 0 || bytes > in->bytes - offset)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "task %d has %" PRId64 " bytes, and %" PRId64
                       " are needed; restore the file",
                       in->task, in->bytes, offset + bytes);
    if (sion_seek(in->id, SION_CURRENT_RANK, SION_ABSOLUTE_POS, offset) == SION_SUCCESS &&
        sion_fread(data, 1, (size_t)bytes, in->id) == (size_t)bytes)
        return TR_OK;
    return tr_fail(err, TR_ERR_IO, "SIONlib cannot read task %d; check the file system", in->task);
}

bool tr_sion_read_key(const tr_sion_input *in, uint64_t key, int number, void *data, size_t bytes) {
    if (bytes == 0) return true;
    if (!in->keyed || sion_seek_key(in->id, key, number, 0) != SION_SUCCESS) return false;
    for (size_t done = 0, part; done < bytes; done += part) {
        part = bytes - done < MOST_KEYED_BYTES ? bytes - done : MOST_KEYED_BYTES;
        if (sion_fread_key((char *)data + done, key, 1, part, in->id) != part) return false;
    }
    return true;
}
