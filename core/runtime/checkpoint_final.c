/* Signals and time limits that ask for a last save. A signal's handler belongs to the process, so
 * this is the runtime's only process-wide state, and only a strategy that names a signal uses it.
 */
#include "runtime/checkpoint.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct catcher {
    const char *name;
    int number, users;
    _Atomic unsigned count;
    struct sigaction before;
} catcher;

static catcher catchers[] = {
    {.name = "USR1", .number = SIGUSR1}, {.name = "USR2", .number = SIGUSR2},
    {.name = "TERM", .number = SIGTERM}, {.name = "INT", .number = SIGINT},
    {.name = "HUP", .number = SIGHUP},   {.name = "XCPU", .number = SIGXCPU},
    {.name = "URG", .number = SIGURG}};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The application's own handler still runs; the default action, which ends the process, does not.
 */
static void handle(int number, siginfo_t *info, void *context) {
    for (catcher *c = catchers; c < catchers + TR_COUNT(catchers); c++) {
        if (c->number != number) continue;
        c->count++;
        if (c->before.sa_handler == SIG_DFL || c->before.sa_handler == SIG_IGN) return;
        if (c->before.sa_flags & SA_SIGINFO)
            c->before.sa_sigaction(number, info, context);
        else
            c->before.sa_handler(number);
    }
}

static void handle_signal(tr_signal_handler *signal_handler, const char *name) {
    for (size_t i = 0; i < TR_COUNT(catchers); i++) {
        catcher *c = &catchers[i];
        if (strcmp(c->name, name) != 0 || signal_handler->signals >> i & 1) continue;
        signal_handler->signals |= 1U << i;
        signal_handler->seen[i] = c->count;
        struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART};
        pthread_mutex_lock(&lock);
        if (c->users++ == 0) sigaction(c->number, &action, &c->before);
        pthread_mutex_unlock(&lock);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double job_end(void) {
    static const char *const names[] = {"TAILRACE_JOB_END_TIME", "SLURM_JOB_END_TIME"};
    for (size_t i = 0; i < TR_COUNT(names); i++) {
        const char *text = getenv(names[i]);
        char *rest = NULL;
        long long seconds = text ? strtoll(text, &rest, 10) : 0;
        if (seconds > 0 && !*rest) return (double)seconds;
    }
    return 0;
}

bool tr_signal_handler_open(tr_signal_handler *signal_handler, tr_action *action) {
    const tr_setting *finals = tr_setting_at(action->settings, "final_on");
    double margin = -1;
    for (size_t i = 0; i < finals->count; i++) {
        const tr_setting *named = tr_setting_at(&finals->items[i], "signal");
        const tr_setting *before = tr_setting_at(&finals->items[i], "before_walltime");
        if (named->given) handle_signal(signal_handler, named->text);
        if (before->given && before->real > margin) margin = before->real;
    }
    double end = margin >= 0 ? job_end() : 0;
    if (end > 0) signal_handler->deadline = end - margin > 1 ? end - margin : 1;
    if (margin >= 0 && end <= 0)
        tr_checkpoint_note(action, "final_on.before_walltime",
                           "the job's end is unknown; set TAILRACE_JOB_END_TIME to it, in seconds "
                           "since the epoch");
    return signal_handler->signals || margin >= 0;
}

bool tr_signal_handler_signalled(tr_signal_handler *signal_handler) {
    bool signalled = false;
    for (size_t i = 0; i < TR_COUNT(catchers); i++) {
        unsigned count = catchers[i].count;
        signalled |= signal_handler->signals >> i & 1 && count != signal_handler->seen[i];
        signal_handler->seen[i] = count;
    }
    return signalled;
}

bool tr_signal_handler_is_late(const tr_signal_handler *signal_handler) {
    return signal_handler->deadline > 0 && now() >= signal_handler->deadline;
}

void tr_signal_handler_close(tr_signal_handler *signal_handler) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < TR_COUNT(catchers); i++) {
        catcher *c = &catchers[i];
        struct sigaction current;
        if (!(signal_handler->signals >> i & 1) || --c->users > 0) continue;
        sigaction(c->number, NULL, &current); /* The application may have set its own since. */
        if (current.sa_sigaction == handle) sigaction(c->number, &c->before, NULL);
    }
    pthread_mutex_unlock(&lock);
    *signal_handler = (tr_signal_handler){0};
}

void tr_signal_handler_ignore(const tr_strategy *strategy) {
    for (size_t c = 0; c < strategy->checkpoint_count; c++) {
        const tr_setting *finals = tr_setting_at(strategy->checkpoints[c].settings, "final_on");
        for (size_t f = 0; f < finals->count; f++)
            for (size_t i = 0; i < TR_COUNT(catchers); i++)
                if (tr_setting_is(&finals->items[f], "signal", catchers[i].name))
                    (void)signal(catchers[i].number, SIG_IGN);
    }
}
