#include "file/subfiles.h"

#include "base/error.h"
#include "file/discovery.h"
#include "file/method.h"
#include "file/subfile_folder.h"
#include "file/subfile_tiles.h"
#include "storage/directory.h"

#include <string.h>
#include <unistd.h>

enum { MOST_TILES_WITHOUT_TABLE = 64 };

static bool same_shape(int ndims, const int64_t *shape, const tr_variable *v) {
    return ndims == v->rank &&
           (ndims == 0 || memcmp(shape, v->shape, (size_t)ndims * sizeof *shape) == 0);
}

static tr_status fail_shape(const tr_variable *variable, tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' has another shape or type in the earlier records; append to a new file",
                   variable->name);
}

static tr_status fail_split(const char *name, tr_error *err) {
    return tr_fail(
        err, TR_ERR_VALUE,
        "'%s' was split differently in the earlier records; set `files` to the number that "
        "they have, or append to a new file",
        name);
}

/* Every aggregator has a subfile, also one without tiles. */
static bool has_as_many_subfiles(const tr_output *o) {
    for (int beyond = 0; beyond < 2; beyond++) {
        tr_path path;
        tr_error ignored;
        if (tr_subfile_name(o->path.text, o->mode.old_generation, o->choice.files - 1 + beyond,
                            &path, &ignored) != TR_OK)
            return false;
        tr_refresh(o->access, path.text);
        if ((access(path.text, F_OK) == 0) == beyond) return false;
    }
    return true;
}

/* The subfiles are flat, so nothing but the index would notice another shape. */
static tr_status read_variable(tr_output *o, void *index, const tr_variable *v,
                               tr_subfile_table *table, tr_stored *stored, tr_error *err) {
    tr_status rc = o->backend->inquire(index, v->name, 0, stored, err);
    if (rc == TR_OK)
        rc = tr_subfile_table_follow(table, o->access, o->path.text, v->name, &stored->parts, err);
    if (rc != TR_OK) return rc;
    int lead = !tr_variable_is_fixed(v);
    if (!same_shape(stored->rank - lead, stored->shape + lead, v) ||
        !tr_type_equal(stored->type, v->type))
        return fail_shape(v, err);
    if (stored->parts.count)
        o->mode.old_generation = tr_subfile_generation(stored->parts.parts->file);
    return stored->parts.count || tr_variable_size(v) == 0 ? TR_OK : fail_split(v->name, err);
}

/* On rank 0: the tiles and the generation that the earlier records have. */
static tr_status read_index(tr_output *o, const tr_request *request, tr_message *tiles,
                            tr_error *err) {
    void *index = NULL;
    tr_subfile_table table = {0};
    tr_message seen = {0};
    tr_status rc = tr_access_peek(o->access, o->path.text, &index, err);
    TR_EACH_ITEM(item, request) {
        tr_stored stored = {0};
        if (rc != TR_OK || item->repeats) continue;
        rc = read_variable(o, index, &item->variable, &table, &stored, err);
        if (rc == TR_OK) tr_tiles_put(tiles, &seen, item->variable.rank, &stored.parts);
    }
    if (rc == TR_OK && o->mode.old_generation && !has_as_many_subfiles(o))
        rc = fail_split(request->items->variable.name, err);
    tr_error ignored;
    tr_subfile_table_close(&table);
    if (index) o->backend->close(index, &ignored);
    tr_message_free(&seen);
    return rc;
}

/* On rank 0, so that the aggregators do not race to make it. */
static tr_status make_folder(const tr_output *o, tr_error *err) {
    if (tr_access_traits(o->access) & TR_DISCARDS) return TR_OK;
    tr_path folder;
    tr_status rc = tr_subfile_folder(o->path.text, &folder, err);
    return rc == TR_OK ? tr_make_directories(folder.text, o->durable, err) : rc;
}

