/* PDI's former `decl_sion` plugin. It moves each rank's own bytes and knows of no global array, so
 * it is a hook and not a stream. */
#include "pdi_sion/transfer.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/plugin.h>

/* An entry's `variable`, or its `event`. */
typedef struct action {
    const struct pdi_sion *self;
    const tr_setting *entry, *names;
    size_t count;
    bool reading, keyed;
} action;

typedef struct pdi_sion {
    const char *communicator;
    MPI_Comm comm; /* A duplicate, since the application's may be shared only briefly. */
    size_t count;
    action actions[];
} pdi_sion;

static tr_status fail_memory(tr_error *err) {
    tr_fail(err, TR_ERR_MEMORY, "out of memory; use fewer ranks on each node");
    return TR_ERR_MEMORY;
}

static tr_status take_item(tr_io *io, bool reading, pdi_sion_item *item, tr_error *err) {
    const tr_type *dense = NULL;
    tr_mode mode = tr_mode_of(io, item->name);
    tr_status rc = tr_value_of(io, item->name, &item->shared, err);
    if (rc == TR_OK && (reading ? !item->shared.writable : mode == TR_IN))
        rc = tr_fail(err, TR_PDI_PERMISSION, "'%s' is not shared for %s; share it with %s",
                     item->name, reading ? "input" : "output", reading ? "PDI_IN" : "PDI_OUT");
    if (rc == TR_OK) rc = tr_dense_type(io, item->shared.type, &dense, err);
    if (rc != TR_OK) return rc;
    item->dense = item->shared;
    if (tr_type_equal(dense, item->shared.type)) return TR_OK;
    item->dense = (tr_value){calloc((size_t)dense->bytes + 1, 1), dense, true};
    if (!item->dense.data) return fail_memory(err);
    return reading ? TR_OK : tr_copy_value(item->dense, item->shared, err);
}

static tr_status prepare(tr_io *io, const action *a, pdi_sion_transfer *t, tr_error *err) {
    int64_t files = 1;
    t->items = calloc(a->count, sizeof *t->items);
    if (!t->items) return fail_memory(err);
    t->count = a->count;
    tr_status rc = tr_evaluate_text(io, tr_setting_at(a->entry, "file")->expr, &t->path, err);
    if (rc == TR_OK && !a->reading)
        rc = tr_evaluate_integer(io, tr_setting_at(a->entry, "n_files")->expr, &files, err);
    t->files = files < 1 ? 1 : files > INT_MAX ? INT_MAX : (int)files;
    for (size_t i = 0; rc == TR_OK && i < a->count; i++) {
        t->items[i].name = a->names[i].text;
        rc = take_item(io, a->reading, &t->items[i], err);
    }
    return rc;
}

static tr_status check_same_file(const pdi_sion_transfer *t, tr_error *err) {
    struct {
        int files;
        char path[PATH_MAX];
    } first = {.files = t->files};
    (void)snprintf(first.path, sizeof first.path, "%s", t->path);
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, t->comm);
    if (first.files == t->files && strcmp(first.path, t->path) == 0) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "`file` or `n_files` differs from rank 0's; make them the same on all ranks");
}

static tr_status move(tr_io *io, const action *a, tr_error *err) {
    pdi_sion_transfer t = {.comm = a->self->comm, .path = "", .keyed = a->keyed};
    tr_status rc = tr_agree(t.comm, prepare(io, a, &t, err), err);
    if (rc == TR_OK) rc = tr_agree(t.comm, check_same_file(&t, err), err);
    if (rc == TR_OK) rc = (a->reading ? pdi_sion_read : pdi_sion_write)(&t, err);
    for (size_t i = 0; i < t.count; i++) {
        const pdi_sion_item *item = &t.items[i];
        if (!item->dense.data || item->dense.data == item->shared.data) continue;
        if (rc == TR_OK && a->reading) rc = tr_copy_value(item->shared, item->dense, err);
        free(item->dense.data);
    }
    free(t.items);
    return rc == TR_OK ? rc : tr_fail_within(err, "decl_sion, %s", t.path);
}

