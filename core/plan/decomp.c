#include "plan/decomp.h"

tr_decomp_walk tr_decomp_begin(const tr_decomp *decomp, int ndims, const int64_t *shape, int rank) {
    size_t count = tr_decomp_boxes(decomp);
    if (decomp->map) count += decomp->map->box_count;
    if (decomp->kind == TR_DECOMP_SIZES || (decomp->kind == TR_DECOMP_REPLICATED && rank != 0))
        count = 0;
    return (tr_decomp_walk){
        .decomp = decomp, .count = count, .selection = {.ndims = ndims, .shape = shape}};
}

bool tr_decomp_next(tr_decomp_walk *walk) {
    const tr_decomp *decomp = walk->decomp;
    tr_selection *s = &walk->selection;
    while (walk->next < walk->count) {
        if (decomp->map && walk->next > 0) {
            const tr_map_box *box = &decomp->map->boxes[walk->next++ - 1];
            *s = tr_selection_box(box->ndims, box->shape, NULL, box->count);
            s->base = box->base;
            s->local = box->local;
            return true;
        }
        size_t at = walk->next++ * (size_t)s->ndims;
        int64_t local = s->local + s->size;
        *s = decomp->map
                 ? tr_selection_runs(s->ndims, s->shape, decomp->map->runs, decomp->map->run_count)
                 : tr_selection_box(s->ndims, s->shape, decomp->start ? decomp->start + at : NULL,
                                    decomp->count ? decomp->count + at : s->shape);
        s->local = local;
        if (s->size > 0) return true;
    }
    return false;
}

uint64_t tr_decomp_digest(const tr_decomp *decomp, int ndims, const int64_t *shape) {
    size_t numbers = tr_decomp_boxes(decomp) * (size_t)ndims;
    uint64_t digest = tr_mix(tr_mix(decomp->map ? decomp->map->digest : 0, decomp->kind), ndims);
    /* The rest of a concatenated array's place follows from the other ranks' counts. */
    if (decomp->kind != TR_DECOMP_CONCATENATED)
        digest = tr_mix_all(tr_mix_all(digest, shape, (size_t)ndims), decomp->start, numbers);
    return tr_mix_all(digest, decomp->count, numbers);
}

/* Whether the ranks tile an array is found without an exchange. Give each coordinate i of each
 * dimension the pseudo-random weight G(i + 1) - G(i), and each element the product of its
 * coordinates' weights, modulo a prime. A box's weight is then one product of differences. The
 * ranks' weights add up to the array's if they tile it, and otherwise with a chance of about 2^-56.
 */
#define PRIME ((UINT64_C(1) << 61) - 1)

static uint64_t interval_weight(int dimension, int64_t first, int64_t count) {
    uint64_t seed = (uint64_t)dimension;
    return (tr_mix(seed, first + count) % PRIME + PRIME - tr_mix(seed, first) % PRIME) % PRIME;
}

static uint64_t multiply(uint64_t a, uint64_t b) {
    return (uint64_t)(__extension__((unsigned __int128)a * b % PRIME));
}

static uint64_t weight_of(const tr_selection *box) {
    uint64_t weight = 1;
    for (int d = 0; d < box->ndims; d++)
        weight =
            multiply(weight, interval_weight(d, box->start ? box->start[d] : 0, box->count[d]));
    return weight;
}

/* A map's weight is that of a flat array, whatever the shapes of its boxes. */
static uint64_t flat_weight_of(const tr_selection *s) {
    uint64_t weight = 0;
    tr_walk walk;
    tr_walk_begin(&walk, s, (tr_range){0, s->size});
    for (tr_span piece; tr_walk_next_piece(&walk, &piece);)
        weight = (weight + interval_weight(0, piece.index, piece.count)) % PRIME;
    return weight;
}

/* What each total adds up. The first four also take a maximum. */
enum { SIGNATURE, ELEMENTS, PIECES, SELECTIONS, WEIGHT_LOW, WEIGHT_HIGH };
enum { MAX_DIGEST, MIN_DIGEST, MIN_INDEX, MAX_INDEX };

void tr_coverage_count(const tr_decomp *decomp, int ndims, const int64_t *shape, int rank,
                       tr_total totals[TR_COVERAGE_TOTALS]) {
    uint64_t digest = tr_decomp_digest(decomp, ndims, shape), weight = 0;
    for (int i = 0; i < TR_COVERAGE_TOTALS; i++) totals[i] = (tr_total){0};
    totals[SIGNATURE].sum = (int64_t)tr_mix(digest, rank);
    totals[MAX_DIGEST].max = (int64_t)digest;
    totals[MIN_DIGEST].max = ~(int64_t)digest;
    totals[MIN_INDEX].max = -INT64_MAX;
    for (tr_decomp_walk walk = tr_decomp_begin(decomp, ndims, shape, rank);
         tr_decomp_next(&walk);) {
        const tr_selection *s = &walk.selection;
        totals[ELEMENTS].sum += s->size;
        totals[PIECES].sum += tr_selection_pieces(s);
        totals[SELECTIONS].sum++;
        totals[MIN_INDEX].max = tr_max(totals[MIN_INDEX].max, -tr_selection_index(s, 0));
        totals[MAX_INDEX].max =
            tr_max(totals[MAX_INDEX].max, tr_selection_index(s, s->size - 1) + 1);
        weight = (weight + (decomp->map ? flat_weight_of(s) : weight_of(s))) % PRIME;
    }
    /* In halves, whose sums cannot wrap round. */
    totals[WEIGHT_LOW].sum = (int64_t)(weight & UINT32_MAX);
    totals[WEIGHT_HIGH].sum = (int64_t)(weight >> 32);
}

tr_coverage tr_coverage_of(const tr_decomp *decomp, int ndims, const int64_t *shape,
                           const tr_total totals[TR_COVERAGE_TOTALS]) {
    int64_t size = tr_product(ndims, shape), end = totals[MAX_INDEX].max;
    tr_coverage coverage = {.signature = (uint64_t)totals[SIGNATURE].sum,
                            .elements = totals[ELEMENTS].sum,
                            .pieces = totals[PIECES].sum,
                            .selections = totals[SELECTIONS].sum,
                            .hull = {tr_min(-totals[MIN_INDEX].max, end), end},
                            .uniform = totals[MAX_DIGEST].max == ~totals[MIN_DIGEST].max};
    tr_selection whole = tr_selection_box(ndims, shape, NULL, shape);
    uint64_t weight = (uint64_t)totals[WEIGHT_LOW].sum % PRIME +
                      multiply((uint64_t)totals[WEIGHT_HIGH].sum, UINT64_C(1) << 32);
    coverage.tiles =
        coverage.elements == size &&
        weight % PRIME == (decomp->map ? interval_weight(0, 0, size) : weight_of(&whole));
    return coverage;
}
