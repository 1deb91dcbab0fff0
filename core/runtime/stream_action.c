/* A stream of the strategy at run time: it decides whether to fire, and on which ranks. */
#include "runtime/mesh/mesh.h"
#include "runtime/time/sampler.h"
#include "strategy/describe.h"

#include <string.h>

/* The stream on one set of ranks. A named communicator may change, so there may be several. */
typedef struct instance {
    struct instance *next;
    tr_group own;
    const tr_group *group;
    tr_stream *stream;
} instance;

typedef struct stream_action {
    tr_action action;
    const tr_stream_spec *spec;
    tr_stream_config config;
    instance *instances;
    const instance *current; /* The one that last fired. */
    tr_last_key last_key;
    tr_sampler *sampler; /* If it is timed. */
    double *largest_errors;
} stream_action;

static tr_status open_instance(stream_action *o, instance *l, tr_error *err) {
    instance **last =
        &o->instances; /* In the order of opening, which all ranks can also close in. */
    while (*last) last = &(*last)->next;
    tr_io *io = o->action.io;
    tr_status rc = tr_stream_open(o->spec->name, &o->config, l->group, &io->services,
                                  &o->action.stats, &l->stream, err);
    if (rc == TR_OK)
        *last = l;
    else
        tr_group_close(&l->own);
    return rc;
}

static tr_status named_communicator(stream_action *o, MPI_Comm *comm, tr_error *err) {
    tr_value value = {0};
    tr_arena arena = {0}; /* Only a row of an array needs it, and that is refused. */
    tr_status rc = tr_expr_value(o->spec->communicator, &o->action.io->scope, &arena, &value, err);
    tr_type type = rc == TR_OK ? *value.type : (tr_type){0};
    tr_arena_free(&arena);
    if (rc != TR_OK) return rc;
    if (!o->action.io->services.files.has_mpi)
        return tr_fail(err, TR_ERR_STATE, "a communicator needs MPI; call MPI_Init first");
    if (type.kind == TR_INT32)
        *comm = MPI_Comm_f2c(*(const MPI_Fint *)value.data);
    else if (type.kind == TR_OPAQUE && type.bytes == sizeof(MPI_Comm))
        memcpy(comm, value.data, sizeof(MPI_Comm));
    else
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' is not a communicator; declare it as MPI_Comm or MPI_Comm_f",
                       tr_expr_source(o->spec->communicator) + 1);
    return TR_OK;
}

static instance *instance_of(const stream_action *o, MPI_Comm comm) {
    for (instance *l = o->instances; l; l = l->next) {
        int likeness;
        MPI_Comm_compare(comm, l->own.size > 1 ? l->own.comm : MPI_COMM_SELF, &likeness);
        if (likeness == MPI_IDENT || likeness == MPI_CONGRUENT) return l;
    }
    return NULL;
}

/* `found` is NULL on a rank whose communicator is MPI_COMM_NULL: it takes no part. */
static tr_status find_instance(stream_action *o, instance **found, tr_error *err) {
    *found = o->spec->ranks == TR_RANKS_NAMED ? NULL : o->instances;
    MPI_Comm comm = MPI_COMM_NULL;
    tr_status rc = *found ? TR_OK : named_communicator(o, &comm, err);
    if (rc != TR_OK || comm == MPI_COMM_NULL) return rc;
    *found = instance_of(o, comm);
    if (*found) return TR_OK;
    tr_group group;
    rc = tr_group_open(comm, &group, err);
    if (rc != TR_OK) return rc;
    instance *l = TR_NEW(&o->action.io->arena, instance, 1);
    rc = tr_group_agree(&group, l ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK) {
        tr_group_close(&group);
        return rc;
    }
    *l = (instance){.own = group, .group = &l->own};
    rc = open_instance(o, l, err);
    if (rc == TR_OK) *found = l;
    return rc;
}

static tr_status progress(tr_action *action, bool world, bool wait, tr_error *err) {
    stream_action *o = (stream_action *)action;
    tr_status rc = TR_OK;
    for (instance *l = o->instances; l; l = l->next)
        if (world || l->group->size == 1)
            TR_ALSO(rc, err, tr_stream_progress(l->stream, wait, next));
    return rc == TR_OK ? rc : tr_fail_within(err, "stream '%s'", action->name);
}

