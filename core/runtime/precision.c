/* `precision`: which variables are rounded, and what the file and the report say of it. */
#include "runtime/evaluate.h"

#include "base/type.h"
#include "strategy/describe.h"
#include "strategy/literals.h"

#include <math.h>
#include <string.h>

/* How CF (section 8.4) and netCDF-C name a kind of rounding. */
static const struct {
    const char *key, *algorithm, *container, *cf_amount, *netcdf_amount;
} methods[] = {
    [TR_ROUND_BITS] = {"bits", "bitround", "quantization_bits", "quantization_nsb",
                       "_QuantizeBitRoundNumberOfSignificantBits"},
    [TR_ROUND_DIGITS] = {"digits", "granular_bitround", "quantization_digits", "quantization_nsd",
                         "_QuantizeGranularBitRoundNumberOfSignificantDigits"},
};

/* A stream's `precision` is for its fields, and spares what places them in space and time. */
static bool is_field(const tr_transfer *transfer, const tr_variable *v) {
    bool is_coordinate =
        v->rank == 1 && v->dimensions && strcmp(v->dimensions[0], tr_path_name(v->name)) == 0;
    return !transfer->once && v->rank > 0 && !is_coordinate && tr_kind_is_real(v->type->kind);
}

static tr_status read_rounding(tr_io *io, const tr_setting *precision, tr_rounding *rounding,
                               tr_error *err) {
    for (rounding->kind = TR_ROUND_BITS; rounding->kind < TR_ROUND_ERROR; rounding->kind++) {
        rounding->amount = (double)tr_setting_at(precision, methods[rounding->kind].key)->integer;
        if (rounding->amount > 0) return TR_OK;
    }
    tr_status rc =
        tr_expr_real(tr_setting_at(precision, "error")->expr, &io->scope, &rounding->amount, err);
    if (rc != TR_OK || (rounding->amount > 0 && isfinite(rounding->amount))) return rc;
    return tr_fail(err, TR_ERR_VALUE, "`precision.error` is %g; make it a number above 0",
                   rounding->amount);
}

static tr_status add_container(tr_request *request, tr_rounding_kind kind, tr_error *err) {
    tr_arena *arena = request->arena;
    if (tr_request_find(request, methods[kind].container)) return TR_OK;
    tr_item *item = tr_request_add(request, methods[kind].container, TR_INT32, &(int32_t){0}, 1);
    if (!item) return tr_fail_memory(err);
    item->variable.flags = TR_VARIABLE_FIXED;
    tr_attribute more[] = {
        tr_attribute_text(arena, "long_name", "how values were rounded"),
        tr_attribute_text(arena, "algorithm", methods[kind].algorithm),
        tr_attribute_text(arena, "implementation", "Tailrace version " TR_VERSION)};
    return tr_attributes_add(arena, &item->variable.attributes, &item->variable.attribute_count,
                             more, TR_COUNT(more), err);
}

static tr_status describe(tr_request *request, const tr_rounding *rounding, tr_variable *v,
                          tr_error *err) {
    tr_arena *arena = request->arena;
    if (rounding->kind == TR_ROUND_ERROR) {
        tr_attribute limit = tr_attribute_values(arena, "quantization_maximum_absolute_error",
                                                 TR_FLOAT64, &rounding->amount, 1);
        return tr_attributes_add(arena, &v->attributes, &v->attribute_count, &limit, 1, err);
    }
    /* CF and netCDF allow no more than the type has. */
    int32_t most = rounding->kind == TR_ROUND_BITS ? 23 : 7, amount = (int32_t)rounding->amount;
    if (v->type->kind == TR_FLOAT32 && amount > most) amount = most;
    tr_attribute more[] = {
        tr_attribute_text(arena, "quantization", methods[rounding->kind].container),
        tr_attribute_values(arena, methods[rounding->kind].cf_amount, TR_INT32, &amount, 1),
        tr_attribute_values(arena, methods[rounding->kind].netcdf_amount, TR_INT32, &amount, 1)};
    tr_status rc =
        tr_attributes_add(arena, &v->attributes, &v->attribute_count, more, TR_COUNT(more), err);
    return rc == TR_OK ? add_container(request, rounding->kind, err) : rc;
}

tr_status tr_precision_apply(tr_io *io, const tr_transfer *transfer, double *largest_error,
                             tr_request *request, tr_item *item, tr_error *err) {
    tr_variable *v = &item->variable;
    if (!tr_setting_at(transfer->settings, "precision")->given && !is_field(transfer, v))
        return TR_OK;
    tr_rounding rounding = {.fill =
                                tr_missing_marker(request, v, "_FillValue", TR_DEFAULT_REAL_FILL)};
    rounding.missing = tr_missing_marker(request, v, "missing_value", rounding.fill);
    rounding.largest_error = largest_error;
    tr_status rc = tr_kind_is_real(v->type->kind)
                       ? read_rounding(io, transfer->precision, &rounding, err)
                       : tr_fail(err, TR_ERR_VALUE,
                                 "it is stored as %s, and only floating-point numbers are rounded; "
                                 "remove `precision`",
                                 tr_kind_name(v->type->kind));
    if (rc == TR_OK) rc = describe(request, &rounding, v, err);
    if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
    if (rounding.kind == TR_ROUND_ERROR && item->view.packing)
        rounding.amount /= fabs(item->view.packing->scale);
    if (*largest_error < 0) *largest_error = 0;
    item->view.rounding = tr_arena_copy(request->arena, &rounding, sizeof rounding);
    return item->view.rounding ? TR_OK : tr_fail_memory(err);
}

static void report(tr_stats *stats, const char *section, const char *name, double value) {
    tr_stats_entry entry = {.literal = true};
    (void)snprintf(entry.key, sizeof entry.key, "%s.%s", section, name);
    tr_print_real(entry.text, sizeof entry.text, 'g', 17, value);
    tr_stats_adopt(stats, &entry);
}

void tr_precision_report(tr_action *action, const tr_stream_spec *spec, double *largest_errors) {
    const tr_strategy *strategy = action->io->strategy;
    bool rounds = false;
    for (size_t i = 0; i < spec->transfer_count; i++)
        rounds |= spec->transfers[i].precision != NULL;
    if (!rounds || spec->reading) return;
    /* Numbers that are not negative order as their bits do, and the others come before them. */
    tr_group_max(&action->io->world, (int64_t *)largest_errors, spec->transfer_count);
    double largest = -1;
    for (size_t i = 0; i < spec->transfer_count; i++) {
        const char *name = tr_stored_name(strategy, &spec->transfers[i]);
        if (largest_errors[i] < 0) continue;
        report(&action->stats, "largest_errors",
               *name ? name : strategy->symbols[spec->transfers[i].slot].name, largest_errors[i]);
        largest = fmax(largest, largest_errors[i]);
    }
    if (largest >= 0) report(&action->stats, "precision", "largest_error", largest);
}
