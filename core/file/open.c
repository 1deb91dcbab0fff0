/* tr_output_define(): rank 0 looks, locks, decides and defines, and tells the others.
 *
 * Where only rank 0 opens the file and all nodes see its changes at once, one broadcast carries all
 * of that. Otherwise the decision goes first, in a broadcast of its own. */
#include "file/output.h"

#include "base/error.h"
#include "file/define.h"
#include "file/discovery.h"
#include "file/locking.h"
#include "file/method.h"
#include "file/serialize.h"
#include "file/subfiles.h"
#include "storage/cache.h"

#include <string.h>

typedef enum {
    READY,
    ELSEWHERE,  /* The file is on another file system than the last, or needs another backend. */
    BUSY,       /* Another writer has its lock. */
    UNREACHABLE /* The direct path cannot reach a variable that it has. */
} outcome;

/* How rank 0's message begins. The file's working name and the locations may follow. */
typedef struct head {
    outcome outcome;
    tr_discovery found;
    tr_output_mode mode;
    tr_striping striping;
} head;

typedef struct attempt {
    tr_output *output;
    const tr_request *request;
    const tr_output_policy *policy;
    tr_workload work;
    bool copies; /* The backend cannot make the change safely in place. */
    bool waited;
    head head;
} attempt;

static bool is_direct(const tr_output *o) { return !o->choice.library_because; }

/* On rank 0. */
static tr_status decide(attempt *t, tr_error *err) {
    tr_output *o = t->output;
    tr_file_access *a = o->access;
    t->head.found = tr_discovery_look(a, o->path.text, t->policy->keeps_existing);
    a->filesystem = t->head.found.filesystem;
    if (t->head.found.is_news) t->head.outcome = ELSEWHERE;
    o->mode = (tr_output_mode){.fresh = tr_access_traits(a) & TR_DISCARDS, .copies = t->copies};
    if (a->settings.hints.attached) tr_refresh(a, o->path.text);
    if (t->head.found.is_news || o->mode.fresh || a->settings.hints.attached) return TR_OK;
    bool busy = false;
    tr_status rc = tr_output_lock(o, t->policy, &busy, err);
    if (!busy || t->waited || !t->policy->make_way) return rc;
    t->head.outcome = BUSY;
    return TR_OK;
}

/* Local. What follows from the mode. */
static void take_mode(tr_output *o) {
    const tr_file_access *a = o->access;
    /* Which files of a directory each rank writes is the library's secret, so they cannot wait. */
    bool syncs_now = a->context->defers_sync && tr_access_traits(a) & TR_IS_DIRECTORY;
    o->durable = a->settings.hints.durable || o->mode.replaces || syncs_now || a->syncs_always;
    /* A temporary file is closed after its first record, since only then can it get its name. */
    o->stays_open = a->settings.hints.attached || tr_access_traits(a) & TR_STREAMS ||
                    (a->settings.record_dimension && !tr_mode_has_tempfile(&o->mode));
}

static void begin_message(attempt *t) {
    tr_message *message = &t->output->access->message;
    tr_message_clear(message);
    tr_message_append(message, &t->head, sizeof t->head);
}

static tr_status share(attempt *t, tr_status rc, tr_error *err) {
    tr_output *o = t->output;
    tr_file_access *a = o->access;
    t->head.mode = o->mode;
    t->head.striping = o->striping;
    memcpy(a->message.data, &t->head, sizeof t->head);
    rc = tr_group_share_expected(a->group, rc, &a->message, a->expected_bytes, err);
    if (rc != TR_OK) return rc;
    memcpy(&t->head, a->message.data, sizeof t->head);
    a->message.cursor = sizeof t->head;
    o->mode = t->head.mode;
    o->striping = t->head.striping;
    return TR_OK;
}

/* Have the ranks that will open the file see it, or its directory, as rank 0 does. */
static tr_status refresh(const tr_output *o, tr_error *err) {
    const tr_file_access *a = o->access;
    if (!tr_access_spans_caches(a) || tr_access_traits(a) & TR_DISCARDS) return TR_OK;
    if (!tr_mode_has_tempfile(&o->mode) && !o->choice.subfiles)
        return tr_refresh_others(a, o->path.text, err);
    /* Rank 0 has made the directory by now, and a temporary name is new to every node. */
    tr_path directory;
    tr_path_directory(o->path.text, &directory);
    if (a->group->rank > 0 && (a->group->first_on_node || o->openers))
        tr_cache_drop_names(a->filesystem.kind, directory.text);
    return TR_OK;
}

