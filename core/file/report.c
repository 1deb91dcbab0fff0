#include "file/report.h"

#include <stdio.h>
#include <string.h>

/* What the file system says, since MPI may echo a hint that it never applied. */
static void report_layout(tr_file_access *a, const char *path, int layout_errno) {
    const tr_layout *asked = &a->settings.layout;
    tr_layout found;
    bool lustre = a->filesystem.kind == TR_FS_LUSTRE;
    bool known = lustre && tr_lustre_layout(path, &found);
    if (known) {
        tr_stats_number(a->stats, "layout.stripe_count", found.stripe_count);
        tr_stats_number(a->stats, "layout.stripe_size", found.stripe_bytes);
        if (found.overstriped) tr_stats_flag(a->stats, "layout.overstripe", true);
        if (found.pool[0]) tr_stats_text(a->stats, "layout.pool", found.pool);
        if (found.components) tr_stats_number(a->stats, "layout.components", found.components);
    }
    if (!tr_layout_is_given(asked)) return;
    if (!lustre)
        tr_access_note(a, "layout", "the file is not on Lustre");
    else if (layout_errno)
        tr_access_note(a, "layout", "Lustre refused it: %s", strerror(layout_errno));
    else if (!known)
        tr_access_note(a, "layout", "the file's layout is unknown");
    else if ((asked->stripe_count > 0 && asked->stripe_count != found.stripe_count) ||
             (asked->stripe_bytes && asked->stripe_bytes != found.stripe_bytes) ||
             (asked->pool[0] && strcmp(asked->pool, found.pool) != 0))
        tr_access_note(a, "layout", "the file has another layout, which is fixed at creation");
}

static void report_hint(tr_file_access *a, const tr_setting *hint, MPI_Info used, bool echoes) {
    char key[sizeof a->stats->entries->key], value[MPI_MAX_INFO_VAL + 1] = "";
    (void)snprintf(key, sizeof key, "hints.%s", hint->key);
    int found = 0;
    if (used != MPI_INFO_NULL && hint->key[0] && strlen(hint->key) < MPI_MAX_INFO_KEY)
        MPI_Info_get(used, hint->key, MPI_MAX_INFO_VAL, value, &found);
    if (strcmp(hint->key, "striping_factor") == 0 || strcmp(hint->key, "striping_unit") == 0)
        return;
    if (used == MPI_INFO_NULL && a->settings.hints.path == TR_PATH_LIBRARY)
        tr_access_note(a, key, "the library opened this file without MPI-IO, as one rank does");
    else if (used == MPI_INFO_NULL)
        tr_access_note(a, key, "MPI-IO is not used here; it is with `path: library`");
    else if (!found)
        tr_access_note(a, key, "this MPI dropped it");
    else
        tr_stats_text(a->stats, key, echoes && strcmp(value, hint->text) == 0 ? "unknown" : value);
}

/* The hints that MPI keeps for `path`, when it is given `hints`. */
static MPI_Info hints_kept(const tr_group *openers, const char *path, MPI_Info hints) {
    MPI_File file;
    MPI_Info used = MPI_INFO_NULL;
    MPI_Comm comm = openers->size > 1 ? openers->comm : MPI_COMM_SELF;
    if (MPI_File_open(comm, path, MPI_MODE_RDONLY, hints, &file) != MPI_SUCCESS) return used;
    MPI_File_get_info(file, &used);
    MPI_File_close(&file);
    return used;
}

/* An MPI that returns a made-up hint returns any. Then only those that it also reports when given
 * none are known to mean something to it. */
static void report_hints(tr_file_access *a, const tr_group *openers, const char *path,
                         bool reaches_mpi) {
    const tr_setting *hints = a->settings.mpi_hints;
    if (!hints || hints->count == 0 || a->hints_checked) return;
    a->hints_checked = true;
    MPI_Info used = MPI_INFO_NULL, native = MPI_INFO_NULL;
    char value[MPI_MAX_INFO_VAL + 1];
    int echoes = 0;
    if (reaches_mpi && a->info != MPI_INFO_NULL) {
        MPI_Info_set(a->info, "tailrace_made_up", "1");
        used = hints_kept(openers, path, a->info);
        MPI_Info_delete(a->info, "tailrace_made_up");
        native = hints_kept(openers, path, MPI_INFO_NULL);
        if (used != MPI_INFO_NULL)
            MPI_Info_get(used, "tailrace_made_up", MPI_MAX_INFO_VAL, value, &echoes);
    }
    for (const tr_setting *hint = hints->items; hint < hints->items + hints->count; hint++) {
        int known = 0;
        if (native != MPI_INFO_NULL && hint->key[0] && strlen(hint->key) < MPI_MAX_INFO_KEY)
            MPI_Info_get(native, hint->key, MPI_MAX_INFO_VAL, value, &known);
        report_hint(a, hint, used, echoes && !known);
    }
    if (used != MPI_INFO_NULL) MPI_Info_free(&used);
    if (native != MPI_INFO_NULL) MPI_Info_free(&native);
}

void tr_report_opened(tr_file_access *a, const tr_choice *choice, const tr_group *openers,
                      const char *path, int layout_errno) {
    bool direct = !choice->library_because;
    bool plain_file = !(tr_access_traits(a) & (TR_IS_DIRECTORY | TR_DISCARDS));
    tr_transport asked = a->settings.hints.transport;
    report_hints(a, openers, path, direct ? choice->mpiio : plain_file && openers->size > 1);
    if (a->group->rank != 0) return;
    tr_stats_text(a->stats, "path", direct ? "direct" : "library");
    if (direct) tr_stats_text(a->stats, "transport", choice->mpiio ? "mpiio" : "posix");
    if (!direct && a->settings.hints.path != TR_PATH_LIBRARY &&
        a->settings.plugin->info->abilities & TR_CAN_DIRECT)
        tr_stats_text(a->stats, "library_because", choice->library_because);
    if (choice->one_writer_because && a->group->size > 1)
        tr_stats_text(a->stats, "one_writer_because", choice->one_writer_because);
    if (asked == TR_TRANSPORT_MPIIO && !a->context->has_mpi)
        tr_access_note(a, "transport", "MPI is not running");
    else if (asked != TR_TRANSPORT_AUTO && !direct)
        tr_access_note(a, "transport", "the library path has no choice of transport");
    if (!a->settings.reading) report_layout(a, path, layout_errno);
}

void tr_report_transfer(tr_file_access *a, const tr_choice *choice, tr_domains_kind domains,
                        int64_t rounds) {
    const tr_hints *asked = &a->settings.hints;
    if (a->group->rank != 0) return;
    if (domains != TR_DOMAINS_CYCLIC) domains = TR_DOMAINS_CONTIGUOUS;
    tr_stats_text(a->stats, "rearrange.method", tr_method_names[choice->method]);
    tr_stats_text(a->stats, "rearrange.domains", tr_domains_names[domains]);
    tr_stats_number(a->stats, "rearrange.rounds", rounds);
    tr_stats_number(a->stats, "rearrange.buffer", choice->domains.buffer_bytes);
    tr_stats_number(a->stats, "rearrange.max_pending", choice->max_pending);
    if (asked->method && asked->method != choice->method && !choice->one_writer_because)
        tr_access_note(a, "rearrange.method",
                       "compressed chunks, split files and overlapping boxes need the box method");
    if (asked->domains == TR_DOMAINS_CYCLIC && domains != TR_DOMAINS_CYCLIC && a->group->size > 1)
        tr_access_note(
            a, "rearrange.domains",
            "it needs the box method and the direct path, to one file that is not compressed");
}
