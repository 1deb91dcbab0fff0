/** @file
 *  Hooks: plugins that react to init, finalize, share, reclaim and events. Include
 *  <tailrace/plugin.h>. A hook may call the whole of <tailrace.h> from its callbacks. */
#ifndef TAILRACE_HOOK_H
#define TAILRACE_HOOK_H

#include <tailrace.h>
#include <tailrace/options.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tr_hook {
    /** Subscribe to triggers. @p settings is the hook's checked entry under `plugins`. After a
     *  failure nothing else is called. */
    tr_status (*init)(tr_io *io, const tr_setting *settings, void **state, tr_error *err);
    /** Optional. Runs once every hook is initialised, so its shares and events reach them all. */
    tr_status (*start)(tr_io *io, void *state, tr_error *err);
    /** Optional. Runs in tr_finalize(), while every trigger still works. */
    tr_status (*stop)(tr_io *io, void *state, tr_error *err);
    /** Optional. Frees @p state. No trigger runs from here on. */
    void (*destroy)(void *state);
} tr_hook;

typedef enum {
    TR_ON_SHARE,      /**< The buffer has just become available. */
    TR_ON_RECLAIM,    /**< It is about to be reclaimed or released. */
    TR_ON_ACCESS,     /**< It has just been borrowed. The callback cannot fail the access. */
    TR_ON_ACCESS_END, /**< It has just been given back. Likewise. */
    TR_ON_EVENT
} tr_trigger;

typedef tr_status (*tr_callback)(tr_io *io, const char *name, void *context, tr_error *err);

/** Call @p callback on a trigger for @p name, or for every name if that is NULL. Callbacks for one
 *  name run first, in the order of subscription; then streams and checkpoints; then callbacks for
 *  every name. A failure does not stop the others. */
TR_API tr_status tr_subscribe(tr_io *io, tr_trigger trigger, const char *name, tr_callback callback,
                              void *context, tr_error *err);

/** Evaluate an expression. A bare reference gives the buffer itself. Anything else lives until the
 *  hook's callback returns. */
TR_API tr_status tr_evaluate(tr_io *io, const tr_expr *expr, tr_value *value, tr_error *err);
/** Evaluate a number or a condition. */
TR_API tr_status tr_evaluate_integer(tr_io *io, const tr_expr *expr, int64_t *value, tr_error *err);
/** Evaluate as text, which lives until the hook's callback returns. */
TR_API tr_status tr_evaluate_text(tr_io *io, const tr_expr *expr, const char **text, tr_error *err);
/** Evaluate into @p target, converting to its type. A list fills an array or a tuple, and a map
 *  some of a record's members. After a failure the target is unchanged. */
TR_API tr_status tr_evaluate_into(tr_io *io, const tr_expr *expr, tr_value target, tr_error *err);

/** What is shared, or remembered, under @p name; valid until that changes. Device memory is given
 *  as a copy on the host, and what a hook changes there is copied back. */
TR_API tr_status tr_value_of(tr_io *io, const char *name, tr_value *value, tr_error *err);
/** The type that the strategy gives @p name now; it lives until the hook's callback returns, or
 *  outside a hook until the next call. A string without a size has -1 bytes. */
TR_API tr_status tr_type_of(tr_io *io, const char *name, const tr_type **type, tr_error *err);
/** Share @p value, with its own type, under a declared or undeclared name. End the share with
 *  tr_reclaim(), or with tr_release() if the data came from malloc(). */
TR_API tr_status tr_share_value(tr_io *io, const char *name, tr_value value, tr_error *err);
/** The same with a mode of its own, such as TR_IN alone. */
TR_API tr_status tr_share_value_as(tr_io *io, const char *name, tr_value value, tr_mode mode,
                                   tr_error *err);
/** The mode of the newest share of @p name; TR_NONE if it is not shared. */
TR_API tr_mode tr_mode_of(tr_io *io, const char *name);
/** @p type without ghost cells and with its pointers followed. It lives until the hook's callback
 *  returns. */
TR_API tr_status tr_dense_type(tr_io *io, const tr_type *type, const tr_type **dense,
                               tr_error *err);
/** Copy between values of one shape, whatever ghost cells and pointers each has. */
TR_API tr_status tr_copy_value(tr_value to, tr_value from, tr_error *err);

/** The seconds that this rank's calls have so far spent in the stream, checkpoint or hook called
 *  @p name, or in the streams of that backend. Negative if the strategy has none. */
TR_API double tr_seconds_in(tr_io *io, const char *name);

/** Turn the @p status of a call in <tailrace.h> into @p err. @return @p status. */
TR_API tr_status tr_forward(tr_status status, tr_error *err);

typedef enum {
    TR_LOG_TRACE,
    TR_LOG_DEBUG,
    TR_LOG_INFO,
    TR_LOG_WARN,
    TR_LOG_ERROR,
    TR_LOG_OFF
} tr_log_level;

/** Write a line to the log, if @p level is at least `logging.level`. */
TR_API void tr_log(tr_io *io, tr_log_level level, const char *format, ...) TR_PRINTF(3, 4);
/** Write a line to the log whatever its level, for a hook whose job is to print. */
TR_API void tr_print(tr_io *io, const char *format, ...) TR_PRINTF(2, 3);
TR_API void tr_set_log_level(tr_io *io, tr_log_level level);
/** @p pattern is a template, as in `logging.pattern`. */
TR_API void tr_set_log_pattern(tr_io *io, const tr_expr *pattern);

/** A hook's own log. It lasts until after the hook's destroy(). */
typedef struct tr_logger tr_logger;
/** @p logging has the keys of the strategy's `logging`, which fills in a pattern and a destination
 *  that it lacks. @p source is the text of `%n`, and is not copied. */
TR_API tr_status tr_logger_open(tr_io *io, const char *source, const tr_setting *logging,
                                tr_logger **logger, tr_error *err);
/** Write a line at the level info. */
TR_API void tr_logger_print(const tr_logger *logger, const char *format, ...) TR_PRINTF(2, 3);

#ifdef __cplusplus
}
#endif
#endif
