#include "checkpoint/fti/previous.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <tailrace/backend.h>
#include <unistd.h>

/* In each of its directories FTI has one for the execution, and in that `l1` to `l4`. Those that
 * are set aside go to EXECUTION/previous. An empty one stands for a level that had no save. */
enum { META, GLOBAL, NODE, PLACES };

typedef struct name {
    char text[PATH_MAX];
} name;

static name in_execution(const tr_fti_previous *p, int place, const char *part, int level) {
    const char *roots[PLACES] = {p->paths->meta, p->paths->global, p->paths->node};
    name n;
    int length =
        snprintf(n.text, sizeof n.text, "%s/%s%s", roots[place], p->paths->execution, part);
    if (level) (void)snprintf(n.text + length, sizeof n.text - (size_t)length, "/l%d", level);
    return n;
}

static bool keeps(const tr_fti_previous *p, int place) {
    int rank;
    MPI_Comm_rank(p->comm, &rank);
    return p->paths->execution[0] && (place == NODE ? p->keeps_node : rank == 0);
}

static void remove_tree(name n) { tr_fti_remove_tree(n.text); }

static tr_status make_directory(name n, tr_error *err) {
    return mkdir(n.text, 0777) == 0 || errno == EEXIST
               ? TR_OK
               : tr_fail_system(err, errno, "create the directory", n.text);
}

static tr_status set_aside(const tr_fti_previous *p, int place, int levels, tr_error *err) {
    if (!keeps(p, place)) return TR_OK;
    tr_status rc = make_directory(in_execution(p, place, "", 0), err);
    if (rc == TR_OK) rc = make_directory(in_execution(p, place, "/previous", 0), err);
    for (int level = 1; rc == TR_OK && level <= levels; level++) {
        name from = in_execution(p, place, "", level),
             to = in_execution(p, place, "/previous", level);
        if (rename(from.text, to.text) == 0) continue;
        rc = errno == ENOENT ? make_directory(to, err)
                             : tr_fail_system(err, errno, "set aside", from.text);
    }
    return rc;
}

/* Every save goes to a new directory named `tmp`, and a node that still took that name for the last
 * one would read its records. So it is made here, and the nodes wait until they see a mark in it.
 */
static tr_status renew_temporary(const tr_fti_previous *p, int place, int id, tr_error *err) {
    name temporary = in_execution(p, place, "/tmp", 0), mark = in_execution(p, place, "/tmp", id);
    tr_status rc = TR_OK;
    if (keeps(p, place)) {
        remove_tree(temporary);
        rc = make_directory(temporary, err);
        if (rc == TR_OK) rc = make_directory(mark, err);
    }
    rc = tr_agree(p->comm, rc, err);
    if (rc == TR_OK && keeps(p, NODE) && !tr_fti_appears(p->refresh, mark.text, 60))
        rc = tr_fail_system(err, ENOENT, "see another node's directory", mark.text);
    rc = tr_agree(p->comm, rc, err);
    if (keeps(p, place)) (void)rmdir(mark.text);
    return rc;
}

tr_status tr_fti_set_aside(const tr_fti_previous *p, int id, tr_level level, tr_error *err) {
    tr_status rc = tr_agree(p->comm, set_aside(p, META, (int)level + 1, err), err);
    if (rc == TR_OK) rc = set_aside(p, GLOBAL, (int)level + 1, err);
    if (rc == TR_OK) rc = set_aside(p, NODE, (int)level + 1, err);
    rc = tr_agree(p->comm, rc, err);
    if (rc == TR_OK) rc = renew_temporary(p, META, id, err);
    return rc == TR_OK && level == TR_GLOBAL ? renew_temporary(p, GLOBAL, id, err) : rc;
}

/* A kill may interrupt this at any point, and the next job then does the rest. */
static void put_back(const tr_fti_previous *p, int place) {
    for (int level = 1; keeps(p, place) && level <= TR_FTI_LEVELS; level++) {
        name from = in_execution(p, place, "/previous", level),
             to = in_execution(p, place, "", level);
        if (access(from.text, F_OK) != 0) continue;
        remove_tree(to);
        if (rmdir(from.text) != 0) (void)rename(from.text, to.text);
    }
    if (keeps(p, place)) (void)rmdir(in_execution(p, place, "/previous", 0).text);
}

void tr_fti_conclude(const tr_fti_previous *p, bool succeeded) {
    name obsolete = in_execution(p, META, "/obsolete", 0);
    if (succeeded && keeps(p, META)) {
        remove_tree(obsolete);
        (void)rename(in_execution(p, META, "/previous", 0).text, obsolete.text);
        remove_tree(obsolete);
    }
    /* While the mark stays, the next job goes back to the old save, and needs all of it. */
    if (succeeded && tr_fti_is_unfinished(p)) return;
    for (int place = GLOBAL; place < PLACES; place++) {
        if (!succeeded) put_back(p, place);
        if (succeeded && keeps(p, place)) remove_tree(in_execution(p, place, "/previous", 0));
    }
    MPI_Barrier(p->comm);
    if (!succeeded) put_back(p, META);
}

void tr_fti_refresh(const tr_fti_previous *p) {
    MPI_Barrier(p->comm);
    for (int place = META; place < PLACES && keeps(p, NODE); place++) {
        p->refresh(in_execution(p, place, "/tmp", 0).text);
        for (int level = 1; level <= TR_FTI_LEVELS; level++) {
            p->refresh(in_execution(p, place, "", level).text);
            p->refresh(in_execution(p, place, "/previous", level).text);
        }
    }
    MPI_Barrier(p->comm);
}

bool tr_fti_is_unfinished(const tr_fti_previous *p) {
    int found = keeps(p, META) && access(in_execution(p, META, "/previous", 0).text, F_OK) == 0;
    MPI_Bcast(&found, 1, MPI_INT, 0, p->comm);
    return found;
}
