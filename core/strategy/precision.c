/* `precision`, and what it can be asked of. */
#include "base/type.h"
#include "strategy/compiler.h"

#include <math.h>

enum { FLOAT_BITS = 23, FLOAT_DIGITS = 6 };

const tr_setting *tr_compile_precision(tr_compiler *c, const tr_node *node,
                                       const tr_setting *settings) {
    const tr_setting *precision = tr_setting_at(settings, "precision");
    const tr_node *given = tr_node_get(node, "precision");
    if (!precision->integer || given->blamed) return NULL;
    int count = 0;
    for (size_t i = 0; i < precision->count; i++) count += precision->items[i].given;
    if (count > 1 || given->count == 0)
        tr_error_at(c, given, "bad-value",
                    "give one of `bits`, `digits` and `error`, as in {digits: 4}");
    const tr_expr *limit = tr_setting_at(precision, "error")->expr;
    double value = 1;
    tr_error err;
    if (limit && !tr_expr_reads(limit)) tr_expr_real(limit, &tr_no_scope, &value, &err);
    if (!(value > 0) || isinf(value))
        tr_error_at(c, tr_node_near(given, "error"), "bad-value",
                    "`error` must be above 0; give the largest that you accept");
    return count == 1 ? precision : NULL;
}

static void check_transfer(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                           const tr_transfer *transfer) {
    const tr_symbol *symbol = &c->strategy->symbols[transfer->slot];
    const tr_node *at = tr_node_near(node, "precision");
    tr_kind kind = transfer->stored ? transfer->stored : tr_type_spec_element(symbol->type);
    bool is_summed = transfer->reduce == TR_REDUCE_MEAN || transfer->reduce == TR_REDUCE_SUM ||
                     transfer->coarsen.ndims;
    if (kind != TR_OPAQUE && !tr_kind_is_real(kind) && !(is_summed && !transfer->stored))
        tr_error_at(
            c, at, "bad-type",
            "'%s' is stored as %s, and only floating-point numbers are rounded; remove `precision`",
            symbol->name, tr_kind_name(kind));
    else if (stream->key_transfer == transfer - stream->transfers)
        tr_error_at(c, at, "conflict",
                    "a rounded key could not tell records apart; remove `precision`");
    else if (kind == TR_FLOAT32 &&
             (tr_setting_at(transfer->precision, "bits")->integer >= FLOAT_BITS ||
              tr_setting_at(transfer->precision, "digits")->integer > FLOAT_DIGITS + 1))
        tr_warning_at(
            c, at, "no-effect",
            "a float has only 23 bits, or about 7 digits; keep fewer, or remove `precision`");
}

void tr_check_precision(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                        const tr_list *transfers) {
    static const char no_effect[] = "`precision` has no effect on reading; remove it";
    if (stream->reading && tr_node_get(node, "precision"))
        tr_warning_at(c, tr_node_near(node, "precision"), "no-effect", no_effect);
    for (size_t i = 0; i < stream->transfer_count; i++) {
        const tr_node *own = transfers->items[i];
        if (!stream->transfers[i].precision || !tr_node_get(own, "precision")) continue;
        if (stream->reading)
            tr_warning_at(c, tr_node_near(own, "precision"), "no-effect", no_effect);
        else
            check_transfer(c, own, stream, &stream->transfers[i]);
    }
}
