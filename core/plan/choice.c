#include "plan/choice.h"

#include <limits.h>
#include <stdlib.h>

const char *const tr_method_names[] = {"auto", "box", "subset", "none"};
const char *const tr_domains_names[] = {"auto", "contiguous", "cyclic"};

enum {
    DEFAULT_MAX_PENDING = 64,
    AGGREGATORS_A_NODE = 4, /* One process cannot fill a node's link to a parallel file system. */
    MOST_AGGREGATORS = 2048,
    SMALL_JOB_RANKS = 32, /* So few may all open one file. */
    PAGE_BYTES = 4096
};

static int64_t number(const tr_setting *settings, const char *path) {
    const tr_setting *setting = tr_setting_at(settings, path);
    return setting->chosen ? 0 : setting->integer;
}

static int count_at(const tr_setting *settings, const char *path) {
    return (int)tr_min(INT_MAX, number(settings, path));
}

static int position_at(const tr_setting *settings, const char *path) {
    const tr_setting *setting = tr_setting_at(settings, path);
    return setting->chosen ? (int)setting->integer : 0;
}

/* The core creates the file, so MPI-IO would come too late to act on the hints for striping. */
static int64_t layout_value(const tr_setting *settings, const char *key, const char *hint) {
    const char *text = tr_setting_at(tr_setting_at(settings, "hints"), hint)->text;
    return tr_setting_at(settings, key)->given || !text ? number(settings, key)
                                                        : strtoll(text, NULL, 10);
}

tr_hints tr_hints_read(const tr_setting *settings) {
    return (tr_hints){
        .options = tr_setting_at(settings, "options"),
        .method = (tr_method)position_at(settings, "rearrange.method"),
        .domains = (tr_domains_kind)position_at(settings, "rearrange.domains"),
        .io_ranks = count_at(settings, "rearrange.io_ranks"),
        .stride = count_at(settings, "rearrange.stride"),
        .max_pending = count_at(settings, "rearrange.max_pending"),
        .files = count_at(settings, "files") - position_at(settings, "files"),
        .buffer_bytes = number(settings, "rearrange.buffer"),
        .layout = {layout_value(settings, "layout.stripe_count", "striping_factor"),
                   tr_max(0, layout_value(settings, "layout.stripe_size", "striping_unit"))},
        .path = (tr_path_choice)position_at(settings, "path"),
        .transport = (tr_transport)position_at(settings, "transport"),
        .durable = number(settings, "durable")};
}

const char *tr_storing_needs_library(tr_storing s) {
    if (s.grows) return "a variable grows";
    if (!s.chunked) return NULL;
    if (!s.compressed || s.checksummed || s.partial)
        return "chunks are partly written, plain or checksummed";
    return s.chunk_bytes > TR_LARGEST_CHUNK_BYTES ? "a chunk is larger than 512 MiB" : NULL;
}

typedef struct question {
    const tr_job *job;
    const tr_hints *hints;
    const tr_workload *work;
} question;

static void choose_files(question q, tr_choice *c) {
    int files = q.work->reading ? TR_FILES_SHARED : q.hints->files;
    c->files = files == TR_FILES_PER_NODE   ? q.job->nodes
               : files == TR_FILES_PER_RANK ? q.job->ranks
                                            : (int)tr_min(files, q.job->ranks);
    c->subfiles = c->files > 0 && !(q.job->format->traits & TR_SPLITS_ITSELF);
}

static const char *why_one_writer(question q, const tr_choice *c) {
    const tr_plugin_info *format = q.job->format;
    if (q.hints->attached) return "only rank 0 has the library's handle";
    return !q.work->reading && !c->subfiles && format->needs_one_writer
               ? format->needs_one_writer(q.work->updates)
               : NULL;
}

static const char *why_library(question q) {
    const tr_plugin_info *format = q.job->format;
    if (format->traits & TR_KEEPS_SHARDS) return NULL;
    if (q.hints->path == TR_PATH_LIBRARY) return "it was asked for";
    if (!(format->abilities & TR_CAN_DIRECT)) return "the backend has no direct path";
    if (q.hints->path == TR_PATH_DIRECT) return q.work->needs_library;
    const char *reason = format->needs_library ? format->needs_library(q.hints->options) : NULL;
    return reason ? reason : q.work->needs_library;
}

/* Where several nodes write one file, each through a cache that the others do not see, MPI-IO knows
 * how to share it. But on NFS it takes a lock for each write, and so waits for any viewer that has
 * the file open. Synchronous writes are safe on NFS without one. They also serve the background
 * thread on a file system for which MPI-IO has only its POSIX driver. On DAOS its driver bypasses
 * the mount, which pays on one node too. */
