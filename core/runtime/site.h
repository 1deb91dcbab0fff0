/* What a handle takes from the machine that it runs on: the launcher, and the site's defaults. */
#ifndef TR_RUNTIME_SITE_H
#define TR_RUNTIME_SITE_H

#include "runtime/io.h"

/* launcher.c: refuse a world of one rank where the launcher started more. MPI must be running. */
tr_status tr_launcher_check(tr_error *err);

/* site_defaults.c */
/* Load the installation's defaults, if it has any. Collective over the world. */
tr_status tr_site_load(tr_io *io, tr_error *err);
/* Evaluate the directory at `key`, where `auto` is the node-local one; NULL if it is not given.
 * `stats`, which may be NULL, records where it came from. Local. */
tr_status tr_site_directory(tr_io *io, const tr_setting *settings, const char *key, tr_stats *stats,
                            const char **directory, tr_error *err);

/* site_rules.c: tr_services.complete, from the handle's defaults. */
tr_status tr_site_complete(void *context, const tr_first_write *write, tr_file_settings *config,
                           tr_error *err);

/* origins.c */
/* Whether the strategy leaves `key` unset or on `auto`. */
bool tr_is_open(const tr_setting *settings, const char *key);
/* Record that the value of `key` came from somewhere other than the strategy. */
void tr_origin_record(tr_stats *stats, const char *key, const char *format, ...) TR_PRINTF(3, 4);
/* Where each of the action's effective settings came from. Takes the records out of its stats. */
tr_stats tr_origins_take(tr_action *action);

#endif
