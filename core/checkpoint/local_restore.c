/* Restoring from the node-local levels. A rank whose data is not intact in its own directory gets
 * it there first: from any node that has it or its copy, else from the parity. No rank is assumed
 * to be where it was, and only the manifest's checksums say what is intact. */
#include "checkpoint/state.h"

#include "checkpoint/file.h"

#include <inttypes.h>

typedef struct search {
    tr_checkpoint_set *set;
    tr_save_state state;
    bool *present;         /* By rank file: its user has it, or will have. */
    tr_copy_route *routes; /* By rank file. */
    int *votes;            /* By rank file. */
} search;

static tr_status open_rank_file(const search *s, size_t rank_file, bool copy, tr_stored_file *file,
                                tr_error *err) {
    const tr_manifest *manifest = &s->state.manifest;
    tr_path path;
    tr_status rc =
        tr_rank_file_path(s->state.folder.text, manifest->ranks, rank_file, copy, &path, err);
    return rc == TR_OK
               ? tr_stored_file_verify(file, path.text, &manifest->rank_files[rank_file], err)
               : rc;
}

static bool is_intact(const search *s, size_t rank_file, bool copy) {
    tr_stored_file file = {0};
    tr_error ignored;
    bool intact = open_rank_file(s, rank_file, copy, &file, &ignored) == TR_OK;
    tr_stored_file_close(&file);
    return intact;
}

static void count_votes(const search *s, size_t first, size_t end) {
    const tr_group *group = s->set->group;
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, s->votes + first, (int)(end - first), MPI_INT, MPI_MAX,
                      group->comm);
}

/* The rank files in a directory, as 1 for the rank file itself and 2 for its copy. Listing it once
 * spares each rank a look-up for every rank file of the job. */
static unsigned char *take_listing(search *s) {
    const tr_manifest *manifest = &s->state.manifest;
    unsigned char *listing = TR_NEW(&s->state.arena, unsigned char, manifest->rank_file_count);
    const char **names = NULL;
    size_t count = 0, rank_file;
    bool copy;
    tr_error ignored; /* A directory that cannot be read offers nothing. */
    if (listing) tr_directory_list(s->state.folder.text, &s->state.arena, &names, &count, &ignored);
    for (size_t i = 0; i < count; i++)
        if (tr_rank_file_recognise(names[i], manifest, &rank_file, &copy))
            listing[rank_file] |= copy ? 2 : 1;
    return listing;
}

/* Find someone to send each of the rank files [first, end) that its user lacks. */
static void gather_offers(search *s, const unsigned char *listing, size_t first, size_t end) {
    const tr_checkpoint_set *set = s->set;
    int rank = set->group->rank, turn = 0;
    for (size_t p = first; p < end; p++) {
        s->votes[p] = 0;
        if (s->present[p] || !listing || !listing[p] || turn++ % set->node_size != set->node_rank)
            continue;
        if (listing[p] & 1 && is_intact(s, p, false))
            s->votes[p] = 2 * rank + 1;
        else if (listing[p] & 2 && is_intact(s, p, true))
            s->votes[p] = 2 * rank + 2;
    }
    count_votes(s, first, end);
    for (size_t p = first; p < end; p++) {
        s->present[p] |= s->votes[p] > 0;
        s->routes[p] = (tr_copy_route){.from = s->votes[p] ? (s->votes[p] - 1) / 2 : -1,
                                       .to = tr_placement_user(&s->state.placement, p),
                                       .from_copy = s->votes[p] > 0 && s->votes[p] % 2 == 0};
    }
}

static void tell_present(search *s, size_t first, size_t end) {
    count_votes(s, first, end);
    for (size_t p = first; p < end; p++) s->present[p] = s->votes[p];
}

static size_t count_absent(const search *s) {
    size_t absent = 0;
    for (int rank = 0; rank < s->state.manifest.ranks; rank++) absent += !s->present[rank];
    return absent;
}

