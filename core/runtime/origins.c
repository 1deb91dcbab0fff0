/* Where each effective setting came from. Records travel among a stats's entries until the report.
 */
#include "runtime/site.h"

#include <stdarg.h>
#include <string.h>

static const char prefix[] = "origins.";

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool tr_is_open(const tr_setting *settings, const char *key) {
    return !tr_setting_at(settings, key)->given || tr_setting_is(settings, key, "auto");
}

void tr_origin_record(tr_stats *stats, const char *key, const char *format, ...) {
    char name[sizeof stats->entries->key], text[sizeof stats->entries->text];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    (void)snprintf(name, sizeof name, "%s%s", prefix, key);
    tr_stats_text(stats, name, text);
}

/* Whether a note says that `key`, or the section that holds it, did not take effect. */
static bool is_overruled(const tr_stats *stats, const char *key) {
    for (size_t i = 0; i < stats->entry_count; i++) {
        if (!starts_with(stats->entries[i].key, "notes.")) continue;
        const char *noted = stats->entries[i].key + strlen("notes.");
        if (starts_with(key, noted) && strchr(".", key[strlen(noted)])) return true;
    }
    return false;
}

/* NULL for an entry that is not a setting, such as the library's version. */
static const char *origin_of(const tr_action *action, const char *key) {
    if (starts_with(key, "hints.")) return "strategy";
    const tr_setting *settings = action->settings;
    bool of_streams = starts_with(key, "layout.") || starts_with(key, "rearrange.");
    if (action->is_checkpoint && (of_streams || strcmp(key, "files") == 0))
        settings = tr_setting_at(settings, "levels.global");
    if (!of_streams && !tr_setting_at(settings, key)->option) return NULL;
    if (!tr_is_open(settings, key) && !is_overruled(&action->stats, key)) return "strategy";
    return starts_with(key, "layout.") ? "file system" : "automatic";
}

tr_stats tr_origins_take(tr_action *action) {
    tr_stats *stats = &action->stats, origins = {0};
    for (size_t i = 0; i < stats->entry_count; i++) {
        const char *origin = origin_of(action, stats->entries[i].key);
        if (origin) tr_stats_text(&origins, stats->entries[i].key, origin);
    }
    size_t kept = 0;
    for (size_t i = 0; i < stats->entry_count; i++) {
        const tr_stats_entry *entry = &stats->entries[i];
        if (starts_with(entry->key, prefix) && !is_overruled(stats, entry->key + strlen(prefix)))
            tr_stats_text(&origins, entry->key + strlen(prefix), entry->text);
    }
    for (size_t i = 0; i < stats->entry_count; i++)
        if (!starts_with(stats->entries[i].key, prefix)) stats->entries[kept++] = stats->entries[i];
    stats->entry_count = kept;
    return origins;
}
