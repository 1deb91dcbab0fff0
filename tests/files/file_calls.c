/* Makes the calls of <tailrace/file.h> that the file calls.RANK lists, one a line, and writes what
 * each gave to results.RANK as a line of JSON. calls.py writes the lists. Memory holds doubles,
 * and with TAILRACE_TEST_GPU it is a GPU's. */
#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/file.h>

enum { MOST = 256 };

typedef struct buffer {
    double *values;
    int64_t count;
    bool got;
    double *device;
} buffer;

static tr_io *io;
static tr_file *file;
static tr_decomposition *decompositions[MOST];
static int ids[MOST];
static buffer queued[MOST];
static int queued_count;
static FILE *results;
static char *rest;

#define say(...) ((void)fprintf(results, __VA_ARGS__)) /* fclose() tells of a failure. */

static char *word(void) { return strtok_r(NULL, " \n", &rest); }
static int64_t number(void) { return strtoll(word(), NULL, 10); }

/* A count, and then that many. They last until the call after the next. */
static int64_t *numbers(int64_t *count) {
    static int64_t *lists[8];
    static unsigned used;
    int64_t length = number(), **list = &lists[used++ % TR_COUNT(lists)];
    free(*list);
    *list = calloc((size_t)length + 1, sizeof **list);
    for (int64_t i = 0; i < length; i++) (*list)[i] = number();
    if (count) *count = length;
    return *list;
}

static tr_status open_file(void) {
    const char *path = word();
    tr_file_mode mode = (tr_file_mode)number();
    MPI_Comm comm = MPI_COMM_NULL;
    int colour = (int)number();
    if (colour >= 0) MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &comm);
    tr_status rc = tr_file_open(io, comm, path, mode, rest, &file);
    if (colour >= 0) MPI_Comm_free(&comm);
    return rc;
}

static tr_status decompose(bool by_map) {
    tr_decomposition **made = &decompositions[number()];
    int64_t ndims, length;
    const int64_t *shape = numbers(&ndims), *first = numbers(&length);
    if (by_map) return tr_decomposition_map(io, (int)ndims, shape, length, first, 1, made);
    return tr_decomposition_boxes(io, (int)ndims, shape, (size_t)(length / ndims), first,
                                  numbers(NULL), made);
}

static tr_status define(void) {
    static const float fill = -9;
    int *id = &ids[number()];
    int64_t ndims, chunked;
    tr_variable v = {.name = word(), .type = tr_scalar_type(TR_FLOAT32)};
    v.shape = numbers(&ndims);
    v.rank = (int)ndims;
    const int64_t *chunk = numbers(&chunked);
    if (chunked) v.compress = (tr_compression){TR_CODEC_DEFLATE, 1, true, chunk, false};
    v.fill = number() ? &fill : NULL;
    return tr_file_define(file, &v, number(), id);
}

static tr_status inquire(void) {
    int *id = &ids[number()];
    tr_file_variable found;
    tr_status rc = tr_file_inquire(file, word(), &found);
    if (rc != TR_OK) return rc;
    *id = found.id;
    say("\"type\": \"%s\", \"records\": %ld, \"shape\": [", tr_kind_name(found.type->kind),
        found.appended ? found.records : -1);
    for (int d = 0; d < found.ndims; d++) say("%s%ld", d ? "," : "", found.shape[d]);
    say("], ");
    return rc;
}

static tr_status attribute(bool putting) {
    const char *first = word();
    tr_attribute a = {.name = first, .type = tr_scalar_type(TR_FLOAT64)};
    if (putting) {
        a.data = &(double){(double)number()};
        return tr_file_put_attribute(file, &a);
    }
    tr_status rc = tr_file_get_attribute(file, first, word(), &a);
    if (rc == TR_OK) say("\"value\": %g, ", *(const double *)a.data);
    return rc;
}

static tr_status transfer(bool getting) {
    int id = ids[number()];
    int64_t record = number(), which = number(), count;
    const int64_t *given = numbers(&count);
    double *values = calloc((size_t)count + 1, sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = (double)given[i];
    double *device = NULL;
    if (count > 0 && getenv("TAILRACE_TEST_GPU")) {
        gpu_open(0);
        device = gpu_allocate(GPU_DEVICE, (size_t)count * sizeof *values);
        gpu_upload(device, values, (size_t)count * sizeof *values);
    }
    queued[queued_count++] = (buffer){values, count, getting, device};
    if (device) values = device;
    tr_decomposition *d = which < 0 ? NULL : decompositions[which];
    const tr_type *type = tr_scalar_type(TR_FLOAT64);
    return getting ? tr_file_get(file, id, record, d, type, values)
                   : tr_file_put(file, id, record, d, type, values);
}

static tr_status complete(tr_status (*call)(tr_file *)) {
    tr_status rc = call(file);
    say("\"got\": [");
    for (int i = 0, printed = 0; i < queued_count; free(queued[i++].values)) {
        if (queued[i].device) {
            gpu_download(queued[i].values, queued[i].device,
                         (size_t)queued[i].count * sizeof(double));
            gpu_free(queued[i].device);
        }
        if (!queued[i].got) continue;
        say("%s", printed++ ? ",[" : "[");
        for (int64_t k = 0; k < queued[i].count; k++)
            say("%s%.17g", k ? "," : "", queued[i].values[k]);
        say("]");
    }
    say("], ");
    queued_count = 0;
    return rc;
}

static tr_status call(const char *verb) {
    if (strcmp(verb, "open") == 0) return open_file();
    if (strcmp(verb, "boxes") == 0 || strcmp(verb, "map") == 0) return decompose(*verb == 'm');
    if (strcmp(verb, "define") == 0) return define();
    if (strcmp(verb, "inquire") == 0) return inquire();
    if (strstr(verb, "_attribute")) return attribute(*verb == 'p');
    if (strcmp(verb, "put") == 0 || strcmp(verb, "get") == 0) return transfer(*verb == 'g');
    if (strcmp(verb, "wait") == 0) return complete(tr_file_wait);
    if (strcmp(verb, "commit") == 0) return complete(tr_file_commit);
    if (strcmp(verb, "close") == 0) return complete(tr_file_close);
    tr_decomposition **freed = &decompositions[number()];
    tr_decomposition_free(*freed);
    *freed = NULL;
    return TR_OK;
}

int main(int argc, char **argv) {
    int rank;
    char name[32], *line = NULL;
    size_t capacity = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    (void)snprintf(name, sizeof name, "calls.%d", rank);
    FILE *calls = fopen(name, "r");
    (void)snprintf(name, sizeof name, "results.%d", rank);
    results = fopen(name, "w");
    if (!calls || !results || tr_init(&io, "strategy.yaml", &world) != TR_OK) abort();
    while (getline(&line, &capacity, calls) > 0) {
        say("{");
        tr_status rc = call(strtok_r(line, " \n", &rest));
        say("\"status\": %d, \"message\": \"", rc);
        for (const char *c = rc ? tr_last_error() : ""; *c; c++)
            say("%c", strchr("\"\\\n", *c) ? ' ' : *c);
        say("\"}\n");
    }
    for (int i = 0; i < MOST; i++) tr_decomposition_free(decompositions[i]);
    free(line);
    bool failed = fclose(calls) | fclose(results) | (int)tr_finalize(io);
    MPI_Finalize();
    return failed;
}
