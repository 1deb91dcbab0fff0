/* Reed-Solomon codes over a set of seats, with the parity rotated as in RAID 6 (see placement.h).
 *
 * In round t, each seat that lacks its symbol t gathers as many symbols of that stripe as there are
 * data chunks, and combines them. So all seats work at once, and each writes its piece in order. */
#include "checkpoint/pieces.h"

#include "base/error.h"
#include "comm/tags.h"

#include <isa-l/erasure_code.h>
#include <stdlib.h>

enum { MOST_SEATS = 256, TABLE_BYTES = 32 };

typedef struct coder {
    tr_workshop *shop;
    const tr_set *set;
    const bool *present;
    int member, chunks; /* This rank's seat in the set, and the data symbols of a stripe. */
    tr_spring *data, *parity;
    tr_sink *sink;
    int64_t unwritten;
    uint64_t sum;
    unsigned char tables[TABLE_BYTES * MOST_SEATS];
} coder;

static bool has(const coder *c, int stripe, int symbol) {
    return tr_set_has_symbol(&c->shop->placement, c->set, c->present, stripe, symbol);
}

static int stripe_of(const coder *c, int symbol) {
    return (c->member + c->set->size - symbol) % c->set->size;
}

static int rank_with(const coder *c, int stripe, int symbol) {
    int seat = c->set->first_seat + (stripe + symbol) % c->set->size;
    return tr_workshop_host(c->shop, c->shop->placement.seats[seat].rank);
}

/* The symbols that a stripe's others are made from: the first that are present. */
static bool is_source(const coder *c, int stripe, int symbol) {
    int before = 0;
    for (int s = 0; s < symbol; s++) before += has(c, stripe, s);
    return before < c->chunks && has(c, stripe, symbol);
}

/* The code is a Cauchy matrix below the identity, so any `chunks` of its rows can be inverted. */
static tr_status make_tables(coder *c, const int *sources, int wanted, tr_error *err) {
    size_t k = (size_t)c->chunks, n = (size_t)c->set->size;
    unsigned char *code = malloc((n + 2 * k) * k), row[MOST_SEATS] = {0};
    if (!code) return tr_fail_memory(err);
    unsigned char *chosen = code + n * k, *inverse = chosen + k * k;
    gf_gen_cauchy1_matrix(code, (int)n, (int)k);
    for (size_t i = 0; i < k; i++) memcpy(chosen + i * k, code + (size_t)sources[i] * k, k);
    gf_invert_matrix(chosen, inverse, (int)k);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < k; j++)
            row[j] ^= gf_mul(code[(size_t)wanted * k + i], inverse[i * k + j]);
    ec_init_tables((int)k, 1, row, c->tables);
    free(code);
    return TR_OK;
}

static void combine(coder *c, unsigned char **sources, int64_t bytes) {
    bytes = tr_min(bytes, c->unwritten); /* The rest is the zeros that fill the last chunk. */
    if (bytes == 0) return;
    char *room = tr_sink_room(c->shop, c->sink, bytes);
    ec_encode_data((int)bytes, c->chunks, 1, c->tables, sources, (unsigned char **)&room);
    c->sum = tr_checksum(c->sum, room, bytes);
    tr_sink_put(c->shop, c->sink, room, bytes);
    c->unwritten -= bytes;
}

static void read_symbol(coder *c, int symbol, int64_t offset, char *block, int64_t bytes) {
    bool parity = symbol >= c->chunks;
    tr_spring_read(c->shop, parity ? c->parity : c->data,
                   (parity ? symbol - c->chunks : symbol) * c->set->chunk_bytes + offset, block,
                   bytes);
}

static void play_round(coder *c, int wanted) {
    int own = stripe_of(c, wanted), sources[MOST_SEATS] = {0}, sent[MOST_SEATS];
    int source_count = 0, sent_count = 0;
    for (int s = 0; s < c->set->size; s++) {
        if (!has(c, own, wanted) && is_source(c, own, s)) sources[source_count++] = s;
        if (!has(c, stripe_of(c, s), wanted) && is_source(c, stripe_of(c, s), s))
            sent[sent_count++] = s;
    }
    tr_error err;
    if (source_count) tr_workshop_note(c->shop, make_tables(c, sources, wanted, &err), &err);
    MPI_Comm comm = c->shop->group->comm;
    int64_t step = TR_BLOCK_BYTES / c->set->size / 4096 * 4096;
    for (int64_t offset = 0; offset < c->set->chunk_bytes; offset += step) {
        int bytes = (int)tr_min(step, c->set->chunk_bytes - offset), posted = 0;
        MPI_Request requests[2 * MOST_SEATS];
        MPI_Status statuses[2 * MOST_SEATS];
        unsigned char *blocks[MOST_SEATS];
        char *block = c->shop->messages->data;
        for (int i = 0; i < source_count; i++, block += step) {
            blocks[i] = (unsigned char *)block;
            MPI_Irecv(block, bytes, MPI_BYTE, rank_with(c, own, sources[i]), TR_TAG_CHECKPOINT,
                      comm, &requests[posted++]);
        }
        for (int i = 0; i < sent_count; i++, block += step) {
            read_symbol(c, sent[i], offset, block, bytes);
            MPI_Isend(block, bytes, MPI_BYTE, rank_with(c, stripe_of(c, sent[i]), wanted),
                      TR_TAG_CHECKPOINT, comm, &requests[posted++]);
        }
        MPI_Waitall(posted, requests, statuses);
        if (source_count) combine(c, blocks, bytes);
    }
}

static void complete_set(coder *c, bool parity) {
    tr_workshop *shop = c->shop;
    int number = c->set->first_seat + c->member;
    const tr_seat *seat = &shop->placement.seats[number];
    size_t data = (size_t)seat->rank, share = (size_t)shop->placement.ranks + (size_t)number;
    if (seat->has_data && c->present[data]) c->data = tr_spring_open(shop, data, false);
    if (c->present[share]) c->parity = tr_spring_open(shop, share, false);
    if (parity || (seat->has_data && !c->present[data])) {
        c->sink = tr_sink_open(shop, parity ? share : data, false);
        c->unwritten = shop->manifest.pieces[parity ? share : data].bytes;
    }
    for (int t = parity ? c->chunks : 0; t < (parity ? c->set->size : c->chunks); t++)
        play_round(c, t);
    tr_sink_close(shop, c->sink, c->sum, !parity);
    tr_spring_close(c->data);
    tr_spring_close(c->parity);
}

void tr_erasure_complete(tr_workshop *shop, const bool *present, bool parity) {
    const tr_placement *placement = &shop->placement;
    for (const tr_set *set = placement->sets; set < placement->sets + placement->set_count; set++)
        for (int member = 0; member < set->size; member++) {
            int rank = placement->seats[set->first_seat + member].rank;
            if (tr_workshop_host(shop, rank) != shop->group->rank) continue;
            coder c = {.shop = shop,
                       .set = set,
                       .present = present,
                       .member = member,
                       .chunks = set->size - placement->parity};
            complete_set(&c, parity);
        }
}
