/* The store's directories and their zarr.json files. */
#include "zarr/file.h"

#include "support/files.h"
#include "zarr/paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#define TEMPORARY TR_ZARR_METADATA ".partial"

/* "c", "c.4.0", and the numbers in "c/4/0" or of version 2's keys. */
static bool is_chunk_key(const char *name) {
    if (strcmp(name, "c") == 0) return true;
    if (strncmp(name, "c.", 2) == 0) name += 2;
    return *name >= '0' && *name <= '9' && !name[strspn(name, "0123456789.")];
}

static bool is_own(const char *name) {
    return is_chunk_key(name) || strcmp(name, TR_ZARR_METADATA) == 0 ||
           strcmp(name, TEMPORARY) == 0 || strcmp(name, TR_ZARR_DENSE) == 0 ||
           strcmp(name, TR_ZARR_APPENDED) == 0;
}

const tr_directory_format tr_zarr_format = {
    .name = "Zarr 3", .marker = TR_ZARR_METADATA, .is_own = is_own, .nested = true};

tr_zarr_node *tr_zarr_find(tr_zarr_file *file, const char *path) {
    TR_ZARR_EACH(node, file) {
        if (strcmp(node->path, path) == 0) return node;
    }
    return NULL;
}

tr_zarr_node *tr_zarr_add(tr_zarr_file *file, const char *path) {
    tr_zarr_node *node = TR_POOL_NEW(&file->pool, tr_zarr_node, 1);
    if (node) node->path = tr_pool_text(&file->pool, path);
    return node && node->path ? file->last = file->last->next = node : NULL;
}

/* To its end, since a size that this node has cached may be an older file's. */
static tr_status read_all(int fd, const char *path, tr_zarr_buffer *text, int64_t *bytes,
                          tr_error *err) {
    enum { FIRST_BYTES = 16384 };
    for (ssize_t done = 1; done != 0; *bytes += done > 0 ? done : 0) {
        tr_status rc =
            *bytes < text->room ? TR_OK : tr_zarr_reserve(text, 2 * *bytes + FIRST_BYTES, err);
        if (rc != TR_OK) return rc;
        done = pread(fd, text->data + *bytes, (size_t)(text->room - *bytes), *bytes);
        if (done < 0 && errno != EINTR) return tr_fail_system(err, errno, "read", path);
    }
    return TR_OK;
}

/* `node` is NULL if that directory has no zarr.json. */
static tr_status load_node(tr_zarr_file *file, const char *name, tr_zarr_node **node,
                           tr_error *err) {
    char path[PATH_MAX];
    *node = NULL;
    tr_status rc = tr_zarr_join(path, file->how.path, name, TR_ZARR_METADATA, err);
    if (rc != TR_OK) return rc;
    tr_zarr_refresh(path, file->how.path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? TR_OK
                                                   : tr_fail_system(err, errno, "read", path);
    tr_zarr_buffer text = {0};
    int64_t bytes = 0;
    rc = read_all(fd, path, &text, &bytes, err);
    close(fd);
    if (rc == TR_OK) *node = *name ? tr_zarr_add(file, name) : &file->root;
    if (rc == TR_OK)
        rc = *node ? tr_zarr_parse_node(*node, text.data, (size_t)bytes, err)
                   : tr_pool_exhausted(err);
    free(text.data);
    return rc;
}

tr_status tr_zarr_look_up(tr_zarr_file *file, const char *path, tr_zarr_node **node,
                          tr_error *err) {
    *node = tr_zarr_find(file, path);
    if (*node && !(*node)->document.root) *node = NULL;
    return *node || !tr_zarr_path_is_valid(path) ? TR_OK : load_node(file, path, node, err);
}

static tr_status load_members(tr_zarr_file *file, const tr_zarr_node *group, tr_error *err) {
    char path[PATH_MAX];
    tr_status rc = tr_zarr_join(path, file->how.path, group->path, "", err);
    if (rc != TR_OK) return rc;
    /* In order, so that readers list the variables alike on every file system. */
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) return tr_fail_system(err, errno, "list", path);
    for (int i = 0; i < count; free(entries[i++])) {
        tr_zarr_node *member;
        const char *name = entries[i]->d_name;
        if (rc != TR_OK || !tr_zarr_path_is_valid(name)) continue;
        rc = tr_zarr_join(path, group->path, name, "", err);
        if (rc == TR_OK) rc = tr_zarr_look_up(file, tr_zarr_path(path), &member, err);
    }
    free((void *)entries);
    return rc;
}

