#include "sionlib/index.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[8] = {'T', 'R', 'I', 'N', 'D', 'E', 'X', '1'};

static void put(FILE *out, int64_t number) { (void)fwrite(&number, sizeof number, 1, out); }

static void put_table(FILE *out, const sionlib_index *index) {
    for (size_t i = 0; i < index->description.count; i++) {
        const tr_decomposition *d = &index->decompositions[i];
        put(out, (int64_t)d->model);
        if (d->model < i) continue;
        for (int task = 0; task < index->tasks; task++) put(out, d->counts[task]);
        for (size_t k = 0; k < 2 * (size_t)d->all.ndims * d->all.count; k++)
            put(out, d->all.rows[k]);
    }
}

tr_status sionlib_index_print(const sionlib_index *index, char **bytes, size_t *count,
                              tr_error *err) {
    char *text = NULL;
    size_t text_bytes = 0;
    *bytes = NULL;
    tr_status rc = tr_raw_print(&index->description, &text, &text_bytes, err);
    FILE *out = rc == TR_OK ? open_memstream(bytes, count) : NULL;
    if (out) {
        (void)fwrite(text, 1, text_bytes, out);
        put_table(out, index);
        sionlib_footer footer = {(int64_t)text_bytes, ftello(out) - (int64_t)text_bytes, {0}};
        memcpy(footer.magic, MAGIC, sizeof MAGIC);
        (void)fwrite(&footer, sizeof footer, 1, out);
    }
    free(text);
    bool failed = !out || ferror(out);
    if (out) failed |= fclose(out) != 0;
    return rc == TR_OK && failed ? tr_pool_exhausted(err) : rc;
}

static tr_status fail_damaged(tr_error *err) {
    return tr_fail(err, TR_ERR_CORRUPT, "its table of boxes is damaged; restore the file");
}

tr_status sionlib_index_length(const sionlib_footer *footer, int64_t task_bytes, int64_t *length,
                               tr_error *err) {
    if (memcmp(footer->magic, MAGIC, sizeof MAGIC) != 0)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "this container does not say which variables it holds, so no stream wrote "
                       "it; read a file of PDI's with `decl_sion`, and others with SIONlib");
    int64_t room = task_bytes - (int64_t)sizeof *footer;
    if (footer->description_bytes < 0 || footer->description_bytes > room ||
        footer->table_bytes < 0 || footer->table_bytes > room - footer->description_bytes)
        return fail_damaged(err);
    *length = footer->description_bytes + footer->table_bytes + (int64_t)sizeof *footer;
    return TR_OK;
}

typedef struct cursor {
    const char *at, *end;
} cursor;

/* False unless there is a number from `least` to `most`. */
static bool get(cursor *c, int64_t least, int64_t most, int64_t *number) {
    if (c->end - c->at < (ptrdiff_t)sizeof *number) return false;
    memcpy(number, c->at, sizeof *number);
    c->at += sizeof *number;
    return *number >= least && *number <= most;
}

static tr_status get_boxes(cursor *c, int tasks, const tr_raw_variable *variable,
                           tr_decomposition *d, tr_error *err) {
    d->counts = calloc((size_t)tasks, sizeof *d->counts);
    if (!d->counts) return tr_pool_exhausted(err);
    int64_t total = 0, count = 0, start[TR_MAX_DIMS], size[TR_MAX_DIMS];
    for (int task = 0; task < tasks; task++) {
        if (!get(c, 0, (variable->ndims ? INT_MAX : 1) - total, &count)) return fail_damaged(err);
        d->counts[task] = (int)count;
        total += count;
    }
    for (; total > 0; total--) {
        for (int k = 0; k < variable->ndims; k++)
            if (!get(c, 0, variable->shape[k], &start[k])) return fail_damaged(err);
        for (int k = 0; k < variable->ndims; k++)
            if (!get(c, 1, variable->shape[k] - start[k], &size[k])) return fail_damaged(err);
        if (!tr_boxes_append(&d->all, start, size)) return tr_pool_exhausted(err);
    }
    return TR_OK;
}

static bool same_shape(const tr_raw_variable *a, const tr_raw_variable *b) {
    return a->ndims == b->ndims &&
           memcmp(a->shape, b->shape, (size_t)a->ndims * sizeof *a->shape) == 0;
}

tr_status sionlib_index_parse(const char *bytes, size_t count, sionlib_index *index,
                              tr_error *err) {
    sionlib_footer footer;
    memcpy(&footer, bytes + count - sizeof footer, sizeof footer);
    tr_status rc =
        tr_raw_parse(bytes, (size_t)footer.description_bytes, true, &index->description, err);
    if (rc != TR_OK) return rc;
    if (index->description.record_dimension) return fail_damaged(err);
    const tr_raw_variable *variables = index->description.variables;
    tr_decomposition *all = calloc(index->description.count + 1, sizeof *all);
    if (!all) return tr_pool_exhausted(err);
    index->decompositions = all;
    cursor c = {bytes + footer.description_bytes, bytes + count - sizeof footer};
    for (size_t i = 0; rc == TR_OK && i < index->description.count; i++) {
        int64_t model = 0;
        if (!get(&c, 0, (int64_t)i, &model)) return fail_damaged(err);
        all[i] = (tr_decomposition){.model = (size_t)model, .all.ndims = variables[i].ndims};
        if (all[i].model == i)
            rc = get_boxes(&c, index->tasks, &variables[i], &all[i], err);
        else if (!all[model].counts || !same_shape(&variables[i], &variables[model]))
            rc = fail_damaged(err);
    }
    return rc == TR_OK && c.at != c.end ? fail_damaged(err) : rc;
}

void sionlib_index_free(sionlib_index *index) {
    tr_decompositions_free(index->decompositions, index->description.count);
    tr_pool_free(&index->description.pool);
    *index = (sionlib_index){0};
}
