#include "checkpoint/manifest.h"

#include "base/error.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEX "%016" PRIx64
#define LARGEST_BYTES (INT64_C(1) << 56) /* Leaves room for sums and products of sizes. */

enum { SEAL_BYTES = sizeof "end 0123456789abcdef\n" - 1, MOST_GROUP = 128 };

const char *const tr_level_names[TR_LEVELS] = {"local", "partner", "erasure", "global"};
static const char *const distribution_names[TR_DISTRIBUTIONS] = {"global", "equal", "stacked",
                                                                 "joined"};

uint64_t tr_checksum(uint64_t seed, const void *data, int64_t bytes) {
    return bytes > 0 ? crc64_ecma_refl(seed, data, (uint64_t)bytes) : seed;
}

uint64_t tr_checksum_at(int64_t position, uint64_t value) {
    uint64_t mixed = value + (uint64_t)(position + 1) * UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return mixed ^ mixed >> 32;
}

int64_t tr_manifest_find(const tr_manifest *m, int rank) {
    for (size_t i = 0; i < m->data_count; i++)
        if (m->rank_files[i].number == rank) return (int64_t)i;
    return -1;
}

/* Writing */

static void put_text(FILE *out, const char *key, const char *text) {
    (void)fprintf(out, "\n%s \"", key);
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        (void)fprintf(out, *c <= ' ' || *c == 0x7F || *c == '%' || *c == '"' ? "%%%02x" : "%c", *c);
    (void)fputc('"', out);
}

static void put_rank_files(FILE *out, const tr_manifest *m) {
    if (m->version > 1)
        (void)fprintf(out, "\ngroups %d\nthis %d\nmembers %zu", m->groups, m->group_number,
                      m->data_count);
    (void)fprintf(out, "\npieces %zu", m->rank_file_count);
    for (size_t i = 0; i < m->rank_file_count; i++) {
        const tr_rank_file *file = &m->rank_files[i];
        (void)fprintf(out, "\npiece %" PRId64 " %" PRId64 " " HEX, file->node, file->bytes,
                      file->checksum);
        if (m->version > 1) (void)fprintf(out, " %" PRId64, file->number);
    }
}

static void put_structure(FILE *out, const tr_saved_file *file) {
    (void)fprintf(out, "\nstructure " HEX " %zu", file->structure_checksum, file->range_count);
    for (size_t i = 0; i < file->range_count; i++)
        (void)fprintf(out, " %" PRId64 " %" PRId64, file->structure[i].first,
                      file->structure[i].end);
}

static void put_lists(FILE *out, const tr_manifest *m) {
    put_rank_files(out, m);
    (void)fprintf(out, "\nvariables %zu", m->variable_count);
    for (size_t i = 0; i < m->variable_count; i++) {
        put_text(out, "variable", m->variables[i].name);
        (void)fprintf(out, " %s " HEX, distribution_names[m->variables[i].distribution],
                      m->variables[i].shapes);
    }
    (void)fprintf(out, "\nfiles %zu", m->file_count);
    for (size_t i = 0; i < m->file_count; i++) {
        put_text(out, "file", m->files[i].path);
        (void)fprintf(out, " %" PRId64 " " HEX, m->files[i].bytes, m->files[i].checksum);
        if (m->version > 1) put_structure(out, &m->files[i]);
    }
}

tr_status tr_manifest_format(const tr_manifest *m, char **text, size_t *bytes, tr_error *err) {
    *text = NULL;
    FILE *out = open_memstream(text, bytes);
    if (!out) return tr_fail_memory(err);
    (void)fprintf(out, "tailrace-checkpoint %d", m->version);
    put_text(out, "name", m->name);
    put_text(out, "id", m->id);
    (void)fprintf(out, "\nnamed %d\nlineage " HEX "\nsequence %" PRId64 "\ntime %" PRId64, m->named,
                  m->run_id, m->sequence, m->time_ns);
    (void)fputs("\nlevels", out);
    for (tr_level level = 0; level < TR_LEVELS; level++)
        if (tr_levels_have(m->levels, level)) (void)fprintf(out, " %s", tr_level_names[level]);
    (void)fprintf(out, "\nranks %d\nnodes %d\ngroup %d\nparity %d", m->ranks, m->nodes, m->group,
                  m->parity);
    put_text(out, "writer", m->writer);
    put_text(out, "place", m->place);
    put_text(out, "open", m->data_file);
    put_lists(out, m);
    bool failed = fputc('\n', out) == EOF || fflush(out) != 0;
    if (!failed) (void)fprintf(out, "end " HEX "\n", tr_checksum(0, *text, (int64_t)*bytes));
    failed |= ferror(out) != 0;
    if (fclose(out) == 0 && !failed && *text) return TR_OK;
    free(*text);
    *text = NULL;
    return tr_fail_memory(err);
}

