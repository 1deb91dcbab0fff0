/* A checkpoint of the strategy at run time: it decides when to save or restore, and what. */
#include "runtime/checkpoint.h"

#include "runtime/evaluate.h"
#include "runtime/time/sampler.h"

#include <string.h>

typedef enum { SAVE, FINAL, SIZES, RESTORE, CLEAR } role;

typedef struct checkpoint_action {
    tr_action action;
    const tr_checkpoint_spec *spec;
    tr_checkpoint_set_config config;
    tr_checkpoint_set
        *set; /* Opened at first use, when the metadata in its paths has been exposed. */
    int64_t every[TR_LEVELS];
    const tr_setting *events[CLEAR + 1];
    const char *event; /* The one being handled. */
    const tr_expr *when;
    double interval, last_save;
    bool watching;
    tr_signal_handler signal_handler;
    bool pinned; /* By `sizes_on`, to `pin`, which may be no save. */
    tr_save pin;
} checkpoint_action;

static tr_status commit_output(void *context, bool wait, tr_error *err) {
    const checkpoint_action *k = context;
    tr_io *io = k->action.io;
    if (io->strategy->stream_count == 0) return TR_OK;
    tr_status rc = TR_OK;
    const tr_stream_spec *spec =
        io->strategy->streams; /* Their actions come first, in this order. */
    for (tr_action *action = io->actions; !action->is_checkpoint; action = action->next) {
        bool apart = tr_servers_take(io, spec++) != k->config.forwarded;
        TR_ALSO(rc, err, action->progress(action, true, wait || apart, next));
        TR_ALSO(rc, err, action->sync(action, next));
        /* Servers sync in their turn, so only their answer tells that they have. */
        if (wait || apart) TR_ALSO(rc, err, action->progress(action, true, true, next));
    }
    return rc;
}

static tr_status find_backend(void *context, const char *name, const tr_plugin **plugin,
                              tr_error *err) {
    tr_io *io = ((tr_action *)context)->io;
    tr_status rc = io->services.files.find_backend(io, name, plugin, err);
    if (rc != TR_OK || (*plugin)->info->abilities & TR_CAN_READ) return rc;
    return tr_fail(err, TR_ERR_PLUGIN, "plugin '%s' cannot read a checkpoint; use hdf5", name);
}

static tr_status configure_global(tr_io *io, const tr_checkpoint_spec *spec,
                                  tr_file_settings *settings, tr_error *err) {
    const tr_plugin *plugin = NULL;
    tr_status rc = find_backend(&(tr_action){.io = io}, spec->backend->name, &plugin, err);
    if (rc == TR_OK) *settings = tr_file_settings_read(plugin, spec->global);
    return rc;
}

static void log_text(void *context, tr_log_level level, const char *text) {
    tr_action *action = context;
    tr_log(action->io, level, "checkpoint '%s': %s", action->name, text);
}

/* Which state a run continues from matters too much to be left out of an ordinary log. */
static void announce(void *context, const char *text) {
    tr_action *action = context;
    if (action->io->log_level <= TR_LOG_WARN)
        tr_print(action->io, "checkpoint '%s': %s", action->name, text);
}

static tr_status open_set(checkpoint_action *k, tr_error *err) {
    tr_io *io = k->action.io;
    if (k->set) return TR_OK;
    tr_status rc = tr_checkpoint_locate(io, k->spec, &k->config, err);
    if (rc != TR_OK) return rc;
    if (k->config.external) k->config.local_dir = NULL;
    tr_stats_text(&k->action.stats, "id", k->config.id);
    return tr_checkpoint_set_open(&k->config, &io->world, &io->services, &k->action.stats, &k->set,
                                  err);
}

static bool is_open_for_input(const tr_name *name) {
    tr_value value;
    tr_error ignored;
    return tr_name_value(name, &value, &ignored) == TR_OK && value.writable;
}

/* `sizes_on` takes the metadata that is shared for input, and the restore need not repeat that. */
static bool takes_part(const checkpoint_action *k, role r, const tr_name *name) {
    if (r == SIZES) return name->symbol->metadata && is_open_for_input(name);
    if (r == RESTORE && tr_setting_at(k->action.settings, "lenient")->integer)
        return is_open_for_input(name);
    return r != RESTORE || !k->pinned || !name->symbol->metadata || is_open_for_input(name);
}