/* An empty directory is a store without nodes: users make one to give it a striping. */
static tr_status check_rootless(tr_zarr_file *file, tr_error *err) {
    DIR *listing = opendir(file->how.path);
    if (!listing && errno != ENOTDIR) return tr_fail_system(err, errno, "open", "the store");
    bool empty = listing, older = false;
    for (const struct dirent *entry; listing && (entry = tr_directory_next(listing)); empty = false)
        older |= strcmp(entry->d_name, ".zgroup") == 0 || strcmp(entry->d_name, ".zarray") == 0;
    if (listing) closedir(listing);
    if (older)
        return tr_fail(err, TR_ERR_VALUE,
                       "the store is Zarr version 2, and Tailrace reads version 3; convert it with "
                       "`zarr migrate v3`, or write it with `zarr_format=3`");
    if (!empty)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "it is not a Zarr store, which is a directory with a zarr.json; check the "
                       "name and `backend`");
    file->root.is_new = true;
    return tr_zarr_make_group(&file->root, err);
}

/* An array is longer than the store only by what the root has not committed. Any other difference
 * is another program's, and taking the least count would hide or drop records. */
static tr_status check_lengths(tr_zarr_file *file, tr_error *err) {
    const tr_json_node *listed =
        tr_json_member(tr_zarr_member(&file->root, "consolidated_metadata"), "metadata");
    TR_ZARR_EACH(node, file) {
        if (!node->appended || tr_zarr_first_size(node) == file->records) continue;
        const tr_json_node *shape = tr_json_member(tr_json_member(listed, node->path), "shape");
        int64_t committed = tr_zarr_first_size(node) - 1;
        if (shape && shape->count) tr_zarr_parse_integer(shape->items[0], &committed);
        if (committed > file->records)
            return tr_fail(err, TR_ERR_CORRUPT,
                           "'%s' has %" PRId64 " records, and another array only %" PRId64
                           "; give them one length",
                           node->path, tr_zarr_first_size(node), file->records);
    }
    return TR_OK;
}

static bool is_marked(const tr_zarr_file *file, const char *node) {
    char path[PATH_MAX];
    tr_error ignored;
    if (tr_zarr_join(path, file->how.path, node, TR_ZARR_APPENDED, &ignored) != TR_OK) return false;
    tr_zarr_refresh(path, file->how.path);
    return access(path, F_OK) == 0;
}

static tr_status find_record_dimension(tr_zarr_file *file, tr_error *err) {
    const tr_json_node *named = tr_zarr_attribute(&file->root, TR_ZARR_RECORD_ATTRIBUTE);
    const char *name = named ? named->text : NULL;
    tr_status rc = TR_OK;
    DIR *listing = name ? NULL : opendir(file->how.path);
    for (const struct dirent *entry;
         listing && !name && rc == TR_OK && (entry = tr_directory_next(listing));) {
        tr_zarr_node *array = NULL;
        if (is_marked(file, entry->d_name)) rc = tr_zarr_look_up(file, entry->d_name, &array, err);
        if (rc == TR_OK && array) name = tr_zarr_dimension(array, 0);
    }
    if (listing) closedir(listing);
    if (rc != TR_OK || !name) return rc;
    file->record_dimension = tr_pool_text(&file->pool, name);
    return file->record_dimension ? TR_OK : tr_pool_exhausted(err);
}

/* Another program's group may have a dimension of its own with the same name. */
static void count_records(tr_zarr_file *file) {
    int64_t least = INT64_MAX;
    for (int pass = 0; pass < 2; pass++) {
        TR_ZARR_EACH(node, file) {
            const char *first = node->is_array ? tr_zarr_dimension(node, 0) : NULL;
            if (!first || !file->record_dimension || strcmp(first, file->record_dimension) != 0)
                continue;
            int64_t size = tr_zarr_first_size(node);
            if (pass == 0) node->apart = strchr(node->path, '/') && !is_marked(file, node->path);
            node->appended = !node->apart || (pass == 1 && file->how.mode == TR_OPEN_READ &&
                                              (size == least || least == INT64_MAX));
            if (node->appended && size < least) least = size;
        }
    }
    file->records = least == INT64_MAX ? 0 : least;
}

