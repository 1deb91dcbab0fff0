/* Whether a request agrees with the file that it is to go into. A backend checks shapes and types
 * before it changes a file; what they mean is checked here. */
#include "stream/state.h"

#include "base/error.h"
#include "base/type.h"
#include "file/items.h"
#include "filter/digest.h"

#include <stdio.h>
#include <string.h>

/* The attributes that say what a stored number stands for. */
static const char *const meanings[] = {"units",           "calendar",   "cell_methods",
                                       "scale_factor",    "add_offset", "quantization_nsb",
                                       "quantization_nsd"};

static bool gives_meaning(const tr_attribute *attribute) {
    for (size_t i = 0; i < TR_COUNT(meanings); i++)
        if (strcmp(tr_path_name(attribute->name), meanings[i]) == 0) return true;
    return false;
}

typedef struct shown {
    char text[256];
} shown;

/* Empty for what is neither one text nor one number. A format may store a number as a float where
 * the strategy has a double, so `digits` says how many to compare. */
static shown show(const tr_attribute *a, int digits) {
    shown s = {""};
    double number;
    tr_error ignored;
    int64_t count = tr_product(a->rank, a->shape);
    if (a->type->kind == TR_STRING || a->type->kind == TR_CHAR)
        (void)snprintf(s.text, sizeof s.text, "%.*s", (int)(count * a->type->bytes),
                       (const char *)a->data);
    else if (count == 1 && tr_kind_is_integer_or_real(a->type->kind) &&
             tr_convert((tr_row){(char *)&number, tr_scalar_type(TR_FLOAT64), 0},
                        (tr_row){(char *)a->data, a->type, 0}, 1, 0, &ignored) == TR_OK)
        (void)snprintf(s.text, sizeof s.text, "%.*g", digits,
                       digits < 17 ? (double)(float)number : number);
    /* Fortran pads its strings. */
    for (size_t end = strlen(s.text); end > 0 && s.text[end - 1] == ' ';) s.text[--end] = '\0';
    return s;
}

static uint64_t digest_meanings(uint64_t digest, const tr_attribute *attributes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const tr_attribute *a = &attributes[i];
        if (gives_meaning(a))
            digest = tr_digest(digest, a->data,
                               (size_t)(tr_product(a->rank, a->shape) * a->type->bytes));
    }
    return digest;
}

uint64_t tr_meaning_digest(const tr_request *request) {
    uint64_t digest = digest_meanings(0, request->attributes, request->attribute_count);
    for (const tr_item *item = request->items; item < request->items + request->item_count;
         item++) {
        const tr_variable *v = &item->variable;
        digest = digest_meanings(digest, v->attributes, v->attribute_count);
        if (tr_variable_is_fixed(v)) digest = tr_digest(digest, v->name, strlen(v->name));
    }
    return digest;
}

static tr_status check_meaning(const tr_backend *backend, void *file, const char *variable,
                               const tr_attribute *ours, tr_error *err) {
    const char *name = tr_path_name(ours->name);
    tr_attribute theirs = {0};
    tr_error ignored; /* One that cannot be read is replaced, like any other. */
    if (!gives_meaning(ours) || !backend->read_attribute ||
        backend->read_attribute(file, variable, name, &theirs, &ignored) != TR_OK)
        return TR_OK;
    int digits = ours->type->kind == TR_FLOAT32 || theirs.type->kind == TR_FLOAT32 ? 9 : 17;
    shown old = show(&theirs, digits), new = show(ours, digits);
    if (!old.text[0] || strcmp(old.text, new.text) == 0) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "the values of '%s' in the file have `%s` '%s', and this write has '%s', which "
                   "would change their meaning; use the file's, or write to a new file",
                   variable, name, old.text, new.text);
}

static tr_status check_meanings(const tr_backend *backend, void *file, const tr_request *request,
                                const tr_variable *variable, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < variable->attribute_count; i++)
        rc = check_meaning(backend, file, variable->name, &variable->attributes[i], err);
    size_t length = strlen(variable->name);
    for (size_t i = 0; rc == TR_OK && i < request->attribute_count; i++) {
        const tr_attribute *a = &request->attributes[i];
        if (strncmp(a->name, variable->name, length) == 0 &&
            tr_path_name(a->name) == a->name + length + 1)
            rc = check_meaning(backend, file, variable->name, a, err);
    }
    return rc;
}

/* Physical values that were stored as they are would be scaled again by every reader. */
static tr_status check_packing(const tr_backend *backend, void *file, const tr_item *item,
                               tr_error *err) {
    tr_packing packing;
    if (!item->physical || item->view.packing ||
        !tr_packing_read(backend, file, item->variable.name, item->variable.type, &packing))
        return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "the file has '%s' packed, with `scale_factor` %.17g and `add_offset` %.17g; "
                   "give the write the file's attributes, or set `packed: raw`",
                   item->variable.name, packing.scale, packing.offset);
}

static tr_status check_item(const tr_file_access *access, const tr_request *request, void *file,
                            const tr_item *item, tr_error *err) {
    const tr_variable *variable = &item->variable;
    bool appends = access->settings.record_dimension && !tr_variable_is_fixed(variable);
    tr_stored stored = {0};
    if (variable->flags & TR_VARIABLE_REPLACES) return TR_OK;
    tr_status rc = access->backend->inquire(file, variable->name, 0, &stored, err);
    /* What cannot be read may still be written, which the backend knows better. */
    if (rc != TR_OK) return TR_OK;
    if (stored.rank == variable->rank + appends)
        rc = tr_dimensions_check(variable, stored.dimensions + appends, err);
    if (rc == TR_OK && (access->settings.record_dimension || item->partial))
        rc = check_meanings(access->backend, file, request, variable, err);
    return rc == TR_OK ? check_packing(access->backend, file, item, err) : rc;
}

bool tr_conflicts_possible(const tr_file_access *access, const tr_request *request) {
    if (access->settings.lenient) return false; /* PDI looks at none of this. */
    bool possible = access->settings.record_dimension || tr_meaning_digest(request) != 0;
    for (const tr_item *item = request->items; item < request->items + request->item_count; item++)
        possible |= (item->variable.dimensions && item->variable.rank > 1) || item->physical;
    return possible;
}

tr_status tr_conflicts_check(const tr_file_access *access, const tr_request *request, void *file,
                             tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && !access->settings.lenient && i < request->item_count; i++)
        rc = check_item(access, request, file, &request->items[i], err);
    return rc;
}
