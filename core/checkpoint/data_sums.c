#include "checkpoint/data_sums.h"

#include "checkpoint/file_sums.h"
#include "checkpoint/folder.h"
#include "comm/route.h"
#include "file/subfile_folder.h"
#include "filter/crc.h"

#include <stdlib.h>
#include <string.h>

/* Nothing here can fail. Where a record is dropped or a read goes wrong, the counts do not add up,
 * and the file is summed by reading all of it. */

/* All that goes to rank 0, whose rank is the first field. */
typedef struct moved {
    int64_t to, bytes;
    uint64_t terms;
} moved;

static void collect(const tr_group *group, tr_data_checksum *checksum) {
    tr_message records = {0};
    if (group->rank > 0 && checksum->bytes)
        tr_message_append(&records, &(moved){0, checksum->bytes, checksum->terms}, sizeof(moved));
    tr_route(group, &records, sizeof(moved));
    for (size_t i = 0; i < TR_ITEM_COUNT(records, moved); i++) {
        checksum->bytes += TR_ITEMS(records, moved)[i].bytes;
        checksum->terms ^= TR_ITEMS(records, moved)[i].terms;
    }
    tr_message_free(&records);
}

static int by_first(const void *a, const void *b) {
    return tr_compare(((const tr_range *)a)->first, ((const tr_range *)b)->first);
}

/* Turn the places into the ranges between them. False unless they are exactly what was moved. */
static bool find_structure(tr_data_checksum *checksum, tr_saved_file *file) {
    tr_message_append(&checksum->places, &(tr_range){file->bytes, file->bytes}, sizeof(tr_range));
    tr_range *ranges = TR_ITEMS(checksum->places, tr_range);
    size_t count = TR_ITEM_COUNT(checksum->places, tr_range);
    if (checksum->places.failed || count == 1) return false;
    qsort(ranges, count - 1, sizeof *ranges, by_first);
    int64_t end = 0, data_bytes = 0;
    file->structure = ranges;
    for (size_t i = 0; i < count; i++) {
        tr_range place = ranges[i];
        if (place.first < end) return false;
        if (place.first > end) ranges[file->range_count++] = (tr_range){end, place.first};
        data_bytes += tr_length(place);
        end = place.end;
    }
    return data_bytes == checksum->bytes;
}

/* Fill in all but the path. False also if it would take reading more than `most_bytes`. */
static bool complete(tr_data_checksum *checksum, const char *path, int64_t most_bytes,
                     tr_saved_file *saved) {
    tr_stored_file file = {0};
    tr_error ignored;
    uint64_t terms = 0;
    if (checksum->bytes == 0 || tr_stored_file_open(&file, path, -1, &ignored) != TR_OK)
        return false;
    *saved = (tr_saved_file){.bytes = file.bytes};
    bool known = file.bytes - checksum->bytes <= most_bytes && find_structure(checksum, saved);
    for (size_t i = 0; known && i < saved->range_count; i++)
        known = tr_file_add_terms(&file, saved->structure[i], &terms, &ignored) == TR_OK;
    tr_stored_file_close(&file);
    saved->structure_checksum = tr_crc_of_terms(terms, saved->bytes);
    saved->checksum = tr_crc_of_terms(terms ^ checksum->terms, saved->bytes);
    return known;
}

/* Rank 0 also reads the variables that the job did not ask for, if they are small. */
static bool confirm_file(const tr_group *group, tr_data_checksum *checksum, const char *path,
                         const tr_saved_file *saved) {
    collect(group, checksum);
    tr_saved_file found;
    return group->rank == 0 &&
           complete(checksum, path, saved->bytes - tr_saved_data_bytes(saved) + 16 * TR_MIB,
                    &found) &&
           found.bytes == saved->bytes && found.checksum == saved->checksum;
}

typedef struct subfile_read {
    int64_t to;
    tr_subfile_checksum sum;
} subfile_read;

static bool subfiles_match(const tr_message *records, const tr_manifest *m) {
    tr_subfile_checksum *sums = calloc(m->file_count, sizeof *sums);
    for (size_t i = 0; sums && i < TR_ITEM_COUNT(*records, subfile_read); i++) {
        tr_subfile_checksum read = TR_ITEMS(*records, subfile_read)[i].sum;
        if ((size_t)read.number >= m->file_count) continue;
        sums[read.number].bytes += read.bytes;
        sums[read.number].terms ^= read.terms;
    }
    bool match = sums;
    for (const tr_saved_file *file = m->files; match && file < m->files + m->file_count; file++) {
        size_t number = (size_t)tr_subfile_number(file->path);
        if (tr_saved_data_bytes(file) == 0) continue;
        /* Each of the three CRCs has that of zeros in it. */
        match = number < m->file_count && sums[number].bytes == tr_saved_data_bytes(file) &&
                (tr_crc_of_terms(sums[number].terms, file->bytes) ^
                 tr_crc_of_terms(0, file->bytes) ^ file->structure_checksum) == file->checksum;
    }
    free(sums);
    return match;
}