static tr_status evaluate(checkpoint_action *k, role r, tr_request *request, tr_error *err) {
    tr_io *io = k->action.io;
    const tr_setting *data = tr_setting_at(k->action.settings, "data");
    request->items = TR_NEW(request->arena, tr_item, k->config.variable_count);
    tr_status rc = request->items ? TR_OK : tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < data->count; i++) {
        const tr_transfer *transfer = &k->spec->transfers[i];
        if (takes_part(k, r, io->slots[transfer->slot]))
            rc = tr_item_evaluate(io, transfer, r >= SIZES, &io->world, true,
                                  &request->items[request->item_count++], err);
    }
    if (rc != TR_OK || request->item_count > 0) return rc;
    return tr_fail(err, TR_ERR_STATE,
                   "none of its %s is shared for input; use tr_import, between tr_begin and tr_end",
                   r == SIZES ? "metadata" : "data");
}

static bool suits_event(const checkpoint_action *k, tr_level level) {
    const tr_setting *keys =
        tr_setting_at(tr_setting_at(k->action.settings, "levels"), tr_level_names[level]);
    const tr_setting *events = tr_setting_at(keys, "only_on");
    for (size_t i = 0; i < events->count; i++)
        if (strcmp(events->items[i].text, k->event) == 0) return true;
    return events->count == 0;
}

static unsigned levels_due(const checkpoint_action *k, int64_t sequence) {
    unsigned levels = 0;
    for (tr_level level = 0; level < TR_LEVELS; level++) {
        if (!k->every[level] || sequence % k->every[level] || !suits_event(k, level)) continue;
        bool alone = k->action.io->world.nodes == 1 && level != TR_GLOBAL;
        levels |= 1U << (alone ? TR_LOCAL : level);
    }
    return levels;
}

static tr_status save(checkpoint_action *k, bool regular, bool final, tr_status rc, tr_error *err) {
    tr_io *io = k->action.io;
    tr_request request = tr_request_begin(io);
    if (rc == TR_OK) rc = evaluate(k, SAVE, &request, err);
    rc = tr_samplers_save(io, &request, rc, err);
    if (!k->set) {
        rc = tr_group_agree(&io->world, rc, err);
        if (rc == TR_OK) rc = open_set(k, err);
        if (rc != TR_OK) return rc;
    }

    /* Earlier work is committed now. Its failure is returned, but does not cost this save. */
    tr_save_order order = {
        .portable = final || tr_setting_at(k->action.settings, "levels.global.backend")->given};
    tr_error *earlier = &order.earlier, problem;
    earlier->status = tr_checkpoint_set_progress(k->set, true, earlier);
    TR_ALSO(earlier->status, earlier, tr_actions_poll(io, true, next));
    if (tr_checkpoint_set_next(k->set, &order.sequence, &problem) == TR_OK)
        order.levels =
            (regular ? levels_due(k, order.sequence) : 0) | (final ? 1U << TR_GLOBAL : 0);
    else if (rc == TR_OK)
        rc = tr_fail_as(err, &problem);
    rc = tr_checkpoint_set_save(k->set, &request, &order, rc, err);
    if (final) TR_ALSO(rc, err, tr_checkpoint_set_progress(k->set, true, next));
    k->last_save = tr_seconds();
    k->pinned = false;
    if (earlier->status == TR_OK) return rc;
    if (rc != TR_OK && io->world.rank == 0) log_text(k, TR_LOG_ERROR, err->message);
    return tr_fail_as(err, earlier);
}

