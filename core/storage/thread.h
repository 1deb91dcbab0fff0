#ifndef TR_STORAGE_THREAD_H
#define TR_STORAGE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* pthread_create() for a thread that takes no signals, which are for the application's threads. */
static inline int tr_thread_start(pthread_t *thread, void *(*run)(void *), void *context) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

#endif
