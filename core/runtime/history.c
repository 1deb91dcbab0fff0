/* What the rest of the run means for a write: whether it repeats what followed a checkpoint, and
 * which other streams name its file. */
#include "runtime/evaluate.h"

#include "base/type.h"
#include "strategy/describe.h"

#include <string.h>

static bool names_file(tr_io *io, const tr_stream_spec *other, const tr_stream_spec *spec,
                       const tr_request *request, uint64_t file) {
    if (other == spec || other->reading || !other->file ||
        strcmp(other->backend->name, "null") == 0)
        return false;
    if (strcmp(tr_expr_source(other->file), tr_expr_source(spec->file)) == 0) return true;
    const char *path = NULL;
    tr_error not_yet_known;
    return tr_expr_text(other->file, &io->scope, request->arena, &path, &not_yet_known) == TR_OK &&
           tr_written_digest(path) == file;
}

static void find_others(tr_io *io, const tr_stream_spec *spec, tr_request *request, uint64_t file) {
    tr_history *history = &request->history;
    const tr_strategy *strategy = io->strategy;
    for (const tr_stream_spec *other = strategy->streams;
         other < strategy->streams + strategy->stream_count; other++) {
        if (!(spec->append || other->append) || !names_file(io, other, spec, request, file))
            continue;
        history->others_write = true;
        history->others_append |= other->append;
        history->others_extend |=
            other->append && !tr_setting_is(other->settings, "exists", "replace");
    }
}

static tr_status judge_key(const tr_name *name, tr_last_key *last, tr_request *request,
                           tr_error *err) {
    const tr_item *item = request->key;
    tr_noted_key *now = &last->offered;
    const tr_noted_key *before = &last->accepted;
    tr_item in_memory = *item;
    in_memory.view.packing = NULL;
    tr_status rc = tr_key_of(item, item->variable.type, &now->stored, err);
    now->exact = now->stored;
    tr_kind kind = item->view.element->kind;
    if (rc == TR_OK && tr_kind_is_integer_or_real(kind))
        rc = tr_key_of(&in_memory, item->view.element, &now->exact, err);
    if (rc != TR_OK) return rc;
    bool continues = before->file == now->file && before->restore == now->restore;
    if (continues && now->exact > before->exact && now->stored <= before->stored)
        return tr_fail(
            err, TR_ERR_VALUE,
            "the key '%s' rose from %.19Lg to %.19Lg, but stored as %s it does not, so "
            "the records could not be told apart; remove its `type`, or choose a wider one",
            item->symbol, before->exact, now->exact, tr_kind_name(item->variable.type->kind));
    request->history.repeats = name->restore && now->exact >= name->restored &&
                               !(continues && now->exact <= before->exact);
    return TR_OK;
}

tr_status tr_history_evaluate(tr_io *io, const tr_stream_spec *spec, tr_last_key *last,
                              tr_request *request, tr_error *err) {
    if (!spec->file) return TR_OK;
    uint64_t file = tr_written_digest(request->path);
    find_others(io, spec, request, file);
    if (!request->key || spec->key_transfer < 0) return TR_OK;
    const tr_name *name = io->slots[spec->transfers[spec->key_transfer].slot];
    last->offered = (tr_noted_key){.file = file, .restore = name->restore};
    return judge_key(name, last, request, err);
}

void tr_history_restored(tr_io *io, const tr_request *request) {
    io->restores++;
    for (size_t i = 0; i < request->item_count; i++) {
        tr_item item = request->items[i];
        tr_name *name = tr_registry_find(&io->names, item.symbol);
        tr_error no_key;
        item.variable.type = item.view.element;
        if (tr_item_is_number(&item) &&
            tr_key_of(&item, item.view.element, &name->restored, &no_key) == TR_OK)
            name->restore = io->restores;
    }
}