static tr_status restore(checkpoint_action *k, role r, tr_status rc, tr_error *err) {
    tr_io *io = k->action.io;
    rc = tr_group_agree(&io->world, rc, err);
    if (rc == TR_OK) rc = open_set(k, err);
    if (rc != TR_OK) return rc;
    /* After a failed background save, the one before it is what there is to restore. */
    tr_error earlier, unusable;
    tr_status before = tr_checkpoint_set_progress(k->set, true, &earlier);
    tr_request request = tr_request_begin(io);
    tr_status made = evaluate(k, r, &request, &unusable);
    size_t own_items = request.item_count;
    if (r == RESTORE) made = tr_samplers_offer(io, &request, made, &unusable);
    bool pinned = r == RESTORE && k->pinned;
    tr_save found = pinned ? k->pin : (tr_save){0};
    if (!pinned || found.sequence)
        rc = tr_checkpoint_set_restore(k->set, &request, made == TR_OK ? NULL : &unusable,
                                       r == SIZES, &found, err);
    if (rc == TR_OK) k->pinned = r == SIZES;
    if (rc == TR_OK) k->pin = found;
    request.item_count = own_items;
    if (rc == TR_OK && found.sequence) tr_history_restored(io, &request);
    if (r == RESTORE)
        TR_ALSO(rc, err, tr_samplers_adopt(io, &k->action, rc == TR_OK && found.sequence, next));
    if (rc == TR_OK && !found.sequence && tr_setting_at(k->action.settings, "required")->integer)
        rc = tr_fail(err, TR_ERR_NOT_FOUND,
                     "there is nothing to restore for id '%s'; check `id` and the levels' "
                     "directories, or remove `required`",
                     k->config.id);
    if (rc == TR_OK && !found.sequence && io->world.rank == 0)
        log_text(k, TR_LOG_INFO, "there is nothing to restore, so the run starts afresh");
    if (rc == TR_OK && !found.sequence) tr_stats_number(&k->action.stats, "restored.sequence", 0);
    if (rc == TR_OK && before != TR_OK) *err = earlier;
    return rc == TR_OK ? before : rc;
}

static tr_status clear(checkpoint_action *k, tr_status rc, tr_error *err) {
    rc = tr_group_agree(&k->action.io->world, rc, err);
    if (rc == TR_OK) rc = open_set(k, err);
    if (rc == TR_OK) rc = tr_checkpoint_set_progress(k->set, true, err);
    k->pinned = false;
    return rc == TR_OK ? tr_checkpoint_set_clear(k->set, err) : rc;
}

/* Clocks and signals differ between ranks, so they decide together. */
static tr_status consider_saving(checkpoint_action *k, bool wanted, bool *idle, tr_status rc,
                                 tr_error *err) {
    enum { FAILED, DUE, SIGNALLED, LATE, VOTES };
    int64_t votes[VOTES] = {rc != TR_OK, wanted && tr_seconds() - k->last_save >= k->interval,
                            tr_signal_handler_signalled(&k->signal_handler),
                            tr_signal_handler_is_late(&k->signal_handler)};
    if (k->watching || (wanted && k->interval > 0))
        tr_group_max(&k->action.io->world, votes, VOTES);
    if (votes[LATE]) k->signal_handler.deadline = 0;
    if (votes[FAILED] || votes[DUE] || votes[SIGNALLED] || votes[LATE]) {
        k->action.fired = true;
        return save(k, votes[DUE], votes[SIGNALLED] || votes[LATE], rc, err);
    }
    *idle = true;
    return TR_OK;
}

static tr_status act(checkpoint_action *k, role r, const tr_name *trigger, tr_status rc,
                     tr_error *err) {
    tr_io *io = k->action.io;
    int64_t wanted = 1;
    k->event = trigger->text;
    /* A rank that cannot evaluate `when` joins, so that the others get its error. */
    if (r == SAVE && k->when) TR_ALSO(rc, err, tr_expr_integer(k->when, &io->scope, &wanted, next));
    if (!wanted) rc = TR_OK;
    tr_error mismatch;
    bool idle = false;
    if (io->checking &&
        tr_check_same(&io->world, &mismatch, "%s checkpoint '%s' at '%s'",
                      wanted ? "fires" : "skips", k->action.name, trigger->text) != TR_OK) {
        *err = mismatch;
        rc = mismatch.status;
    } else if (r == SAVE) {
        rc = consider_saving(k, wanted, &idle, rc, err);
    } else if (r == CLEAR) {
        rc = clear(k, rc, err);
    } else {
        k->action.fired = true;
        rc = r == FINAL ? save(k, false, true, rc, err) : restore(k, r, rc, err);
    }
    /* Otherwise finished background work would count only from the next save on. */
    if (rc == TR_OK) return idle ? tr_actions_poll(io, true, err) : rc;
    io->agreed = true;
    return tr_fail_within(err, "checkpoint '%s'", k->action.name);
}

static const char *const role_keys[] = {"save_on", "final_on", "sizes_on", "restore_on",
                                        "clear_on"};

static const char *event_at(const tr_setting *events, role r, size_t i) {
    return r == FINAL ? tr_setting_at(&events->items[i], "event")->text : events->items[i].text;
}

