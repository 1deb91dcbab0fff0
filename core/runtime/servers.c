/* `servers:`: setting ranks aside, and their whole life, which they spend inside tr_init. */
#include "runtime/io.h"

#include "runtime/checkpoint.h"

bool tr_servers_take(const tr_io *io, const tr_stream_spec *spec) {
    return io->services.link && spec->ranks == TR_RANKS_WORLD &&
           tr_setting_is(spec->settings, "async", "server");
}

/* Servers are a node's last ranks, so that rank 0 stays with the application. Each takes a block of
 * neighbouring clients; `comm` is MPI_COMM_NULL on one that is left without any. */
static tr_status assign_clients(const tr_group *world, int per_node, bool *serves, MPI_Comm *comm,
                                tr_error *err) {
    MPI_Comm node = MPI_COMM_NULL;
    int rank = 0, size = 1;
    if (world->size > 1) {
        MPI_Comm_split(world->comm, world->node, world->rank, &node);
        MPI_Comm_rank(node, &rank);
        MPI_Comm_size(node, &size);
    }
    int clients = size - per_node, used = (int)tr_min(clients, per_node);
    tr_status rc = clients > 0
                       ? TR_OK
                       : tr_fail(err, TR_ERR_VALUE,
                                 "`servers.per_node` is %d, but node %d has only %d rank%s; "
                                 "start more ranks on it, or use `async: thread`",
                                 per_node, world->node, size, size == 1 ? "" : "s");
    rc = tr_group_agree(world, rc, err);
    if (rc == TR_OK) {
        *serves = rank >= clients;
        int number = *serves ? rank - clients : (int)((int64_t)rank * used / clients);
        MPI_Comm_split(node, number < used ? number : MPI_UNDEFINED, *serves ? -1 : rank, comm);
    }
    if (node != MPI_COMM_NULL) MPI_Comm_free(&node);
    return rc;
}

tr_status tr_servers_split(tr_io *io, tr_error *err) {
    const tr_setting *per_node = tr_setting_at(io->strategy->settings, "servers.per_node");
    if (!per_node->given) return TR_OK;
    MPI_Comm comm = MPI_COMM_NULL;
    bool serves = false;
    int64_t budget_bytes = 0;
    const char *directory = NULL;
    tr_status rc = tr_staging_settings(io, &budget_bytes, &directory, err);
    rc = tr_group_agree(&io->world, rc, err);
    if (rc == TR_OK) rc = assign_clients(&io->world, (int)per_node->integer, &serves, &comm, err);
    if (rc == TR_OK)
        rc = tr_link_open(&io->world, comm, budget_bytes, directory, &io->services.link, err);
    if (rc != TR_OK) return rc;
    io->everyone = io->world;
    io->serves = serves;
    io->has_background = true;
    tr_group clients, servers = tr_group_self();
    rc = tr_group_split(&io->everyone, !serves, &clients, err);
    if (rc == TR_OK)
        rc = tr_group_split(&io->everyone, serves && comm != MPI_COMM_NULL, &servers, err);
    io->world = serves ? servers : clients;
    return rc;
}

/* One for each stream, and then one for each checkpoint's global level. */
typedef struct server_streams {
    size_t count;
    tr_stream **streams;
    tr_stats *stats;
    tr_checkpoint_server *checkpoints;
} server_streams;

static tr_status open_streams(tr_io *io, server_streams *d, tr_error *err) {
    size_t count = io->strategy->stream_count;
    d->count = count + io->strategy->checkpoint_count;
    d->streams = TR_NEW(&io->arena, tr_stream *, d->count);
    d->stats = TR_NEW(&io->arena, tr_stats, d->count);
    d->checkpoints = tr_checkpoint_server_create(d->count);
    tr_status rc = d->streams && d->stats && d->checkpoints ? TR_OK : tr_fail_memory(err);
    rc = tr_group_agree(&io->world, rc, err);
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        const tr_stream_spec *spec = &io->strategy->streams[i];
        if (!tr_servers_take(io, spec)) continue;
        tr_stream_config config;
        rc = tr_group_agree(&io->world, tr_stream_action_configure(io, spec, &config, err), err);
        if (rc == TR_OK)
            rc = tr_stream_open(spec->name, &config, &io->world, &io->services, &d->stats[i],
                                &d->streams[i], err);
        if (rc != TR_OK) tr_fail_within(err, "stream '%s' on the servers", spec->name);
    }
    for (size_t i = count; rc == TR_OK && i < d->count; i++)
        rc = tr_checkpoint_open_served(io, &io->strategy->checkpoints[i - count], &d->stats[i],
                                       &d->streams[i], err);
    return rc;
}

tr_status tr_servers_run(tr_io *io, tr_error *err) {
    if (!io->services.link) return TR_OK;
    server_streams d = {0};
    if (io->serves) tr_signal_handler_ignore(io->strategy);
    bool works = io->serves && io->world.size > 0;
    tr_status rc = tr_group_agree(&io->everyone, works ? open_streams(io, &d, err) : TR_OK, err);
    /* Even after a failure, since the clients' last command is on its way. */
    if (works)
        tr_streams_serve(io->services.link, d.streams, &io->world, tr_checkpoint_serve,
                         d.checkpoints);
    tr_checkpoint_server_free(d.checkpoints);
    for (size_t i = 0; d.streams && d.stats && i < d.count; i++) {
        tr_error told; /* The clients have flushed each stream, and heard how that went. */
        tr_stream_close(d.streams[i], &told);
        tr_stats_free(&d.stats[i]);
    }
    return rc;
}

tr_status tr_servers_dismiss(tr_io *io, tr_status rc, tr_error *err) {
    if (!io->services.link) return rc;
    tr_link_close(io->services.link);
    io->services.link = NULL;
    /* Servers return from tr_init only if the clients do so with a failure. */
    int64_t failed = rc != TR_OK;
    tr_group_max(&io->everyone, &failed, 1);
    if (failed) tr_group_broadcast(&io->everyone, err, sizeof *err);
    tr_group_close(&io->everyone);
    return failed ? err->status : TR_OK;
}