static tr_status sync_output(tr_action *action, tr_error *err) {
    tr_status rc = TR_OK;
    for (instance *l = ((stream_action *)action)->instances; l; l = l->next)
        TR_ALSO(rc, err, tr_stream_sync(l->stream, next));
    return rc == TR_OK ? rc : tr_fail_within(err, "stream '%s'", action->name);
}

/* A background write is otherwise committed only when the stream next fires, which may be hours
 * away. The instance that is in use has all its ranks here; any other may not. */
static __attribute__((noinline)) tr_status skip(stream_action *o, tr_error *err) {
    tr_status rc = tr_actions_poll(o->action.io, o->spec->ranks == TR_RANKS_WORLD, err);
    MPI_Comm comm = MPI_COMM_NULL;
    tr_error unknown;
    if (rc != TR_OK || o->spec->ranks != TR_RANKS_NAMED || !o->instances ||
        named_communicator(o, &comm, &unknown) != TR_OK || comm == MPI_COMM_NULL)
        return rc;
    const instance *l = instance_of(o, comm);
    rc = l ? tr_stream_progress(l->stream, false, err) : TR_OK;
    return rc == TR_OK ? rc : tr_fail_within(err, "stream '%s'", o->spec->name);
}

static tr_status evaluate(stream_action *o, const tr_bounds *bounds, tr_request *request,
                          tr_error *err) {
    tr_evaluation how = {.group = o->current->group,
                         .owned_buffers = o->config.file.hints.background,
                         .largest_errors = o->largest_errors};
    if (!o->sampler) return tr_request_evaluate(o->action.io, o->spec, &how, request, err);
    tr_bounds now;
    tr_status rc = bounds ? TR_OK : tr_sampler_instant(o->sampler, &now, err);
    return rc == TR_OK ? tr_record_evaluate(o->sampler, bounds ? bounds : &now, how, request, err)
                       : rc;
}

/* One write or read. `bounds` is that of a period's record. */
static tr_status run(void *context, const tr_bounds *bounds, tr_status rc, tr_error *err) {
    stream_action *o = context;
    const instance *l = o->current;
    tr_io *io = o->action.io;
    const tr_stream_spec *spec = o->spec;
    tr_request request = tr_request_begin(io);
    bool idle = rc != TR_OK && !spec->period.unit && !tr_request_is_wanted(io, spec);
    if (rc == TR_OK) rc = evaluate(o, bounds, &request, err);
    idle |= rc == TR_OK && tr_request_is_empty(&request) && spec->transfer_count > 0;
    if (io->checking) {
        tr_error mismatch;
        if (tr_check_same(l->group, &mismatch, "%s stream '%s'",
                          idle ? "selects no variable of" : "runs", spec->name) != TR_OK) {
            if (request.finished) request.finished(request.context, mismatch.status);
            *err = mismatch;
            return mismatch.status;
        }
    }
    if (idle) return io->has_background ? skip(o, err) : TR_OK;
    if (rc == TR_OK && !spec->reading)
        rc = tr_history_evaluate(io, spec, &o->last_key, &request, err);
    o->action.fired = true;
    /* Earlier writes are committed now, and a read waits for them. Their failure is returned, but
     * does not cost this write. */
    tr_error earlier;
    tr_status before =
        tr_actions_progress(io, spec->ranks == TR_RANKS_WORLD, spec->reading, &earlier);
    if (spec->ranks == TR_RANKS_NAMED)
        TR_ALSO(before, &earlier, tr_stream_progress(l->stream, false, next));
    tr_mesh_source mesh = {io, spec};
    if (spec->derives)
        rc = tr_stream_derive(l->stream, &request, rc,
                              (tr_derivation){spec->mesh ? tr_mesh_derive : NULL, &mesh}, err);
    rc = spec->reading ? tr_stream_read(l->stream, &request, rc, err)
                       : tr_stream_write(l->stream, &request, rc, err);
    if (rc != TR_OK) tr_fail_within(err, "stream '%s'", spec->name);
    if (rc == TR_OK) o->last_key.accepted = o->last_key.offered;
    if (rc == TR_OK && l->group->rank == 0)
        tr_log(io, TR_LOG_INFO, "stream '%s' %s %s", spec->name, spec->reading ? "read" : "wrote",
               request.path);
    if (before == TR_OK) return rc;
    if (rc != TR_OK && l->group->rank == 0) tr_log(io, TR_LOG_ERROR, "%s", err->message);
    *err = earlier;
    return before;
}

