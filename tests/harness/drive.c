/* Plays a script of API calls, one script a rank, and records each outcome. job.py writes the
 * scripts and reads the records.
 *
 * A step is a line "VERB<tab>NAME<tab>NUMBER<tab>BYTES" and then that many bytes. A record is a
 * line "STEP STATUS BYTES" and then a message or, for STATUS -1, the step's buffer as it was
 * returned. */
#include "gpu.h"

#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <tailrace.h>
#include <unistd.h>

typedef struct step {
    struct step *next;
    int index;
    char *verb, *name, *data;
    char *device;  /* What Tailrace gets in place of `data`, or NULL. */
    char **blocks; /* Likewise, for a buffer that is cut into blocks. */
    long number;
    size_t bytes;
    char line[4200];
} step;

static tr_io *io;
static MPI_Comm chosen = MPI_COMM_NULL, world = MPI_COMM_NULL; /* Before and after tr_init(). */
static FILE *script, *records;
static step *shared, *postponed; /* Steps whose buffers Tailrace may still use. */
static bool serial, transaction;
static long *block_offsets; /* Where the blocks of the next buffer begin, in bytes; or NULL. */
static size_t block_count;

/* The names whose buffers are put on a GPU, as ",a,b,", and how; see job.py's Memory. */
enum { FREED = GPU_POOLED + 1, TOO_SHORT };
static char on_gpu[4200];
static long gpu_kind;

static void record(const step *s, int status, const void *data, size_t bytes) {
    struct rlimit limit; /* A limit on the size of files is meant for Tailrace's. */
    getrlimit(RLIMIT_FSIZE, &limit);
    /* Lifting it lets a background write through as well, so that is done only when needed. */
    if ((rlim_t)ftell(records) + bytes + 64 > limit.rlim_cur)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    (void)fprintf(records, "%d %d %zu\n", s->index, status, bytes);
    if (bytes) (void)fwrite(data, 1, bytes, records);
    (void)fflush(records);
    setrlimit(RLIMIT_FSIZE, &limit);
}

/* The application may overwrite its buffer as soon as it has it back, so this one does. */
static void retire(step *s, bool report) {
    if (s->device && gpu_kind < FREED) gpu_download(s->data, s->device, s->bytes);
    if (s->device && gpu_kind != FREED) gpu_free(s->device);
    if (report) record(s, -1, s->data, s->bytes);
    if (s->data) explicit_bzero(s->data, s->bytes);
    free(s->data);
    free((void *)s->blocks);
    free(s);
}

static step *read_step(int index) {
    step *s = calloc(1, sizeof *s);
    if (!s || !fgets(s->line, sizeof s->line, script)) {
        free(s);
        return NULL;
    }
    char *rest = s->line;
    s->index = index;
    s->verb = strsep(&rest, "\t");
    s->name = strsep(&rest, "\t");
    s->number = strtol(strsep(&rest, "\t"), NULL, 10);
    s->bytes = strtoul(rest, NULL, 10);
    s->data = s->bytes ? malloc(s->bytes) : NULL;
    if (s->bytes && (!s->data || fread(s->data, 1, s->bytes, script) != s->bytes)) abort();
    return s;
}

static bool is(const step *s, const char *verb) { return strcmp(s->verb, verb) == 0; }

/* The bytes that this process has read and written, but for its script and its records. */
static void count_traffic(long counts[2]) {
    FILE *file = fopen("/proc/self/io", "re"), *own[] = {script, records};
    char line[64];
    for (int i = 0; i < 2; i++) {
        if (!file || !fgets(line, sizeof line, file)) abort();
        counts[i] = strtol(strchr(line, ':') + 1, NULL, 10) - lseek(fileno(own[i]), 0, SEEK_CUR);
    }
    (void)fclose(file);
}

static long count_descriptors(void) {
    long count = 0;
    for (int fd = 0; fd < 4096; fd++) count += lseek(fd, 0, SEEK_CUR) >= 0;
    return count;
}

static char *memory_of(step *s) {
    char listed[sizeof s->line + 2];
    (void)snprintf(listed, sizeof listed, ",%s,", s->name);
    if (!s->data || (!strstr(on_gpu, listed) && strcmp(on_gpu, ",*,") != 0)) return s->data;
    s->device = gpu_allocate(gpu_kind < FREED ? (gpu_memory)gpu_kind : GPU_DEVICE,
                             s->bytes - (gpu_kind == TOO_SHORT));
    if (gpu_kind < FREED) gpu_upload(s->device, s->data, s->bytes);
    if (gpu_kind == FREED) gpu_free(s->device);
    return s->device;
}

static char *buffer_of(step *s) {
    char *memory = memory_of(s);
    if (!block_offsets) return memory;
    s->blocks = (char **)calloc(block_count, sizeof *s->blocks);
    if (!s->blocks) abort();
    for (size_t i = 0; memory && i < block_count; i++) s->blocks[i] = memory + block_offsets[i];
    free(block_offsets);
    block_offsets = NULL;
    return (char *)s->blocks;
}

static bool act_on_gpu(const step *s) {
    if (is(s, "gpu")) {
        int rank = 0;
        if (!serial) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        gpu_open(rank);
        (void)snprintf(on_gpu, sizeof on_gpu, ",%s,", s->name);
        gpu_kind = s->number;
    } else if (is(s, "gpu_fail")) {
        ((void (*)(long, bool))gpu_function("standin_fail"))(s->number, *s->name);
    } else if (is(s, "gpu_count")) {
        ((void (*)(void *))gpu_function("standin_count"))(s->data);
    } else {
        return false;
    }
    return true;
}

