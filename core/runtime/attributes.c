/* The attributes that a write stores. */
#include "runtime/evaluate.h"

#include "base/type.h"

#include <string.h>

tr_status tr_attribute_make(tr_arena *arena, const char *name, tr_value value, tr_kind kind,
                            tr_attribute *attribute, tr_error *err) {
    tr_view view;
    const tr_type *stored = NULL;
    tr_status rc = tr_view_make(arena, value.data, value.type, NULL, NULL, &view, err);
    if (rc == TR_OK) rc = tr_stored_type(arena, view.element, kind, &stored, err);
    if (rc == TR_OK && kind != TR_OPAQUE)
        rc = tr_convertible(stored, view.element, &(bool){false}, err);
    if (rc != TR_OK) return rc;
    int ndims = value.type->kind == TR_ARRAY ? value.type->count : 0;
    int64_t *shape = TR_NEW(arena, int64_t, ndims);
    char *data = tr_arena_array(arena, (size_t)view.size, (size_t)stored->bytes);
    if (!shape || !data) return tr_fail_memory(err);
    for (int d = 0; d < ndims; d++) shape[d] = value.type->axes[d].subsize;
    *attribute = (tr_attribute){name, stored, ndims, shape, data};
    tr_packer packer = tr_packer_make(&view, stored, TR_CONVERT_EXACTLY);
    return tr_packer_copy(&packer, TR_PACK, 0, view.size, data, err);
}

tr_status tr_attribute_name(tr_io *io, const tr_setting *setting, const char **key, tr_error *err) {
    *key = setting->key;
    return setting->key_expr
               ? tr_expr_text(setting->key_expr, &io->scope, &io->request_arena, key, err)
               : TR_OK;
}

static bool has_key(const tr_setting *map, const char *key) {
    for (size_t i = 0; map && i < map->count; i++)
        if (strcmp(map->items[i].key, key) == 0) return true;
    return false;
}

tr_status tr_attributes_evaluate(tr_io *io, const tr_setting *first, const tr_setting *second,
                                 const tr_attribute **attributes, size_t *count, tr_error *err) {
    size_t firsts = first ? first->count : 0, total = firsts + (second ? second->count : 0);
    *count = 0;
    if (total == 0) return TR_OK;
    tr_attribute *made = TR_NEW(&io->request_arena, tr_attribute, total);
    if (!made) return tr_fail_memory(err);
    *attributes = made;
    for (size_t i = 0; i < total; i++) {
        const tr_setting *setting = i < firsts ? &first->items[i] : &second->items[i - firsts];
        if (i < firsts && has_key(second, setting->key)) continue;
        tr_value value;
        const char *key = NULL;
        tr_kind kind = TR_OPAQUE;
        const tr_expr *expr =
            io->strategy->from_pdi ? setting->expr : tr_expr_typed(setting->expr, &kind);
        if (tr_attribute_name(io, setting, &key, err) != TR_OK ||
            tr_expr_value(expr, &io->scope, &io->request_arena, &value, err) != TR_OK ||
            tr_attribute_make(&io->request_arena, key, value, kind, &made[(*count)++], err) !=
                TR_OK)
            return tr_fail_within(err, "attribute '%s'", setting->key);
    }
    return TR_OK;
}

const tr_attribute *tr_attribute_find(const tr_attribute *attributes, size_t count,
                                      const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(attributes[i].name, name) == 0) return &attributes[i];
    return NULL;
}

tr_attribute tr_attribute_text(tr_arena *arena, const char *name, const char *text) {
    return (tr_attribute){.name = name,
                          .type = text ? tr_type_string(arena, (int64_t)strlen(text) + 1) : NULL,
                          .data = text};
}

tr_attribute tr_attribute_values(tr_arena *arena, const char *name, tr_kind kind,
                                 const void *values, int64_t count) {
    const tr_type *type = tr_scalar_type(kind);
    const int64_t *shape = tr_arena_copy(arena, &count, sizeof count);
    return (tr_attribute){name, shape ? type : NULL, count > 1, shape,
                          tr_arena_copy(arena, values, (size_t)(count * type->bytes))};
}

tr_status tr_attributes_add(tr_arena *arena, const tr_attribute **attributes, size_t *count,
                            const tr_attribute *more, size_t more_count, tr_error *err) {
    tr_attribute *all = TR_NEW(arena, tr_attribute, *count + more_count);
    if (!all) return tr_fail_memory(err);
    for (size_t i = 0; i < *count; i++) all[i] = (*attributes)[i];
    *attributes = all;
    for (const tr_attribute *a = more; a < more + more_count; a++) {
        if (!a->type || !a->data) return tr_fail_memory(err);
        if (!tr_attribute_find(all, *count, a->name)) all[(*count)++] = *a;
    }
    return TR_OK;
}
