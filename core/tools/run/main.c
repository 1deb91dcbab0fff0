/* tailrace-run: start a program with Tailrace's libraries preloaded. */
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As in env(1), so that they differ from most of the program's own. */
enum { OWN_FAILURE = 125, NOT_RUNNABLE = 126, NOT_FOUND = 127 };

static const char USAGE[] = "Usage: LAUNCHER tailrace-run [OPTION]... PROGRAM [ARGUMENT]...\n"
                            "Run an unchanged MPI program, and serve its collective MPI-IO.\n"
                            "\n"
                            "  --pio            Serve its calls of ParallelIO too.\n"
                            "  --strategy FILE  Take `file_rules` from this strategy.\n"
                            "  --report FILE    Write the run's report there.\n"
                            "  --help           Show this text.\n";

static __attribute__((noreturn, format(printf, 2, 3))) void fail(int code, const char *format,
                                                                 ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("tailrace-run: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    exit(code);
}

static void export_joined(const char *variable, const char *start, const char *separator,
                          const char *end) {
    char *value;
    if (asprintf(&value, "%s%s%s", start, separator, end) < 0 || setenv(variable, value, 1) != 0)
        fail(OWN_FAILURE, "out of memory");
    free(value);
}

/* Absolute, since the program may change its directory. */
static void export_path(const char *variable, const char *path) {
    char *here = path[0] == '/' ? NULL : get_current_dir_name();
    export_joined(variable, here ? here : "", here ? "/" : "", path);
    free(here);
}

/* It goes last, so that a profiler that is preloaded too sees the program's own calls. */
static void preload(const char *library, const char *remedy) {
    char *self = realpath("/proc/self/exe", NULL), *wanted;
    if (!self) fail(OWN_FAILURE, "cannot read /proc/self/exe: %s; mount /proc", strerror(errno));
    *strrchr(self, '/') = '\0';
    if (asprintf(&wanted, "%s/" LIBRARIES "/%s", self, library) < 0)
        fail(OWN_FAILURE, "out of memory");
    char *path = realpath(wanted, NULL);
    if (!path) fail(OWN_FAILURE, "cannot find %s; %s", wanted, remedy);
    if (strpbrk(path, " :"))
        fail(OWN_FAILURE,
             "LD_PRELOAD cannot hold %s; install Tailrace in a path without spaces and colons",
             path);
    const char *others = getenv("LD_PRELOAD");
    export_joined("LD_PRELOAD", others ? others : "", others && *others ? ":" : "", path);
    free(path);
    free(wanted);
    free(self);
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"pio", no_argument, NULL, 'p'},
                                            {"strategy", required_argument, NULL, 's'},
                                            {"report", required_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    bool serves_pio = false;
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        if (option == 'h') return fputs(USAGE, stdout) < 0;
        if (option == '?') fail(OWN_FAILURE, "see tailrace-run --help");
        if (option == 's') export_path("TAILRACE_STRATEGY", optarg);
        if (option == 'r') export_path("TAILRACE_REPORT", optarg);
        serves_pio |= option == 'p';
    }
    if (optind == argc) fail(OWN_FAILURE, "name the program to run; see tailrace-run --help");
    if (serves_pio) preload("tailrace/pio/lib/libpioc.so", "build Tailrace with -DTAILRACE_PIO=ON");
    preload("libtailrace_preload.so", "install Tailrace again");
    execvp(argv[optind], argv + optind);
    fail(errno == ENOENT ? NOT_FOUND : NOT_RUNNABLE, "cannot run %s: %s; check its path",
         argv[optind], strerror(errno));
}
