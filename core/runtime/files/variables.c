/* Defining and finding variables, and attributes. */
#include "runtime/files/state.h"

#include "base/type.h"
#include "file/consistency.h"
#include "file/input.h"
#include "file/serialize.h"

#include <string.h>

static int find(const tr_file *f, const char *name) {
    for (int id = 0; name && id < tr_file_known_count(f); id++)
        if (strcmp(tr_file_known(f, id)->variable.name, name) == 0) return id;
    return -1;
}

/* Move a message's bytes to `arena`, so that what is got from it lasts. */
static tr_message lasting(tr_message *message, tr_arena *arena) {
    tr_message kept = {.data = message->failed ? NULL
                                               : tr_arena_copy(arena, message->data, message->size),
                       .size = message->size};
    kept.failed = !kept.data;
    tr_message_free(message);
    return kept;
}

static tr_status add(tr_file *f, tr_known_variable known, tr_error *err) {
    tr_message message = {0};
    tr_message_put_variable(&message, &known.variable);
    message = lasting(&message, &f->arena);
    if (!message.failed) known.variable = tr_message_get_variable(&message, &f->arena);
    if (message.failed || !tr_message_reserve(&f->variables, f->variables.size + sizeof known))
        return tr_fail_memory(err);
    tr_message_append(&f->variables, &known, sizeof known);
    return TR_OK;
}

static bool is_sound(const tr_attribute *a) {
    bool sound = a && a->name && a->type && a->rank >= 0 && a->rank <= TR_MAX_DIMS &&
                 (a->rank == 0 || a->shape);
    for (int d = 0; sound && d < a->rank; d++) sound = a->shape[d] >= 0;
    return sound && (a->data || tr_product(a->rank, a->shape) == 0);
}

static tr_status check_writable(const tr_file *f, tr_error *err) {
    return f->mode != TR_FILE_READ
               ? TR_OK
               : tr_fail(err, TR_ERR_STATE, "it is open for reading; open it with TR_FILE_UPDATE");
}

static tr_status check_definition(const tr_file *f, const tr_variable *v, bool appended,
                                  tr_error *err) {
    bool sound = v && v->name && v->name[0] && v->type && v->type->kind != TR_OPAQUE &&
                 v->type->kind != TR_ARRAY && v->type->kind != TR_POINTER && v->rank >= 0 &&
                 v->rank + appended <= TR_MAX_DIMS && (v->rank == 0 || v->shape) && !v->unlimited;
    for (size_t i = 0; sound && i < v->attribute_count; i++)
        sound = v->attributes && is_sound(&v->attributes[i]);
    for (int d = 0; sound && d < v->rank; d++)
        sound = (!v->compress.chunk || v->compress.chunk[d] > 0) &&
                (!v->dimensions || v->dimensions[d]);
    if (!sound)
        return tr_fail(
            err, TR_ERR_VALUE,
            "a variable needs a name, the type of one element, at most %d dimensions that are not "
            "unlimited, and complete attributes and chunks; check its tr_variable",
            TR_MAX_DIMS);
    if (find(f, v->name) >= 0)
        return tr_fail(err, TR_ERR_VALUE, "'%s' is defined already; use its id", v->name);
    bool zstd = v->compress.codec == TR_CODEC_ZSTD;
    if (v->compress.codec && (v->compress.level < 1 || v->compress.level > (zstd ? 22 : 9)))
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' has the level %d; give 1 to 9 for deflate, or 1 to 22 for zstd",
                       v->name, v->compress.level);
    tr_status rc = appended ? tr_file_require(f, TR_CAN_APPEND, "append", err) : TR_OK;
    if (rc == TR_OK && v->compress.codec)
        rc = tr_file_require(f, zstd ? TR_CAN_ZSTD : TR_CAN_DEFLATE, "compress with that codec",
                             err);
    return rc == TR_OK ? check_writable(f, err) : rc;
}

tr_status tr_file_define(tr_file *f, const tr_variable *variable, bool appended, int *id) {
    if (!f) return tr_fail_no_file();
    tr_error err;
    tr_status rc = check_definition(f, variable, appended, &err);
    if (rc == TR_OK) rc = add(f, (tr_known_variable){*variable, appended, false}, &err);
    if (id) *id = rc == TR_OK ? tr_file_known_count(f) - 1 : -1;
    return tr_file_return_local(f, rc, &err);
}

static tr_status copy_attribute(const tr_attribute *from, tr_arena *arena, tr_attribute *to,
                                tr_error *err) {
    tr_message message = {0};
    size_t count;
    tr_message_put_attributes(&message, from, 1);
    message = lasting(&message, arena);
    const tr_attribute *copy =
        message.failed ? NULL : tr_message_get_attributes(&message, arena, &count);
    if (!copy || message.failed) return tr_fail_memory(err);
    *to = *copy;
    return TR_OK;
}