/* Reading. After the first thing that is wrong, the reader gives only zeros and empty text. */

typedef struct reader {
    const char *at, *end;
    tr_arena *arena;
    const char *wrong; /* The key at which it failed. */
    const char *key;
    bool no_memory;
} reader;

static void require(reader *r, bool condition) {
    if (!condition && !r->wrong) r->wrong = r->key;
}

static size_t word_length(const reader *r) {
    const char *c = r->at;
    while (c < r->end && *c != ' ' && *c != '\n') c++;
    return (size_t)(c - r->at);
}

static void skip_word(reader *r) {
    r->at += word_length(r);
    r->at += r->at < r->end;
}

static bool take(reader *r, const char *word) {
    size_t length = strlen(word);
    if (r->wrong || word_length(r) != length || memcmp(r->at, word, length) != 0) return false;
    skip_word(r);
    return true;
}

static reader *after(reader *r, const char *key) {
    r->key = key;
    require(r, take(r, key));
    return r;
}

static int digit(char c, unsigned base) {
    static const char digits[] = "0123456789abcdef";
    const char *found = memchr(digits, c, base);
    return found ? (int)(found - digits) : -1;
}

static uint64_t get_unsigned(reader *r, unsigned base) {
    size_t length = word_length(r);
    uint64_t value = 0;
    require(r, length > 0);
    for (size_t i = 0; i < length && !r->wrong; i++) {
        int d = digit(r->at[i], base);
        require(r, d >= 0 && !__builtin_mul_overflow(value, base, &value) &&
                       !__builtin_add_overflow(value, (unsigned)d, &value));
    }
    skip_word(r);
    return r->wrong ? 0 : value;
}

static int64_t get_number(reader *r, int64_t least, int64_t most) {
    uint64_t value = get_unsigned(r, 10);
    require(r, value <= INT64_MAX && (int64_t)value >= least && (int64_t)value <= most);
    return r->wrong ? 0 : (int64_t)value;
}

static void *get_room(reader *r, size_t count, size_t item_bytes) {
    void *room = r->wrong ? NULL : tr_arena_array(r->arena, count, item_bytes);
    r->no_memory |= !room && !r->wrong;
    require(r, room);
    return room;
}

static const char *get_text(reader *r) {
    size_t length = word_length(r), used = 0;
    require(r, length >= 2 && r->at[0] == '"' && r->at[length - 1] == '"');
    char *text = get_room(r, length, 1);
    for (size_t i = 1; text && !r->wrong && i + 1 < length; i++) {
        int c = (unsigned char)r->at[i];
        if (c == '%') {
            bool whole = i + 3 < length;
            int high = whole ? digit(r->at[++i], 16) : -1, low = whole ? digit(r->at[++i], 16) : -1;
            c = high < 0 || low < 0 ? 0 : 16 * high + low;
        }
        require(r, c != 0);
        text[used++] = (char)c;
    }
    skip_word(r);
    return r->wrong ? "" : text;
}

/* Files are opened and removed by these names, so none may lead out of the folder. */
static const char *get_path(reader *r) {
    const char *path = get_text(r);
    require(r, path[0] != '/');
    for (const char *c = path; *c; c += *c == '/') {
        size_t length = strcspn(c, "/");
        require(r, length != 2 || strncmp(c, "..", 2) != 0);
        c += length;
    }
    return path;
}

/* Every item takes a line, so the memory for a list is bounded by the text. */
static size_t get_count(reader *r) { return (size_t)get_number(r, 0, (r->end - r->at) / 8); }

static void get_rank_files(reader *r, tr_manifest *m) {
    m->groups = 1;
    if (m->version > 1) {
        m->groups = (int)get_number(after(r, "groups"), 1, m->nodes);
        m->group_number = (int)get_number(after(r, "this"), 0, m->groups - 1);
        m->data_count = (size_t)get_number(after(r, "members"), 0, m->ranks);
    }
    m->rank_file_count = get_count(after(r, "pieces"));
    if (m->version == 1 && m->rank_file_count) m->data_count = (size_t)m->ranks;
    require(r, m->rank_file_count >= m->data_count);
    m->rank_files = get_room(r, m->rank_file_count, sizeof *m->rank_files);
    for (size_t i = 0; !r->wrong && i < m->rank_file_count; i++) {
        tr_rank_file *file = &m->rank_files[i];
        bool is_data = i < m->data_count;
        file->node = get_number(after(r, "piece"), 0, m->nodes - 1);
        require(r, file->node % m->groups == m->group_number);
        file->bytes = get_number(r, 1, LARGEST_BYTES);
        file->checksum = get_unsigned(r, 16);
        file->number = m->version > 1 ? get_number(r, 0, is_data ? m->ranks - 1 : LARGEST_BYTES)
                                      : (int64_t)(is_data ? i : i - m->data_count);
    }
}

