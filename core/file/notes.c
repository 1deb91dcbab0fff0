/* What an access tells the user. */
#include "file/access.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tr_access_warn(const tr_file_access *a, const char *format, ...) {
    if (a->group->rank != 0 || !a->context->warn) return;
    char text[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    a->context->warn(a->context->context, a->name, text);
}

static bool has_key(const tr_setting *settings, const char *key) {
    const char *hint = strncmp(key, "hints.", strlen("hints.")) == 0 ? strchr(key, '.') + 1 : NULL;
    const tr_setting *hints = tr_setting_at(settings, "hints");
    for (size_t i = 0; hint && i < hints->count; i++)
        if (strcmp(hints->items[i].key, hint) == 0) return true;
    return tr_setting_at(settings, key)->given && !tr_setting_is(settings, key, "auto");
}

static bool is_site_default(const tr_file_settings *settings, const char *key) {
    for (int i = 0; i < TR_DEFAULT_SOURCES; i++)
        if (has_key(settings->defaults[i], key)) return !has_key(settings->given, key);
    return false;
}

void tr_access_note(tr_file_access *a, const char *key, const char *format, ...) {
    char name[sizeof a->stats->entries->key], text[sizeof a->stats->entries->text];
    va_list args;
    bool unasked = is_site_default(&a->settings, key); /* So it is not the user's to correct. */
    size_t used = (size_t)snprintf(text, sizeof text, "%s", unasked ? "a site default: " : "");
    va_start(args, format);
    (void)vsnprintf(text + used, sizeof text - used, format, args);
    va_end(args);
    (void)snprintf(name, sizeof name, "notes.%s", key);
    if (tr_stats_text(a->stats, name, text) && !unasked)
        tr_access_warn(a, "`%s` did not take effect: %s", key, text);
}
