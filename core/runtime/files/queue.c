/* Queueing puts and gets. */
#include "runtime/files/state.h"

#include "base/type.h"

#include <inttypes.h>
#include <string.h>

static tr_status check(const tr_file *f, const tr_operation *op, tr_error *err) {
    if (op->id < 0 || op->id >= tr_file_known_count(f))
        return tr_fail(err, TR_ERR_VALUE,
                       "no variable has the id %d; take it from tr_file_define or tr_file_inquire",
                       op->id);
    const tr_known_variable *known = tr_file_known(f, op->id);
    const tr_variable *v = &known->variable;
    const tr_decomposition *d = op->decomposition;
    if (!op->reading && f->mode == TR_FILE_READ)
        return tr_fail(err, TR_ERR_STATE, "it is open for reading; open it with TR_FILE_UPDATE");
    if (known->appended ? op->record < 0 : op->record != -1)
        return tr_fail(
            err, TR_ERR_VALUE, "'%s' has no record %" PRId64 "; give %s", v->name, op->record,
            known->appended ? "one that is counted from 0" : "-1, as it is not appended");
    if (d &&
        (d->ndims != v->rank ||
         (d->ndims > 0 && memcmp(d->shape, v->shape, (size_t)d->ndims * sizeof *d->shape) != 0)))
        return tr_fail(err, TR_ERR_VALUE,
                       "the decomposition is of another shape than '%s'; make one for its shape",
                       v->name);
    return op->reading ? tr_file_require(f, TR_CAN_READ, "read", err) : TR_OK;
}

static tr_status describe_memory(tr_file *f, tr_operation *op, const tr_type *given, void *data,
                                 tr_error *err) {
    const tr_variable *v = &tr_file_known(f, op->id)->variable;
    int64_t size = tr_max(0, op->decomposition ? op->decomposition->size : tr_variable_size(v));
    if (!given || (!data && size > 0))
        return tr_fail(err, TR_ERR_VALUE, "the type or the data of '%s' is NULL; give both",
                       v->name);
    const tr_type *type = tr_type_copy(&f->queue_arena, given);
    if (!type) return tr_fail_memory(err);
    tr_status rc =
        type->kind == TR_ARRAY ? TR_OK : tr_type_array(&f->queue_arena, type, 1, &size, &type, err);
    if (rc == TR_OK) rc = tr_view_make(&f->queue_arena, data, type, NULL, NULL, &op->view, err);
    if (rc == TR_OK && !op->reading)
        rc = tr_convertible(v->type, op->view.element, &(bool){false}, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "'%s'", v->name);
}

static tr_status enqueue(tr_file *f, tr_operation op, const tr_type *type, void *data) {
    if (!f) return tr_fail_no_file();
    tr_error err;
    tr_status rc = check(f, &op, &err);
    if (rc == TR_OK) rc = describe_memory(f, &op, type, data, &err);
    if (rc == TR_OK) tr_message_append(&f->operations, &op, sizeof op);
    if (rc == TR_OK && f->operations.failed) rc = tr_fail_memory(&err);
    if (rc == TR_OK && op.decomposition) op.decomposition->references++;
    return tr_file_return_local(f, rc, &err);
}

tr_status tr_file_put(tr_file *f, int id, int64_t record, tr_decomposition *decomposition,
                      const tr_type *type, const void *data) {
    return enqueue(f, (tr_operation){.id = id, .record = record, .decomposition = decomposition},
                   type, (void *)data);
}

tr_status tr_file_get(tr_file *f, int id, int64_t record, tr_decomposition *decomposition,
                      const tr_type *type, void *data) {
    return enqueue(
        f,
        (tr_operation){.reading = true, .id = id, .record = record, .decomposition = decomposition},
        type, data);
}