static bool confirm_subfiles(const tr_group *group, const tr_data_checksum *checksum,
                             const tr_manifest *m) {
    tr_message records = {0};
    for (size_t i = 0; i < TR_ITEM_COUNT(checksum->subfiles, tr_subfile_checksum); i++)
        tr_message_append(&records,
                          &(subfile_read){0, TR_ITEMS(checksum->subfiles, tr_subfile_checksum)[i]},
                          sizeof(subfile_read));
    tr_route(group, &records, sizeof(subfile_read));
    bool confirmed = group->rank == 0 && subfiles_match(&records, m);
    tr_message_free(&records);
    return confirmed;
}

bool tr_data_sums_confirm(const tr_group *group, tr_data_checksum *checksum, const char *path,
                          const tr_manifest *m) {
    const tr_saved_file *whole = NULL;
    size_t with_data = 0;
    for (const tr_saved_file *file = m->files; file < m->files + m->file_count; file++) {
        with_data += tr_saved_data_bytes(file) > 0;
        if (tr_saved_data_bytes(file) > 0 && strcmp(file->path, m->data_file) == 0) whole = file;
    }
    bool confirmed = whole && with_data == 1 ? confirm_file(group, checksum, path, whole)
                                             : confirm_subfiles(group, checksum, m);
    tr_group_broadcast(group, &confirmed, sizeof confirmed);
    return confirmed;
}

/* A subfile's entry travels as a head and then its ranges, in records of one size. */
typedef struct subfile_record {
    int to, from;
    int64_t position; /* -1 for the head. */
    tr_range range;   /* In the head: the number of ranges, and the file's size. */
    uint64_t checksum, structure_checksum;
    char name[64]; /* Within the folder of subfiles. */
} subfile_record;

static void send_entry(const tr_saved_file *file, const char *name, int rank, tr_message *records) {
    subfile_record record = {0,
                             rank,
                             -1,
                             {(int64_t)file->range_count, file->bytes},
                             file->checksum,
                             file->structure_checksum,
                             ""};
    if (strlen(name) >= sizeof record.name) return;
    memcpy(record.name, name, strlen(name));
    tr_message_append(records, &record, sizeof record);
    for (record.position = 0; record.position < (int64_t)file->range_count; record.position++) {
        record.range = file->structure[record.position];
        tr_message_append(records, &record, sizeof record);
    }
}

static int by_sender(const void *first, const void *second) {
    const subfile_record *a = first, *b = second;
    return a->from != b->from ? a->from - b->from : tr_compare(a->position, b->position);
}

static void take_entries(const tr_message *records, const char *index, tr_arena *arena,
                         tr_manifest *m) {
    subfile_record *all = TR_ITEMS(*records, subfile_record);
    size_t count = TR_ITEM_COUNT(*records, subfile_record);
    tr_range *ranges = TR_NEW(arena, tr_range, count);
    m->files = TR_NEW(arena, tr_saved_file, count);
    if (count == 0 || !ranges || !m->files) return;
    qsort(all, count, sizeof *all, by_sender);
    for (size_t head = 0, end = 0; head < count; head = end) {
        for (; end < count && all[end].from == all[head].from; end++) ranges[end] = all[end].range;
        const subfile_record *record = &all[head];
        const char *path = tr_arena_printf(arena, "%s.parts/%s", index, record->name);
        if (path && record->position < 0 && record->range.first == (int64_t)(end - head - 1))
            m->files[m->file_count++] =
                (tr_saved_file){.path = path,
                                .bytes = record->range.end,
                                .checksum = record->checksum,
                                .range_count = end - head - 1,
                                .structure = ranges + head + 1,
                                .structure_checksum = record->structure_checksum};
    }
}

static void list_subfiles(const tr_group *group, tr_data_checksum *checksum, const char *path,
                          const char *own, tr_arena *arena, tr_manifest *m) {
    tr_message records = {0};
    tr_saved_file file;
    if (own && complete(checksum, own, INT64_MAX, &file))
        send_entry(&file, tr_path_name(own), group->rank, &records);
    tr_route(group, &records, sizeof(subfile_record));
    take_entries(&records, tr_path_name(path), arena, m);
    tr_message_free(&records);
}

void tr_data_sums_publish(const tr_group *group, tr_data_checksum *checksum, const char *path,
                          bool split, const char *own) {
    tr_arena arena = {0};
    tr_saved_file file;
    tr_manifest m = {.version = TR_MANIFEST_VERSION,
                     .sequence = 1,
                     .time_ns = 1,
                     .levels = 1U << TR_GLOBAL,
                     .ranks = 1,
                     .nodes = 1,
                     .groups = 1,
                     .files = &file};
    if (split) {
        list_subfiles(group, checksum, path, own, &arena, &m);
    } else {
        collect(group, checksum);
        m.file_count = group->rank == 0 && own && complete(checksum, own, INT64_MAX, &file);
        file.path = tr_path_name(path);
    }
    tr_path folder;
    tr_error ignored;
    tr_path_directory(path, &folder);
    if (m.file_count) tr_manifest_write_note(folder.text, TR_CHECKSUMS_NAME, &m, &ignored);
    tr_arena_free(&arena);
}