/* What a test does to the process, rather than to Tailrace. False if the verb is not of that kind.
 */
static bool act(step *s) {
    if (is(s, "kill")) {
        (void)raise(SIGKILL);
    } else if (is(s, "barrier")) {
        if (!serial) MPI_Barrier(world);
    } else if (is(s, "shell")) {
        if (system(s->name) != 0) abort(); /* NOLINT(cert-env33-c): the test's own command. */
    } else if (is(s, "mark")) {            /* Shows in a trace of system calls. */
        (void)!access(s->name, F_OK);
    } else if (is(s, "limit")) { /* Writes past this size fail, as on a full disk. */
        (void)signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE,
                  &(struct rlimit){s->number ? (rlim_t)s->number : RLIM_INFINITY, RLIM_INFINITY});
    } else if (is(s, "obey")) { /* Make permissions apply, even to root. */
        struct __user_cap_data_struct capabilities[2] = {0};
        syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                capabilities);
    } else if (is(s, "usage")) {
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        memcpy(s->data, (long[]){usage.ru_maxrss * 1024, count_descriptors()}, 2 * sizeof(long));
    } else if (is(s, "blocks")) {
        block_offsets = (long *)s->data;
        block_count = s->bytes / sizeof *block_offsets;
        s->data = NULL;
    } else if (is(s, "traffic")) {
        count_traffic((long *)s->data);
    } else if (is(s, "first") || is(s, "members")) {
        /* Later calls of tr_init() get the first so many ranks, or those with the same number. */
        int rank;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        if (chosen != MPI_COMM_WORLD) MPI_Comm_free(&chosen);
        MPI_Comm_split(MPI_COMM_WORLD, is(s, "first") ? rank < s->number : (int)s->number, 0,
                       &chosen);
        world = chosen;
    } else if (is(s, "split")) { /* Expose a communicator of the ranks with this step's number. */
        MPI_Comm part;
        MPI_Comm_split(world, s->number < 0 ? MPI_UNDEFINED : (int)s->number, 0, &part);
        if (tr_expose(io, s->name, &part) != TR_OK) abort();
    } else {
        return act_on_gpu(s);
    }
    return true;
}

static tr_status end_share(const step *s) {
    tr_status status = is(s, "reclaim") ? tr_reclaim(io, s->name) : tr_release(io, s->name);
    step **link = &shared;
    while (*link && strcmp((*link)->name, s->name) != 0) link = &(*link)->next;
    step *share = *link;
    if (!share) return status;
    *link = share->next;
    if (is(s, "release") && !share->device) share->data = NULL;
    retire(share, share->data != NULL);
    return status;
}

static tr_status call(step *s) {
    if (is(s, "init")) {
        world = chosen;
        return tr_init(&io, s->name, serial ? NULL : &world);
    }
    if (is(s, "finalize")) return tr_finalize(io);
    if (is(s, "event")) return tr_event(io, s->name);
    if (is(s, "flush")) return tr_flush(io);
    if (is(s, "begin")) return tr_begin(io, s->name);
    if (is(s, "end")) return tr_end(io);
    if (is(s, "expose")) return tr_expose(io, s->name, buffer_of(s));
    if (is(s, "import")) return tr_import(io, s->name, buffer_of(s));
    if (is(s, "exchange")) return tr_exchange(io, s->name, buffer_of(s));
    if (is(s, "share")) return tr_share(io, s->name, buffer_of(s), (tr_mode)s->number);
    if (is(s, "reclaim") || is(s, "release")) return end_share(s);
    if (!is(s, "export")) abort();
    char *data = buffer_of(s);
    if (!s->device) s->data = NULL;
    return tr_export(io, s->name, data);
}

static void play(step *s) {
    tr_status status = act(s) ? TR_OK : call(s);
    record(s, (int)status, tr_last_error(), status == TR_OK ? 0 : strlen(tr_last_error()));
    if (is(s, "begin") || is(s, "end")) transaction = is(s, "begin");
    for (step *done; !transaction && (done = postponed); retire(done, !is(done, "expose")))
        postponed = done->next;
    step **waits = is(s, "share") && status == TR_OK ? &shared
                   : transaction && s->data          ? &postponed
                                                     : NULL;
    if (waits) {
        s->next = *waits;
        *waits = s;
    } else {
        retire(s, s->data && !is(s, "expose"));
    }
}

int main(int argc, char **argv) {
    serial = argc > 2;
    int rank = 0;
    if (!serial) MPI_Init(&argc, &argv);
    if (!serial) MPI_Comm_rank(world = chosen = MPI_COMM_WORLD, &rank);
    char path[4200];
    (void)snprintf(path, sizeof path, "%s.%d.script", argv[1], rank);
    script = fopen(path, "rbe");
    (void)snprintf(path, sizeof path, "%s.%d.records", argv[1], rank);
    records = fopen(path, "wbe");
    if (!script || !records) abort();
    step *s;
    for (int index = 0; (s = read_step(index)); index++) play(s);
    (void)fclose(script);
    (void)fclose(records);
    if (!serial && chosen != MPI_COMM_WORLD) MPI_Comm_free(&chosen);
    if (!serial) MPI_Finalize();
    return 0;
}
