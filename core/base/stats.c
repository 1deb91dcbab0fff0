#include "base/stats.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double tr_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void tr_stats_enter(tr_stats *stats, tr_phase phase) {
    double now = tr_seconds();
    if (stats->phase != TR_PHASE_IDLE) {
        stats->seconds[stats->phase] += now - stats->since;
        stats->blocked_seconds += now - stats->since;
    }
    stats->phase = phase;
    stats->since = now;
}

static bool record(tr_stats *stats, const char *key, const char *text, bool literal) {
    size_t i = 0;
    while (i < stats->entry_count &&
           strncmp(stats->entries[i].key, key, sizeof stats->entries->key - 1) != 0)
        i++;
    if (i == stats->entry_count) {
        tr_stats_entry *entries = realloc(stats->entries, (i + 1) * sizeof *entries);
        if (!entries) return false; /* A gap in the report is no reason to fail a write. */
        stats->entries = entries;
        entries[stats->entry_count++] = (tr_stats_entry){0};
    } else if (strncmp(stats->entries[i].text, text, sizeof stats->entries->text - 1) == 0) {
        return false;
    }
    tr_stats_entry *entry = &stats->entries[i];
    (void)snprintf(entry->key, sizeof entry->key, "%s", key);
    (void)snprintf(entry->text, sizeof entry->text, "%s", text);
    entry->literal = literal;
    return true;
}

bool tr_stats_text(tr_stats *stats, const char *key, const char *text) {
    return record(stats, key, text, false);
}

void tr_stats_number(tr_stats *stats, const char *key, int64_t value) {
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, value);
    record(stats, key, text, true);
}

void tr_stats_flag(tr_stats *stats, const char *key, bool value) {
    record(stats, key, value ? "true" : "false", true);
}

void tr_stats_adopt(tr_stats *stats, const tr_stats_entry *entry) {
    record(stats, entry->key, entry->text, entry->literal);
}

void tr_stats_free(tr_stats *stats) {
    free(stats->entries);
    *stats = (tr_stats){0};
}
