/* Reed-Solomon codes over a set of members, with the parity rotated as in RAID 6 (see placement.h).
 *
 * In round t, each member that lacks its symbol t gathers as many symbols of that stripe as there
 * are data chunks, and combines them. So all members work at once, and each writes its rank file in
 * order. */
#include "checkpoint/rank_files.h"

#include "base/error.h"
#include "comm/tags.h"

#include <isa-l/erasure_code.h>
#include <stdlib.h>

enum { MOST_MEMBERS = 256, TABLE_BYTES = 32 };

typedef struct coder {
    tr_save_state *state;
    const tr_redundancy_set *set;
    const bool *present;
    int member, chunks; /* This rank's member in the set, and the data symbols of a stripe. */
    tr_rank_file_reader *data, *parity;
    tr_rank_file_writer *writer;
    int64_t unwritten;
    uint64_t sum;
    unsigned char tables[TABLE_BYTES * MOST_MEMBERS];
} coder;

static bool has(const coder *c, int stripe, int symbol) {
    return tr_redundancy_set_has_symbol(&c->state->placement, c->set, c->present, stripe, symbol);
}

static int stripe_of(const coder *c, int symbol) {
    return (c->member + c->set->size - symbol) % c->set->size;
}

static int rank_with(const coder *c, int stripe, int symbol) {
    int member = c->set->first_member + (stripe + symbol) % c->set->size;
    return tr_save_state_host(c->state, c->state->placement.members[member].rank);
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
    unsigned char *code = malloc((n + 2 * k) * k), row[MOST_MEMBERS] = {0};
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
    char *room = tr_writer_buffer(c->state, c->writer, bytes);
    ec_encode_data((int)bytes, c->chunks, 1, c->tables, sources, (unsigned char **)&room);
    c->sum = tr_checksum(c->sum, room, bytes);
    tr_writer_put(c->state, c->writer, room, bytes);
    c->unwritten -= bytes;
}

static void read_symbol(coder *c, int symbol, int64_t offset, char *block, int64_t bytes) {
    bool parity = symbol >= c->chunks;
    tr_reader_read(c->state, parity ? c->parity : c->data,
                   (parity ? symbol - c->chunks : symbol) * c->set->chunk_bytes + offset, block,
                   bytes);
}

static void play_round(coder *c, int wanted) {
    int own = stripe_of(c, wanted), sources[MOST_MEMBERS] = {0}, sent[MOST_MEMBERS];
    int source_count = 0, sent_count = 0;
    for (int s = 0; s < c->set->size; s++) {
        if (!has(c, own, wanted) && is_source(c, own, s)) sources[source_count++] = s;
        if (!has(c, stripe_of(c, s), wanted) && is_source(c, stripe_of(c, s), s))
            sent[sent_count++] = s;
    }
    tr_error err;
    if (source_count) tr_save_state_note(c->state, make_tables(c, sources, wanted, &err), &err);
    MPI_Comm comm = c->state->group->comm;
    int64_t step = TR_BLOCK_BYTES / c->set->size / 4096 * 4096;
    for (int64_t offset = 0; offset < c->set->chunk_bytes; offset += step) {
        int bytes = (int)tr_min(step, c->set->chunk_bytes - offset), posted = 0;
        MPI_Request requests[2 * MOST_MEMBERS];
        MPI_Status statuses[2 * MOST_MEMBERS];
        unsigned char *blocks[MOST_MEMBERS];
        char *block = c->state->messages->data;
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
    tr_save_state *state = c->state;
    int number = c->set->first_member + c->member;
    const tr_set_member *member = &state->placement.members[number];
    size_t data = (size_t)member->rank, share = (size_t)state->placement.ranks + (size_t)number;
    if (member->has_data && c->present[data]) c->data = tr_reader_open(state, data, false);
    if (c->present[share]) c->parity = tr_reader_open(state, share, false);
    if (parity || (member->has_data && !c->present[data])) {
        c->writer = tr_writer_open(state, parity ? share : data, false);
        c->unwritten = state->manifest.rank_files[parity ? share : data].bytes;
    }
    for (int t = parity ? c->chunks : 0; t < (parity ? c->set->size : c->chunks); t++)
        play_round(c, t);
    tr_writer_close(state, c->writer, c->sum, !parity);
    tr_reader_close(c->data);
    tr_reader_close(c->parity);
}

void tr_erasure_complete(tr_save_state *state, const bool *present, bool parity) {
    const tr_placement *placement = &state->placement;
    for (const tr_redundancy_set *set = placement->sets;
         set < placement->sets + placement->set_count; set++)
        for (int member = 0; member < set->size; member++) {
            int rank = placement->members[set->first_member + member].rank;
            if (tr_save_state_host(state, rank) != state->group->rank) continue;
            coder c = {.state = state,
                       .set = set,
                       .present = present,
                       .member = member,
                       .chunks = set->size - placement->parity};
            complete_set(&c, parity);
        }
}
