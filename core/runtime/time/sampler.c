/* A stream's samples, and when they become a record. */
#include "runtime/time/sampler.h"

#include <math.h>

tr_status tr_sampler_open(tr_io *io, const tr_stream_spec *spec, tr_sampler **opened,
                          tr_error *err) {
    size_t count = spec->period.unit ? spec->transfer_count : 0;
    tr_sampler *s = TR_NEW(&io->arena, tr_sampler, 1), **last = &io->samplers;
    tr_sampled *variables = TR_NEW(&io->arena, tr_sampled, count);
    int64_t *votes = TR_NEW(&io->arena, int64_t, 1 + TR_PARTS * count);
    if (!s || !variables || !votes) return tr_fail_memory(err);
    *s = (tr_sampler){.io = io,
                      .spec = spec,
                      .by.period = spec->period,
                      .count = count,
                      .variables = variables,
                      .repeats_from = INFINITY,
                      .votes = votes};
    for (size_t i = 0; i < count; i++) variables[i].transfer = &spec->transfers[i];
    while (*last) last = &(*last)->next;
    *opened = *last = s;
    return tr_sampler_name(s, err);
}

void tr_sampler_close(tr_sampler *s) {
    for (size_t i = 0; s && i < s->count; i++) tr_samples_free(&s->variables[i].samples);
}

/* A variable that is written `once` is copied at a window's first sample, since the last record is
 * written when nothing is shared any more. */
static tr_status add_variables(tr_sampler *s, const tr_group *group, bool only_once, double weight,
                               tr_error *err) {
    for (tr_sampled *v = s->variables; v < s->variables + s->count; v++) {
        const tr_transfer *transfer = v->transfer;
        if (transfer->attribute || v->left_out ||
            (transfer->once ? v->samples.accumulator.weight > 0 : only_once))
            continue;
        int64_t selected = 1;
        tr_status rc = tr_transfer_select(s->io, s->spec, transfer, &selected, err);
        if (rc == TR_OK && selected) rc = tr_sampled_add(s, v, group, weight, err);
        if (rc != TR_OK) return tr_fail_within(err, "'%s'", s->io->slots[transfer->slot]->text);
    }
    return TR_OK;
}

/* The other ranks hear of it when the window ends. */
static tr_status note_failure(tr_sampler *s, tr_status rc, const tr_error *err) {
    if (rc == TR_OK || s->failure.status != TR_OK) return rc;
    s->failure = *err;
    tr_fail_within(&s->failure, "the record is left out, since one of its samples failed");
    return rc;
}

static tr_status write_record(tr_sampler *s, const tr_record_writer *writer, tr_bounds bounds,
                              tr_error *err) {
    s->had_gap |= s->gap > 0;
    tr_status rc = writer->write(writer->context, &bounds, tr_fail_as(err, &s->failure), err);
    tr_sampled_clear(s);
    return rc;
}

static tr_status fail_backwards(const tr_sampler *s, double now, tr_error *err) {
    if (now == s->window.last)
        return tr_fail(err, TR_ERR_VALUE,
                       "the clock has stood still at %.17g since the last sample; expose the new "
                       "time before the event, and raise that once a step",
                       now);
    return tr_fail(err, TR_ERR_VALUE, "the clock has run backwards, from %.17g%s to %.17g; %s",
                   s->window.last, s->sampled ? "" : " in the checkpoint", now,
                   s->sampled ? "to repeat steps, restore a checkpoint first"
                              : "put the model's time in the checkpoint's `data`, or for a new "
                                "experiment give the stream another name");
}

static tr_status within_stream(const tr_sampler *s, tr_status rc, tr_error *err) {
    return rc == TR_OK ? rc : tr_fail_within(err, "stream '%s'", s->spec->name);
}

static tr_status add_sample(tr_sampler *s, const tr_record_writer *writer, tr_sample_time time,
                            tr_status sampled, tr_error *err) {
    tr_error problem;
    tr_bounds bounds;
    tr_status written = TR_OK;
    double last = s->window.last, resumes = tr_window_resumes(&s->window, time);
    if (tr_window_ends_before(&s->window, &s->by, time, &bounds)) {
        s->gap += fmax(0, fmin(resumes, bounds.upper) - last);
        if (sampled == TR_OK)
            note_failure(s, add_variables(s, writer->group, true, 1, &problem), &problem);
        written = write_record(s, writer, bounds, &problem);
        tr_request_begin(s->io);
    }
    double weight = s->io->strategy->clock.step ? time.step : 1;
    if (sampled == TR_OK) sampled = add_variables(s, writer->group, false, weight, err);
    within_stream(s, note_failure(s, sampled, err), err);
    s->sampled = true;
    bool ends = tr_window_add(&s->window, &s->by, time, weight, &bounds);
    if (!isnan(s->window.lower)) s->gap += fmax(0, resumes - fmax(last, s->window.lower));
    if (ends) TR_ALSO(written, &problem, write_record(s, writer, bounds, next));
    return written == TR_OK ? sampled : tr_fail_as(err, &problem);
}

tr_status tr_sampler_take(tr_sampler *s, const tr_record_writer *writer, tr_status rc,
                          tr_error *err) {
    tr_error problem;
    tr_sample_time time;
    tr_request_begin(s->io);
    /* Other ranks may have a clock and be writing, so this one joins them with its failure. */
    if (tr_clock_read(s, &time, &problem) != TR_OK) {
        if (rc == TR_OK) rc = tr_fail_as(err, &problem);
        if (s->window.samples > 0) note_failure(s, rc, err);
        return writer->write(writer->context, NULL, rc, err);
    }
    if (s->io->checking &&
        tr_check_same(writer->group, &problem, "samples stream '%s' at the time %.17g",
                      s->spec->name, time.now) != TR_OK)
        return tr_fail_as(err, &problem);
    if (!s->sampled && tr_clock_stamp(s, &problem) != TR_OK)
        return within_stream(s, tr_fail_as(err, &problem), err);
    double exact = time.now;
    tr_window_snap(&s->window, &s->by, &time);
    if (s->window.taken == 0 || time.now > s->window.last)
        return add_sample(s, writer, time, rc, err);
    /* A model may begin by showing the state that it has restored, which has been counted. */
    if (rc != TR_OK || (!s->sampled && time.now == s->window.last)) return rc;
    return within_stream(s, fail_backwards(s, time.now == s->window.last ? time.now : exact, err),
                         err);
}

tr_status tr_sampler_finish(tr_sampler *s, const tr_record_writer *writer, tr_error *err) {
    if (!s->sampled || s->window.samples == 0) return TR_OK;
    return write_record(s, writer, tr_window_cut(&s->window, &s->by), err);
}

tr_status tr_sampler_instant(tr_sampler *s, tr_bounds *bounds, tr_error *err) {
    tr_sample_time time;
    tr_status rc = tr_clock_read(s, &time, err);
    if (rc == TR_OK && !s->sampled) rc = tr_clock_stamp(s, err);
    if (rc != TR_OK) return rc;
    if (s->sampled && time.now <= s->window.last)
        s->repeats_from = INFINITY; /* No restart did that. */
    s->sampled = true;
    s->window.taken++;
    s->window.last = time.now;
    *bounds = (tr_bounds){time.now, time.now, time.now};
    return TR_OK;
}