static void get_structure(reader *r, int version, tr_saved_file *file) {
    file->structure_checksum =
        version > 1 ? get_unsigned(after(r, "structure"), 16) : file->checksum;
    file->range_count = version > 1 ? (size_t)get_number(r, 0, (r->end - r->at) / 4) : 1;
    tr_range *ranges = get_room(r, file->range_count, sizeof *ranges);
    file->structure = ranges;
    if (ranges && version == 1) ranges[0] = (tr_range){0, file->bytes};
    for (size_t i = 0; version > 1 && !r->wrong && i < file->range_count; i++) {
        ranges[i].first = get_number(r, i ? ranges[i - 1].end : 0, file->bytes);
        ranges[i].end = get_number(r, ranges[i].first, file->bytes);
    }
}

static void get_lists(reader *r, tr_manifest *m) {
    get_rank_files(r, m);
    m->variable_count = get_count(after(r, "variables"));
    m->variables = get_room(r, m->variable_count, sizeof *m->variables);
    for (size_t i = 0; !r->wrong && i < m->variable_count; i++) {
        tr_saved_variable *variable = &m->variables[i];
        variable->name = get_text(after(r, "variable"));
        while (variable->distribution < TR_DISTRIBUTIONS &&
               !take(r, distribution_names[variable->distribution]))
            variable->distribution++;
        require(r, variable->distribution < TR_DISTRIBUTIONS);
        variable->shapes = get_unsigned(r, 16);
    }
    m->file_count = get_count(after(r, "files"));
    m->files = get_room(r, m->file_count, sizeof *m->files);
    int64_t total = 0;
    for (size_t i = 0; !r->wrong && i < m->file_count; i++) {
        m->files[i].path = get_path(after(r, "file"));
        total += m->files[i].bytes = get_number(r, 0, LARGEST_BYTES - total);
        m->files[i].checksum = get_unsigned(r, 16);
        get_structure(r, m->version, &m->files[i]);
    }
}

static void get_fields(reader *r, tr_manifest *m) {
    m->name = get_text(after(r, "name"));
    m->id = get_text(after(r, "id"));
    m->named = get_number(after(r, "named"), 0, 1);
    m->run_id = get_unsigned(after(r, "lineage"), 16);
    m->sequence = get_number(after(r, "sequence"), 1, INT64_MAX / 2);
    m->time_ns = get_number(after(r, "time"), 1, INT64_MAX);
    after(r, "levels");
    for (tr_level level = 0; level < TR_LEVELS; level++)
        m->levels |= (unsigned)take(r, tr_level_names[level]) << level;
    require(r, m->levels);
    m->ranks = (int)get_number(after(r, "ranks"), 1, INT_MAX);
    m->nodes = (int)get_number(after(r, "nodes"), 1, m->ranks);
    m->group = (int)get_number(after(r, "group"), 0, m->nodes < MOST_GROUP ? m->nodes : MOST_GROUP);
    m->parity = (int)get_number(after(r, "parity"), m->group > 0, m->group ? m->group - 1 : 0);
    m->writer = get_text(after(r, "writer"));
    require(r, !strchr(m->writer, '/')); /* It names a plugin to load. */
    m->place = get_text(after(r, "place"));
    m->data_file = get_path(after(r, "open"));
    get_lists(r, m);
    require(r, r->at == r->end);
}

tr_status tr_manifest_parse(const char *text, size_t bytes, tr_arena *arena, tr_manifest *manifest,
                            tr_error *err) {
    *manifest = (tr_manifest){0};
    size_t body = bytes > SEAL_BYTES ? bytes - SEAL_BYTES : 0;
    char seal[SEAL_BYTES + 1];
    (void)snprintf(seal, sizeof seal, "end " HEX "\n", tr_checksum(0, text, (int64_t)body));
    if (body == 0 || memcmp(text + body, seal, SEAL_BYTES) != 0)
        return tr_fail(err, TR_ERR_CORRUPT, "it does not match its checksum");
    reader r = {.at = text, .end = text + body, .arena = arena};
    int64_t version = get_number(after(&r, "tailrace-checkpoint"), 1, INT_MAX);
    if (version > TR_MANIFEST_VERSION)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "it has format %" PRId64
                       ", and this Tailrace reads up to %d; use a newer one",
                       version, TR_MANIFEST_VERSION);
    manifest->version = (int)version;
    get_fields(&r, manifest);
    if (r.no_memory) return tr_fail_memory(err);
    return r.wrong ? tr_fail(err, TR_ERR_CORRUPT, "its `%s` is not valid", r.wrong) : TR_OK;
}
