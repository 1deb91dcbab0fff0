/* PDI's former `fti` plugin, on a checkpoint. core/strategy/pdi/fti.c makes that checkpoint, with
 * the data fti_bytes and fti_ID, and the events fti_L1 to fti_L4, fti_sizes, fti_restore and
 * fti_clear. This hook shares the datasets under those names around each of those events. */
#include "staging.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEVELS = 4 };

typedef struct fti {
    const tr_setting *settings, *datasets;
    void *staging;
    bool pending; /* An earlier run left a checkpoint, which has not been restored. */
    double started;
    int64_t snapshots[LEVELS]; /* The intervals that had passed at the last one. */
    int64_t bytes[];           /* Of each dataset, as last saved; then 1 if anything was. */
} fti;

typedef struct alias {
    char name[64];
} alias;

static alias alias_of(const tr_setting *dataset) {
    alias made;
    (void)snprintf(made.name, sizeof made.name, "fti_%s", dataset->key);
    return made;
}

static bool lists(const tr_setting *list, const char *word) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].text, word) == 0) return true;
    return false;
}

static tr_status raise_with_bytes(tr_io *io, fti *self, const char *event, tr_error *err) {
    tr_status status = tr_share(io, "fti_bytes", self->bytes, TR_INOUT);
    /* Also after a failure, since the other ranks wait. */
    tr_status raised = tr_forward(tr_event(io, event), err);
    if (status == TR_OK) tr_reclaim(io, "fti_bytes");
    return raised;
}

/* A dataset that the program does not share gets no alias. A save then fails, and a restore passes
 * over it, since programs restore their sizes before their arrays. */
static tr_status share_alias(tr_io *io, fti *self, size_t number, bool saving, tr_error *err) {
    const tr_setting *dataset = &self->datasets->items[number];
    const char *name = tr_setting_at(dataset, "name")->text;
    tr_value value = {0};
    tr_status status = tr_value_of(io, name, &value, err);
    if (status != TR_OK && tr_mode_of(io, name) != TR_NONE) return status;
    if (status != TR_OK || !(saving || value.writable)) {
        tr_log(io, TR_LOG_WARN, "fti: '%s' is not available for %s", name,
               saving ? "output" : "input");
        return TR_OK;
    }
    if (saving) self->bytes[number] = value.type->bytes;
    return tr_share_value(io, alias_of(dataset).name, value, err);
}

/* `ids` is NULL for all datasets. */
static tr_status run(tr_io *io, fti *self, const char *event, const tr_setting *ids,
                     tr_error *err) {
    bool saving = strcmp(event, "fti_restore") != 0;
    size_t count = self->datasets->count;
    tr_status status = TR_OK;
    for (size_t i = 0; status == TR_OK && i < count; i++)
        if (!ids || lists(ids, self->datasets->items[i].key))
            status = share_alias(io, self, i, saving, err);
    status = tr_agree(MPI_COMM_WORLD, status, err);
    if (status == TR_OK) self->bytes[count] |= saving;
    if (status == TR_OK) status = raise_with_bytes(io, self, event, err);
    for (size_t i = 0; i < count; i++) {
        alias shared = alias_of(&self->datasets->items[i]);
        if (tr_mode_of(io, shared.name) != TR_NONE) tr_reclaim(io, shared.name);
    }
    if (status == TR_OK && !ids) self->pending = false;
    return status;
}

static tr_status save(tr_io *io, fti *self, int level, tr_error *err) {
    static const char *const events[] = {"fti_L1", "fti_L2", "fti_L3", "fti_L4"};
    return run(io, self, events[level], NULL, err);
}

/* The highest level whose interval has passed, by rank 0's clock. */
static tr_status snapshot(tr_io *io, fti *self, tr_error *err) {
    if (self->pending) return run(io, self, "fti_restore", NULL, err);
    const tr_setting *minutes = tr_setting_at(self->settings, "minutes");
    double seconds = MPI_Wtime() - self->started;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    int due = -1;
    for (int level = 0; level < LEVELS && level < (int)minutes->count; level++) {
        int64_t interval = minutes->items[level].integer;
        int64_t passed = interval > 0 ? (int64_t)(seconds / 60) / interval : 0;
        if (passed > self->snapshots[level]) due = level;
        self->snapshots[level] = passed;
    }
    return due < 0 ? TR_OK : save(io, self, due, err);
}

static tr_status on_event(tr_io *io, const char *event, void *context, tr_error *err) {
    fti *self = context;
    const tr_setting *levels = tr_setting_at(self->settings, "checkpoint");
    const tr_setting *groups = tr_setting_at(self->settings, "recover_var");
    for (int level = 0; level < LEVELS; level++)
        if (lists(&levels->items[level], event)) return save(io, self, level, err);
    for (size_t g = 0; g < groups->count; g++)
        if (lists(tr_setting_at(&groups->items[g], "on_event"), event))
            return run(io, self, "fti_restore", tr_setting_at(&groups->items[g], "var"), err);
    if (lists(tr_setting_at(self->settings, "snapshot_on"), event)) return snapshot(io, self, err);
    return run(io, self, "fti_restore", NULL, err);
}