tr_status tr_subfiles_open(tr_output *o, const tr_request *request, tr_error *err) {
    tr_file_access *a = o->access;
    tr_output_mode *mode = &o->mode;
    tr_aggregators aggregators = tr_choice_aggregators(a, &o->choice);
    tr_status rc = TR_OK;
    if (mode->fresh) {
        rc = tr_tiles_choose(a, request, &aggregators, err);
    } else {
        a->tiled = 0;
        tr_message_clear(&a->tilings);
        if (a->group->rank == 0) rc = read_index(o, request, &a->tilings, err);
        rc = tr_group_share(a->group, rc, &a->tilings, err);
    }
    if (rc != TR_OK) return rc;
    o->tiles = tr_tiles_get(&a->tilings, request->variable_count,
                            tr_aggregator_index(&aggregators, a->group->rank), &o->tile_arena);
    if (a->group->rank == 0)
        mode->generation = tr_mode_has_tempfile(mode) ? tr_subfiles_next_generation(o->path.text)
                                                      : tr_max(1, mode->old_generation);
    if (!o->tiles) rc = tr_fail_memory(err);
    if (rc == TR_OK && a->group->rank == 0) rc = make_folder(o, err);
    int64_t facts[] = {rc != TR_OK, mode->generation, mode->old_generation};
    tr_group_max(a->group, facts, TR_COUNT(facts));
    mode->generation = facts[1];
    mode->old_generation = facts[2];
    return facts[0] ? tr_group_agree(a->group, rc, err) : TR_OK;
}

tr_status tr_subfiles_check(const tr_output *o, const tr_request *request, tr_error *err) {
    bool same = request->variable_count == o->schema.variable_count;
    TR_EACH_ITEM(item, request) {
        const tr_variable *before = same ? &o->schema.variables[item->number] : NULL;
        same = before && strcmp(before->name, item->variable.name) == 0;
        if (same && !same_shape(before->rank, before->shape, &item->variable))
            return fail_shape(before, err);
    }
    return same ? TR_OK
                : tr_fail(
                      err, TR_ERR_VALUE,
                      "every record of a split file needs the same variables; use `files: shared`");
}

tr_status tr_subfile_path(const tr_output *o, int64_t generation, tr_path *path, tr_error *err) {
    tr_aggregators all = tr_choice_aggregators(o->access, &o->choice);
    return tr_subfile_name(o->path.text, generation,
                           tr_aggregator_before(&all, o->access->group->rank), path, err);
}

tr_status tr_subfiles_describe(tr_output *o, tr_error *err) {
    size_t count = o->schema.variable_count;
    tr_variable *variables = TR_NEW(&o->arena, tr_variable, count);
    int64_t *chunks = TR_NEW(&o->arena, int64_t, count);
    if (!variables || !chunks) return tr_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const tr_variable *whole = &o->schema.variables[i];
        const int64_t *size = &o->tiles[i].own_size;
        variables[i] = (tr_variable){.name = whole->name,
                                     .type = whole->type,
                                     .rank = 1,
                                     .shape = size,
                                     .flags = whole->flags & TR_VARIABLE_FIXED};
        if (!whole->compress.codec || *size == 0) continue;
        chunks[i] = tr_min(*size, tr_product(whole->rank, whole->compress.chunk));
        variables[i].compress = whole->compress;
        variables[i].compress.chunk = &chunks[i];
    }
    o->file_schema = (tr_schema){.variable_count = count, .variables = variables};
    return tr_subfile_path(o, o->mode.generation, &o->file_path, err);
}

/* What an index or a table says of each variable. */
typedef struct listing {
    tr_arena arena;
    const char **names; /* Of the subfiles, as far as they have been needed; then of the table. */
    bool in_table;      /* The names are relative to their own folder. */
    tr_parts *parts;
} listing;

static const char *name_of(const tr_output *o, listing *l, int number) {
    const char **name = &l->names[number == TR_SUBFILE_TABLE ? o->choice.files : number];
    tr_path path;
    tr_error ignored; /* The subfiles' longer paths have been made. */
    if (!*name && tr_subfile_name(tr_path_name(o->path.text), o->mode.generation, number, &path,
                                  &ignored) == TR_OK)
        *name = tr_arena_text(&l->arena, l->in_table ? tr_path_name(path.text) : path.text);
    return *name;
}

