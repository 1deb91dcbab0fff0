/* The policies that drop a write, or some of its variables, because of what is already there. */
#include "stream/state.h"

#include "base/error.h"
#include "file/discovery.h"
#include "file/method.h"

#include <sys/stat.h>

typedef enum { GO_ON, REPLACE_FILE, ABANDON } decision;

static bool has_policy(const tr_item *item) {
    return item->warns || item->collision != TR_COLLISION_WRITE;
}

static tr_status judge_item(const tr_stream *stream, void *file, const char *path,
                            const tr_item *item, bool *skipped, tr_error *err) {
    const char *name = item->variable.name;
    tr_stored stored = {0};
    tr_status rc = stream->access.backend->inquire(file, name, 0, &stored, err);
    if (rc != TR_OK) return rc == TR_ERR_NOT_FOUND ? TR_OK : rc;
    if (item->collision == TR_COLLISION_FAIL)
        return tr_fail(err, TR_ERR_IO,
                       "the file already has '%s', and the policy is `error`; use another name or "
                       "file",
                       name);
    *skipped = item->collision == TR_COLLISION_SKIP;
    if (item->warns)
        tr_access_warn(&stream->access, "%s already has '%s', which is %s", path, name,
                       *skipped ? "left as it is" : "overwritten");
    return TR_OK;
}

/* Puts the position of each item to skip. */
static tr_status judge_items(const tr_stream *stream, const tr_request *request,
                             tr_message *message, tr_error *err) {
    void *file = NULL;
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++) {
        bool skipped = false;
        if (!has_policy(&request->items[i])) continue;
        if (!file) rc = tr_access_peek(&stream->access, request->path, &file, err);
        if (rc != TR_OK) return rc;
        rc = judge_item(stream, file, request->path, &request->items[i], &skipped, err);
        if (skipped) tr_message_put(message, (int64_t)i);
    }
    tr_error ignored;
    if (file) stream->access.backend->close(file, &ignored);
    return rc;
}

static tr_status judge(const tr_stream *stream, const tr_request *request, tr_message *message,
                       tr_error *err) {
    static const char *const fates[] = {"written into", "replaced", "left as it is"};
    tr_exists policy = tr_exists_policy(stream, request);
    struct stat facts;
    bool renewed = policy == TR_EXISTS_RENEW && request->history.marks != 0;
    tr_refresh(&stream->access, request->path);
    bool found =
        !(tr_access_traits(&stream->access) & TR_DISCARDS) && stat(request->path, &facts) == 0;
    decision chosen = GO_ON;
    if (policy == TR_EXISTS_REPLACE || (policy == TR_EXISTS_RENEW && !renewed))
        chosen = REPLACE_FILE;
    if (policy == TR_EXISTS_SKIP) chosen = found ? ABANDON : REPLACE_FILE;
    tr_message_put(message, chosen);
    if (!found || policy == TR_EXISTS_ERROR) return TR_OK;
    if (stream->config.warns && !renewed)
        tr_access_warn(&stream->access, "%s exists, and is %s", request->path, fates[chosen]);
    bool updates = chosen == GO_ON && policy != TR_EXISTS_EXTEND && facts.st_size > 0;
    return updates ? judge_items(stream, request, message, err) : TR_OK;
}

tr_status tr_collisions_resolve(tr_stream *stream, tr_request *request, tr_status rc,
                                bool *abandoned, tr_error *err) {
    tr_message *message = &stream->access.message;
    bool opened = tr_exists_policy(stream, request) != TR_EXISTS_REPLACE;
    TR_ALSO(rc, err, tr_discover(&stream->access, request->path, opened, next));
    tr_message_clear(message);
    if (rc == TR_OK && stream->access.group->rank == 0 &&
        judge(stream, request, message, err) != TR_OK)
        rc = tr_fail_within(err, "%s", request->path);
    rc = tr_group_share(stream->access.group, rc, message, err);
    if (rc != TR_OK) return rc;
    decision chosen = (decision)tr_message_get(message);
    request->replaces = chosen == REPLACE_FILE;
    *abandoned = chosen == ABANDON;
    size_t kept = 0;
    int64_t skipped = -1;
    for (size_t i = 0; i < request->item_count; i++) {
        if (skipped < (int64_t)i && message->cursor < message->size)
            skipped = tr_message_get(message);
        if (skipped != (int64_t)i) request->items[kept++] = request->items[i];
    }
    request->item_count = kept;
    return TR_OK;
}
