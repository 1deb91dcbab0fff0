/* What a stream or checkpoint did on this rank, for the report. A zeroed tr_stats is empty. */
#ifndef TR_BASE_STATS_H
#define TR_BASE_STATS_H

#include <tailrace/types.h>

typedef enum {
    TR_PHASE_IDLE,
    TR_PHASE_PLAN,
    TR_PHASE_CREATE,
    TR_PHASE_REARRANGE,
    TR_PHASE_WRITE, /* Or read. */
    TR_PHASE_CLOSE,
    TR_PHASE_COUNT
} tr_phase;

/* A setting as it took effect, under its dotted key. */
typedef struct tr_stats_entry {
    char key[64];
    char text[192];
    bool literal; /* A number, true or false, rather than a string. */
} tr_stats_entry;

typedef struct tr_stats {
    int64_t count;
    int64_t bytes;                       /* This rank's share of the payload. */
    int64_t raw_bytes, compressed_bytes; /* Of the chunks that this rank has found places for. */
    double blocked_seconds, background_seconds, seconds[TR_PHASE_COUNT];
    tr_phase phase;
    double since;
    size_t entry_count;
    tr_stats_entry *entries;
} tr_stats;

double tr_seconds(void);

/* Charge the time since the last call to the phase then entered. */
void tr_stats_enter(tr_stats *stats, tr_phase phase);

/* Record an entry, in place of an earlier one. A key under "notes." says why the setting of that
 * name did not take effect. Returns whether this is news. */
bool tr_stats_text(tr_stats *stats, const char *key, const char *text);
void tr_stats_number(tr_stats *stats, const char *key, int64_t value);
void tr_stats_flag(tr_stats *stats, const char *key, bool value);
/* Record an entry of another rank's stats. */
void tr_stats_adopt(tr_stats *stats, const tr_stats_entry *entry);
void tr_stats_free(tr_stats *stats);

#endif
