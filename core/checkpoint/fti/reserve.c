#include "checkpoint/fti/reserve.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECONDS = 3, DIRECTORIES = 2 * SECONDS };

/* Returns the execution's name, which ends `path`. */
static const char *locate(const tr_fti_paths *paths, time_t first, int number,
                          char path[PATH_MAX]) {
    struct tm local = {0};
    (void)localtime_r(&(time_t){first + number / 2}, &local);
    int length = snprintf(path, PATH_MAX, "%s/", number % 2 ? paths->global : paths->meta);
    (void)strftime(path + length, PATH_MAX - (size_t)length, "%Y-%m-%d_%H-%M-%S", &local);
    return path + length;
}

tr_fti_reservation tr_fti_reserve(const tr_fti_paths *paths) {
    tr_fti_reservation reservation = {.first = time(NULL)};
    char path[PATH_MAX];
    for (int number = 0; number < DIRECTORIES; number++) {
        locate(paths, reservation.first, number, path);
        if (mkdir(path, 0777) == 0) reservation.made |= 1U << number;
    }
    return reservation;
}

void tr_fti_release(const tr_fti_paths *paths, tr_fti_reservation reservation) {
    char path[PATH_MAX];
    for (int number = 0; number < DIRECTORIES; number++)
        if (reservation.made >> number & 1 &&
            strcmp(locate(paths, reservation.first, number, path), paths->execution) != 0)
            (void)rmdir(path);
}