static void choose_transport(question q, tr_choice *c) {
    tr_fs_kind kind = q.job->filesystem;
    if (q.job->format->traits & TR_KEEPS_SHARDS) return; /* No file has two writers. */
    bool spans_caches = q.job->nodes > 1 && !c->subfiles && !tr_fs_is_coherent(kind);
    bool suits_mpiio =
        spans_caches
            ? kind != TR_FS_NFS && !(kind == TR_FS_OTHER && q.hints->background)
            : kind == TR_FS_DAOS && q.job->ranks > 1 && !c->subfiles && !q.hints->background;
    c->mpiio = q.hints->transport != TR_TRANSPORT_AUTO
                   ? q.hints->transport == TR_TRANSPORT_MPIIO && q.job->has_mpi
                   : suits_mpiio;
    c->synchronous = spans_caches && !c->mpiio;
}

/* Stripes are dealt by their offsets, which the library keeps to itself, and which compressed
 * chunks do not have until they are written. */
static void choose_domains(question q, tr_choice *c) {
    bool lustre = q.job->filesystem == TR_FS_LUSTRE;
    bool placed = !c->library_because && !c->subfiles && q.hints->method != TR_METHOD_SUBSET &&
                  !(q.job->format->traits & TR_KEEPS_SHARDS) &&
                  2 * q.work->compressed_bytes <= q.work->bytes;
    bool cyclic = placed && (q.hints->domains ? q.hints->domains == TR_DOMAINS_CYCLIC : lustre);
    tr_striping stripes = q.job->striping;
    if (!lustre && cyclic && q.hints->layout.bytes) stripes.bytes = q.hints->layout.bytes;
    if (!lustre && cyclic) stripes.count = tr_max(0, q.hints->layout.count);
    c->domains = (tr_domains){.kind = cyclic ? TR_DOMAINS_CYCLIC : TR_DOMAINS_CONTIGUOUS,
                              .unit_bytes = stripes.bytes ? stripes.bytes
                                            : cyclic      ? TR_MIB
                                                          : PAGE_BYTES,
                              .stripe_count = cyclic ? stripes.count : 0};
}

static int64_t choose_buffer(question q, const tr_choice *c) {
    if (q.hints->buffer_bytes) return q.hints->buffer_bytes;
    /* The page cache is as fast in smaller pieces, and those stay in the processor's cache. */
    if (q.job->filesystem == TR_FS_LOCAL && q.job->nodes == 1 && !q.hints->durable &&
        !q.hints->background && !c->library_because)
        return 2 * TR_MIB;
    /* Each node may have a share of every buffer, and that should still be a large message. */
    int64_t for_nodes = q.job->nodes <= 32   ? 4 * TR_MIB
                        : q.job->nodes <= 64 ? 8 * TR_MIB
                                             : 16 * TR_MIB;
    return tr_max(for_nodes, tr_min(256 * TR_MIB, c->domains.unit_bytes));
}

static bool owners_may_write(question q, const tr_choice *c) {
    const tr_job *job = q.job;
    const tr_workload *work = q.work;
    if (job->ranks == 1 && !work->several_boxes) return true;
    if (q.hints->io_ranks || q.hints->stride || q.hints->domains) return false;
    if (job->format->traits & TR_KEEPS_BLOCKS) return true;
    if (job->ranks > SMALL_JOB_RANKS || c->domains.kind == TR_DOMAINS_CYCLIC) return false;
    if (work->pieces <= 1) return work->pieces == 0 || !c->library_because;
    if (c->library_because && job->ranks > AGGREGATORS_A_NODE * job->nodes) return false;
    /* Reading whole buffers pays only while a fair share of them is wanted. */
    if (work->reading && work->distributed_bytes < work->bytes / 16) return true;
    int64_t long_bytes =
        job->filesystem == TR_FS_LOCAL ? 256 * TR_KIB : 4 * tr_max(TR_MIB, job->striping.bytes);
    return work->distributed_bytes / work->pieces >= long_bytes;
}

static tr_method choose_method(question q, const tr_choice *c) {
    if (c->subfiles || q.job->format->traits & TR_KEEPS_SHARDS ||
        (c->one_writer_because && q.job->ranks > 1) || 2 * q.work->aggregated_bytes > q.work->bytes)
        return TR_METHOD_BOX;
    if (q.hints->method) return q.hints->method;
    return owners_may_write(q, c) ? TR_METHOD_NONE : TR_METHOD_BOX;
}

/* An aggregator is worth its buffers and its open() only if it has a buffer's worth to move. On
 * Lustre an OST's writers all lie on one node, which then needs one lock for it. */
