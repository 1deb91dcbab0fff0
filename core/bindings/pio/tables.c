#include "state.h"

/* ParallelIO's first ids, so that one of the wrong kind is unlikely to pass. */
pio_table pio_systems = {.first_id = 1}, pio_files = {.first_id = 128},
          pio_decompositions = {.first_id = 512};

void *pio_need(void *memory) {
    if (memory) return memory;
    (void)fputs("[tailrace] error: out of memory; use fewer ranks on each node\n", stderr);
    tr_abort(1);
    abort();
}

void *pio_table_get(const pio_table *table, int id) {
    bool has = id >= table->first_id && id - table->first_id < table->count;
    return has ? table->items[id - table->first_id] : NULL;
}

void pio_table_set(pio_table *table, int id, void *item) {
    for (; table->count <= id - table->first_id; table->items[table->count++] = NULL)
        if ((table->count & (table->count - 1)) == 0)
            table->items = (void **)pio_need(
                realloc((void *)table->items, (2 * (size_t)table->count + 1) * sizeof(void *)));
    table->items[id - table->first_id] = item;
}

int pio_table_add(pio_table *table, void *item) {
    int id = table->first_id + table->count;
    pio_table_set(table, id, item);
    return id;
}
