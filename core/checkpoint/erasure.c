/* Reed-Solomon codes over a set of members, with the parity rotated as in RAID 6 (see placement.h).
 *
 * In round t, each member that lacks its symbol t gathers as many symbols of that stripe as there
 * are data chunks, and combines them. So all members work at once, and each writes its rank file in
 * order. */
#include "checkpoint/redundancy.h"

#include "base/error.h"
#include "comm/tags.h"

#include <isa-l/erasure_code.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MEMBERS = 256, TABLE_BYTES = 32 };

typedef struct coder {
    tr_redundancy *r;
    const tr_redundancy_set *set;
    const bool *present;
    int member, chunks; /* This rank's member in the set, and the data symbols of a stripe. */
    tr_file_source data, parity;
    tr_writer *writer;
    int64_t unwritten;
    unsigned char tables[TABLE_BYTES * MOST_MEMBERS];
} coder;

static bool has(const coder *c, int stripe, int symbol) {
    return tr_redundancy_set_has_symbol(&c->r->placement, c->set, c->present, stripe, symbol);
}

static int stripe_of(const coder *c, int symbol) {
    return (c->member + c->set->size - symbol) % c->set->size;
}

static int rank_with(const coder *c, int stripe, int symbol) {
    int member = c->set->first_member + (stripe + symbol) % c->set->size;
    return (int)c->r->hosts[c->r->placement.members[member].index];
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

static void combine(coder *c, unsigned char **sources, char *result, int64_t bytes) {
    bytes = tr_min(bytes, c->unwritten); /* The rest is the zeros that fill the last chunk. */
    if (bytes == 0) return;
    ec_encode_data((int)bytes, c->chunks, 1, c->tables, sources, (unsigned char **)&result);
    tr_writer_append(c->writer, result, bytes);
    c->unwritten -= bytes;
}

static void read_symbol(coder *c, int symbol, int64_t offset, char *block, int64_t bytes) {
    bool parity = symbol >= c->chunks;
    tr_file_source_read(parity ? &c->parity : &c->data,
                        (parity ? symbol - c->chunks : symbol) * c->set->chunk_bytes + offset,
                        block, bytes);
}

/* It receives fewer symbols than the set has members, and sends fewer, so the result has room. */
static void play_round(coder *c, int wanted) {
    int own = stripe_of(c, wanted), sources[MOST_MEMBERS] = {0}, sent[MOST_MEMBERS];
    int source_count = 0, sent_count = 0;
    for (int s = 0; s < c->set->size; s++) {
        if (!has(c, own, wanted) && is_source(c, own, s)) sources[source_count++] = s;
        if (!has(c, stripe_of(c, s), wanted) && is_source(c, stripe_of(c, s), s))
            sent[sent_count++] = s;
    }
    tr_error err;
    if (source_count) tr_writers_note(&c->r->writers, make_tables(c, sources, wanted, &err), &err);
    MPI_Comm comm = c->r->group.comm;
    int64_t step = TR_MESSAGE_BYTES / c->set->size / 64 * 64;
    for (int64_t offset = 0; offset < c->set->chunk_bytes; offset += step) {
        int bytes = (int)tr_min(step, c->set->chunk_bytes - offset), posted = 0;
        MPI_Request requests[2 * MOST_MEMBERS];
        MPI_Status statuses[2 * MOST_MEMBERS];
        unsigned char *blocks[MOST_MEMBERS];
        char *block = c->r->messages.data;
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
        if (source_count) combine(c, blocks, block, bytes);
    }
}

static void open_source(const coder *c, const tr_save_client *client, size_t rank_file,
                        tr_file_source *source) {
    const tr_manifest *m = &c->r->manifest;
    if (c->present[rank_file])
        tr_file_source_open(source, client, tr_rank_file_name_of(m, rank_file, false),
                            m->rank_files[rank_file].bytes);
}

static void close_source(const coder *c, tr_file_source *source) {
    tr_writers_note(&c->r->writers, source->failure.status, &source->failure);
    tr_file_source_close(source);
}

static void complete_set(coder *c, const tr_save_client *client) {
    tr_redundancy *r = c->r;
    bool saving = r->writers.saving;
    int number = c->set->first_member + c->member;
    const tr_set_member *member = &r->placement.members[number];
    size_t data = (size_t)member->index, share = r->manifest.data_count + (size_t)number;
    tr_rank_file *made = &r->manifest.rank_files[saving ? share : data];
    if (member->has_data) open_source(c, client, data, &c->data);
    open_source(c, client, share, &c->parity);
    if (saving || (member->has_data && !c->present[data])) {
        c->writer = tr_writer_open(&r->writers, client->folder,
                                   tr_rank_file_name_of(&r->manifest, saving ? share : data, false),
                                   made->bytes);
        c->unwritten = made->bytes;
    }
    for (int t = saving ? c->chunks : 0; t < (saving ? c->set->size : c->chunks); t++)
        play_round(c, t);
    close_source(c, &c->data);
    close_source(c, &c->parity);
    if (saving) made->checksum = tr_writer_checksum(c->writer);
    tr_writer_close(c->writer, made->checksum == tr_writer_checksum(c->writer));
}

void tr_erasure_complete(tr_redundancy *r, const bool *present) {
    const tr_placement *placement = &r->placement;
    for (const tr_redundancy_set *set = placement->sets;
         set < placement->sets + placement->set_count; set++)
        for (int member = 0; member < set->size; member++) {
            const tr_save_client *client =
                tr_redundancy_client(r, placement->members[set->first_member + member].index);
            if (!client) continue;
            coder c = {.r = r,
                       .set = set,
                       .present = present,
                       .member = member,
                       .chunks = set->size - placement->parity};
            complete_set(&c, client);
        }
}
