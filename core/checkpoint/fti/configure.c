#include "checkpoint/fti/configure.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tailrace/backend.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_NODES = 4, MOST_ERASURE_GROUP = 31, MOST_GROUP = 255 };

static tr_status check_erasure(const tr_engine_setup *setup, tr_error *err) {
    char valid[128] = "";
    for (int size = 2 * setup->parity; size <= MOST_ERASURE_GROUP; size++) {
        if (setup->nodes % size) continue;
        if (size == setup->group) return TR_OK;
        size_t used = strlen(valid);
        (void)snprintf(valid + used, sizeof valid - used, "`group: %d` or ", size);
    }
    return tr_fail(err, TR_ERR_VALUE,
                   "FTI's groups must divide the %d nodes, have fewer than 32, and have twice "
                   "`parity` (%d), which %d does not; use %s`engine: builtin`",
                   setup->nodes, setup->parity, setup->group, valid);
}

static tr_status choose_group(const tr_engine_setup *setup, int *group, tr_error *err) {
    if (setup->nodes < LEAST_NODES)
        return tr_fail(err, TR_ERR_VALUE,
                       "FTI needs %d nodes, and this job has %d; use `engine: builtin`",
                       LEAST_NODES, setup->nodes);
    if (setup->fewest_ranks != setup->most_ranks)
        return tr_fail(err, TR_ERR_VALUE,
                       "FTI needs as many ranks on every node, and these have %d to %d; run %d "
                       "ranks, or use `engine: builtin`",
                       setup->fewest_ranks, setup->most_ranks, setup->nodes * setup->most_ranks);
    if (setup->heads && setup->most_ranks < 2)
        return tr_fail(err, TR_ERR_VALUE,
                       "FTI's head would be each node's only rank; run more ranks a node");
    *group = setup->group;
    if (tr_levels_have(setup->levels, TR_ERASURE)) return check_erasure(setup, err);
    for (*group = LEAST_NODES; *group <= MOST_GROUP; ++*group)
        if (setup->nodes % *group == 0) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "FTI cannot divide %d nodes into groups of 4 to 255; use another number of "
                   "nodes, or `engine: builtin`",
                   setup->nodes);
}

/* FTI can recover only on the same kind of job, so each kind has its own directories. */
static tr_status make_directory(const tr_engine_setup *setup, int group, bool spread,
                                const char *parent, const char *role, bool create,
                                char path[TR_FTI_PATH_BYTES], tr_error *err) {
    int length =
        snprintf(path, TR_FTI_PATH_BYTES, "%s/%s-%dx%d-%c%d%s", parent, role, setup->nodes,
                 setup->most_ranks, spread ? 's' : 'g', group, setup->heads ? "-heads" : "");
    if (length >= TR_FTI_PATH_BYTES)
        return tr_fail(err, TR_ERR_VALUE, "%s is %d characters too long for FTI; shorten it",
                       parent, length - TR_FTI_PATH_BYTES + 1);
    if (strpbrk(path, ";#\"'\n\r") || path[0] == ' ' || path[0] == '\t')
        return tr_fail(
            err, TR_ERR_VALUE,
            "FTI's configuration cannot hold %s; leave out quotes, ';', '#', line breaks "
            "and leading blanks",
            parent);
    if (create) setup->refresh(path);
    if (!create || mkdir(path, 0777) == 0 || errno == EEXIST) return TR_OK;
    return tr_fail_system(err, errno, "create the directory", path);
}

static bool exists(const tr_engine_setup *setup, const char *directory, const char *execution,
                   const char *rest) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s/%s", directory, execution, rest);
    setup->refresh(path);
    return access(path, F_OK) == 0;
}

/* Finds the execution that has `rest` in it. A new one starts only if none has a checkpoint. */
static bool find_execution(const tr_engine_setup *setup, const char *directory, const char *rest,
                           char found[NAME_MAX + 1]) {
    DIR *listing = opendir(directory);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.' && strcmp(entry->d_name, found) > 0 &&
            exists(setup, directory, entry->d_name, rest))
            (void)snprintf(found, NAME_MAX + 1, "%s", entry->d_name);
    if (listing) closedir(listing);
    return found[0];
}

