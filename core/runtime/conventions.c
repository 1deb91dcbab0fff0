/* The attributes of the CF conventions that bear on how a variable's numbers are stored. */
#include "runtime/evaluate.h"

#include "base/type.h"

#include <math.h>
#include <string.h>

/* Readers compare these with the stored numbers, so they must have the same type. */
static const char *const comparands[] = {"_FillValue",  "missing_value", "valid_min", "valid_max",
                                         "valid_range", "flag_values",   "flag_masks"};
static const char *const packers[] = {"scale_factor", "add_offset", "_Unsigned"};

static bool is_one_of(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

bool tr_transfer_is_packed(const tr_io *io, const tr_transfer *transfer) {
    const tr_setting *maps[] = {io->strategy->symbols[transfer->slot].attributes,
                                transfer->attributes};
    for (size_t m = 0; transfer->scales && m < TR_COUNT(maps); m++)
        for (size_t i = 0; maps[m] && i < maps[m]->count; i++)
            if (is_one_of(maps[m]->items[i].key, packers, TR_COUNT(packers))) return true;
    return false;
}

tr_status tr_missing_evaluate(tr_io *io, const tr_transfer *transfer, tr_item *item,
                              tr_error *err) {
    const tr_expr *fill = io->strategy->symbols[transfer->slot].fill;
    item->missing = NAN;
    tr_value target = {&item->missing, tr_scalar_type(TR_FLOAT64), true};
    return fill ? tr_expr_assign(fill, &io->scope, &io->request_arena, target, err) : TR_OK;
}

/* A variable's attributes: its own, and those of the file that are named VARIABLE/NAME. */
typedef struct described {
    const tr_variable *variable;
    const tr_request *request;
    tr_attribute fill;
} described;

static const char *name_within(const tr_variable *variable, const tr_attribute *attribute) {
    const char *owner = variable->name + strspn(variable->name, "/");
    const char *path = attribute->name + strspn(attribute->name, "/");
    size_t length = strlen(owner);
    return strncmp(path, owner, length) == 0 && path[length] == '/' ? path + length + 1 : "";
}

/* Attribute `index` of all that may be the variable's, and its name there. NULL past the last. */
static tr_attribute *attribute_at(const described *d, size_t index, const char **name) {
    size_t own = d->variable->attribute_count;
    if (index >= own + d->request->attribute_count) return NULL;
    const tr_attribute *found =
        index < own ? &d->variable->attributes[index] : &d->request->attributes[index - own];
    *name = index < own ? found->name : name_within(d->variable, found);
    return (tr_attribute *)found; /* The request's arena holds it. */
}

static bool find_attribute(void *context, const char *wanted, tr_attribute *attribute) {
    const described *d = context;
    const char *name = NULL;
    const tr_attribute *found = NULL;
    for (size_t i = 0; (found = attribute_at(d, i, &name)) && strcmp(name, wanted) != 0;) i++;
    if (!found && d->fill.data && strcmp(wanted, "_FillValue") == 0) found = &d->fill;
    if (found) *attribute = *found;
    return found != NULL;
}

static tr_status follow_stored_type(tr_arena *arena, const tr_item *item, const char *name,
                                    tr_attribute *attribute, tr_error *err) {
    const tr_type *stored = item->variable.type;
    if (!tr_kind_is_integer_or_real(attribute->type->kind) || attribute->type->kind == stored->kind)
        return TR_OK;
    int64_t count = tr_product(attribute->rank, attribute->shape);
    tr_row to = {tr_arena_array(arena, (size_t)count, (size_t)stored->bytes), stored,
                 stored->bytes};
    tr_row from = {(char *)attribute->data, attribute->type, attribute->type->bytes};
    if (!to.data) return tr_fail_memory(err);
    /* Limits that are not whole numbers can only be meant as physical values. */
    tr_packing limits = item->view.packing ? *item->view.packing : (tr_packing){0};
    limits.marker_count = 0;
    bool physical = item->view.packing && strncmp(name, "valid_", strlen("valid_")) == 0 &&
                    tr_kind_is_real(from.type->kind) && tr_kind_is_integer(stored->kind);
    tr_status rc = physical ? tr_pack_values(&limits, to, from, count, 0, err)
                            : tr_convert(to, from, count, TR_CONVERT_EXACTLY, err);
    if (rc != TR_OK)
        return tr_fail_within(err, "attribute '%s', which is stored as the variable is", name);
    attribute->type = stored;
    attribute->data = to.data;
    return TR_OK;
}

static tr_status apply_packing(tr_arena *arena, described *d, tr_item *item, tr_error *err) {
    tr_packing packing;
    if (!item->physical || !tr_packing_make(find_attribute, d, item->variable.type, &packing))
        return TR_OK;
    if (packing.scale == 0 || !isfinite(packing.scale) || !isfinite(packing.offset))
        return tr_fail(
            err, TR_ERR_VALUE,
            "`scale_factor` is %g and `add_offset` %g, which cannot be undone; correct them",
            packing.scale, packing.offset);
    packing.missing = item->missing;
    item->view.packing = tr_arena_copy(arena, &packing, sizeof packing);
    return item->view.packing ? TR_OK : tr_fail_memory(err);
}

tr_status tr_conventions_apply(const tr_stream_spec *spec, tr_request *request, tr_error *err) {
    for (tr_item *item = request->items; item < request->items + request->item_count; item++) {
        const tr_variable *variable = &item->variable;
        if (!tr_kind_is_integer_or_real(variable->type->kind)) continue;
        described d = {variable, request, {.type = variable->type, .data = variable->fill}};
        tr_status rc = apply_packing(request->arena, &d, item, err);
        const char *name = NULL;
        tr_attribute *attribute;
        for (size_t i = 0;
             rc == TR_OK && !spec->lenient && (attribute = attribute_at(&d, i, &name)); i++)
            if (is_one_of(name, comparands, TR_COUNT(comparands)) ||
                (strcmp(name, "actual_range") == 0 && !item->view.packing &&
                 tr_kind_is_real(variable->type->kind)))
                rc = follow_stored_type(request->arena, item, name, attribute, err);
        if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
    }
    return TR_OK;
}

double tr_missing_marker(const tr_request *request, const tr_variable *variable, const char *name,
                         double absent) {
    described d = {variable, request, {.type = variable->type, .data = variable->fill}};
    tr_attribute found;
    double marker;
    tr_error ignored;
    bool is_number =
        find_attribute(&d, name, &found) && tr_kind_is_integer_or_real(found.type->kind) &&
        tr_product(found.rank, found.shape) > 0 &&
        tr_convert((tr_row){(char *)&marker, tr_scalar_type(TR_FLOAT64), 0},
                   (tr_row){(char *)found.data, found.type, 0}, 1, 0, &ignored) == TR_OK;
    return is_number ? marker : absent;
}