/* A library that shares one file may read again what another node wrote for the last record. */
static tr_status refresh_for_record(const tr_output *o, tr_error *err) {
    const tr_file_access *a = o->access;
    if (is_direct(o) || o->choice.subfiles || !tr_access_spans_caches(a) ||
        tr_access_traits(a) & (TR_DISCARDS | TR_KEEPS_BLOCKS))
        return TR_OK;
    if (a->group->first_on_node) tr_cache_drop_file(a->filesystem.kind, o->working_path.text);
    return tr_group_agree(a->group, TR_OK, err); /* No rank may read before that. */
}

/* Tell all ranks the decision, and have those that open the file ready for that. */
static tr_status decide_apart(attempt *t, tr_status rc, tr_error *err) {
    tr_output *o = t->output;
    tr_file_access *a = o->access;
    begin_message(t);
    rc = share(t, rc, err);
    if (rc != TR_OK || t->head.outcome != READY) return rc;
    a->filesystem = t->head.found.filesystem;
    o->striping = tr_access_striping(a);
    if (!is_direct(o) && !o->choice.subfiles) {
        tr_workload work = t->work;
        work.updates = !o->mode.fresh;
        work.needs_library = o->choice.library_because;
        o->choice = tr_access_choose(a, &work, o->striping);
    }
    o->openers = tr_choice_openers(a, &o->choice);
    rc = refresh(o, err);
    return rc == TR_OK && o->choice.subfiles ? tr_subfiles_open(o, t->request, err) : rc;
}

/* They point into the access's message, which stays as it is until the data has been moved. */
static bool take_locations(const tr_request *request, tr_message *message) {
    bool reachable = true;
    for (size_t i = 0; i < request->variable_count; i++) {
        request->locations[i] = tr_message_get_location(message);
        reachable &= request->locations[i].known;
    }
    return reachable;
}

/* On the direct path to one file. `rc` is rank 0's so far. */
static tr_status define_on_rank_0(attempt *t, tr_status rc, tr_error *err) {
    tr_output *o = t->output;
    tr_file_access *a = o->access;
    begin_message(t);
    if (o->openers && rc == TR_OK && t->head.outcome == READY) {
        rc = tr_output_create(o, t->request, tr_fail_as(err, &o->failure), &a->message, err);
        if (!o->opened) tr_message_put_text(&a->message, o->working_path.text);
    }
    rc = share(t, rc, err);
    if (rc != TR_OK || t->head.outcome != READY) return rc;
    if (a->message.size > a->expected_bytes) a->largest_bytes = a->message.size;
    if (!take_locations(t->request, &a->message)) t->head.outcome = UNREACHABLE;
    return o->opened ? TR_OK
                     : tr_path_printf(&o->working_path, err, "%s",
                                      (char *)tr_message_get_bytes(&a->message));
}

/* On the library path, or to subfiles. */
static tr_status define_on_openers(attempt *t, tr_error *err) {
    tr_output *o = t->output;
    tr_file_access *a = o->access;
    tr_status rc = tr_fail_as(err, &o->failure);
    /* The index goes first, so that it never promises records that the subfiles have dropped. */
    if (!o->opened && o->tiles && o->mode.dropped && !tr_mode_has_tempfile(&o->mode)) {
        if (rc == TR_OK && a->group->rank == 0)
            rc = tr_subfiles_publish(o, o->mode.records, NULL, err);
        tr_appended_note(a);
        rc = tr_group_agree(a->group, rc, err);
    }
    tr_message_clear(&a->message);
    if (o->openers) rc = tr_output_create(o, t->request, rc, &a->message, err);
    bool unreachable =
        rc == TR_OK && o->openers && is_direct(o) && !take_locations(t->request, &a->message);
    int64_t votes[] = {rc != TR_OK, unreachable};
    tr_group_max(a->group, votes, TR_COUNT(votes));
    if (votes[1]) t->head.outcome = UNREACHABLE;
    return votes[0] ? tr_group_agree(a->group, rc, err) : TR_OK;
}

