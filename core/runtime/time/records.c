/* A record's time, and the attributes that tell a reader of CF what the record holds. */
#include "runtime/time/sampler.h"

#include "base/type.h"

#include <string.h>
#include <strings.h>

static const char BOUNDS_DIMENSION[] = "bnds";

static tr_sampled *variable_of(const tr_sampler *s, const tr_transfer *transfer) {
    return &s->variables[transfer - s->spec->transfers];
}

static bool has_samples(void *context, const tr_transfer *transfer) {
    return variable_of(context, transfer)->samples.accumulator.weight > 0;
}

/* After the user's own methods, which were applied first. */
static tr_status add_cell_method(const tr_sampler *s, tr_reduce reduce, tr_variable *v,
                                 tr_error *err) {
    static const char *const methods[] = {[TR_REDUCE_LAST] = "point",
                                          [TR_REDUCE_MEAN] = "mean",
                                          [TR_REDUCE_SUM] = "sum",
                                          [TR_REDUCE_MIN] = "minimum",
                                          [TR_REDUCE_MAX] = "maximum"};
    tr_arena *arena = &s->io->request_arena;
    const char *ours = tr_arena_printf(arena, "%s: %s", s->spec->record_dimension, methods[reduce]);
    /* The request's arena holds it. */
    tr_attribute *own =
        (tr_attribute *)tr_attribute_find(v->attributes, v->attribute_count, "cell_methods");
    if (own && ours && own->type->kind == TR_STRING && own->rank == 0) {
        const char *text =
            tr_arena_printf(arena, "%.*s", (int)own->type->bytes, (const char *)own->data);
        *own = tr_attribute_text(
            arena, "cell_methods",
            !text || strstr(text, ours) ? text : tr_arena_printf(arena, "%s %s", text, ours));
        return own->type ? TR_OK : tr_fail_memory(err);
    }
    tr_attribute added = tr_attribute_text(arena, "cell_methods", ours);
    return tr_attributes_add(arena, &v->attributes, &v->attribute_count, &added, 1, err);
}

static tr_status make_item(void *context, const tr_transfer *transfer, tr_item *item,
                           tr_error *err) {
    const tr_sampler *s = context;
    tr_status rc = tr_sampled_result(s, variable_of(s, transfer), item, err);
    if (rc == TR_OK && !transfer->once && tr_kind_is_integer_or_real(item->variable.type->kind))
        rc = add_cell_method(s, transfer->reduce, &item->variable, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "'%s'", s->io->slots[transfer->slot]->text);
}

/* Readers of CF mask by the attribute, and not by the fill value that HDF5 keeps apart. */
static tr_status show_fill(tr_arena *arena, tr_item *item, tr_error *err) {
    tr_variable *v = &item->variable;
    if (!v->fill || !tr_kind_is_integer_or_real(v->type->kind) || v->type->kind <= TR_BOOL)
        return TR_OK;
    tr_attribute fill = {.name = "_FillValue", .type = v->type, .data = v->fill};
    return tr_attributes_add(arena, &v->attributes, &v->attribute_count, &fill, 1, err);
}

static tr_status describe_calendar(const tr_sampler *s, tr_arena *arena, tr_variable *time,
                                   tr_error *err) {
    const tr_calendar *calendar = &s->axis.calendar;
    bool is_own = s->io->strategy->clock.own_calendar;
    const char *name = s->calendar ? s->calendar : "standard";
    for (const char *const *known = tr_calendar_names; *known; known++)
        if (strcasecmp(*known, name) == 0)
            name = strcmp(*known, "gregorian") == 0 ? "standard" : *known;
    tr_attribute more[5];
    size_t count = 0;
    if (s->calendar || !is_own) more[count++] = tr_attribute_text(arena, "calendar", name);
    if (is_own)
        more[count++] =
            tr_attribute_values(arena, "month_lengths", TR_INT32, calendar->month_days, TR_MONTHS);
    if (calendar->leap_month) {
        more[count++] = tr_attribute_values(arena, "leap_year", TR_INT32,
                                            &(int32_t){(int32_t)calendar->leap_year}, 1);
        more[count++] =
            tr_attribute_values(arena, "leap_month", TR_INT32, &calendar->leap_month, 1);
    }
    if (calendar->kind <= TR_CALENDAR_JULIAN)
        more[count++] = tr_attribute_text(arena, "units_metadata", "leap_seconds: none");
    return tr_attributes_add(arena, &time->attributes, &time->attribute_count, more, count, err);
}

