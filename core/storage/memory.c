#include "storage/memory.h"

#include "base/arith.h"
#include "storage/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after `key` at the start of a line, or `otherwise`. */
static int64_t number_in(const char *folder, const char *name, const char *key, int64_t otherwise) {
    tr_path path;
    tr_error ignored;
    FILE *file = tr_path_printf(&path, &ignored, "%s/%s", folder, name) == TR_OK
                     ? fopen(path.text, "re")
                     : NULL;
    char line[128], *end = NULL;
    while (file && !end && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        int64_t number = strtoll(line + strlen(key), &end, 10);
        if (end > line + strlen(key)) otherwise = number;
    }
    if (file) (void)fclose(file);
    return otherwise;
}

/* In version 2 of control groups, each one above the process may have a limit. */
static int64_t left_in_hierarchy(tr_path *folder, size_t root_length) {
    int64_t least = INT64_MAX;
    for (char *slash = folder->text; slash; slash = strrchr(folder->text + root_length, '/')) {
        if (slash != folder->text) *slash = '\0';
        int64_t limit = number_in(folder->text, "memory.max", "", INT64_MAX);
        if (limit < INT64_MAX)
            least = tr_min(least, limit - number_in(folder->text, "memory.stat", "anon ", 0));
    }
    return least;
}

/* `line` is one of /proc/self/cgroup. */
static int64_t left_in_group(const char *root, char *line) {
    static const char version_1[] = ":memory:", mount[] = "/sys/fs/cgroup";
    tr_path folder;
    tr_error ignored;
    line[strcspn(line, "\n")] = '\0';
    if (strncmp(line, "0::", 3) == 0 &&
        tr_path_printf(&folder, &ignored, "%s%s%s", root, mount, line + 3) == TR_OK)
        return left_in_hierarchy(&folder, strlen(root) + strlen(mount));
    const char *group = strstr(line, version_1);
    if (!group || tr_path_printf(&folder, &ignored, "%s%s/memory%s", root, mount,
                                 group + strlen(version_1)) != TR_OK)
        return INT64_MAX;
    return number_in(folder.text, "memory.stat", "hierarchical_memory_limit ", INT64_MAX) -
           number_in(folder.text, "memory.stat", "total_rss ", 0);
}

int64_t tr_memory_available(const char *root) {
    int64_t kib = number_in(root, "proc/meminfo", "MemAvailable:", -1),
            least = kib < 0 ? INT64_MAX : kib * TR_KIB;
    tr_path line;
    tr_error ignored;
    FILE *groups = tr_path_printf(&line, &ignored, "%s/proc/self/cgroup", root) == TR_OK
                       ? fopen(line.text, "re")
                       : NULL;
    while (groups && fgets(line.text, sizeof line.text, groups))
        least = tr_min(least, left_in_group(root, line.text));
    if (groups) (void)fclose(groups);
    return least;
}
