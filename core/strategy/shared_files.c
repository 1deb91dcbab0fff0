/* Streams that write the same file, where one of them appends to it. The job checks again, since
 * different templates may give one name. */
#include "strategy/compiler.h"

#include <string.h>

/* The template without the leading "./", or NULL if the stream writes no file. */
static const char *file_of(const tr_stream_spec *stream) {
    if (!stream->file || !stream->backend || stream->reading ||
        strcmp(stream->backend->name, "null") == 0)
        return NULL;
    const char *text = tr_expr_source(stream->file);
    while (strncmp(text, "./", 2) == 0) text += 2;
    return text;
}

/* Whether `stream` is sure to fire at an event of `other`. */
static bool always_follows(const tr_stream_spec *stream, const tr_stream_spec *other) {
    for (size_t i = 0; !stream->when && i < stream->event_count; i++)
        for (size_t k = 0; k < other->event_count; k++)
            if (strcmp(stream->events[i], other->events[k]) == 0) return true;
    return false;
}

static bool is_split(const tr_stream_spec *stream) {
    return !tr_setting_is(stream->settings, "files", "shared");
}

static void check_appender(tr_compiler *c, const tr_node *at, const tr_stream_spec *stream,
                           const tr_stream_spec *appender) {
    bool clashes = always_follows(stream, appender) || always_follows(appender, stream);
    (clashes ? tr_error_at
             : tr_warning_at)(c, at, "shared-file",
                              "stream '%s' appends to this file too, and the two cannot "
                              "take turns; merge the streams, or give each a file",
                              appender->name);
}

static void check_writer(tr_compiler *c, const tr_node *at, const tr_stream_spec *stream,
                         const tr_stream_spec *appender) {
    const tr_setting *settings = stream->settings;
    bool given = tr_setting_at(settings, "exists")->given;
    bool can_update =
        stream->backend->abilities & TR_CAN_UPDATE && !is_split(stream) && !is_split(appender);
    if (given ? !tr_setting_is(settings, "exists", "replace") : can_update) return;
    (always_follows(stream, appender) ? tr_error_at : tr_warning_at)(
        c, at, "shared-file",
        "stream '%s' appends to this file, and this stream would replace it with its records; %s"
        "give each stream a file of its own",
        appender->name, can_update ? "set `exists: update`, or " : "");
}

void tr_check_shared_files(tr_compiler *c, const tr_node *streams) {
    const tr_stream_spec *all = c->strategy->streams;
    tr_names appenders = {0};
    for (size_t i = 0; i < streams->count; i++)
        if (all[i].append && file_of(&all[i]))
            tr_names_add(c, &appenders, file_of(&all[i]), (void *)&all[i]);
    for (size_t i = 0; i < streams->count; i++) {
        const char *file = file_of(&all[i]);
        const tr_stream_spec *appender = file ? tr_names_find(&appenders, file) : NULL;
        if (!appender || appender == &all[i]) continue;
        (all[i].append ? check_appender : check_writer)(c, tr_node_near(streams->items[i], "file"),
                                                        &all[i], appender);
    }
}
