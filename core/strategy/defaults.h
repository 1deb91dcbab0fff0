/* Site defaults: the file, written by `tailrace kit`, that fills in what strategies leave open.
 * Also the settings of a single file, which are a stream's keys too. */
#ifndef TR_STRATEGY_DEFAULTS_H
#define TR_STRATEGY_DEFAULTS_H

#include "strategy/strategy.h"

/* Read and check `source->path`. The settings live in `arena`. Returns as tr_strategy_compile(). */
tr_status tr_defaults_compile(const tr_source *source, tr_arena *arena,
                              const tr_setting **defaults);

/* Likewise the settings of a file that is opened at `path` through <tailrace/file.h>. Their
 * `backend` has the name of the one that is to be used. The strategy's settings say where plugins
 * are. */
tr_status tr_file_keys_compile(const tr_source *source, const char *path,
                               const tr_setting *strategy_settings, tr_arena *arena,
                               const tr_setting **keys);

#endif
