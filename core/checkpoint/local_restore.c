/* Restoring from the node-local levels. A rank whose data is not intact in its own directory gets
 * it there first: from any node that has it or its copy, else from the parity. No rank is assumed
 * to be where it was, and only the manifest's checksums say what is intact. */
#include "checkpoint/state.h"

#include "checkpoint/file.h"

#include <inttypes.h>

typedef struct search {
    tr_series *series;
    tr_workshop shop;
    bool *present;   /* By piece: its user has it, or will have. */
    tr_trip *routes; /* By piece. */
    int *votes;      /* By piece. */
} search;

static tr_status open_piece(const search *s, size_t piece, bool copy, tr_piece_file *file,
                            tr_error *err) {
    const tr_manifest *manifest = &s->shop.manifest;
    tr_path path;
    tr_status rc = tr_piece_path(s->shop.folder.text, manifest->ranks, piece, copy, &path, err);
    return rc == TR_OK ? tr_piece_file_verify(file, path.text, &manifest->pieces[piece], err) : rc;
}

static bool is_intact(const search *s, size_t piece, bool copy) {
    tr_piece_file file = {0};
    tr_error ignored;
    bool intact = open_piece(s, piece, copy, &file, &ignored) == TR_OK;
    tr_piece_file_close(&file);
    return intact;
}

static void count_votes(const search *s, size_t first, size_t end) {
    const tr_group *group = s->series->group;
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, s->votes + first, (int)(end - first), MPI_INT, MPI_MAX,
                      group->comm);
}

/* The pieces in a directory, as 1 for the piece itself and 2 for its copy. Listing it once spares
 * each rank a look-up for every piece of the job. */
static unsigned char *take_stock(search *s) {
    const tr_manifest *manifest = &s->shop.manifest;
    unsigned char *stock = TR_NEW(&s->shop.arena, unsigned char, manifest->piece_count);
    const char **names = NULL;
    size_t count = 0, piece;
    bool copy;
    tr_error ignored; /* A directory that cannot be read offers nothing. */
    if (stock) tr_directory_list(s->shop.folder.text, &s->shop.arena, &names, &count, &ignored);
    for (size_t i = 0; i < count; i++)
        if (tr_piece_recognise(names[i], manifest, &piece, &copy)) stock[piece] |= copy ? 2 : 1;
    return stock;
}

/* Find someone to send each of the pieces [first, end) that its user lacks. */
static void gather_offers(search *s, const unsigned char *stock, size_t first, size_t end) {
    const tr_series *series = s->series;
    int rank = series->group->rank, turn = 0;
    for (size_t p = first; p < end; p++) {
        s->votes[p] = 0;
        if (s->present[p] || !stock || !stock[p] || turn++ % series->crew_size != series->crew_rank)
            continue;
        if (stock[p] & 1 && is_intact(s, p, false))
            s->votes[p] = 2 * rank + 1;
        else if (stock[p] & 2 && is_intact(s, p, true))
            s->votes[p] = 2 * rank + 2;
    }
    count_votes(s, first, end);
    for (size_t p = first; p < end; p++) {
        s->present[p] |= s->votes[p] > 0;
        s->routes[p] = (tr_trip){.from = s->votes[p] ? (s->votes[p] - 1) / 2 : -1,
                                 .to = tr_placement_user(&s->shop.placement, p),
                                 .from_copy = s->votes[p] > 0 && s->votes[p] % 2 == 0};
    }
}

static void tell_present(search *s, size_t first, size_t end) {
    count_votes(s, first, end);
    for (size_t p = first; p < end; p++) s->present[p] = s->votes[p];
}

static size_t count_absent(const search *s) {
    size_t absent = 0;
    for (int rank = 0; rank < s->shop.manifest.ranks; rank++) absent += !s->present[rank];
    return absent;
}

