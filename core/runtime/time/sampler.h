/* A stream whose records have a time: its clock, its open window, and the variables' reductions
 * over that. Local, unless noted. */
#ifndef TR_RUNTIME_TIME_SAMPLER_H
#define TR_RUNTIME_TIME_SAMPLER_H

#include "filter/accumulator.h"
#include "runtime/evaluate.h"
#include "runtime/time/window.h"

/* A transfer's samples in the open window. Zeroed, it has none. */
typedef struct tr_samples {
    tr_accumulator accumulator;
    const tr_type *type; /* Of one sample's elements, as they would be stored. */
    tr_item place;       /* Only its shape and its decomposition count. */
    uint64_t digest;     /* Of those. */
    tr_arena arena;
} tr_samples;

/* The parts of a transfer's state in a checkpoint. */
enum { TR_PART_VALUES, TR_PART_MISSED, TR_PART_WEIGHT, TR_PARTS };

typedef struct tr_sampled {
    const tr_transfer *transfer;
    tr_samples samples;
    bool left_out; /* Of the open window's record, since it lacks the first samples. */
    const char *names[TR_PARTS];
    /* During a restore. */
    tr_samples restored;
    bool found[TR_PARTS], unplaced;
} tr_sampled;

typedef struct tr_sampler {
    struct tr_sampler *next;
    tr_io *io;
    const tr_stream_spec *spec;
    const char *name, *gap_name; /* Of the window and its gap, in a checkpoint. */

    tr_windowing by; /* Its axis is set when the clock is first read. */
    tr_time_axis axis;
    const char *units, *calendar;

    tr_time_window window;
    double gap;       /* The time within the open window's bounds that no sample stands for. */
    bool had_gap;     /* In a record of this run. */
    tr_error failure; /* Of a sample in the open window, on this rank. */
    size_t count;     /* Of `variables`: one for each transfer, or none without a period. */
    tr_sampled *variables;
    bool sampled; /* Since the start, or the last restore. */

    const tr_action *restored_by; /* The checkpoint that the window came from, or NULL. */
    double repeats_from;          /* The records from this time on are made again. */
    tr_time_window restored;      /* During a restore. */
    double restored_gap;
    bool found, found_gap;
    int64_t *votes;
} tr_sampler;

/* sampler.c */

tr_status tr_sampler_open(tr_io *io, const tr_stream_spec *spec, tr_sampler **sampler,
                          tr_error *err);
void tr_sampler_close(tr_sampler *sampler);

/* Writes the record of `bounds`, or of the rank's failure `status`. Collective over the stream's
 * ranks. */
typedef struct tr_record_writer {
    tr_status (*write)(void *context, const tr_bounds *bounds, tr_status status, tr_error *err);
    void *context;
    const tr_group *group;
} tr_record_writer;

/* Take the sample of a stream with a period, and write the records that this completes. Only that
 * sends a message. `status` is a failure that this rank has met. */
tr_status tr_sampler_take(tr_sampler *sampler, const tr_record_writer *writer, tr_status status,
                          tr_error *err);
/* Write the open window as far as it goes, if this run has added to it. */
tr_status tr_sampler_finish(tr_sampler *sampler, const tr_record_writer *writer, tr_error *err);
/* For a stream without a period: the instant that its next record is of. */
tr_status tr_sampler_instant(tr_sampler *sampler, tr_bounds *bounds, tr_error *err);

/* clock.c */

/* Evaluate the clock's units and calendar, if that is still to do. */
tr_status tr_clock_resolve(tr_sampler *sampler, tr_error *err);
/* Without a clock, the time is the stream's key, or else the number of the sample. */
tr_status tr_clock_read(tr_sampler *sampler, tr_sample_time *time, tr_error *err);
/* Have the window say what it is counted in. It is forgotten if it was counted in something else,
 * which is a failure if it was open. The axis is compared only once it is known. */
tr_status tr_clock_stamp(tr_sampler *sampler, tr_error *err);

/* variable.c */

/* Of the shape of a placed item, and this rank's part of it. */
uint64_t tr_place_digest(const tr_item *item);
/* Empty `samples`, and make room for those of a placed item. */
tr_status tr_samples_begin(const tr_sampler *sampler, const tr_transfer *transfer,
                           const tr_item *item, tr_samples *samples, tr_error *err);
void tr_samples_free(tr_samples *samples);
/* Add what is shared now. */
tr_status tr_sampled_add(const tr_sampler *sampler, tr_sampled *variable, const tr_group *group,
                         double weight, tr_error *err);
/* Finish the reduction, and describe its result. */
tr_status tr_sampled_result(const tr_sampler *sampler, tr_sampled *variable, tr_item *item,
                            tr_error *err);
/* Forget the samples of all variables. */
void tr_sampled_clear(tr_sampler *sampler);

/* records.c: the request for a record, with its time and CF's attributes. */
tr_status tr_record_evaluate(tr_sampler *sampler, const tr_bounds *bounds, tr_evaluation how,
                             tr_request *request, tr_error *err);

/* restart.c: the windows of all streams, in every checkpoint. Collective over the world, where a
 * stream has a period. The first two add items to a request, and pass on `status`. */

size_t tr_samplers_most_items(const tr_io *io);
tr_status tr_samplers_save(tr_io *io, tr_request *request, tr_status status, tr_error *err);
tr_status tr_samplers_offer(tr_io *io, tr_request *request, tr_status status, tr_error *err);
/* After an offer: go on from what has been restored into it, if anything `has`. */
tr_status tr_samplers_adopt(tr_io *io, const tr_action *checkpoint, bool has, tr_error *err);
/* Local. Give the sampler and its variables their names in checkpoints. */
tr_status tr_sampler_name(tr_sampler *sampler, tr_error *err);

#endif
