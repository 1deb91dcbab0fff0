/* Beginning, committing and taking back a write, in the order that file.h gives. */
#include "zarr/file.h"

#include "zarr/paths.h"

#include <inttypes.h>
#include <sys/stat.h>

/* A record is added or dropped as whole files, so no file may hold two. */
static tr_status check_appendable(tr_zarr_file *file, tr_error *err) {
    const char *ours = file->how.record_dimension, *theirs = file->record_dimension;
    if (theirs && strcmp(ours, theirs) != 0)
        return tr_fail(err, TR_ERR_VALUE,
                       "the store's records lie along '%s', not '%s'; set `append.dimension`",
                       theirs, ours);
    if (file->how.records > file->records)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "the store has %" PRId64 " of the %" PRId64 " records expected; restore it",
                       file->records, file->how.records);
    TR_ZARR_EACH(node, file) {
        if (node->apart) continue;
        bool has_dimension = false;
        for (int d = node->appended; node->is_array && d < TR_ZARR_MAX_DIMS; d++)
            has_dimension |=
                tr_zarr_dimension(node, d) && strcmp(tr_zarr_dimension(node, d), ours) == 0;
        tr_status rc = node->appended ? tr_zarr_parse_array(node, &file->pool, err) : TR_OK;
        if (rc != TR_OK) return rc;
        if (has_dimension || (node->appended && !tr_zarr_takes_records(&node->layout)) ||
            (node == &file->root && node->is_array))
            return tr_fail(err, TR_ERR_VALUE,
                           "Tailrace did not append the array '/%s', so it cannot add records to "
                           "it; write to a new store, or set `exists: replace`",
                           node->path);
    }
    return TR_OK;
}

static tr_status name_record_dimension(tr_zarr_file *file, tr_error *err) {
    const char *name = file->record_dimension = file->how.record_dimension;
    tr_type text = {.kind = TR_STRING, .bytes = (int64_t)strlen(name), .alignment = 1};
    tr_attribute attribute = {.name = TR_ZARR_RECORD_ATTRIBUTE, .type = &text, .data = name};
    return tr_zarr_set_attributes(&file->root, &attribute, 1, err);
}

/* Drop the records that are not to be kept, and what a killed write left. The counts reach storage
 * first, since a record whose shards are gone would read as fill values. */
static tr_status rewind_store(tr_zarr_file *file, tr_error *err) {
    bool changes = !tr_zarr_attribute(&file->root, TR_ZARR_RECORD_ATTRIBUTE),
         in_place = !file->how.draft;
    tr_status rc = changes ? name_record_dimension(file, err) : TR_OK;
    file->records = file->how.records;
    TR_ZARR_EACH(node, file) {
        if (!node->appended || node->is_new) continue;
        node->changed = tr_zarr_first_size(node) != file->records;
        changes |= node->changed;
    }
    if (rc == TR_OK && changes && in_place) rc = tr_zarr_save(file, &file->root, true, err);
    for (tr_zarr_node *node = file->root.next; rc == TR_OK && node; node = node->next) {
        if (!node->appended || node->is_new) continue;
        if (node->changed && in_place) rc = tr_zarr_save(file, node, true, err);
        if (rc == TR_OK) rc = tr_zarr_delete_shards(file, node, file->records, err);
    }
    return rc;
}

/* A killed write may have made it, and left shards in it. */
static tr_status make_directory(const tr_zarr_file *file, const tr_zarr_node *node, tr_error *err) {
    char path[PATH_MAX];
    tr_status rc = tr_zarr_join(path, file->how.path, node->path, "", err);
    if (rc != TR_OK || mkdir(path, 0777) == 0) return rc;
    return errno == EEXIST ? tr_zarr_delete_shards(file, node, -1, err)
                           : tr_fail_system(err, errno, "create", node->path);
}