static tr_status run(tr_io *io, const char *name, void *context, tr_error *err) {
    (void)name;
    const action *a = context;
    int64_t selected = 0;
    tr_error cause;
    if (tr_evaluate_integer(io, tr_setting_at(a->entry, "select")->expr, &selected, &cause) !=
        TR_OK)
        tr_log(io, TR_LOG_WARN, "decl_sion: `select` counts as false: %s", cause.message);
    if (!selected) return TR_OK;
    if (a->self->comm != MPI_COMM_NULL) return move(io, a, err);
    return tr_fail(err, TR_ERR_STATE, "decl_sion has no communicator yet; expose '%s' first",
                   a->self->communicator);
}

static tr_status take_communicator(tr_io *io, const char *name, void *context, tr_error *err) {
    pdi_sion *self = context;
    tr_value value;
    MPI_Comm comm = MPI_COMM_NULL;
    tr_status rc = tr_value_of(io, name, &value, err);
    if (rc != TR_OK) return rc;
    if (value.type->kind == TR_INT32)
        comm = MPI_Comm_f2c(*(const MPI_Fint *)value.data);
    else if (value.type->kind == TR_OPAQUE && value.type->bytes == sizeof(MPI_Comm))
        memcpy((void *)&comm, value.data, sizeof(MPI_Comm));
    else
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' is not a communicator; declare it as MPI_Comm or MPI_Comm_f", name);
    if (self->comm != MPI_COMM_NULL) MPI_Comm_free(&self->comm);
    if (comm != MPI_COMM_NULL) MPI_Comm_dup(comm, &self->comm);
    return TR_OK;
}

static tr_status subscribe(tr_io *io, pdi_sion *self, const tr_setting *entries, bool reading,
                           tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < entries->count; i++) {
        const tr_setting *entry = &entries->items[i], *variable = tr_setting_at(entry, "variable");
        const tr_setting *event = tr_setting_at(entry, "event"),
                         *vars = tr_setting_at(entry, "vars");
        action *pair = &self->actions[self->count];
        self->count += 2;
        pair[0] = (action){self, entry, variable, 1, reading, false};
        pair[1] = (action){self, entry, vars->items, vars->count, reading, true};
        if (variable->given) rc = tr_subscribe(io, TR_ON_SHARE, variable->text, run, &pair[0], err);
        if (rc == TR_OK && event->given)
            rc = tr_subscribe(io, TR_ON_EVENT, event->text, run, &pair[1], err);
    }
    return rc;
}

static void destroy(void *state) {
    pdi_sion *self = state;
    int ended;
    MPI_Finalized(&ended);
    if (!ended && self->comm != MPI_COMM_NULL) MPI_Comm_free(&self->comm);
    free(self);
}

static tr_status init(tr_io *io, const tr_setting *settings, void **state, tr_error *err) {
    const tr_setting *outputs = tr_setting_at(settings, "outputs");
    const tr_setting *inputs = tr_setting_at(settings, "inputs");
    pdi_sion *self =
        calloc(1, sizeof *self + 2 * (outputs->count + inputs->count) * sizeof(action));
    if (!self) return fail_memory(err);
    self->communicator = tr_setting_at(settings, "communicator")->text;
    self->comm = MPI_COMM_NULL;
    tr_status rc = tr_subscribe(io, TR_ON_SHARE, self->communicator, take_communicator, self, err);
    if (rc == TR_OK) rc = subscribe(io, self, outputs, false, err);
    if (rc == TR_OK) rc = subscribe(io, self, inputs, true, err);
    /* The mpi hook has exposed its communicators by now. */
    if (rc == TR_OK && tr_value_of(io, self->communicator, &(tr_value){0}, &(tr_error){0}) == TR_OK)
        rc = take_communicator(io, self->communicator, self, err);
    if (rc == TR_OK)
        *state = self;
    else
        free(self);
    return rc;
}

extern const tr_plugin_info tr_pdi_sion_info;
static const tr_hook hook = {.init = init, .destroy = destroy};
TR_PLUGIN(pdi_sion) = {.abi = TR_PLUGIN_ABI, .info = &tr_pdi_sion_info, .hook = &hook};