static tr_status write_configuration(const tr_engine_setup *setup, const tr_fti_paths *paths,
                                     tr_error *err) {
    const char *execution = paths->execution;
    FILE *file = fopen(paths->configuration, "we");
    if (!file) return tr_fail_system(err, errno, "create", paths->configuration);
    int inline_work = !setup->heads;
    (void)fprintf(file,
                  "[basic]\nhead = %d\nnode_size = %d\ngroup_size = %d\n"
                  "ckpt_dir = %s\nglbl_dir = %s\nmeta_dir = %s\n"
                  "ckpt_l1 = 0\nckpt_l2 = 0\nckpt_l3 = 0\nckpt_l4 = 0\n"
                  "inline_l2 = %d\ninline_l3 = %d\ninline_l4 = %d\n"
                  "keep_last_ckpt = 0\nckpt_io = 1\nmax_sync_intv = 512\nverbosity = 3\n"
                  "[restart]\nfailure = %d\nexec_id = %s\n"
                  "[advanced]\nblock_size = 1024\ntransfer_size = 16\nlocal_test = %d\n"
                  "general_tag = %d\nfinal_tag = %d\n",
                  setup->heads, setup->most_ranks, paths->group, paths->local,
                  paths->linked ? paths->global_link : paths->global,
                  paths->linked ? paths->meta_link : paths->meta, inline_work, inline_work,
                  inline_work, *execution != '\0', *execution ? execution : "none", paths->by_node,
                  TR_FTI_GENERAL_TAG, TR_FTI_FINAL_TAG);
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    return failed ? tr_fail_system(err, errno, "write", paths->configuration) : TR_OK;
}

/* Collective. FTI's nodes would rename and remove each other's files in such a directory. */
static bool nodes_share(const tr_engine_setup *setup, const char *local, int rank) {
    char name[] = "probe-XXXXXX", path[TR_FTI_PATH_BYTES + sizeof name];
    (void)snprintf(path, sizeof path, "%s/%s", local, name);
    int fd = rank == 0 ? mkstemp(path) : -1;
    char *own_name = path + strlen(local) + 1;
    MPI_Bcast(own_name, sizeof name, MPI_CHAR, 0, setup->comm);
    int seen = rank >= setup->most_ranks && access(path, F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_INT, MPI_MAX, setup->comm);
    if (fd >= 0) close(fd);
    if (fd >= 0) unlink(path);
    return seen;
}

/* On rank 0. The last execution that has a checkpoint, or with `unfinished` had one. */
static bool find_last(const tr_engine_setup *setup, const char *meta, bool unfinished,
                      char execution[NAME_MAX + 1]) {
    static const char *const parts[] = {"previous", "l1", "l2", "l3", "l4"};
    execution[0] = '\0';
    for (size_t i = !unfinished; i < TR_COUNT(parts); i++)
        find_execution(setup, meta, parts[i], execution);
    return execution[0];
}

/* FTI groups consecutive ranks, so the nodes are dealt to its groups in turn. Checkpoints of
 * version 1 have them in their own order, and a run that continues from those keeps it. */
static bool spread_nodes(tr_engine_setup *setup, tr_fti_paths *paths) {
    int rank, groups = setup->nodes / paths->group, spread = groups > 1;
    tr_error ignored; /* It is met again when the directories are made. */
    MPI_Comm_rank(setup->comm, &rank);
    if (spread && rank == 0 &&
        make_directory(setup, paths->group, false, setup->shared, "meta", false, paths->meta,
                       &ignored) == TR_OK)
        spread = !find_last(setup, paths->meta, true, paths->execution);
    MPI_Bcast(&spread, 1, MPI_INT, 0, setup->comm);
    int node = rank / setup->most_ranks;
    MPI_Comm_split(setup->comm, 0, spread ? node % groups * paths->group + node / groups : node,
                   &setup->comm);
    return spread;
}