/* The time that is not spent on a record counts as rearranging. */
static tr_status write_record(void *context, const tr_bounds *bounds, tr_status rc, tr_error *err) {
    stream_action *o = context;
    tr_phase before = o->action.stats.phase;
    tr_stats_enter(&o->action.stats, TR_PHASE_IDLE);
    rc = run(o, bounds, rc, err);
    if (rc != TR_OK) o->action.io->agreed = o->spec->ranks == TR_RANKS_WORLD;
    tr_stats_enter(&o->action.stats, before);
    return rc;
}

static tr_status sample(stream_action *o, tr_status rc, tr_error *err) {
    o->action.fired = true;
    tr_stats_enter(&o->action.stats, TR_PHASE_REARRANGE);
    rc = tr_sampler_take(o->sampler, &(tr_record_writer){write_record, o, o->current->group}, rc,
                         err);
    tr_stats_enter(&o->action.stats, TR_PHASE_IDLE);
    if (o->action.io->has_background) TR_ALSO(rc, err, skip(o, next));
    return rc;
}

static tr_status finish(tr_action *action, tr_error *err) {
    stream_action *o = (stream_action *)action;
    tr_status rc =
        o->current && o->spec->period.unit
            ? tr_sampler_finish(o->sampler, &(tr_record_writer){write_record, o, o->current->group},
                                err)
            : TR_OK;
    tr_precision_report(action, o->spec, o->largest_errors);
    return rc;
}

static __attribute__((noinline)) tr_status join(stream_action *o, const tr_name *trigger,
                                                bool wanted, tr_status rc, tr_error *err) {
    tr_io *io = o->action.io;
    tr_error problem;
    instance *l = NULL;
    tr_status found = find_instance(o, &l, &problem);
    if (found != TR_OK && wanted) {
        *err = problem;
        return tr_fail_within(err, "stream '%s'", o->spec->name);
    }
    if (!l) return TR_OK;
    if (io->checking &&
        tr_check_same(l->group, &problem, "%s stream '%s' at '%s'", wanted ? "fires" : "skips",
                      o->spec->name, trigger->text) != TR_OK) {
        *err = problem;
        rc = problem.status;
    } else {
        if (wanted) o->current = l;
        if (wanted && o->spec->period.unit) return sample(o, rc, err);
        rc = wanted ? run(o, NULL, rc, err) : TR_OK;
    }
    if (rc != TR_OK) io->agreed = o->spec->ranks == TR_RANKS_WORLD;
    return rc;
}

static tr_status fire(tr_action *action, const tr_name *trigger, tr_mode mode, tr_status rc,
                      tr_error *err) {
    stream_action *o = (stream_action *)action;
    bool suits = mode & (o->spec->reading ? TR_IN : TR_OUT);
    int64_t wanted = suits;
    /* A rank that cannot evaluate `when` joins, so that the others get its error and do not wait.
     */
    if (wanted && o->spec->when)
        TR_ALSO(rc, err, tr_condition_evaluate(action->io, o->spec, o->spec->when, &wanted, next));
    rc = wanted || action->io->checking ? join(o, trigger, wanted, rc, err) : TR_OK;
    return rc == TR_OK && suits && !wanted && action->io->has_background ? skip(o, err) : rc;
}

static tr_status close_stream_action(tr_action *action, tr_error *err) {
    tr_status rc = TR_OK;
    for (instance *l = ((stream_action *)action)->instances; l; l = l->next) {
        TR_ALSO(rc, err, tr_stream_close(l->stream, next));
        tr_group_close(&l->own);
    }
    tr_sampler_close(((stream_action *)action)->sampler);
    return rc == TR_OK ? rc : tr_fail_within(err, "stream '%s'", action->name);
}

