/* The log: whole lines, on the console or in the strategy's file. */
#include "runtime/io.h"

#include "storage/directory.h"
#include "storage/filesystem.h"
#include "strategy/describe.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LINE_BYTES = 4096 };

static const char *const level_names[] = {"trace", "debug", "info", "warning", "error"};

typedef struct message {
    const char *source, *text;
    tr_log_level level;
    struct timespec time;
} message;

/* The flags are those of spdlog, which PDI uses. */
static const char *flag_text(char flag, const message *m, char *room, size_t size) {
    struct tm local;
    if (flag == 'v' || flag == 'n') return flag == 'v' ? m->text : m->source;
    if (flag == 'l') return level_names[m->level];
    if (flag == 'L')
        (void)snprintf(room, size, "%c", "TDIWE"[m->level]);
    else if (flag == 'e')
        (void)snprintf(room, size, "%03ld", m->time.tv_nsec / 1000000);
    else if (flag == 'f')
        (void)snprintf(room, size, "%06ld", m->time.tv_nsec / 1000);
    else if (flag == 'P')
        (void)snprintf(room, size, "%ld", (long)getpid());
    else if (!strchr("aAbBcDYmdHIMSprRTXz%", flag) || !localtime_r(&m->time.tv_sec, &local) ||
             !strftime(room, size, (char[]){'%', flag, '\0'}, &local))
        (void)snprintf(room, size, "%%%c", flag);
    return room;
}

/* Evaluated for every line. While a value is missing, the references are left out. */
static void expand(const tr_io *io, const tr_expr *expr, const message *m, char *line) {
    tr_arena arena = {0};
    tr_error ignored;
    const char *at = NULL;
    bool evaluated = tr_expr_text(expr, &io->scope, &arena, &at, &ignored) == TR_OK;
    if (!evaluated) at = tr_expr_source(expr);
    line[0] = '\0';
    for (size_t used = 0; *at && used < LINE_BYTES - 1; used += strlen(line + used)) {
        char room[64] = "", *end = NULL;
        const char *text = room;
        long width = 0;
        if (!evaluated && strncmp(at, "${", 2) == 0 && strchr(at, '}')) {
            at = strchr(at, '}') + 1;
        } else if (*at == '%' && at[1]) {
            width = strtol(at + 1, &end, 10);
            if (*end) text = flag_text(*end++, m, room, sizeof room);
            at = end;
        } else {
            at += !evaluated && *at == '\\' && at[1];
            room[0] = *at++;
        }
        (void)snprintf(line + used, LINE_BYTES - used, "%*s", (int)(width % 256), text);
    }
    tr_arena_free(&arena);
}

static void put_line(FILE *file, const char *line) {
    (void)fprintf(file, "%s\n", line);
    (void)fflush(file);
}

static TR_PRINTF(4, 0) void write_line(const tr_io *io, const tr_logger *logger, tr_log_level level,
                                       const char *format, va_list args) {
    char text[LINE_BYTES / 2], line[LINE_BYTES], rank[32] = "";
    (void)vsnprintf(text, sizeof text, format, args);
    const tr_expr *pattern = logger->pattern ? logger->pattern : io->log.pattern;
    if (pattern) {
        message m = {.source = logger->source, .text = text, .level = level};
        clock_gettime(CLOCK_REALTIME, &m.time);
        expand(io, pattern, &m, line);
    } else {
        bool plain = level == TR_LOG_INFO;
        if (io->scope.ranks > 1) (void)snprintf(rank, sizeof rank, " %d", (int)io->scope.rank);
        (void)snprintf(line, sizeof line, "[tailrace%s] %s%s%s", rank,
                       plain ? "" : level_names[level], plain ? "" : ": ", text);
    }
    if (!logger->directed) logger = &io->log;
    if (logger->file) put_line(logger->file, line);
    if (logger->console || !logger->directed)
        put_line(logger->directed ? logger->console : stderr, line);
}

void tr_log(tr_io *io, tr_log_level level, const char *format, ...) {
    if (level < io->log_level || level >= TR_LOG_OFF) return;
    va_list args;
    va_start(args, format);
    write_line(io, &io->log, level, format, args);
    va_end(args);
}

void tr_print(tr_io *io, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_line(io, &io->log, TR_LOG_INFO, format, args);
    va_end(args);
}

void tr_logger_print(const tr_logger *logger, const char *format, ...) {
    if (logger->silent) return;
    va_list args;
    va_start(args, format);
    write_line(logger->io, logger, TR_LOG_INFO, format, args);
    va_end(args);
}

void tr_set_log_level(tr_io *io, tr_log_level level) { io->log_level = level; }

void tr_set_log_pattern(tr_io *io, const tr_expr *pattern) { io->log.pattern = pattern; }

static tr_status configure(tr_io *io, const tr_setting *logging, tr_logger *logger, tr_error *err) {
    const tr_expr *file = tr_setting_at(logging, "file")->expr;
    logger->io = io;
    logger->pattern = tr_setting_at(logging, "pattern")->expr;
    logger->silent = tr_setting_at(logging, "level")->integer > TR_LOG_INFO;
    logger->directed = tr_setting_at(logging, "console")->given;
    if (tr_setting_is(logging, "console", "stderr")) logger->console = stderr;
    if (tr_setting_is(logging, "console", "stdout")) logger->console = stdout;
    if (!file) return TR_OK;
    const char *path;
    tr_status rc = tr_expr_text(file, &io->scope, &io->arena, &path, err);
    if (rc != TR_OK) return rc;
    tr_path directory;
    tr_path_directory(path, &directory);
    rc = tr_make_directories(directory.text, false, err);
    if (rc != TR_OK) return rc;
    int code, tries = 0;
    do {
        logger->file = fopen(path, "ae");
        code = logger->file ? 0 : errno;
    } while (tr_may_create_again(path, code, &tries));
    logger->directed |= logger->file != NULL;
    return code ? tr_fail_system(err, code, "open the log", path) : TR_OK;
}

tr_status tr_logger_open(tr_io *io, const char *source, const tr_setting *logging,
                         tr_logger **logger, tr_error *err) {
    *logger = TR_NEW(&io->arena, tr_logger, 1);
    if (!*logger) return tr_fail_memory(err);
    **logger = (tr_logger){.next = io->log.next, .source = source};
    io->log.next = *logger;
    return configure(io, logging, *logger, err);
}

tr_status tr_log_open(tr_io *io, tr_error *err) {
    const tr_setting *logging = tr_setting_at(io->strategy->settings, "logging");
    io->log_level = (tr_log_level)tr_setting_at(logging, "level")->integer;
    io->log.source = io->as_pdi ? "PDI" : "tailrace";
    return configure(io, logging, &io->log, err);
}

void tr_log_close(tr_io *io) {
    if (io->log.file) (void)fclose(io->log.file);
    for (const tr_logger *logger = io->log.next; logger; logger = logger->next)
        if (logger->file) (void)fclose(logger->file);
    io->log = (tr_logger){0};
}