static tr_status check_communicator(tr_io *io, const char *name, void *context, tr_error *err) {
    (void)context;
    tr_value value;
    MPI_Comm comm = MPI_COMM_NULL;
    int likeness = MPI_UNEQUAL;
    tr_status status = tr_value_of(io, name, &value, err);
    if (status != TR_OK) return status;
    if (value.type->kind == TR_INT32) comm = MPI_Comm_f2c(*(const MPI_Fint *)value.data);
    if (value.type->kind == TR_OPAQUE && value.type->bytes == sizeof(MPI_Comm))
        memcpy((void *)&comm, value.data, sizeof(MPI_Comm));
    if (comm != MPI_COMM_NULL) MPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness);
    if (likeness == MPI_IDENT || likeness == MPI_CONGRUENT) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "fti checkpoints all of MPI_COMM_WORLD, and '%s' is not that; use tr_init with "
                   "`checkpoints`",
                   name);
}

static tr_status answer(tr_io *io, const char *name, void *context, tr_error *err) {
    const fti *self = context;
    int64_t number = tr_setting_is(self->settings, "status", name) && self->pending;
    for (size_t i = 0; i < self->datasets->count; i++)
        if (tr_setting_is(&self->datasets->items[i], "size", name)) number = self->bytes[i];
    return tr_fti_fill(io, name, number, err);
}

static tr_status on_share_of(tr_io *io, const tr_setting *name, tr_callback callback, fti *self,
                             tr_error *err) {
    return name->text ? tr_subscribe(io, TR_ON_SHARE, name->text, callback, self, err) : TR_OK;
}

static tr_status on_events(tr_io *io, const tr_setting *events, fti *self, tr_error *err) {
    tr_status status = TR_OK;
    for (size_t i = 0; status == TR_OK && i < events->count; i++)
        status = tr_subscribe(io, TR_ON_EVENT, events->items[i].text, on_event, self, err);
    return status;
}

static tr_status subscribe(tr_io *io, fti *self, tr_error *err) {
    const tr_setting *s = self->settings, *groups = tr_setting_at(s, "recover_var");
    tr_status status = on_events(io, tr_setting_at(s, "recover_on"), self, err);
    if (status == TR_OK) status = on_events(io, tr_setting_at(s, "snapshot_on"), self, err);
    for (int level = 0; status == TR_OK && level < LEVELS; level++)
        status = on_events(io, &tr_setting_at(s, "checkpoint")->items[level], self, err);
    for (size_t g = 0; status == TR_OK && g < groups->count; g++)
        status = on_events(io, tr_setting_at(&groups->items[g], "on_event"), self, err);
    for (size_t i = 0; status == TR_OK && i < self->datasets->count; i++)
        status =
            on_share_of(io, tr_setting_at(&self->datasets->items[i], "size"), answer, self, err);
    if (status == TR_OK) status = on_share_of(io, tr_setting_at(s, "status"), answer, self, err);
    if (status == TR_OK) status = on_share_of(io, tr_setting_at(s, "head"), answer, self, err);
    if (status == TR_OK)
        status = on_share_of(io, tr_setting_at(s, "communicator"), check_communicator, self, err);
    return status == TR_OK ? tr_fti_stage(io, s, &self->staging, err) : status;
}

static void fti_destroy(void *state) {
    free(((fti *)state)->staging);
    free(state);
}

static tr_status fti_init(tr_io *io, const tr_setting *settings, void **state, tr_error *err) {
    int started;
    MPI_Initialized(&started);
    if (!started) return tr_fail(err, TR_ERR_STATE, "MPI is not running; call MPI_Init first");
    const tr_setting *datasets = tr_setting_at(settings, "dataset");
    fti *self = calloc(1, sizeof *self + (datasets->count + 1) * sizeof *self->bytes);
    if (!self) return tr_fail(err, TR_ERR_MEMORY, "out of memory while starting fti");
    *self = (fti){.settings = settings, .datasets = datasets, .started = MPI_Wtime()};
    tr_status status = subscribe(io, self, err);
    if (status == TR_OK)
        *state = self;
    else
        fti_destroy(self);
    return status;
}

/* The status may be asked for by one rank alone, so all ranks look for a checkpoint now. */
static tr_status fti_start(tr_io *io, void *state, tr_error *err) {
    fti *self = state;
    tr_status status = raise_with_bytes(io, self, "fti_sizes", err);
    self->pending = self->bytes[self->datasets->count];
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Fint fortran = MPI_Comm_c2f(world);
    int rank;
    MPI_Comm_rank(world, &rank);
    if (status == TR_OK) status = tr_forward(tr_expose(io, "FTI_COMM_WORLD", (void *)&world), err);
    if (status == TR_OK) status = tr_forward(tr_expose(io, "FTI_COMM_WORLD_F", &fortran), err);
    return status == TR_OK ? tr_forward(tr_expose(io, "FTI_COMM_WORLD_rank", &rank), err) : status;
}

/* As with FTI, the next run after one that ended well starts afresh. */
static tr_status fti_stop(tr_io *io, void *state, tr_error *err) {
    if (tr_setting_at(((fti *)state)->settings, "keep_last")->integer) return TR_OK;
    return tr_forward(tr_event(io, "fti_clear"), err);
}

extern const tr_plugin_info tr_pdi_fti_info;
static const tr_hook hook = {
    .init = fti_init, .start = fti_start, .stop = fti_stop, .destroy = fti_destroy};
TR_PLUGIN(pdi_fti) = {.abi = TR_PLUGIN_ABI, .info = &tr_pdi_fti_info, .hook = &hook};