tr_status tr_stream_action_configure(tr_io *io, const tr_stream_spec *spec,
                                     tr_stream_config *config, tr_error *err) {
    *config = tr_stream_configure(spec->settings, spec->append);
    tr_status rc = tr_file_settings_load(io, spec->settings, &config->file, err);
    if (rc != TR_OK) return rc;
    config->file.reading = spec->reading;
    for (size_t i = 0; i < spec->transfer_count; i++) {
        const tr_setting *settings = spec->transfers[i].settings;
        config->looks_first |= tr_setting_at(settings, "exists")->given ||
                               tr_setting_at(settings, "warn_if_exists")->integer;
        config->once_count += spec->transfers[i].once && spec->append;
    }
    config->file.record_dimension = spec->append ? spec->record_dimension : NULL;
    return TR_OK;
}

static void use_thread_instead(stream_action *o) {
    tr_io *io = o->action.io;
    const char *reason = io->services.link
                             ? "servers write only for the world communicator, so a thread does"
                             : "the checkpoint engine has the server ranks, so a thread writes";
    tr_stats_text(&o->action.stats, "notes.async", reason);
    if (io->world.rank == 0)
        tr_log(io, TR_LOG_WARN, "'%s': `async` did not take effect: %s", o->spec->name, reason);
}

static tr_status prepare(tr_io *io, const tr_stream_spec *spec, stream_action *o, tr_error *err) {
    *o = (stream_action){.action = {.name = spec->name,
                                    .direction = spec->reading ? "read" : "write",
                                    .settings = spec->settings,
                                    .fire = fire,
                                    .progress = progress,
                                    .sync = sync_output,
                                    .finish = finish,
                                    .close = close_stream_action},
                         .spec = spec};
    tr_action_add(io, &o->action);
    tr_status rc = tr_stream_action_configure(io, spec, &o->config, err);
    o->config.forwarded = tr_servers_take(io, spec);
    o->config.number = (int)(spec - io->strategy->streams);
    o->config.file.hints.background =
        !o->config.forwarded && !tr_setting_is(spec->settings, "async", "off");
    if (o->config.file.hints.background && tr_setting_is(spec->settings, "async", "server"))
        use_thread_instead(o);
    if (rc == TR_OK && o->config.file.hints.background) rc = tr_background_start(io, err);
    if (!spec->reading) tr_stats_text(&o->action.stats, "async", "off");
    o->largest_errors = TR_NEW(&io->arena, double, spec->transfer_count);
    if (rc == TR_OK && !o->largest_errors) rc = tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < spec->transfer_count; i++) o->largest_errors[i] = -1;
    if (rc == TR_OK && spec->timed) rc = tr_sampler_open(io, spec, &o->sampler, err);
    for (size_t i = 0; rc == TR_OK && i < spec->event_count; i++)
        rc = tr_action_listen(&o->action, TR_ON_EVENT, spec->events[i], err);
    if (rc == TR_OK && spec->event_count == 0 && spec->transfer_count > 0)
        rc = tr_action_listen(&o->action, TR_ON_SHARE, io->slots[spec->transfers[0].slot]->text,
                              err);
    return rc;
}

tr_status tr_stream_action_open(tr_io *io, const tr_stream_spec *spec, tr_error *err) {
    stream_action *o = TR_NEW(&io->arena, stream_action, 1);
    instance *l = TR_NEW(&io->arena, instance, 1);
    tr_status rc =
        tr_group_agree(&io->world, o && l ? prepare(io, spec, o, err) : tr_fail_memory(err), err);
    if (rc == TR_OK && spec->ranks != TR_RANKS_NAMED) {
        *l = (instance){.own = tr_group_self(),
                        .group = spec->ranks == TR_RANKS_WORLD ? &io->world : &l->own};
        rc = tr_group_agree(&io->world, open_instance(o, l, err), err);
    }
    return rc == TR_OK ? rc : tr_fail_within(err, "stream '%s'", spec->name);
}
