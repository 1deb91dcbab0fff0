/* FTI's staging: a directory for each rank, and copies out of it. They are made at once. */
#include "staging.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOT_SENT = 0, SENT = 3, FAILED = 4 }; /* FTI's numbers. */

typedef struct parcel {
    const tr_setting *file;
    int state;
} parcel;

tr_status tr_fti_fill(tr_io *io, const char *name, int64_t number, tr_error *err) {
    tr_value target;
    tr_status status = tr_value_of(io, name, &target, err);
    if (status != TR_OK || !target.writable) return status;
    status = tr_copy_value(target, (tr_value){&number, tr_scalar_type(TR_INT64), false}, err);
    return status == TR_OK ? TR_OK : tr_fail_within(err, "cannot fill '%s'", name);
}

static tr_status give_directory(tr_io *io, const char *name, void *staging, tr_error *err) {
    tr_value target;
    tr_status status = tr_value_of(io, name, &target, err);
    if (status != TR_OK || !target.writable) return status;
    int rank;
    char path[PATH_MAX];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int length = snprintf(path, sizeof path, "%s/stage-%d", (const char *)staging, rank);
    if (length >= target.type->bytes || length >= PATH_MAX)
        return tr_fail(err, TR_ERR_VALUE, "'%s' needs room for %d characters; enlarge it", name,
                       length + 1);
    if ((mkdir(staging, 0777) != 0 && errno != EEXIST) ||
        (mkdir(path, 0777) != 0 && errno != EEXIST))
        return tr_fail_system(err, errno, "create", path);
    memcpy(target.data, path, (size_t)length + 1);
    return TR_OK;
}

/* The copy gets its name only when it is whole. */
static tr_status copy(const char *from, const char *to, tr_error *err) {
    char temporary[PATH_MAX + sizeof ".partial"];
    (void)snprintf(temporary, sizeof temporary, "%s.partial", to);
    int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0) return tr_fail_system(err, errno, "open", from);
    int target = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    ssize_t sent = target < 0 ? -1 : 1;
    while (sent > 0) sent = sendfile(target, source, NULL, 1 << 30);
    int code = sent < 0 ? errno : 0;
    if (target >= 0 && close(target) != 0 && !code) code = errno;
    close(source);
    tr_status rc =
        code ? tr_fail_system(err, code, "write", to) : tr_publish(temporary, to, false, err);
    if (rc != TR_OK && target >= 0) unlink(temporary);
    return rc;
}

static tr_status send_file(tr_io *io, const char *event, void *context, tr_error *err) {
    (void)event;
    parcel *p = context;
    const char *from = NULL, *to = NULL;
    tr_status status = tr_evaluate_text(io, tr_setting_at(p->file, "src")->expr, &from, err);
    if (status == TR_OK)
        status = tr_evaluate_text(io, tr_setting_at(p->file, "dest")->expr, &to, err);
    if (status == TR_OK) status = copy(from, to, err);
    p->state = status == TR_OK ? SENT : FAILED;
    return status;
}

static tr_status give_state(tr_io *io, const char *name, void *context, tr_error *err) {
    return tr_fti_fill(io, name, ((parcel *)context)->state, err);
}

static tr_status watch(tr_io *io, const tr_setting *events, parcel *p, tr_error *err) {
    const char *name = tr_setting_at(p->file, "status")->text;
    tr_status status = name ? tr_subscribe(io, TR_ON_SHARE, name, give_state, p, err) : TR_OK;
    for (size_t i = 0; status == TR_OK && i < events->count; i++)
        status = tr_subscribe(io, TR_ON_EVENT, events->items[i].text, send_file, p, err);
    return status;
}

tr_status tr_fti_stage(tr_io *io, const tr_setting *settings, void **state, tr_error *err) {
    const tr_setting *groups = tr_setting_at(settings, "send_file");
    const char *name = tr_setting_at(settings, "stage_dir")->text;
    size_t count = 0;
    for (size_t g = 0; g < groups->count; g++)
        count += tr_setting_at(&groups->items[g], "file")->count;
    parcel *next = *state = calloc(count + 1, sizeof *next);
    if (!next) return tr_fail(err, TR_ERR_MEMORY, "out of memory");
    void *staging = (void *)tr_setting_at(settings, "staging")->text;
    tr_status status =
        name ? tr_subscribe(io, TR_ON_SHARE, name, give_directory, staging, err) : TR_OK;
    for (size_t g = 0; g < groups->count; g++) {
        const tr_setting *files = tr_setting_at(&groups->items[g], "file");
        for (size_t i = 0; status == TR_OK && i < files->count; i++, next++) {
            *next = (parcel){&files->items[i], NOT_SENT};
            status = watch(io, tr_setting_at(&groups->items[g], "on_event"), next, err);
        }
    }
    return status;
}