static tr_status set_mark(const tr_zarr_file *file, const tr_zarr_node *array, const char *mark,
                          bool marks, tr_error *err) {
    char path[PATH_MAX];
    tr_status rc = tr_zarr_join(path, file->how.path, array->path, mark, err);
    if (rc != TR_OK) return rc;
    int fd = marks ? open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666) : -1;
    if (marks ? fd >= 0 && close(fd) == 0 : unlink(path) == 0 || errno == ENOENT) return TR_OK;
    return tr_fail_system(err, errno, marks ? "create" : "remove", path);
}

/* A new array is marked if it lacks no shard, and an old one loses its mark before it does. */
static tr_status mark_density(const tr_zarr_file *file, const tr_schema *schema,
                              const tr_zarr_node *array, tr_error *err) {
    const tr_variable *v = tr_zarr_variable_of(file, schema, array);
    bool dense = v && !(v->flags & TR_VARIABLE_SPARSE);
    bool marks = array->is_new && dense && (!array->appended || file->records == 0);
    if (!marks && (array->is_new || !array->appended || dense)) return TR_OK;
    return set_mark(file, array, TR_ZARR_DENSE, marks, err);
}

tr_status tr_zarr_define(void *opened, const tr_schema *schema, tr_error *err) {
    tr_zarr_file *file = opened;
    bool rewinds = file->how.record_dimension && !file->rewound;
    tr_status rc = rewinds ? check_appendable(file, err) : TR_OK;
    if (rc == TR_OK && !schema->repeated) rc = tr_zarr_accept_schema(file, schema, err);
    if (rc == TR_OK && rewinds) rc = rewind_store(file, err);
    if (rc != TR_OK) return rc;
    file->rewound = file->uncommitted = true;
    if (schema->repeated) return TR_OK;
    rc = tr_zarr_apply_attributes(file, schema, err);
    for (tr_zarr_node *node = file->root.next; rc == TR_OK && node; node = node->next) {
        if (node->is_new) rc = make_directory(file, node, err);
        if (rc == TR_OK && node->is_new && node->appended)
            rc = set_mark(file, node, TR_ZARR_APPENDED, true, err);
        if (rc == TR_OK) rc = mark_density(file, schema, node, err);
    }
    return rc;
}

tr_status tr_zarr_commit(void *opened, tr_error *err) {
    tr_zarr_file *file = opened;
    tr_status rc = TR_OK;
    /* From here on some array may count the record. So a failure leaves the store as a kill would,
     * and the next write tidies it. */
    file->uncommitted = false;
    /* New arrays join with the old count, or the record could be counted without them. */
    for (tr_zarr_node *node = file->root.next; rc == TR_OK && node; node = node->next)
        if (node->is_new && !file->how.draft) rc = tr_zarr_save(file, node, file->how.durable, err);
    file->records += file->how.record_dimension != NULL;
    for (tr_zarr_node *node = file->root.next; rc == TR_OK && node; node = node->next)
        if (node->appended || node->is_new || node->changed)
            rc = tr_zarr_save(file, node, file->how.durable, err);
    return rc == TR_OK ? tr_zarr_save(file, &file->root, file->how.durable, err) : rc;
}

/* A group comes before its members, and can be removed only after them. */
static void remove_new(const tr_zarr_file *file, const tr_zarr_node *node) {
    char path[PATH_MAX];
    tr_error ignored;
    while (node && !node->is_new) node = node->next;
    if (!node) return;
    remove_new(file, node->next);
    if (tr_zarr_delete_shards(file, node, -1, &ignored) == TR_OK &&
        tr_zarr_join(path, file->how.path, node->path, "", &ignored) == TR_OK)
        rmdir(path);
}

void tr_zarr_take_back(tr_zarr_file *file) {
    if (!file->uncommitted || file->how.draft) return;
    tr_error ignored; /* No reader sees what stays, and the next write deletes it. */
    TR_ZARR_EACH(node, file) {
        if (node->appended && !node->is_new)
            tr_zarr_delete_shards(file, node, file->records, &ignored);
    }
    remove_new(file, file->root.next);
}
