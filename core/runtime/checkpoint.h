/* A strategy's checkpoints at run time. */
#ifndef TR_RUNTIME_CHECKPOINT_H
#define TR_RUNTIME_CHECKPOINT_H

#include "checkpoint/set.h"
#include "runtime/io.h"

/* checkpoint.c: a checkpoint, as an action. Collective over the world. */
tr_status tr_checkpoint_open(tr_io *io, const tr_checkpoint_spec *spec, tr_error *err);

/* On the servers: open the stream of its global level, if they are to write that. Collective. */
tr_status tr_checkpoint_open_served(tr_io *io, const tr_checkpoint_spec *spec, tr_stats *stats,
                                    tr_stream **stream, tr_error *err);

/* checkpoint_settings.c */
/* Evaluate the id and the directories. Collective over the world. */
tr_status tr_checkpoint_locate(tr_io *io, const tr_checkpoint_spec *spec,
                               tr_checkpoint_set_config *config, tr_error *err);
/* Settle the levels that this job can have, as each one's `every` or 0, and report them. */
void tr_checkpoint_plan(tr_action *action, tr_checkpoint_set_config *config,
                        int64_t every[TR_LEVELS]);
/* Log and report that the setting `key` did not take effect. */
void tr_checkpoint_note(tr_action *action, const char *key, const char *format, ...)
    TR_PRINTF(3, 4);

/* checkpoint_rows.c: find the metadata that counts the rows of its concatenated variables. Local.
 */
tr_status tr_checkpoint_row_counts(tr_io *io, const tr_checkpoint_spec *spec,
                                   tr_checkpoint_set_config *config, tr_error *err);

/* checkpoint_final.c: what announces the end of a job. All local. A zeroed one watches nothing. */
typedef struct tr_signal_handler {
    unsigned signals,
        seen[8];     /* A set of the signals that a strategy can name, and their counts. */
    double deadline; /* In seconds since the epoch; 0 for none, or once it has passed. */
} tr_signal_handler;

/* Returns whether there is anything to watch, which is the same on all ranks. */
bool tr_signal_handler_open(tr_signal_handler *signal_handler, tr_action *action);
/* Whether a signal has come since the last call. */
bool tr_signal_handler_signalled(tr_signal_handler *signal_handler);
bool tr_signal_handler_is_late(const tr_signal_handler *signal_handler);
void tr_signal_handler_close(tr_signal_handler *signal_handler);
/* For a rank that is set aside: a scheduler signals it too, and it must outlast the last save. */
void tr_signal_handler_ignore(const tr_strategy *strategy);

/* checkpoint_engine.c */
/* Whether an engine's head ranks are the strategy's `servers`. */
bool tr_engine_has_heads(const tr_strategy *strategy);
/* Start the engine, if a checkpoint names one. Heads do not return from this, and `io->world` and
 * `*world` then lose them. Collective over the world. */
tr_status tr_engine_start(tr_io *io, MPI_Comm *world, tr_error *err);
void tr_engine_stop(tr_io *io);

#endif
