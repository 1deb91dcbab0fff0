#include "state.h"

#include <search.h>

static int by_name(const void *a, const void *b) { return strcmp(a, b); }

void pio_name_add(void **names, void *item) { pio_need(tsearch(item, names, by_name)); }

void pio_name_remove(void **names, const void *item) { tdelete(item, names, by_name); }

void *pio_name_find(void *const *names, const char *name) {
    void *const *found = (void *const *)tfind(name, names, by_name);
    return found ? *found : NULL;
}

void pio_names_free(void *names, pio_table *table) {
    tdestroy(names, free);
    free((void *)table->items);
}