static tr_status try_defining(attempt *t, tr_error *err) {
    tr_output *o = t->output;
    tr_file_access *a = o->access;
    bool opens = !o->opened;
    t->head = (head){.outcome = READY, .found.filesystem = a->filesystem};
    if (opens) o->striping = tr_access_striping(a);
    if (opens) o->choice = tr_access_choose(a, &t->work, o->striping);
    tr_status rc = opens ? tr_choice_check(a, &o->choice, err) : refresh_for_record(o, err);
    if (rc == TR_OK && o->opened && o->tiles) rc = tr_subfiles_check(o, t->request, err);
    if (rc != TR_OK) return rc;
    bool rank_0_alone = is_direct(o) && !o->choice.subfiles;
    bool apart = !rank_0_alone || tr_access_spans_caches(a);
    if (opens && a->group->rank == 0) rc = decide(t, err);
    if (opens && rank_0_alone) o->openers = tr_choice_openers(a, &o->choice);
    if (opens && apart) {
        rc = decide_apart(t, rc, err);
        if (rc != TR_OK || t->head.outcome != READY) return rc;
    }
    if (opens) take_mode(o);
    if (!o->opened)
        o->storage = tr_choice_storage(a, &o->choice, o->working_path.text, o->file_path.text);
    if (a->settings.checksums) {
        tr_data_checksum_clear(&a->checksum);
        tr_data_checksum_observe(&a->checksum, &o->storage);
    }
    o->failure.status = tr_output_describe(o, t->request, &o->failure);
    rc = rank_0_alone ? define_on_rank_0(t, rc, err) : define_on_openers(t, err);
    if (rc != TR_OK || t->head.outcome != READY) return rc;
    a->filesystem = t->head.found.filesystem;
    if (opens) take_mode(o);
    o->opened = true;
    return TR_OK;
}

/* Remove the cause of an attempt's outcome, if that can be done. */
static tr_status recover(attempt *t, tr_status rc, tr_error *err) {
    tr_file_access *a = t->output->access;
    if (rc == TR_NEEDS_COPY && !t->copies) {
        t->copies = true;
        return TR_OK;
    }
    if (rc != TR_OK) return rc;
    if (t->head.outcome == ELSEWHERE)
        return tr_discovery_adopt(a, t->request->path, &t->head.found, err);
    if (t->head.outcome == UNREACHABLE)
        t->work.needs_library = "the existing file's layout needs the library";
    t->waited |= t->head.outcome == BUSY;
    return t->head.outcome == BUSY ? t->policy->make_way(t->policy->context, err) : TR_OK;
}

tr_status tr_output_define(tr_output *o, const tr_request *request, const tr_output_policy *policy,
                           tr_error *err) {
    tr_file_access *a = o->access;
    attempt t = {
        .output = o, .request = request, .policy = policy, .work = tr_request_workload(a, request)};
    t.work.updates = policy->keeps_existing || a->settings.record_dimension;
    tr_error later;
    tr_stats_enter(a->stats, TR_PHASE_CREATE);
    for (;;) {
        if (!o->opened) o->backend = a->backend;
        tr_status rc = tr_path_printf(&o->path, err, "%s", request->path);
        if (rc == TR_OK && a->settings.record_dimension) a->appended.path = o->path;
        if (rc == TR_OK) rc = try_defining(&t, err);
        if (rc == TR_OK && t.head.outcome == READY) break;
        tr_output_close(o, &later);
        rc = recover(&t, rc, err);
        if (rc != TR_OK) return rc;
    }
    TR_EACH_ITEM(item, request) { /* An array that is there keeps its chunks. */
        const tr_compression *stored = &request->locations[item->number].compress;
        if (tr_access_traits(a) & TR_KEEPS_SHARDS && stored->codec)
            item->variable.compress = *stored;
    }
    o->passes = (tr_passes){.access = a,
                            .request = request,
                            .choice = tr_access_rechoose(a, &o->choice, t.work, o->striping),
                            .tiles = o->tiles,
                            .skips_fixed = o->mode.has_fixed,
                            .is_new = o->mode.fresh};
    tr_status rc = tr_passes_plan(&o->passes, tr_fail_as(err, &o->failure), err);
    if (rc != TR_OK) tr_output_close(o, &later);
    return rc;
}
