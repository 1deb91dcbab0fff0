/* Starting a checkpoint engine other than `builtin`. That happens in tr_init, since the engine may
 * keep one rank of each node for itself. */
#include "runtime/checkpoint.h"

#include "checkpoint/folder.h"
#include "storage/cache.h"
#include "storage/directory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const tr_checkpoint_spec *find_spec(const tr_strategy *strategy) {
    for (size_t i = 0; i < strategy->checkpoint_count; i++)
        if (!tr_setting_is(strategy->checkpoints[i].settings, "engine", "builtin"))
            return &strategy->checkpoints[i];
    return NULL;
}

bool tr_engine_has_heads(const tr_strategy *strategy) {
    const tr_checkpoint_spec *spec = find_spec(strategy);
    return spec && tr_setting_is(spec->settings, "async", "server");
}

static tr_status load(tr_io *io, tr_external_library *external, tr_error *err) {
    tr_path path;
    const void *symbol = NULL;
    tr_status rc =
        tr_plugin_symbol(tr_plugin_search_of(io), external->name, "engine", &symbol, &path, err);
    if (rc != TR_OK)
        return tr_fail_within(err,
                              "`engine: fti` needs a Tailrace that was built with FTI_ROOT set");
    external->engine = symbol;
    if (strcmp(external->engine->version, tr_version()) == 0) return TR_OK;
    return tr_fail(err, TR_ERR_PLUGIN, "%s belongs to Tailrace %s, not %s; rebuild it", path.text,
                   external->engine->version, tr_version());
}

/* Fills in the setup's view of the nodes. Returns whether this rank is a head: its node's last, so
 * that rank 0 stays with the application. */
static bool survey_nodes(const tr_group *world, tr_engine_setup *setup) {
    MPI_Comm node;
    int rank, size;
    MPI_Comm_split(world->comm, world->node, world->rank, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    int64_t name = (int64_t)tr_checksum(0, host, (int64_t)strlen(host)), first = name;
    tr_group_broadcast(world, &first, sizeof first);
    int64_t facts[3] = {-size, size, world->node > 0 && name == first};
    tr_group_max(world, facts, 3);
    setup->nodes = world->nodes;
    setup->fewest_ranks = (int)-facts[0];
    setup->most_ranks = (int)facts[1];
    setup->simulated = facts[2];
    int place = setup->heads ? (rank + 1) % size : rank;
    MPI_Comm_split(world->comm, 0, world->node * setup->most_ranks + place, &setup->comm);
    return setup->heads && place == 0;
}

static tr_status make_directory(const char *path, tr_error *err) {
    tr_cache_refresh_names(path);
    tr_status rc = tr_make_directories(path, true, err);
    if (rc == TR_OK && access(path, W_OK) != 0) rc = tr_fail_system(err, errno, "write in", path);
    return rc;
}

/* The engine's records must be shared even without a global level. */
static tr_status make_folders(const tr_checkpoint_set_config *config, int rank,
                              tr_external_library *external, tr_path *local, tr_error *err) {
    tr_folder folder = tr_folder_of(config->name, config->id);
    folder.kind = TR_FOLDER_ENGINE;
    const char *shared = config->global_dir ? config->global_dir : ".";
    tr_status rc = tr_folder_path(shared, &folder, &external->folder, err);
    if (rc == TR_OK)
        rc = tr_folder_path(config->local_dir ? config->local_dir : shared, &folder, local, err);
    if (rc == TR_OK && rank == 0) rc = make_directory(external->folder.text, err);
    return rc == TR_OK ? make_directory(local->text, err) : rc;
}

static tr_status open_engine(tr_io *io, const tr_checkpoint_spec *spec,
                             tr_external_library *external, MPI_Comm *world, tr_error *err) {
    const tr_setting *levels = tr_setting_at(spec->settings, "levels");
    tr_checkpoint_set_config config = {0};
    tr_path local;
    tr_status rc = tr_checkpoint_locate(io, spec, &config, err);
    if (rc == TR_OK) rc = make_folders(&config, io->world.rank, external, &local, err);
    rc = tr_group_agree(&io->world, rc, err);
    if (rc != TR_OK) return rc;
    tr_engine_setup setup = {.heads = tr_engine_has_heads(io->strategy),
                             .group = (int)tr_setting_at(levels, "erasure.group")->integer,
                             .parity = (int)tr_setting_at(levels, "erasure.parity")->integer,
                             .local = local.text,
                             .shared = external->folder.text,
                             .refresh = tr_cache_refresh_names};
    for (tr_level level = 0; level < TR_LEVELS; level++)
        setup.levels |= (unsigned)tr_setting_at(levels, tr_level_names[level])->given << level;
    bool head = survey_nodes(&io->world, &setup);
    if (head) tr_signal_handler_ignore(io->strategy);
    tr_group workers;
    rc = tr_group_split(&io->world, !head, &workers, err);
    if (rc == TR_OK) rc = external->engine->open(&setup, &external->state, err);
    if (rc != TR_OK) {
        tr_group_close(&workers);
        MPI_Comm_free(&setup.comm);
        return rc;
    }
    external->comm = setup.comm;
    io->external = external;
    tr_group_close(&io->world);
    io->world = workers;
    if (setup.heads) *world = tr_group_communicator(&workers, *world);
    return TR_OK;
}

tr_status tr_engine_start(tr_io *io, MPI_Comm *world, tr_error *err) {
    const tr_checkpoint_spec *spec = find_spec(io->strategy);
    if (!spec) return TR_OK;
    tr_external_library *external = TR_NEW(&io->arena, tr_external_library, 1);
    if (external) external->name = tr_setting_at(spec->settings, "engine")->text;
    tr_status rc = external ? load(io, external, err) : tr_fail_memory(err);
    if (rc == TR_OK && io->world.size == 1)
        rc = tr_fail(err, TR_ERR_VALUE,
                     "FTI needs 4 nodes, and this job has one rank; use `engine: builtin`");
    rc = tr_group_agree(&io->world, rc, err);
    if (rc == TR_OK) rc = open_engine(io, spec, external, world, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "checkpoint '%s'", spec->name);
}

void tr_engine_stop(tr_io *io) {
    if (!io->external) return;
    io->external->engine->close(io->external->state);
    MPI_Comm_free(&io->external->comm);
    io->external = NULL;
}
