#include "file/method.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Gaps are left as holes only in a plain file. A record, a chunk or a subfile is written whole. */
tr_gaps tr_item_gaps(const tr_file_access *a, const tr_item *item) {
    const tr_coverage *c = &item->coverage;
    const tr_variable *v = &item->variable;
    if (a->settings.reading || c->tiles) return TR_GAPS_NONE;
    bool has_blocks = v->flags & TR_VARIABLE_SPARSE && tr_access_traits(a) & TR_KEEPS_BLOCKS;
    if (!item->partial && !c->overlaps && !has_blocks &&
        (v->fill || a->settings.record_dimension || v->compress.codec || tr_access_splits(a)))
        return TR_GAPS_FILLED;
    return c->overlaps || tr_item_may_overlap(a, item) || c->elements < tr_length(c->hull)
               ? TR_GAPS_KEPT
               : TR_GAPS_NONE;
}

tr_range tr_item_hull(const tr_file_access *a, const tr_item *item) {
    return tr_item_gaps(a, item) == TR_GAPS_FILLED
               ? (tr_range){0, tr_variable_size(&item->variable)}
               : item->coverage.hull;
}

/* A format that keeps blocks would get one for each run of a map. */
bool tr_item_needs_aggregators(const tr_file_access *a, const tr_item *item) {
    bool is_free = !a->settings.hints.method;
    return item->variable.compress.codec || item->coverage.overlaps ||
           (is_free && tr_item_gaps(a, item) == TR_GAPS_FILLED) ||
           (is_free && item->decomp.map && tr_access_traits(a) & TR_KEEPS_BLOCKS);
}

static const char *why_library(const tr_item *item) {
    const tr_variable *v = &item->variable;
    const tr_compression *how = &v->compress;
    return tr_storing_needs_library((tr_storing){
        .grows = v->unlimited,
        .chunked = how->chunk,
        .compressed = how->codec,
        .checksummed = how->checksum,
        .partial = item->partial,
        .chunk_bytes = how->chunk ? tr_product(v->rank, how->chunk) * v->type->bytes : 0});
}

tr_workload tr_request_workload(const tr_file_access *a, const tr_request *request) {
    tr_workload work = {.reading = a->settings.reading};
    TR_EACH_ITEM(item, request) {
        if (item->decomp.kind == TR_DECOMP_SIZES) continue;
        int64_t element_bytes = item->variable.type->bytes;
        int64_t bytes = tr_length(tr_item_hull(a, item)) * element_bytes;
        work.bytes += bytes;
        work.compressed_bytes += item->variable.compress.codec ? bytes : 0;
        work.aggregated_bytes += tr_item_needs_aggregators(a, item) ? bytes : 0;
        if (!work.reading && !work.needs_library) work.needs_library = why_library(item);
        if (item->decomp.kind == TR_DECOMP_REPLICATED) continue;
        work.distributed_bytes += item->coverage.elements * element_bytes;
        work.pieces += item->coverage.pieces;
        work.several_boxes |= item->coverage.selections > a->group->size;
    }
    return work;
}

const tr_layout *tr_access_layout(const tr_file_access *a, tr_layout *layout) {
    const tr_layout *asked = &a->settings.layout;
    if (!tr_layout_is_given(asked) || a->filesystem.kind != TR_FS_LUSTRE) return NULL;
    *layout = a->filesystem.layout;
    layout->overstriped |= asked->overstriped;
    if (asked->stripe_count) layout->stripe_count = asked->stripe_count;
    if (asked->stripe_bytes) layout->stripe_bytes = asked->stripe_bytes;
    if (asked->pool[0]) memcpy(layout->pool, asked->pool, sizeof layout->pool);
    return layout;
}

tr_striping tr_access_striping(const tr_file_access *a) {
    tr_layout layout = a->filesystem.layout;
    bool asked = tr_access_layout(a, &layout) && a->settings.layout.stripe_bytes;
    return (tr_striping){tr_max(0, layout.stripe_count),
                         asked ? layout.stripe_bytes : a->filesystem.stripe_bytes};
}

static tr_job job_of(const tr_file_access *a, tr_striping striping) {
    return (tr_job){.ranks = a->group->size,
                    .nodes = a->group->nodes,
                    .has_mpi = a->context->has_mpi,
                    .format = a->settings.plugin->info,
                    .filesystem = a->filesystem.kind,
                    .striping = striping};
}

tr_choice tr_access_choose(const tr_file_access *a, const tr_workload *workload,
                           tr_striping striping) {
    tr_job job = job_of(a, striping);
    return tr_plan_choose(&job, &a->settings.hints, workload);
}