/* On entry `err` says what some rank found wrong with its data. */
static tr_status fetch(search *s, bool have_own, const char **source, tr_error *err) {
    tr_save_state *state = &s->state;
    const tr_group *group = state->group;
    size_t ranks = (size_t)state->manifest.ranks, rank_files = state->manifest.rank_file_count;
    s->present = TR_NEW(&state->arena, bool, rank_files);
    s->routes = TR_NEW(&state->arena, tr_copy_route, rank_files);
    s->votes = TR_NEW(&state->arena, int, rank_files);
    tr_error problem;
    tr_status rc = s->present && s->routes && s->votes ? tr_save_state_reserve(state, &problem)
                                                       : tr_fail_memory(&problem);
    if (tr_group_agree(group, rc, &problem) != TR_OK) return (*err = problem).status;
    s->votes[group->rank] = have_own;
    tell_present(s, 0, ranks);
    const unsigned char *listing = take_listing(s);
    gather_offers(s, listing, 0, ranks);
    size_t absent = count_absent(s);
    for (size_t p = 0; p < ranks; p++)
        if (s->routes[p].from_copy) *source = tr_level_names[TR_PARTNER];
    if (absent) {
        *source = tr_level_names[TR_ERASURE];
        for (size_t p = ranks; p < rank_files; p++)
            s->votes[p] =
                tr_placement_user(&state->placement, p) == group->rank && is_intact(s, p, false);
        tell_present(s, ranks, rank_files);
        gather_offers(s, listing, ranks, rank_files);
    }
    if (absent && !tr_placement_recovers(&state->placement, s->present))
        return tr_fail(err, TR_ERR_CORRUPT, "%s, and no node can replace the data of %zu rank%s",
                       err->message, absent, absent > 1 ? "s" : "");
    tr_partner_copy(state, s->routes, absent ? rank_files : ranks);
    if (absent) tr_erasure_complete(state, s->present, false);
    double seconds = 0;
    rc = tr_save_state_finish(state, &seconds, &problem);
    return rc == TR_OK ? rc : (*err = problem).status;
}

/* So that the checkpoint is still found if the nodes that have the manifest are lost next. */
static void spread_manifest(search *s) {
    tr_manifest found;
    tr_error ignored;
    tr_save_state *state = &s->state;
    if (s->set->node_rank == 0 &&
        (tr_manifest_read(state->folder.text, &state->arena, &found, &ignored) != TR_OK ||
         found.time_ns != state->manifest.time_ns))
        tr_manifest_write(state->folder.text, &state->manifest, state->group->rank, &ignored);
}

static tr_status obtain(search *s, tr_attempt *attempt, tr_stored_file *file, tr_error *err) {
    const tr_group *group = s->set->group;
    size_t own = (size_t)group->rank;
    tr_status mine = open_rank_file(s, own, false, file, err);
    attempt->source = tr_level_names[TR_LOCAL];
    if (tr_group_agree(group, mine, err) == TR_OK) return TR_OK;
    tr_error cause = *err;
    tr_status rc = fetch(s, mine == TR_OK, &attempt->source, err);
    if (rc != TR_OK) return rc;
    rc =
        tr_group_agree(group, mine == TR_OK ? mine : open_rank_file(s, own, false, file, err), err);
    if (rc != TR_OK) return rc;
    spread_manifest(s);
    tr_checkpoint_set_log(s->set, TR_LOG_WARN, "save %" PRId64 ": %s; recovered from %s",
                          s->state.manifest.sequence, cause.message,
                          attempt->source == tr_level_names[TR_LOCAL]     ? "the node that had it"
                          : attempt->source == tr_level_names[TR_PARTNER] ? "the partner level"
                                                                          : "the erasure level");
    return TR_OK;
}

tr_status tr_local_restore(tr_checkpoint_set *set, const tr_entry *entry, tr_attempt *attempt,
                           tr_error *err) {
    const tr_group *group = set->group;
    search s = {.set = set,
                .state = {.group = group, .block = &set->block, .messages = &set->messages}};
    tr_save_state *state = &s.state;
    tr_stored_file file = {0};
    tr_status rc = tr_catalogue_manifest(set, entry, &state->arena, &state->manifest, err);
    if (rc == TR_OK && state->manifest.ranks != group->size)
        rc = tr_attempt_fail_ranks(set, attempt, state->manifest.ranks, err);
    if (rc == TR_OK) {
        rc = tr_checkpoint_set_folder(set, entry, &state->folder, err);
        if (rc == TR_OK)
            rc = tr_placement_make(&state->manifest, true, &state->arena, &state->placement, err);
        rc = tr_group_agree(group, rc, err);
    }
    if (rc == TR_OK) rc = obtain(&s, attempt, &file, err);
    if (rc == TR_OK) rc = tr_attempt_unpack(set, attempt, tr_stored_file_bytes(&file), err);
    tr_stored_file_close(&file);
    tr_arena_free(&state->arena);
    return rc;
}