tr_status tr_zarr_load(tr_zarr_file *file, tr_error *err) {
    tr_zarr_node *root;
    tr_status rc = load_node(file, "", &root, err);
    if (rc != TR_OK || !root) return rc == TR_OK ? check_rootless(file, err) : rc;
    if (!root->is_array) rc = find_record_dimension(file, err);
    if (!file->record_dimension && file->how.mode == TR_OPEN_READ) return rc;
    for (tr_zarr_node *node = root; rc == TR_OK && node; node = node->next)
        if (!node->is_array) rc = load_members(file, node, err);
    if (rc != TR_OK) return rc;
    count_records(file);
    return check_lengths(file, err);
}

static void print_consolidated(tr_json *json, tr_zarr_file *file) {
    json->levels = 3;
    tr_json_open(json, "consolidated_metadata", '{');
    tr_json_string(json, "kind", "inline");
    tr_json_literal(json, "must_understand", "false");
    tr_json_open(json, "metadata", '{');
    for (const tr_zarr_node *node = file->root.next; node; node = node->next) {
        if (node->is_new) continue;
        tr_json_open(json, node->path, '{');
        tr_zarr_print_node(json, node, file->records);
        tr_json_close(json, '}');
    }
    tr_json_close(json, '}');
    tr_json_close(json, '}');
}

static int write_text(const char *path, const tr_zarr_text *text, bool durable) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0) return errno;
    int code = tr_file_write(fd, 0, text->data, (int64_t)text->bytes);
    if (!code && durable && fdatasync(fd) != 0) code = errno;
    return close(fd) != 0 && !code ? errno : code;
}

tr_status tr_zarr_save(tr_zarr_file *file, tr_zarr_node *node, bool durable, tr_error *err) {
    char folder[PATH_MAX], final[PATH_MAX], temporary[PATH_MAX];
    tr_zarr_text text;
    tr_status rc = tr_zarr_join(folder, file->how.path, node->path, "", err);
    if (rc == TR_OK) rc = tr_zarr_join(final, folder, "", TR_ZARR_METADATA, err);
    if (rc == TR_OK) rc = tr_zarr_join(temporary, folder, "", TEMPORARY, err);
    if (rc == TR_OK) rc = tr_zarr_text_begin(&text, err);
    if (rc != TR_OK) return rc;
    tr_zarr_print_node(&text.json, node, file->records);
    if (node == &file->root) print_consolidated(&text.json, file);
    rc = tr_zarr_text_end(&text, err);
    if (rc != TR_OK) return rc;
    bool in_place = !file->how.draft;
    if (in_place) tr_zarr_refresh(temporary, folder);
    int code = write_text(in_place ? temporary : final, &text, durable);
    free(text.data);
    /* The names of the shards must be safe before the count that reaches them. */
    if (!code && in_place && durable) code = tr_file_sync(folder);
    if (!code && in_place && rename(temporary, final) != 0) code = errno;
    if (!code && durable) code = tr_file_sync(folder);
    if (code && in_place) unlink(temporary);
    if (!code) node->is_new = node->changed = false;
    return code ? tr_fail_system(err, code, "write", final + strlen(file->how.path) + 1) : TR_OK;
}

tr_status tr_zarr_delete_shards(const tr_zarr_file *file, const tr_zarr_node *array, int64_t first,
                                tr_error *err) {
    char folder[PATH_MAX], path[PATH_MAX];
    tr_status rc = tr_zarr_join(folder, file->how.path, array->path, "", err);
    if (rc != TR_OK) return rc;
    DIR *listing = opendir(folder);
    if (!listing) return tr_fail_system(err, errno, "list", array->path);
    bool deleted = false;
    for (const struct dirent *entry; rc == TR_OK && (entry = tr_directory_next(listing));) {
        const char *name = entry->d_name;
        bool stale = first < 0 ? is_own(name)
                               : is_chunk_key(name) && strncmp(name, "c.", 2) == 0 &&
                                     strtoll(name + 2, NULL, 10) >= first;
        if (!stale) continue;
        deleted = true;
        rc = tr_zarr_join(path, folder, name, "", err);
        if (rc == TR_OK) tr_zarr_refresh(path, folder);
        if (rc == TR_OK && unlink(path) != 0 && errno != ENOENT)
            rc = tr_fail_system(err, errno, "remove", path);
    }
    closedir(listing);
    /* After a crash, a shard that came back could pass for one that a later record left out. */
    int code = rc == TR_OK && deleted && !file->how.draft ? tr_file_sync(folder) : 0;
    return code ? tr_fail_system(err, code, "sync", array->path) : rc;
}
