/* A manifest is refused as corrupt, or else is safe to act on and survives being written again.
 * Each input is also tried with a correct checksum, or none would get past that. */
#include "fuzz.h"

#include "checkpoint/placement.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SEAL_BYTES = 21 };

static void require(bool promise) {
    if (!promise) abort();
}

static void check_path(const char *path, tr_arena *arena) {
    const char *framed = tr_arena_printf(arena, "/%s/", path);
    require(path[0] != '/' && framed && !strstr(framed, "/../"));
}

static void check_placement(const tr_manifest *m, tr_arena *arena) {
    tr_placement placement;
    tr_error err;
    if (tr_placement_recall(m, arena, &placement, &err) != TR_OK) return;
    bool *present = TR_NEW(arena, bool, m->rank_file_count);
    if (!present) abort();
    require(!tr_placement_recovers(&placement, present));
    for (size_t rank_file = 0; rank_file < m->rank_file_count; rank_file++) {
        int user = tr_placement_user(&placement, rank_file);
        require(user >= 0 && user < placement.data_count &&
                placement.partners[user] < placement.data_count);
        present[rank_file] = true;
    }
    require(tr_placement_recovers(&placement, present));
    present[0] = false;
    require(tr_placement_recovers(&placement, present) == (m->parity > 0));
}

static void check_rewriting(const tr_manifest *m, tr_arena *arena) {
    char *first = NULL, *second = NULL;
    size_t first_bytes = 0, second_bytes = 0;
    tr_manifest again;
    tr_error err;
    require(tr_manifest_format(m, &first, &first_bytes, &err) == TR_OK);
    require(tr_manifest_parse(first, first_bytes, arena, &again, &err) == TR_OK);
    require(tr_manifest_format(&again, &second, &second_bytes, &err) == TR_OK);
    require(first_bytes == second_bytes && memcmp(first, second, first_bytes) == 0);
    free(first);
    free(second);
}

static void try_text(const char *text, size_t bytes) {
    tr_arena arena = {0};
    tr_manifest m;
    tr_error err;
    tr_status rc = tr_manifest_parse(text, bytes, &arena, &m, &err);
    require(rc == TR_OK || (rc == TR_ERR_CORRUPT && err.message[0]));
    if (rc == TR_OK) {
        check_path(m.data_file, &arena);
        for (size_t i = 0; i < m.file_count; i++) check_path(m.files[i].path, &arena);
        check_placement(&m, &arena);
        check_rewriting(&m, &arena);
    }
    tr_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_text((const char *)data, size);
    char *sealed = size > SEAL_BYTES ? malloc(size) : NULL, seal[SEAL_BYTES + 1];
    if (!sealed) return 0;
    size_t body = size - SEAL_BYTES;
    (void)snprintf(seal, sizeof seal, "end %016" PRIx64 "\n", tr_checksum(0, data, (int64_t)body));
    memcpy(sealed, data, body);
    memcpy(sealed + body, seal, SEAL_BYTES);
    try_text(sealed, size);
    free(sealed);
    return 0;
}