/* On entry `err` says what some rank found wrong with its data. */
static tr_status fetch(search *s, bool have_own, const char **source, tr_error *err) {
    tr_workshop *shop = &s->shop;
    const tr_group *group = shop->group;
    size_t ranks = (size_t)shop->manifest.ranks, pieces = shop->manifest.piece_count;
    s->present = TR_NEW(&shop->arena, bool, pieces);
    s->routes = TR_NEW(&shop->arena, tr_trip, pieces);
    s->votes = TR_NEW(&shop->arena, int, pieces);
    tr_error problem;
    tr_status rc = s->present && s->routes && s->votes ? tr_workshop_reserve(shop, &problem)
                                                       : tr_fail_memory(&problem);
    if (tr_group_agree(group, rc, &problem) != TR_OK) return (*err = problem).status;
    s->votes[group->rank] = have_own;
    tell_present(s, 0, ranks);
    const unsigned char *stock = take_stock(s);
    gather_offers(s, stock, 0, ranks);
    size_t absent = count_absent(s);
    for (size_t p = 0; p < ranks; p++)
        if (s->routes[p].from_copy) *source = tr_level_names[TR_PARTNER];
    if (absent) {
        *source = tr_level_names[TR_ERASURE];
        for (size_t p = ranks; p < pieces; p++)
            s->votes[p] =
                tr_placement_user(&shop->placement, p) == group->rank && is_intact(s, p, false);
        tell_present(s, ranks, pieces);
        gather_offers(s, stock, ranks, pieces);
    }
    if (absent && !tr_placement_recovers(&shop->placement, s->present))
        return tr_fail(err, TR_ERR_CORRUPT, "%s, and no node can replace the data of %zu rank%s",
                       err->message, absent, absent > 1 ? "s" : "");
    tr_ferry(shop, s->routes, absent ? pieces : ranks);
    if (absent) tr_erasure_complete(shop, s->present, false);
    double seconds = 0;
    rc = tr_workshop_finish(shop, &seconds, &problem);
    return rc == TR_OK ? rc : (*err = problem).status;
}

/* So that the checkpoint is still found if the nodes that have the manifest are lost next. */
static void spread_manifest(search *s) {
    tr_manifest found;
    tr_error ignored;
    tr_workshop *shop = &s->shop;
    if (s->series->crew_rank == 0 &&
        (tr_manifest_read(shop->folder.text, &shop->arena, &found, &ignored) != TR_OK ||
         found.time_ns != shop->manifest.time_ns))
        tr_manifest_write(shop->folder.text, &shop->manifest, shop->group->rank, &ignored);
}

static tr_status obtain(search *s, tr_attempt *attempt, tr_piece_file *file, tr_error *err) {
    const tr_group *group = s->series->group;
    size_t own = (size_t)group->rank;
    tr_status mine = open_piece(s, own, false, file, err);
    attempt->source = tr_level_names[TR_LOCAL];
    if (tr_group_agree(group, mine, err) == TR_OK) return TR_OK;
    tr_error cause = *err;
    tr_status rc = fetch(s, mine == TR_OK, &attempt->source, err);
    if (rc != TR_OK) return rc;
    rc = tr_group_agree(group, mine == TR_OK ? mine : open_piece(s, own, false, file, err), err);
    if (rc != TR_OK) return rc;
    spread_manifest(s);
    tr_series_log(s->series, TR_LOG_WARN, "save %" PRId64 ": %s; recovered from %s",
                  s->shop.manifest.sequence, cause.message,
                  attempt->source == tr_level_names[TR_LOCAL]     ? "the node that had it"
                  : attempt->source == tr_level_names[TR_PARTNER] ? "the partner level"
                                                                  : "the erasure level");
    return TR_OK;
}

tr_status tr_local_restore(tr_series *series, const tr_entry *entry, tr_attempt *attempt,
                           tr_error *err) {
    const tr_group *group = series->group;
    search s = {.series = series,
                .shop = {.group = group, .block = &series->block, .messages = &series->messages}};
    tr_workshop *shop = &s.shop;
    tr_piece_file file = {0};
    tr_status rc = tr_catalogue_manifest(series, entry, &shop->arena, &shop->manifest, err);
    if (rc == TR_OK && shop->manifest.ranks != group->size)
        rc = tr_attempt_fail_ranks(series, attempt, shop->manifest.ranks, err);
    if (rc == TR_OK) {
        rc = tr_series_folder(series, entry, &shop->folder, err);
        if (rc == TR_OK)
            rc = tr_placement_make(&shop->manifest, true, &shop->arena, &shop->placement, err);
        rc = tr_group_agree(group, rc, err);
    }
    if (rc == TR_OK) rc = obtain(&s, attempt, &file, err);
    if (rc == TR_OK) rc = tr_attempt_unpack(series, attempt, tr_piece_file_bytes(&file), err);
    tr_piece_file_close(&file);
    tr_arena_free(&shop->arena);
    return rc;
}