static int64_t suitable_aggregators(question q, tr_choice *c) {
    const tr_job *job = q.job;
    int64_t targets = c->domains.stripe_count;
    if (targets) c->aggregator_nodes = (int)tr_min(job->nodes, targets);
    int64_t count =
        tr_min(tr_min(job->ranks, tr_max(SMALL_JOB_RANKS, job->ranks / 2)),
               tr_min(MOST_AGGREGATORS, (int64_t)AGGREGATORS_A_NODE * c->aggregator_nodes));
    count = tr_min(count, tr_max(1, tr_divide_up(q.work->bytes, c->domains.buffer_bytes)));
    if (!targets) return count;
    if (count > targets && job->nodes >= targets)
        return tr_min(count / targets, job->ranks / job->nodes) * targets;
    if (count > targets && targets % job->nodes == 0) return count / targets * targets;
    return tr_divide_up(targets, tr_divide_up(targets, count));
}

static void choose_aggregators(question q, tr_choice *c) {
    const tr_hints *hints = q.hints;
    int64_t ranks = q.job->ranks, count = tr_min(hints->io_ranks, ranks);
    bool all_write =
        hints->method == TR_METHOD_NONE ||
        (c->method == TR_METHOD_NONE && c->library_because && q.work->pieces > 0) ||
        (q.job->format->traits & TR_KEEPS_BLOCKS && !hints->method && !count && !hints->stride);
    c->aggregator_nodes = q.job->nodes;
    if (c->subfiles)
        count = c->files;
    else if (c->one_writer_because)
        count = 1;
    else if (all_write)
        count = ranks;
    else if (!count)
        count = hints->stride ? tr_divide_up(ranks, hints->stride) : suitable_aggregators(q, c);
    count = tr_max(1, count);
    c->domains.aggregators = (int)count;
    c->stride = count < ranks ? hints->stride : 0;
    tr_domains *d = &c->domains;
    if (d->kind == TR_DOMAINS_CYCLIC && !d->stripe_count) d->stripe_count = count;
    /* A count that was asked for is met also where the data has too few stripes, or pages. */
    if (d->kind == TR_DOMAINS_CONTIGUOUS && q.work->bytes / count < d->unit_bytes)
        d->unit_bytes = q.work->bytes / count < PAGE_BYTES ? 1 : PAGE_BYTES;
}

static void predict(question q, tr_choice *c) {
    bool placed =
        !c->library_because && !c->subfiles && 2 * q.work->compressed_bytes <= q.work->bytes;
    tr_domains domains = placed ? c->domains : tr_choice_unplaced(c);
    tr_region all = {.indices = {0, q.work->bytes}, .element_bytes = 1, .grain = 1};
    tr_domains_lay_out(&domains, &all, 1);
    bool all_open = c->library_because || c->subfiles || c->method == TR_METHOD_SUBSET;
    c->io_ranks = all_open ? domains.aggregators : (int)tr_max(1, tr_domains_used(&domains));
    c->rounds = c->method == TR_METHOD_NONE ? 0 : tr_domains_rounds(&domains);
    if (c->method == TR_METHOD_SUBSET)
        c->rounds = tr_divide_up(q.work->bytes, domains.buffer_bytes);
    if (c->method == TR_METHOD_NONE && !c->library_because)
        c->io_ranks = (int)tr_min(q.job->ranks, tr_max(1, q.work->pieces));
}

tr_choice tr_plan_choose(const tr_job *job, const tr_hints *hints, const tr_workload *workload) {
    question q = {job, hints, workload};
    tr_choice c = {.max_pending = hints->max_pending ? hints->max_pending : DEFAULT_MAX_PENDING};
    choose_files(q, &c);
    c.library_because = why_library(q);
    if (c.library_because) c.one_writer_because = why_one_writer(q, &c);
    choose_transport(q, &c);
    choose_domains(q, &c);
    c.domains.buffer_bytes = choose_buffer(q, &c);
    c.method = choose_method(q, &c);
    choose_aggregators(q, &c);
    return c;
}

tr_choice tr_plan_predict(const tr_job *job, const tr_hints *hints, const tr_workload *workload) {
    tr_choice c = tr_plan_choose(job, hints, workload);
    predict((question){job, hints, workload}, &c);
    return c;
}

tr_domains tr_choice_unplaced(const tr_choice *choice) {
    return (tr_domains){.kind = TR_DOMAINS_CONTIGUOUS,
                        .aggregators = choice->domains.aggregators,
                        .unit_bytes = 1,
                        .buffer_bytes = choice->domains.buffer_bytes};
}
