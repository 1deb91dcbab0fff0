/* The command line, and the table that it prints. */
#include "tool.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char usage[] =
    "usage: tailrace-checkpoint list|verify [--one-node] [DIRECTORY...]\n"
    "\n"
    "Shows the checkpoints in the directories (default: this one) and up to three levels below.\n"
    "Give the global directory and every node's local one.\n"
    "\n"
    "  list        compares the files' names and sizes with their manifests\n"
    "  verify      also reads every byte, and exits with 1 if anything is damaged or missing\n"
    "  --one-node  checks only the pieces that are here, for running on each node in turn\n";

#define ROW "  %6s  %-19s  %6s  %10s  %-21s  "

/* Names and paths are anyone's text, and must not steer the terminal. */
static void print_text(const char *text) {
    for (; *text; text++) printf(iscntrl((unsigned char)*text) ? "\\x%02x" : "%c", *text);
}

static void print_heading(const sighting *first, const sighting *end) {
    const sighting *named = first;
    while (named + 1 < end && !named->name) named++;
    printf("checkpoint '");
    print_text(named->name ? named->name : named->folder.stem);
    printf("', id '");
    print_text(named->id ? named->id : "?");
    printf("'\n" ROW "state\n", "save", "time (UTC)", "ranks", "size", "levels");
}

static void format_size(int64_t bytes, char text[32]) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    while (bytes >> 10 * unit >= 1024) unit++;
    double size = (double)bytes / (double)(INT64_C(1) << 10 * unit);
    (void)snprintf(text, 32, "%.*f %s", unit > 0, size, units[unit]);
}

static void print_row(const sighting *folders, size_t count, const decision *v, scrutiny how) {
    const tr_manifest *m = &v->manifest;
    char save[32], when[32] = "-", ranks[32] = "-", size[32] = "-", levels[32] = "";
    (void)snprintf(save, sizeof save, "%" PRId64, folders->folder.sequence);
    struct tm parts;
    if (m->ranks && gmtime_r(&(time_t){m->time_ns / 1000000000}, &parts))
        (void)strftime(when, sizeof when, "%F %T", &parts);
    if (m->ranks) (void)snprintf(ranks, sizeof ranks, "%d", m->ranks);
    if (v->bytes) format_size(v->bytes, size);
    for (tr_level level = 0; level < TR_LEVELS; level++)
        if (tr_levels_have(m->levels, level))
            (void)snprintf(levels + strlen(levels), sizeof levels - strlen(levels), "%s%s",
                           *levels ? "," : "", tr_level_names[level]);
    printf(ROW, save, when, ranks, size, *levels ? levels : "-");
    if (v->state == DEGRADED)
        printf("degraded, restores from %s", tr_level_names[v->source]);
    else
        printf("%s", v->state == DAMAGED       ? "damaged"
                     : v->state == UNCOMMITTED ? "uncommitted"
                     : v->state == UNCHECKED   ? "left to its engine to check"
                     : how.checksums           ? "intact"
                                               : "complete");
    printf("\n%10s", "");
    print_text(folders->path);
    if (count > 1) printf(" and %zu more", count - 1);
    for (size_t i = 0; i < v->problem_count && i < SHOWN_PROBLEMS; i++) {
        printf("\n%10s! ", "");
        print_text(v->problems[i].message);
    }
    if (v->problem_count > SHOWN_PROBLEMS)
        printf("\n%10s! and %zu more", "", v->problem_count - SHOWN_PROBLEMS);
    printf("\n");
}

/* The folders [first, end) are one simulation's. Clears `sound` if a checkpoint is not. */
static tr_status show_set(const sightings *found, size_t first, size_t end, scrutiny how,
                          bool *sound, tr_error *err) {
    print_heading(found->items + first, found->items + end);
    tr_arena arena = {0};
    tr_status rc = TR_OK;
    int64_t newest = 0;
    const char *source = NULL;
    for (size_t count; rc == TR_OK && first < end; first += count, tr_arena_reset(&arena)) {
        decision v;
        count = count_siblings(found, first);
        rc = judge(found->items + first, count, how, &arena, &v, err);
        if (rc != TR_OK) break;
        print_row(found->items + first, count, &v, how);
        *sound &= v.problem_count == 0;
        if (newest || v.state == DAMAGED || v.state == UNCOMMITTED) continue;
        newest = v.manifest.sequence;
        source = v.state == UNCHECKED ? "its engine" : tr_level_names[v.source];
    }
    tr_arena_free(&arena);
    if (rc != TR_OK || how.one_node) return rc;
    if (newest)
        printf("  A restart takes save %" PRId64 " from %s.\n", newest, source);
    else
        printf("  Nothing can be restored from these directories.\n");
    *sound &= newest != 0;
    return TR_OK;
}

static tr_status show(sightings *found, scrutiny how, bool *sound, tr_error *err) {
    sort_folders(found);
    *sound = found->count > 0;
    if (found->count == 0) printf("No checkpoints were found; give a level's `dir`.\n");
    tr_status rc = TR_OK;
    for (size_t first = 0, end = 0; rc == TR_OK && first < found->count; first = end) {
        while (end < found->count &&
               found->items[end].folder.owner == found->items[first].folder.owner)
            end++;
        if (first > 0) printf("\n");
        rc = show_set(found, first, end, how, sound, err);
    }
    return rc;
}

int main(int argc, char **argv) {
    scrutiny how = {.checksums = argc > 1 && strcmp(argv[1], "verify") == 0};
    bool understood = how.checksums || (argc > 1 && strcmp(argv[1], "list") == 0);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return fputs(usage, stdout) == EOF;
        if (strcmp(argv[i], "--one-node") == 0)
            how.one_node = true;
        else if (argv[i][0] == '-')
            understood = false;
    }
    if (!understood) {
        (void)fputs(usage, stderr);
        return 2;
    }
    sightings found = {0};
    tr_error err;
    tr_status rc = TR_OK;
    bool named = false, sound = false;
    for (int i = 2; rc == TR_OK && i < argc; i++) {
        named |= argv[i][0] != '-';
        if (argv[i][0] != '-') rc = find_folders(argv[i], &found, &err);
    }
    if (!named) rc = find_folders(".", &found, &err);
    if (rc == TR_OK) rc = show(&found, how, &sound, &err);
    if (rc != TR_OK) (void)fprintf(stderr, "tailrace-checkpoint: %s\n", err.message);
    free(found.items);
    tr_arena_free(&found.arena);
    return rc != TR_OK || (how.checksums && !sound);
}
