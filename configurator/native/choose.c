/* What the runtime's own planner chooses for a stream, or for a checkpoint's global level. */
#include "native.h"

#include "plan/choice.h"

#include <string.h>

static tr_fs_kind filesystem_named(const char *name) {
    tr_fs_kind kind = TR_FS_LOCAL;
    while (kind < TR_FS_OTHER && strcmp(tr_fs_name(kind), name) != 0) kind++;
    return kind;
}

static const char *why_library(const tr_transfer *transfer) {
    const tr_setting *compress = transfer->compress;
    bool compressed = compress && !tr_setting_is(compress, "codec", "none");
    bool checksummed = compress && tr_setting_at(compress, "checksum")->integer;
    return tr_storing_needs_library((tr_storing){
        .grows = transfer->settings && tr_setting_at(transfer->settings, "into.grows")->integer,
        .chunked =
            compressed || checksummed || (compress && tr_setting_at(compress, "chunk")->count),
        .compressed = compressed,
        .checksummed = checksummed,
        .partial = transfer->into});
}

static void take_stream(const tr_stream_spec *stream, tr_job *job, tr_hints *hints,
                        tr_workload *work) {
    job->format = stream->backend;
    *hints = tr_hints_read(stream->settings);
    hints->background = tr_setting_is(stream->settings, "async", "thread");
    work->updates = stream->append || (tr_setting_at(stream->settings, "exists")->given &&
                                       !tr_setting_is(stream->settings, "exists", "replace"));
    for (size_t i = 0; !stream->reading && !work->needs_library && i < stream->transfer_count; i++)
        work->needs_library = why_library(&stream->transfers[i]);
}

static void take_checkpoint(const tr_checkpoint_spec *checkpoint, tr_job *job, tr_hints *hints,
                            tr_workload *work) {
    job->format = checkpoint->backend;
    if (!work->reading) work->needs_library = why_library(checkpoint->transfers);
    *hints = tr_hints_read(checkpoint->global);
    hints->durable = true;
    hints->background = tr_setting_is(checkpoint->settings, "async", "thread");
}

PyObject *tr_py_choose(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *handle = NULL;
    Py_ssize_t part = 0;
    int automatic = 0, reading = 0;
    const char *filesystem = NULL;
    long long stripes[2], bytes[3], pieces;
    tr_job job = {.has_mpi = true};
    if (!PyArg_ParseTuple(arguments, "Onp(iisLL)(pLLLL)", &handle, &part, &automatic, &job.ranks,
                          &job.nodes, &filesystem, &stripes[0], &stripes[1], &reading, &bytes[0],
                          &bytes[1], &bytes[2], &pieces))
        return NULL;
    const tr_strategy *strategy = tr_py_strategy(handle);
    if (!strategy) return NULL;
    size_t at = (size_t)part, streams = strategy->stream_count;
    job.filesystem = filesystem_named(filesystem);
    job.striping = (tr_striping){stripes[0], stripes[1]};
    tr_workload work = {.reading = reading,
                        .bytes = bytes[0],
                        .compressed_bytes = bytes[1],
                        .aggregated_bytes = bytes[1],
                        .distributed_bytes = bytes[2],
                        .pieces = pieces};
    tr_hints hints;
    if (at < streams)
        take_stream(&strategy->streams[at], &job, &hints, &work);
    else if (at - streams < strategy->checkpoint_count)
        take_checkpoint(&strategy->checkpoints[at - streams], &job, &hints, &work);
    if (!job.format || job.nodes < 1 || job.ranks < job.nodes)
        return PyErr_Format(PyExc_IndexError, "part %zd has no file, or the job has no ranks",
                            part);
    if (automatic) hints.io_ranks = hints.stride = 0;
    tr_choice c = tr_plan_predict(&job, &hints, &work);
    return Py_BuildValue("(OOiOssiiLL)", c.library_because ? Py_False : Py_True,
                         c.mpiio ? Py_True : Py_False, c.files, c.subfiles ? Py_True : Py_False,
                         tr_method_names[c.method], tr_domains_names[c.domains.kind], c.io_ranks,
                         c.aggregator_nodes, (long long)c.rounds,
                         (long long)c.domains.buffer_bytes);
}