static bool list_variable(const tr_output *o, listing *l, size_t i, bool nested) {
    static const int64_t origin[TR_MAX_DIMS];
    const tr_tiling *tiling = &o->tiles[i].tiling;
    size_t count = nested ? tiling->count > 0 : tiling->count;
    if (!nested && i > 0 && tiling->tiles == o->tiles[i - 1].tiling.tiles) {
        l->parts[i] = l->parts[i - 1];
        return true;
    }
    tr_part *parts = TR_NEW(&l->arena, tr_part, count);
    for (size_t k = 0; parts && k < count; k++) {
        const tr_tile *tile = &tiling->tiles[k];
        parts[k] = nested ? (tr_part){name_of(o, l, TR_SUBFILE_TABLE), origin,
                                      o->schema.variables[i].shape}
                          : (tr_part){name_of(o, l, tile->part), tile->start, tile->count};
        if (!parts[k].file) return false;
    }
    l->parts[i] = (tr_parts){count, parts, nested};
    return parts;
}

/* Write an index under the temporary name of `path`. */
static tr_status write_index(const tr_output *o, const char *path, int64_t records, bool nested,
                             tr_tempfile *temp, tr_error *err) {
    const tr_file_access *a = o->access;
    listing l = {.in_table = path != o->path.text};
    l.names = TR_NEW(&l.arena, const char *, o->choice.files + 1);
    l.parts = TR_NEW(&l.arena, tr_parts, o->schema.variable_count);
    bool listed = l.names && l.parts;
    for (size_t i = 0; listed && i < o->schema.variable_count; i++)
        listed = list_variable(o, &l, i, nested);
    tr_tempfile_options options = {
        .backend = o->backend, .model = o->path.text, .durable = o->durable};
    tr_status rc = listed ? tr_tempfile_create(temp, path, &options, err) : tr_fail_memory(err);
    tr_open how = tr_choice_open(a, &o->choice, &a->self, temp->path.text, TR_OPEN_CREATE);
    how.name = path;
    how.draft = true;
    how.durable = o->durable;
    how.records = records;
    if (rc == TR_OK) rc = o->backend->write_index(&how, &o->schema, l.parts, err);
    tr_arena_free(&l.arena);
    return rc;
}

/* The table is put on stable storage at once, since nothing would sync it later. */
static tr_status provide_table(tr_output *o, tr_error *err) {
    int64_t largest = 1;
    for (size_t i = 0; i < o->schema.variable_count; i++)
        largest = tr_max(largest, tr_variable_size(&o->schema.variables[i]) *
                                      o->schema.variables[i].type->bytes);
    tr_path path;
    tr_status rc = tr_subfile_name(o->path.text, o->mode.generation, TR_SUBFILE_TABLE, &path, err);
    if (rc == TR_OK) tr_refresh(o->access, path.text);
    if (rc == TR_OK && access(path.text, F_OK) != 0) {
        tr_tempfile temp = {0};
        rc = write_index(o, path.text, tr_min(INT32_MAX, INT64_MAX / 4 / largest), false, &temp,
                         err);
        temp.durable = true;
        if (rc == TR_OK) rc = tr_tempfile_publish(&temp, NULL, err);
        tr_tempfile_discard(&temp);
    }
    o->has_table = rc == TR_OK;
    return rc;
}

static bool needs_table(const tr_output *o) {
    size_t tiles = 0;
    for (size_t i = 0; i < o->schema.variable_count; i++)
        tiles += o->tiles[i].tiling.count - (o->tiles[i].tiling.count > 0);
    return o->access->settings.record_dimension && tiles > MOST_TILES_WITHOUT_TABLE;
}

tr_status tr_subfiles_publish(tr_output *o, int64_t records, tr_path *backup, tr_error *err) {
    const char *index = o->path.text;
    tr_tempfile temp = {0};
    tr_status rc = needs_table(o) && !o->has_table ? provide_table(o, err) : TR_OK;
    if (rc == TR_OK) rc = write_index(o, index, records, o->has_table, &temp, err);
    if (rc == TR_OK && backup) rc = tr_subfiles_note_backup(index, o->mode.generation, err);
    if (rc == TR_OK) rc = tr_tempfile_publish(&temp, backup, err);
    tr_tempfile_discard(&temp);
    if (rc == TR_OK && o->mode.fresh && o->mode.purges && !backup)
        tr_subfiles_purge(o->backend, index, o->mode.generation);
    return rc;
}