tr_status tr_fti_locate(tr_engine_setup *setup, tr_fti_paths *paths, tr_error *err) {
    tr_status rc = choose_group(setup, &paths->group, err); /* It is the same on all ranks. */
    if (rc != TR_OK) return rc;
    bool spread = spread_nodes(setup, paths);
    int rank, group = paths->group;
    MPI_Comm_rank(setup->comm, &rank);
    rc = make_directory(setup, group, spread, setup->local, "local", true, paths->local, err);
    if (rc == TR_OK)
        rc = make_directory(setup, group, spread, setup->shared, "global", rank == 0, paths->global,
                            err);
    if (rc == TR_OK)
        rc = make_directory(setup, group, spread, setup->shared, "meta", rank == 0, paths->meta,
                            err);
    if (rc == TR_OK && rank == 0) find_last(setup, paths->meta, true, paths->execution);
    MPI_Bcast(paths->execution, sizeof paths->execution, MPI_CHAR, 0, setup->comm);
    paths->by_node = setup->simulated || nodes_share(setup, paths->local, rank);
    int node = rank / setup->most_ranks;
    (void)snprintf(paths->node, sizeof paths->node, paths->by_node ? "%s/node%d" : "%s",
                   paths->local, node);
    /* No longer than the node's folder, so that FTI's paths have room. */
    (void)snprintf(paths->meta_link, sizeof paths->meta_link, "%s/meta%d", paths->local, node);
    (void)snprintf(paths->global_link, sizeof paths->global_link, "%s/glbl%d", paths->local, node);
    (void)snprintf(paths->configuration, sizeof paths->configuration, "%s/rank-%d.ini",
                   paths->local, rank);
    rc = tr_agree(setup->comm, rc, err);
    if (rc != TR_OK) MPI_Comm_free(&setup->comm);
    return rc;
}

tr_status tr_fti_configure(const tr_engine_setup *setup, tr_fti_paths *paths, tr_error *err) {
    int rank;
    MPI_Comm_rank(setup->comm, &rank);
    if (rank == 0) find_last(setup, paths->meta, false, paths->execution);
    MPI_Bcast(paths->execution, sizeof paths->execution, MPI_CHAR, 0, setup->comm);
    paths->linked = !paths->execution[0] && rank >= setup->most_ranks;
    return tr_agree(setup->comm, write_configuration(setup, paths, err), err);
}

/* FTI tells it only by rewriting its first rank's configuration, which is on the first worker's
 * node. */
void tr_fti_note_execution(MPI_Comm workers, tr_fti_paths *paths) {
    int rank;
    char path[sizeof paths->configuration], line[512];
    MPI_Comm_rank(workers, &rank);
    (void)snprintf(path, sizeof path, "%s/rank-0.ini", paths->local);
    FILE *file = rank == 0 && !paths->execution[0] ? fopen(path, "re") : NULL;
    while (file && fgets(line, sizeof line, file) &&
           sscanf(line, "exec_id = %255s", paths->execution) != 1)
        continue;
    if (file) (void)fclose(file);
    MPI_Bcast(paths->execution, sizeof paths->execution, MPI_CHAR, 0, workers);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

void tr_fti_remove_tree(const char *path) {
    (void)nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

bool tr_fti_appears(void (*refresh)(const char *path), const char *path, int seconds) {
    enum { TRIES_A_SECOND = 20 };
    for (int tries = 0; tries < seconds * TRIES_A_SECOND; tries++) {
        refresh(path);
        if (access(path, F_OK) == 0) return true;
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / TRIES_A_SECOND}, NULL);
    }
    return false;
}

bool tr_fti_find_file(const tr_engine_setup *setup, const tr_fti_paths *paths, int id,
                      tr_level level, char path[PATH_MAX]) {
    int rank;
    MPI_Comm_rank(setup->comm, &rank);
    (void)snprintf(path, PATH_MAX, "%s/%s/l%d/Ckpt%d-Rank%d.fti",
                   level == TR_GLOBAL ? paths->global : paths->node, paths->execution,
                   (int)level + 1, id, rank);
    return tr_fti_appears(setup->refresh, path, 3);
}
