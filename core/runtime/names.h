/* Everything that the application can name: data, metadata and events, in one table. */
#ifndef TR_RUNTIME_NAMES_H
#define TR_RUNTIME_NAMES_H

#include "base/pages.h"
#include "device/gpu.h"
#include "plan/map.h"
#include "strategy/strategy.h"

#include <tailrace/hook.h>

/* An evaluated type. Unreferenced ones are reused, so sizes may change without allocating. */
typedef struct tr_shape {
    struct tr_shape *next;
    int references;
    bool dense; /* No ghost cells or gaps in its outer array. */
    const tr_type *type;
    const tr_block_buffer *blocks; /* What the caller said of each block, or NULL. */
    tr_arena arena;
} tr_shape;

/* A buffer that the application has given away, kept while background writes use it. */
typedef struct tr_owned_buffer {
    int references;
    void *data;
    void (*deleter)(void *buffer, void *context);
    void *context;
} tr_owned_buffer;

typedef struct tr_shared_buffer {
    void *data;
    tr_shape *shape;
    tr_mode mode;
    bool borrowed; /* By tr_access(), with `mode` as asked there. */
    bool taken;    /* An access to it ended with PDI_reclaim(), which makes it the caller's. */
    bool exported; /* It will be released, and not changed before. */
    void (*deleter)(void *buffer, void *context);
    void *context;
    tr_owned_buffer *owned;
    void *old_cached; /* What it borrowed, once a new value has taken its place. */
} tr_shared_buffer;

/* A buffer in device memory, as the host sees it; see device.h. */
typedef struct tr_host_copy {
    const void *of; /* The address that was shared. */
    tr_gpu gpu;
    tr_gpu_rows rows;
    tr_pages pages;
    bool lent;            /* A hook may write to it. The next two count only then. */
    uint64_t digest;      /* Of what the GPU holds. */
    struct tr_name *next; /* In the handle's `lent_copies`. */
} tr_host_copy;

typedef struct tr_listener {
    struct tr_listener *next;
    tr_callback callback;     /* A hook's, with `context`; or */
    struct tr_action *action; /* a stream or checkpoint. */
    void *context;
    double *seconds; /* Its hook's total, or NULL. */
} tr_listener;

typedef struct tr_name {
    const char *text;
    uint32_t hash;
    const tr_symbol *symbol; /* NULL if it is not declared as data or metadata. */
    bool was_shared, was_raised;
    bool was_repeated;    /* It has been shared twice in one transaction. */
    uint64_t transaction; /* The last in which it was shared. */
    /* If it is one number: the handle's count of restores when a checkpoint last filled it, and
     * with what. */
    uint64_t restore;
    long double restored;
    tr_listener *listeners[TR_ON_EVENT + 1]; /* Hooks first. */

    tr_shared_buffer *shared; /* A stack. */
    int depth, capacity;
    tr_error *failure;       /* Of the last share, while its status is not TR_OK. */
    tr_host_copy *host_copy; /* Or NULL. */
    uint64_t variables[4];   /* Calls that are known to pass no temporary; see temporaries.c. */

    tr_shape *shapes;
    tr_shape
        *declared; /* As last evaluated, good while `stamp` is the sum of its reads' versions. */
    uint64_t stamp;

    uint64_t version; /* Metadata: counts the changes of the remembered value. */
    tr_shape *cached_shape;
    void *cached;
    size_t cached_capacity;

    tr_spans entries; /* Metadata that is an index map, run-length encoded. */
    int64_t entry_count;
    uint64_t encoded_version, encoded_firing;
    tr_map *maps[2]; /* By base. */
} tr_name;

typedef struct tr_registry {
    tr_name **table; /* Open addressing; at most half full. */
    size_t mask, count;
    tr_name *recent[64]; /* By the address of the caller's text. */
    tr_arena arena;
} tr_registry;

static inline uint32_t tr_name_hash(const char *text) {
    uint32_t hash = 0;
    while (*text) hash = hash * 33 + (unsigned char)*text++;
    return hash * UINT32_C(0x9E3779B1) >> 8;
}

static inline tr_name *tr_registry_probe(const tr_registry *names, const char *text,
                                         uint32_t hash) {
    for (size_t at = hash;; at++) {
        tr_name *name = names->table[at & names->mask];
        if (!name || (name->hash == hash && __builtin_strcmp(name->text, text) == 0)) return name;
    }
}

static inline tr_name *tr_registry_find(const tr_registry *names, const char *text) {
    return tr_registry_probe(names, text, tr_name_hash(text));
}

/* The same, and quicker when called again with text at the same address, as a time loop does. */
static inline tr_name *tr_registry_recall(tr_registry *names, const char *text) {
    tr_name **recent = &names->recent[(uintptr_t)text / 2 % TR_COUNT(names->recent)];
    if (!*recent || __builtin_strcmp((*recent)->text, text) != 0)
        *recent = tr_registry_find(names, text);
    return *recent;
}

/* Find or add. NULL when memory runs out. */
tr_name *tr_registry_add(tr_registry *names, const char *text);
bool tr_registry_open(tr_registry *names);
/* Frees what the names remember, but no buffer that is still shared. */
void tr_registry_close(tr_registry *names);

#endif
