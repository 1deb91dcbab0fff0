/* Saying at the end of a run what never fired. A misspelt event would otherwise cost its output
 * without a word. */
#include "runtime/io.h"

#include "strategy/guess.h"

#include <string.h>

typedef struct advice {
    char text[400];
    int listed;
    tr_guess guess;
} advice;

static void offer(advice *a, const char *raised) {
    enum { MOST_LISTED = 4 };
    tr_guess_offer(&a->guess, raised);
    size_t used = strlen(a->text);
    if (a->listed++ < MOST_LISTED)
        (void)snprintf(a->text + used, sizeof a->text - used, "%s'%.60s'",
                       used ? ", " : "the program raised ", raised);
}

static advice advise(const tr_io *io, const char *event) {
    advice a = {.guess.word = event};
    for (size_t i = 0; i < TR_COUNT(io->unheard); i++)
        if (io->unheard[i].text[0]) offer(&a, io->unheard[i].text);
    for (size_t i = 0; i <= io->names.mask; i++)
        if (io->names.table[i] && io->names.table[i]->was_raised)
            offer(&a, io->names.table[i]->text);
    if (a.guess.best)
        (void)snprintf(a.text, sizeof a.text, "the nearest that was raised is '%s'", a.guess.best);
    if (!a.listed) (void)snprintf(a.text, sizeof a.text, "the program raised no event");
    return a;
}

/* The first of these events, if there are some and none was raised; otherwise NULL. */
static const char *never_raised(const tr_io *io, const tr_setting *events) {
    for (size_t i = 0; i < events->count; i++) {
        const tr_name *name = tr_registry_find(&io->names, events->items[i].text);
        if (name && name->was_raised) return NULL;
    }
    return events->count ? events->items[0].text : NULL;
}

static void warn_of_stream(tr_io *io, const tr_stream_spec *spec) {
    const char *event = never_raised(io, tr_setting_at(spec->settings, "on_event"));
    const tr_name *first = spec->transfer_count ? io->slots[spec->transfers[0].slot] : NULL;
    if (event)
        tr_log(io, TR_LOG_WARN, "stream '%s' never fired, as its event '%s' was never raised; %s",
               spec->name, event, advise(io, event).text);
    else if (spec->event_count == 0 && first && !spec->when)
        tr_log(io, TR_LOG_WARN, "stream '%s' never fired, as '%s' was never shared for %s",
               spec->name, first->text, spec->reading ? "input" : "output");
    else
        tr_log(io, TR_LOG_WARN, "stream '%s' never fired; check its `when`", spec->name);
}

/* Saving and restoring are looked at apart, since either is of little use without the other. */
static void warn_of_checkpoint(tr_io *io, const tr_action *action, bool fired) {
    static const char *const keys[] = {"save_on", "restore_on"};
    bool explained = fired;
    for (size_t i = 0; i < TR_COUNT(keys); i++) {
        const char *event = never_raised(io, tr_setting_at(action->settings, keys[i]));
        if (!event) continue;
        advice a = advise(io, event);
        /* A run may well only start afresh, or only continue, unless the name looks misspelt. */
        const tr_name *meant = a.guess.best ? tr_registry_find(&io->names, a.guess.best) : NULL;
        if (fired && (!a.guess.best || (meant && meant->listeners[TR_ON_EVENT]))) continue;
        tr_log(io, TR_LOG_WARN, "checkpoint '%s' never %s, as its event '%s' was never raised; %s",
               action->name,
               !fired ? "fired"
               : i    ? "restored"
                      : "saved",
               event, a.text);
        explained = true;
    }
    if (!explained)
        tr_log(io, TR_LOG_WARN, "checkpoint '%s' never fired; check its `when` and `interval`",
               action->name);
}

void tr_silence_warn(tr_io *io) {
    enum { BATCH = 256 };
    const tr_stream_spec *spec = io->strategy->streams; /* Their actions come first, in order. */
    for (const tr_action *first = io->actions; first;) {
        int64_t fired[BATCH];
        size_t count = 0;
        for (const tr_action *action = first; action && count < BATCH; action = action->next)
            fired[count++] = action->fired;
        tr_group_max(&io->world, fired, count);
        for (size_t i = 0; first && i < count; i++, first = first->next) {
            if (io->world.rank != 0) continue;
            if (first->is_checkpoint) warn_of_checkpoint(io, first, fired[i]);
            if (!first->is_checkpoint && !fired[i]) warn_of_stream(io, spec);
            spec += !first->is_checkpoint;
        }
    }
}