static tr_status fire(tr_action *action, const tr_name *trigger, tr_mode mode, tr_status rc,
                      tr_error *err) {
    (void)mode;
    checkpoint_action *k = (checkpoint_action *)action;
    for (role r = SAVE; r <= CLEAR; r++)
        for (size_t i = 0; i < k->events[r]->count; i++) {
            const char *event = event_at(k->events[r], r, i);
            if (event && strcmp(event, trigger->text) == 0) return act(k, r, trigger, rc, err);
        }
    return TR_OK;
}

static tr_status progress(tr_action *action, bool world, bool wait, tr_error *err) {
    checkpoint_action *k = (checkpoint_action *)action;
    if (!k->set || !world || tr_checkpoint_set_progress(k->set, wait, err) == TR_OK) return TR_OK;
    return tr_fail_within(err, "checkpoint '%s'", action->name);
}

static tr_status close_checkpoint_action(tr_action *action, tr_error *err) {
    checkpoint_action *k = (checkpoint_action *)action;
    tr_status rc = tr_checkpoint_set_close(k->set, err);
    tr_signal_handler_close(&k->signal_handler);
    return rc == TR_OK ? rc : tr_fail_within(err, "checkpoint '%s'", action->name);
}

static tr_status prepare(tr_io *io, const tr_checkpoint_spec *spec, checkpoint_action *k,
                         tr_error *err) {
    const tr_setting *settings = spec->settings;
    *k = (checkpoint_action){
        .action = {.name = spec->name,
                   .is_checkpoint = true,
                   .direction = "write",
                   .settings = settings,
                   .fire = fire,
                   .progress = progress,
                   .close = close_checkpoint_action},
        .spec = spec,
        .config =
            {.variable_count = tr_setting_at(settings, "data")->count + tr_samplers_most_items(io),
             .staging_bytes = tr_setting_at(io->strategy->settings, "staging.memory")->integer,
             .has_streams = io->strategy->stream_count > 0,
             .external = tr_setting_is(settings, "engine", "builtin") ? NULL : io->external,
             .number = (int)io->strategy->stream_count + (int)(spec - io->strategy->checkpoints),
             .commit_output = commit_output,
             .find_backend = find_backend,
             .log = log_text,
             .announce = announce,
             .lenient = tr_setting_at(settings, "lenient")->integer,
             .context = k},
        .when = tr_setting_at(settings, "when")->expr,
        .interval = tr_setting_at(settings, "interval")->real,
        .last_save = tr_seconds()};
    tr_action_add(io, &k->action);
    tr_checkpoint_plan(&k->action, &k->config, k->every);
    k->watching = tr_signal_handler_open(&k->signal_handler, &k->action);
    io->has_background |= k->config.external != NULL;
    tr_status rc = k->config.background ? tr_background_start(io, err) : TR_OK;
    if (rc == TR_OK && spec->backend) rc = configure_global(io, spec, &k->config.global, err);
    if (rc == TR_OK) rc = tr_checkpoint_row_counts(io, spec, &k->config, err);
    for (role r = SAVE; r <= CLEAR; r++) {
        k->events[r] = tr_setting_at(settings, role_keys[r]);
        for (size_t i = 0; rc == TR_OK && i < k->events[r]->count; i++)
            if (event_at(k->events[r], r, i))
                rc = tr_action_listen(&k->action, TR_ON_EVENT, event_at(k->events[r], r, i), err);
    }
    return rc;
}

tr_status tr_checkpoint_open(tr_io *io, const tr_checkpoint_spec *spec, tr_error *err) {
    checkpoint_action *k = TR_NEW(&io->arena, checkpoint_action, 1);
    tr_status rc =
        tr_group_agree(&io->world, k ? prepare(io, spec, k, err) : tr_fail_memory(err), err);
    return rc == TR_OK ? rc : tr_fail_within(err, "checkpoint '%s'", spec->name);
}

tr_status tr_checkpoint_open_served(tr_io *io, const tr_checkpoint_spec *spec, tr_stats *stats,
                                    tr_stream **stream, tr_error *err) {
    if (!spec->backend || !tr_setting_is(spec->settings, "async", "server")) return TR_OK;
    tr_file_settings global = {0};
    tr_status rc = tr_group_agree(&io->world, configure_global(io, spec, &global, err), err);
    tr_stream_config config = tr_checkpoint_writer(&global);
    if (rc == TR_OK)
        rc = tr_stream_open(spec->name, &config, &io->world, &io->services, stats, stream, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "checkpoint '%s' on the servers", spec->name);
}
