/* A keyed item is four values under the FNV-1a hash of its name: the length of the name, the name,
 * the length of the data, and the data. */
#include "pdi_sion/transfer.h"

#include "sion_common/container.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { VALUES_OF_AN_ITEM = 4 };

static uint64_t key_of(const char *name) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *name; name++) hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return hash;
}

static tr_status write_item(const tr_sion_output *out, const pdi_sion_item *item, tr_error *err) {
    uint64_t key = key_of(item->name), length = strlen(item->name);
    uint64_t bytes = (uint64_t)item->dense.type->bytes;
    if (out->keyed && (tr_sion_write(out, key, &length, sizeof length, err) != TR_OK ||
                       tr_sion_write(out, key, item->name, length, err) != TR_OK ||
                       tr_sion_write(out, key, &bytes, sizeof bytes, err) != TR_OK))
        return err->status;
    return tr_sion_write(out, key, item->dense.data, bytes, err);
}

typedef struct names {
    char final[PATH_MAX], temporary[PATH_MAX + sizeof ".partial"];
    bool replaces;
} names;

/* On rank 0. A link keeps pointing at the output, and missing directories are made. */
static tr_status choose_names(const char *path, names *n, tr_error *err) {
    struct stat facts;
    n->replaces = stat(path, &facts) == 0;
    if (n->replaces && !S_ISREG(facts.st_mode))
        return tr_fail(err, TR_ERR_IO, "it exists and is not a regular file; choose another name");
    if (!realpath(path, n->final)) (void)snprintf(n->final, sizeof n->final, "%s", path);
    for (char *slash = n->final; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(n->final, 0777) != 0 && errno != EEXIST)
            return tr_fail_system(err, errno, "create", n->final);
    }
    (void)snprintf(n->temporary, sizeof n->temporary, "%s.partial", n->final);
    return tr_sion_remove(n->temporary, err);
}

static tr_status publish(const names *n, tr_error *err) {
    struct stat facts;
    if (stat(n->final, &facts) == 0) (void)chmod(n->temporary, facts.st_mode & 07777);
    return tr_sion_rename(n->temporary, n->final, n->replaces, err);
}

tr_status pdi_sion_write(const pdi_sion_transfer *t, tr_error *err) {
    int rank;
    MPI_Comm_rank(t->comm, &rank);
    names n = {0};
    tr_status rc = tr_agree(t->comm, rank == 0 ? choose_names(t->path, &n, err) : TR_OK, err);
    if (rc != TR_OK) return rc;
    MPI_Bcast(&n, sizeof n, MPI_BYTE, 0, t->comm);
    /* What replaces a file must be on stable storage first, or a crash could lose both. */
    tr_sion_output out = {
        .comm = t->comm, .files = t->files, .keyed = t->keyed, .durable = n.replaces};
    for (size_t i = 0; i < t->count; i++) {
        size_t around =
            VALUES_OF_AN_ITEM * TR_SION_KEY_BYTES + 2 * sizeof(uint64_t) + strlen(t->items[i].name);
        out.bytes += t->items[i].dense.type->bytes + (t->keyed ? (int64_t)around : 0);
    }
    rc = tr_sion_create(&out, n.temporary, TR_OK, err);
    if (rc == TR_OK) {
        for (size_t i = 0; rc == TR_OK && i < t->count; i++)
            rc = write_item(&out, &t->items[i], err);
        rc = tr_sion_finish(&out, rc, err);
    }
    tr_error ignored;
    if (rank == 0 && rc == TR_OK) rc = publish(&n, err);
    if (rank == 0 && rc != TR_OK) tr_sion_remove(n.temporary, &ignored);
    return tr_agree(t->comm, rc, err);
}

/* Gives the number of the value that has the item's data. Two names may have one hash. */
static tr_status find_item(const tr_sion_input *in, const pdi_sion_item *item, int *number,
                           tr_error *err) {
    uint64_t key = key_of(item->name), length = 0, bytes = 0;
    char *name = calloc(strlen(item->name) + 1, 1);
    if (!name) return tr_fail(err, TR_ERR_MEMORY, "out of memory; use fewer ranks on each node");
    bool found = false;
    for (*number = 0; !found && tr_sion_read_key(in, key, *number, &length, sizeof length);
         *number += found ? VALUES_OF_AN_ITEM - 1 : VALUES_OF_AN_ITEM)
        found = length == strlen(item->name) &&
                tr_sion_read_key(in, key, *number + 1, name, length) &&
                strcmp(name, item->name) == 0 &&
                tr_sion_read_key(in, key, *number + 2, &bytes, sizeof bytes);
    free(name);
    if (!found)
        return tr_fail(err, TR_ERR_NOT_FOUND,
                       "the file has no variable '%s'; check the `vars` that wrote it", item->name);
    if (bytes == (uint64_t)item->dense.type->bytes) return TR_OK;
    return tr_fail(err, TR_ERR_IO,
                   "'%s' has %" PRIu64 " bytes in the file and %" PRId64
                   " in memory; give it the size that it was written with",
                   item->name, bytes, item->dense.type->bytes);
}

/* Without `moves` it only looks, so that a mistake leaves every buffer as it was. */
static tr_status read_item(const tr_sion_input *in, const pdi_sion_item *item, bool moves,
                           tr_error *err) {
    int64_t bytes = item->dense.type->bytes;
    if (!in->keyed && bytes > in->bytes)
        return tr_fail(err, TR_ERR_IO,
                       "'%s' has %" PRId64 " bytes in the file and %" PRId64
                       " in memory; give it the size that it was written with",
                       item->name, in->bytes, bytes);
    if (!in->keyed) return moves ? tr_sion_read(in, 0, item->dense.data, bytes, err) : TR_OK;
    int number = 0;
    tr_status rc = find_item(in, item, &number, err);
    if (rc != TR_OK || !moves ||
        tr_sion_read_key(in, key_of(item->name), number, item->dense.data, (size_t)bytes))
        return rc;
    return tr_fail(err, TR_ERR_CORRUPT, "SIONlib cannot read '%s'; restore the file", item->name);
}

static tr_status find_container(const pdi_sion_transfer *t, tr_sion_path *name, tr_error *err) {
    int tasks, ranks;
    MPI_Comm_size(t->comm, &ranks);
    tr_status rc = tr_sion_find(t->path, name, &tasks, err);
    if (rc != TR_OK || tasks == ranks) return rc;
    return tr_fail(err, TR_ERR_IO,
                   "%d ranks wrote it, and %d read it; use as many, or write a stream with "
                   "`backend: sionlib`, which any number can read",
                   tasks, ranks);
}

tr_status pdi_sion_read(const pdi_sion_transfer *t, tr_error *err) {
    int rank;
    MPI_Comm_rank(t->comm, &rank);
    tr_sion_path name = {0};
    tr_status rc = tr_agree(t->comm, rank == 0 ? find_container(t, &name, err) : TR_OK, err);
    if (rc != TR_OK) return rc;
    MPI_Bcast(&name, sizeof name, MPI_BYTE, 0, t->comm);
    tr_sion_input in = {0};
    rc = tr_sion_open(&in, &name, rank, err);
    if (rc == TR_OK && in.keyed != t->keyed)
        rc = tr_fail(err, TR_ERR_IO, "it was written with `%s`; read it the same way",
                     in.keyed ? "event" : "variable");
    for (int moves = 0; moves < 2; moves++) {
        for (size_t i = 0; rc == TR_OK && i < t->count; i++)
            rc = read_item(&in, &t->items[i], moves, err);
        rc = tr_agree(t->comm, rc, err);
    }
    tr_sion_close(&in);
    return rc;
}