tr_choice tr_access_rechoose(const tr_file_access *a, const tr_choice *opened, tr_workload workload,
                             tr_striping striping) {
    tr_job job = job_of(a, striping);
    tr_hints hints = a->settings.hints;
    hints.path = TR_PATH_DIRECT;
    workload.needs_library = opened->library_because;
    tr_choice c = tr_plan_choose(&job, &hints, &workload);
    if (!opened->library_because) return c;
    c.library_because = opened->library_because;
    c.one_writer_because = opened->one_writer_because;
    c.domains.aggregators = opened->domains.aggregators;
    c.aggregator_nodes = opened->aggregator_nodes;
    c.stride = opened->stride;
    if (c.method == TR_METHOD_NONE && c.domains.aggregators < job.ranks && workload.pieces > 0)
        c.method = TR_METHOD_BOX;
    return c;
}

tr_status tr_choice_check(const tr_file_access *a, const tr_choice *choice, tr_error *err) {
    if (!choice->library_because || a->settings.hints.path != TR_PATH_DIRECT ||
        !(a->settings.plugin->info->abilities & TR_CAN_DIRECT))
        return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "`path: direct` is not possible, as %s; use `path: auto`",
                   choice->library_because);
}

tr_aggregators tr_choice_aggregators(const tr_file_access *a, const tr_choice *choice) {
    return (tr_aggregators){&a->group->topology, choice->domains.aggregators,
                            choice->aggregator_nodes, choice->stride};
}

const tr_group *tr_choice_openers(tr_file_access *a, const tr_choice *choice) {
    tr_aggregators all = tr_choice_aggregators(a, choice);
    bool is_one = tr_aggregator_index(&all, a->group->rank) >= 0;
    if (choice->subfiles) return is_one ? &a->self : NULL;
    if (!choice->library_because || all.count == 1) return a->group->rank == 0 ? &a->self : NULL;
    /* Sharing the communicator saves one: MPI has only a few thousand. */
    if (all.count == a->group->size) return a->group;
    if (all.count != a->grouped.count || all.nodes != a->grouped.nodes ||
        all.stride != a->grouped.stride) {
        tr_group_close(&a->aggregators);
        a->aggregators = tr_group_select(a->group, is_one);
        a->grouped = all;
    }
    return is_one ? &a->aggregators : NULL;
}

tr_status tr_openers_check(const tr_group *openers, const char *path, int mode, tr_error *err) {
    int code = access(path, mode) == 0 ? 0 : errno;
    tr_status rc = code ? tr_fail_system(err, code, "open", "the file") : TR_OK;
    if (code == ENOENT && openers->rank > 0)
        rc = tr_fail(err, TR_ERR_IO,
                     "this rank cannot see the file; use a directory that all nodes share");
    return tr_group_agree(openers, rc, err);
}

tr_storage tr_choice_storage(const tr_file_access *a, const tr_choice *choice, const char *path,
                             const char *name) {
    return (tr_storage){.path = path,
                        .name = name,
                        .reading = a->settings.reading,
                        .mpiio = choice->mpiio,
                        .synchronous = choice->synchronous,
                        .closes = !tr_fs_is_coherent(a->filesystem.kind),
                        .hints = a->info,
                        .bounce = &a->context->buffers.bounce};
}

tr_open tr_choice_open(const tr_file_access *a, const tr_choice *choice, const tr_group *openers,
                       const char *path, tr_open_mode mode) {
    bool striped = a->filesystem.kind == TR_FS_LUSTRE || a->filesystem.kind == TR_FS_GPFS;
    bool direct = !choice->library_because;
    bool through_caches = direct && (choice->mpiio || choice->synchronous);
    int64_t stripe_bytes = tr_access_striping(a).bytes;
    return (tr_open){.path = path,
                     .name = path,
                     .context = a->attached_context,
                     .mode = mode,
                     .direct = direct,
                     .durable = a->settings.hints.durable,
                     .via_mpiio = through_caches,
                     .synchronous = through_caches,
                     .comm = openers->comm,
                     .hints = a->info,
                     .options = a->settings.hints.options,
                     .record_dimension = mode == TR_OPEN_READ ? NULL : a->settings.record_dimension,
                     .alignment = !striped       ? 4 * TR_KIB
                                  : stripe_bytes ? stripe_bytes
                                                 : TR_MIB,
                     .files = tr_access_traits(a) & TR_KEEPS_SHARDS ? choice->domains.aggregators
                              : choice->subfiles                    ? 0
                                                                    : choice->files};
}

tr_status tr_access_peek(const tr_file_access *a, const char *path, void **file, tr_error *err) {
    tr_workload nothing = {.reading = a->settings.reading, .updates = true};
    tr_choice choice = tr_access_choose(a, &nothing, tr_access_striping(a));
    tr_open how = tr_choice_open(a, &choice, &a->self, path, TR_OPEN_READ);
    void *opened = NULL;
    tr_status rc = a->backend->open(&how, &opened, err);
    *file = rc == TR_OK ? opened : NULL;
    return rc;
}