static tr_status describe_time(const tr_sampler *s, tr_request *request, tr_variable *time,
                               tr_error *err) {
    tr_arena *arena = request->arena;
    if (!s->by.axis) {
        int key = s->spec->key_slot;
        tr_attribute name = tr_attribute_text(
            arena, "long_name", key < 0 ? "number of the sample" : s->io->slots[key]->text);
        return tr_attributes_add(arena, &time->attributes, &time->attribute_count, &name, 1, err);
    }
    tr_attribute more[] = {tr_attribute_text(arena, "standard_name", "time"),
                           tr_attribute_text(arena, "long_name", "time"),
                           tr_attribute_text(arena, "axis", "T"),
                           tr_attribute_text(arena, "units", s->units)};
    tr_status rc = tr_attributes_add(arena, &time->attributes, &time->attribute_count, more,
                                     TR_COUNT(more), err);
    if (rc == TR_OK) rc = describe_calendar(s, arena, time, err);
    /* The oldest version that has all that the file uses, which the most checkers know. */
    bool is_newer =
        s->axis.calendar.kind == TR_CALENDAR_UTC || s->axis.calendar.kind == TR_CALENDAR_TAI;
    TR_EACH_ITEM(item, request)
    is_newer |= item->view.rounding && item->view.rounding->kind != TR_ROUND_ERROR;
    tr_attribute conventions =
        tr_attribute_text(arena, "Conventions", is_newer ? "CF-1.12" : "CF-1.11");
    return rc == TR_OK ? tr_attributes_add(arena, &request->attributes, &request->attribute_count,
                                           &conventions, 1, err)
                       : rc;
}

static tr_status add_bounds(const tr_bounds *bounds, tr_request *request, tr_variable *time,
                            tr_error *err) {
    static const char *const dimensions[] = {BOUNDS_DIMENSION};
    const char *name = tr_arena_printf(request->arena, "%s_%s", time->name, BOUNDS_DIMENSION);
    tr_item *item =
        tr_request_add(request, name, TR_FLOAT64, (double[]){bounds->lower, bounds->upper}, 2);
    if (!item) return tr_fail_memory(err);
    item->variable.dimensions = dimensions;
    request->history.spans = true;
    request->history.span_start = bounds->lower;
    tr_attribute link = tr_attribute_text(request->arena, "bounds", name);
    return tr_attributes_add(request->arena, &time->attributes, &time->attribute_count, &link, 1,
                             err);
}

/* Otherwise the record that has the first gap could not add a variable for it. */
static bool adds_variables_later(const tr_stream_spec *spec) {
    return spec->backend->abilities & TR_CAN_UPDATE &&
           !(spec->backend->traits & TR_RECORDS_ALIKE) &&
           tr_setting_is(spec->settings, "files", "shared");
}

/* Bounds cannot have a hole, so a variable beside them says how much of their span was missed. */
static tr_status add_gap(const tr_sampler *s, tr_request *request, tr_error *err) {
    if (!s->had_gap && adds_variables_later(s->spec)) return TR_OK;
    tr_arena *arena = request->arena;
    const char *name = tr_arena_printf(arena, "%s_missing", s->spec->record_dimension);
    tr_item *item = tr_request_add(request, name, TR_FLOAT64, &s->gap, 1);
    if (!item) return tr_fail_memory(err);
    const char *units = s->by.axis ? s->units + strspn(s->units, " ") : "1";
    tr_attribute more[] = {
        tr_attribute_text(arena, "long_name", "time within the bounds that has no samples"),
        tr_attribute_text(arena, "units",
                          tr_arena_printf(arena, "%.*s", (int)strcspn(units, " "), units))};
    return tr_attributes_add(arena, &item->variable.attributes, &item->variable.attribute_count,
                             more, TR_COUNT(more), err);
}

static tr_status add_time(const tr_sampler *s, const tr_bounds *bounds, tr_request *request,
                          tr_error *err) {
    const char *name = s->spec->record_dimension;
    if (!s->by.period.unit && tr_request_find(request, name)) return TR_OK;
    double middle = (bounds->lower + bounds->upper) / 2;
    tr_item *time = tr_request_add(request, name, TR_FLOAT64, &middle, 1);
    if (!time) return tr_fail_memory(err);
    if (!request->key) {
        request->key = time;
        request->history.repeats = bounds->upper >= s->repeats_from;
    }
    tr_status rc = describe_time(s, request, &time->variable, err);
    if (rc != TR_OK || !s->by.period.unit) return rc;
    rc = add_bounds(bounds, request, &time->variable, err);
    return rc == TR_OK ? add_gap(s, request, err) : rc;
}

tr_status tr_record_evaluate(tr_sampler *s, const tr_bounds *bounds, tr_evaluation how,
                             tr_request *request, tr_error *err) {
    tr_io *io = s->io;
    if (s->by.period.unit) {
        how.owned_buffers = false;
        how.has = has_samples;
        how.make = make_item;
        how.context = s;
    }
    tr_date date = s->by.axis ? tr_date_at(s->by.axis, bounds->start) : (tr_date){0};
    io->scope.period = s->by.axis ? &date : NULL;
    tr_status rc = tr_request_evaluate(io, s->spec, &how, request, err);
    io->scope.period = NULL;
    if (rc != TR_OK || (!how.has && tr_request_is_empty(request))) return rc;
    TR_EACH_ITEM(item, request) {
        if (rc == TR_OK) rc = show_fill(request->arena, item, err);
    }
    return rc == TR_OK ? add_time(s, bounds, request, err) : rc;
}