tr_status tr_file_put_attribute(tr_file *f, const tr_attribute *attribute) {
    if (!f) return tr_fail_no_file();
    tr_error err;
    tr_attribute copy;
    tr_status rc =
        is_sound(attribute)
            ? check_writable(f, &err)
            : tr_fail(
                  &err, TR_ERR_VALUE,
                  "an attribute needs a name, a type, a shape and data; check its tr_attribute");
    if (rc == TR_OK) rc = copy_attribute(attribute, &f->arena, &copy, &err);
    if (rc == TR_OK) tr_message_append(&f->attributes, &copy, sizeof copy);
    return tr_file_return_local(f, rc == TR_OK && f->attributes.failed ? tr_fail_memory(&err) : rc,
                                &err);
}

/* Ask the file as a read does, without moving anything. */
static tr_status ask(tr_file *f, tr_request *request, tr_status rc, tr_input *input,
                     tr_error *err) {
    *input = (tr_input){.access = &f->accesses[TR_ACCESS_READING]};
    tr_arena_reset(&f->request_arena);
    request->arena = &f->request_arena;
    request->path = f->current_path.text;
    if (rc == TR_OK)
        rc = f->exists ? tr_file_require(f, TR_CAN_READ, "read", err)
                       : tr_fail(err, TR_ERR_NOT_FOUND,
                                 "nothing has been written to it; call tr_file_wait first");
    TR_ALSO(rc, err, tr_file_pause(f, next));
    rc = tr_request_check(input->access, request, rc, err);
    if (rc == TR_OK) rc = tr_input_open(input, request, err);
    tr_input_close(input);
    return rc == TR_OK ? tr_input_unpack(input, request, err) : rc;
}

static tr_status finish(const tr_file *f, tr_status rc, tr_error *err) {
    rc = tr_group_agree(f->group, rc, err);
    if (rc != TR_OK) tr_fail_within(err, "%s", f->path);
    return rc == TR_ERR_NOT_FOUND ? tr_failed(NULL, err) : tr_file_return(f, rc, err);
}

static tr_status learn(tr_file *f, const char *name, tr_status rc, tr_error *err) {
    tr_item item = {.symbol = name, .variable.name = name, .decomp.kind = TR_DECOMP_SIZES};
    tr_input input;
    rc = ask(f, &(tr_request){.item_count = 1, .items = &item}, rc, &input, err);
    if (rc != TR_OK) return rc;
    const tr_stored *stored = &input.inquiries->stored;
    const char *const *names = stored->dimensions + stored->appended;
    tr_variable variable = {.name = name,
                            .type = stored->type,
                            .rank = stored->rank - stored->appended,
                            .shape = stored->shape + stored->appended,
                            .dimensions = names};
    for (int d = 0; d < variable.rank; d++)
        if (!names[d]) variable.dimensions = NULL;
    return add(f, (tr_known_variable){variable, stored->appended, true}, err);
}

tr_status tr_file_inquire(tr_file *f, const char *name, tr_file_variable *variable) {
    if (!f) return tr_fail_no_file();
    tr_error err;
    tr_status rc = name && variable
                       ? TR_OK
                       : tr_fail(&err, TR_ERR_VALUE, "the name or the result is NULL; give both");
    int64_t unknown = rc != TR_OK || find(f, name) < 0;
    tr_group_max(f->group, &unknown, 1);
    if (unknown) rc = finish(f, learn(f, name ? name : "", rc, &err), &err);
    if (rc != TR_OK || !name || !variable) return rc;
    int id = find(f, name);
    const tr_known_variable *known = tr_file_known(f, id);
    *variable = (tr_file_variable){id,
                                   known->variable.type,
                                   known->variable.rank,
                                   known->variable.shape,
                                   known->appended,
                                   known->appended ? f->records : 0};
    return TR_OK;
}

tr_status tr_file_get_attribute(tr_file *f, const char *object, const char *name,
                                tr_attribute *attribute) {
    if (!f) return tr_fail_no_file();
    tr_error err;
    tr_attribute_request wanted = {.object = object, .name = name};
    tr_input input;
    tr_status rc = object && name && attribute
                       ? TR_OK
                       : tr_fail(&err, TR_ERR_VALUE,
                                 "an argument is NULL; give the object, the name and the result");
    rc = ask(f, &(tr_request){.attribute_request_count = 1, .attribute_requests = &wanted}, rc,
             &input, &err);
    if (rc == TR_OK && attribute)
        rc = copy_attribute(input.attributes[0], &f->arena, attribute, &err);
    return finish(f, rc, &err);
}
