/* How a stream's keys combine with each other, with its variables and with its backend. */
#include "base/type.h"
#include "strategy/compiler.h"
#include "strategy/expr_tree.h"
#include "strategy/type_spec.h"

#include <string.h>

enum { MAX_DEFLATE_LEVEL = 9, MAX_POOL_LENGTH = 15 };

typedef struct checker {
    tr_compiler *c;
    const tr_node *node;
    const tr_stream_spec *stream;
    bool split, updating;
    bool sound; /* No error so far, so the backend's check() can trust the settings. */
    tr_names stored_names;
} checker;

static bool given(const checker *k, const char *path) {
    return tr_setting_at(k->stream->settings, path)->given;
}

static bool is(const checker *k, const char *path, const char *word) {
    return tr_setting_is(k->stream->settings, path, word);
}

static void conflict(const checker *k, bool found, const tr_node *node, const char *key,
                     const char *message) {
    if (found) tr_error_at(k->c, tr_node_near(node, key), "conflict", "%s", message);
}

static void no_effect(const checker *k, const tr_node *node, const char *key, const char *when) {
    if (tr_node_get(node, key))
        tr_warning_at(k->c, tr_node_near(node, key), "no-effect",
                      "`%s` has no effect %s; remove it", key, when);
}

static void same_on_all_ranks(const checker *k, const tr_expr *expr, const tr_node *node,
                              const char *key, const char *what) {
    if (k->stream->ranks != TR_RANKS_WORLD || !(tr_expr_reads(expr) & TR_READS_RANK)) return;
    tr_error_at(k->c, tr_node_near(node, key), "rank-dependent",
                "%s differs between ranks, but stream '%s' has one file for them all; use "
                "`communicator: self` for separate files, or `files: per_rank` for one dataset in "
                "parts, without the rank in it",
                what, k->stream->name);
}

void tr_check_servers(tr_compiler *c, const tr_node *node, const tr_setting *settings) {
    if (tr_setting_is(settings, "async", "server") &&
        !tr_setting_at(c->strategy->settings, "servers")->given)
        tr_error_at(c, tr_node_near(node, "async"), "conflict",
                    "`async: server` needs server ranks; add `servers: {per_node: 1}` at the top "
                    "level, or use `async: thread`");
}

static void check_read_attributes(const checker *k, const tr_node *node,
                                  const tr_setting *attributes) {
    for (size_t i = 0; k->stream->reading && i < attributes->count; i++) {
        const tr_expr *value = attributes->items[i].expr;
        if (value && tr_expr_reference(value) < 0)
            tr_error_at(k->c, tr_node_get(node, "attributes")->items[i], "bad-value",
                        "an attribute is read into a variable; name one, as in $name");
    }
}

static void check_compress(const checker *k, const tr_node *node, const tr_setting *compress) {
    const tr_plugin_info *backend = k->stream->backend;
    const tr_node *at = tr_node_near(node, "compress");
    bool zstd = tr_setting_is(compress, "codec", "zstd");
    if (!zstd && tr_setting_at(compress, "level")->integer > MAX_DEFLATE_LEVEL)
        tr_error_at(k->c, tr_node_near(node, "compress.level"), "bad-value",
                    "deflate has levels 1 to 9; use one of them, or `codec: zstd`");
    if (backend && !tr_setting_is(compress, "codec", "none"))
        tr_require_ability(k->c, at, backend, zstd ? TR_CAN_ZSTD : TR_CAN_DEFLATE,
                           zstd ? "compress with zstd" : "compress with deflate");
    if (tr_setting_at(compress, "checksum")->integer)
        conflict(k, k->split || (backend && strcmp(backend->name, "hdf5") != 0), node, "compress",
                 "checksums need one HDF5 file; remove `checksum`");
    else if (tr_setting_is(compress, "codec", "none"))
        conflict(k, k->split || (backend && !(backend->traits & TR_OMITS_CHUNKS)), node, "compress",
                 "chunks without a codec need one HDF5 or netCDF-4 file, or Zarr; remove them");
    conflict(
        k,
        backend && backend->traits & TR_KEEPS_SHARDS && tr_setting_at(compress, "shuffle")->given &&
            tr_setting_at(compress, "shuffle")->integer,
        node, "compress.shuffle", "Zarr's zstd and gzip codecs do not shuffle; remove `shuffle`");
    tr_dims chunk =
        tr_compile_dims(k->c, tr_node_get(tr_node_get(node, "compress"), "chunk"), false);
    for (int d = 0; d < chunk.ndims; d++) {
        int64_t size;
        same_on_all_ranks(k, chunk.at[d], node, "compress.chunk", "the chunk");
        if (tr_constant(chunk.at[d], &size) && size < 1)
            tr_error_at(k->c, tr_node_near(node, "compress.chunk"), "bad-value",
                        "a chunk's sizes must be at least 1");
    }
}

static void check_ndims(const checker *k, const tr_node *node, const char *key, int count,
                        int ndims, const char *whose) {
    if (count && ndims >= 0 && count != ndims)
        tr_error_at(k->c, tr_node_near(node, key), "rank-mismatch",
                    "`%s` has %d values and %s has %d dimensions; give one for each", key, count,
                    whose, ndims);
}

/* Its name decides at run time whether it applies, so what would not suit it is no fault yet. */
static bool is_matched(const tr_transfer *transfer) {
    return tr_setting_at(transfer->settings, "matches")->given ||
           tr_setting_at(transfer->settings, "unless_matches")->given;
}

static void check_selections(const checker *k, const tr_node *node, const tr_transfer *transfer,
                             const tr_symbol *symbol) {
    bool mapped = symbol->global.kind == TR_GLOBAL_MAP;
    int ndims = tr_type_spec_ndims(symbol->type);
    if (symbol->global.kind == TR_GLOBAL_BLOCKS) return;
    check_ndims(k, node, "memory.start", transfer->memory_start.ndims, ndims, "the array");
    check_ndims(k, node, "memory.size", transfer->memory_size.ndims, ndims, "the array");
    conflict(k, mapped && tr_node_get(node, "memory"), node, "memory",
             "an index map places every element; remove `memory`, and skip elements in the map");
    if (!transfer->into) return;
    ndims = transfer->into_shape.ndims ? transfer->into_shape.ndims : transfer->into_start.ndims;
    if (!ndims || is_matched(transfer)) ndims = -1;
    check_ndims(k, node, "into.start", transfer->into_start.ndims, ndims, "the dataset");
    check_ndims(k, node, "into.size", transfer->into_size.ndims, ndims, "the dataset");
    for (int d = 0; d < transfer->into_shape.ndims; d++)
        same_on_all_ranks(k, transfer->into_shape.at[d], node, "into.shape", "the shape");
    if (!k->stream->reading && !is_matched(transfer) &&
        !tr_node_get(tr_node_get(node, "into"), "shape"))
        tr_error_at(k->c, tr_node_near(node, "into"), "missing-key",
                    "`shape` is missing; add it, to give the size of the whole dataset");
    const tr_plugin_info *backend = k->stream->backend;
    conflict(k,
             tr_setting_at(transfer->settings, "into.grows")->integer && backend &&
                 (k->stream->reading || strcmp(backend->name, "netcdf") != 0),
             node, "into.grows",
             "only the netcdf backend writes unlimited dimensions; use `append`");
    conflict(k, mapped, node, "into",
             "an index map already places the elements; remove `into`, and shift the map");
    conflict(k, k->stream->append, node, "into",
             "`append` already places each record; remove it or `into`");
    conflict(k, k->split, node, "into", "`into` needs one file; remove it, or use `files: shared`");
    conflict(k, transfer->compress && is(k, "path", "direct"), node, "into",
             "only the library can write part of a compressed dataset; use `path: auto`");
}

/* The variable's bytes in the file, or -1 if they are known only at run time. */
static int64_t stored_bytes(const checker *k, const tr_transfer *transfer,
                            const tr_symbol *symbol) {
    if (transfer->selects || transfer->coarsen.ndims || symbol->global.kind == TR_GLOBAL_BLOCKS)
        return -1;
    const tr_type_spec *element = symbol->type;
    while (element && element->kind == TR_ARRAY) element = element->element;
    if (!element || !element->fixed) return -1;
    int64_t bytes = (transfer->stored ? tr_scalar_type(transfer->stored) : element->fixed)->bytes;
    bool alone = k->stream->ranks == TR_RANKS_SELF;
    tr_dims shape = transfer->into ? transfer->into_shape
                    : alone        ? (tr_dims){0}
                                   : symbol->global.size;
    for (int d = 0; d < shape.ndims; d++) {
        int64_t size;
        if (!tr_constant(shape.at[d], &size) || __builtin_mul_overflow(bytes, size, &bytes))
            return -1;
    }
    if (shape.ndims) return bytes < 0 ? -1 : bytes;
    const tr_type *type = symbol->type->fixed;
    if (!type || transfer->memory_size.ndims || (symbol->global.kind && !alone)) return -1;
    for (int d = 0; type->kind == TR_ARRAY && d < type->count; d++)
        if (__builtin_mul_overflow(bytes, type->axes[d].subsize, &bytes)) return -1;
    return bytes;
}

static void check_patterns(const checker *k, const tr_node *node, const char *key) {
    tr_node *patterns = tr_node_get(node, key);
    for (size_t i = 0; i < tr_node_count(patterns); i++) {
        const tr_node *pattern = tr_node_item(patterns, i);
        bool matched;
        tr_error err;
        tr_count_nodes(k->c, pattern, TR_PATTERN_WEIGHT);
        if (tr_pattern_match(pattern->text, "", &matched, &err) != TR_OK)
            tr_error_at(k->c, pattern, "bad-value", "%s", err.message);
    }
}

static void check_attribute(const checker *k, const tr_node *node, const tr_transfer *transfer) {
    same_on_all_ranks(k, transfer->attribute, node, "attribute", "the attribute's name");
    for (size_t i = 0; i < node->count; i++) {
        const char *key = node->keys[i]->text;
        conflict(k, strcmp(key, "attribute") != 0 && strcmp(key, "when") != 0, node, key,
                 "only `when` goes with `attribute`; remove this key");
    }
}

static void check_written(checker *k, const tr_node *node, const tr_transfer *transfer,
                          const tr_symbol *symbol) {
    const char *name = tr_stored_name(k->c->strategy, transfer);
    /* A mesh keeps its levels, and its point and cell data, apart. */
    const char *key = TR_TEXT(k->c, "%d %d %s", transfer->level, (int)transfer->association,
                              name + (*name == '/'));
    const tr_transfer *first =
        *name ? tr_names_add(k->c, &k->stored_names, key, (void *)transfer) : NULL;
    bool joins = first && first->into && transfer->into;
    conflict(k, joins && k->stream->backend && k->stream->backend->traits & TR_KEEPS_SHARDS, node,
             "into", "a shard is written at once, so a variable takes one transfer; use hdf5");
    if (first && !joins && !(first->when && transfer->when) && !is_matched(transfer))
        tr_error_at(k->c, tr_node_near(node, "as"), "duplicate-variable",
                    "'%s' is also written by line %d; give one another name with `as`", name,
                    first->where.line);
    conflict(k, transfer->size_of, node, "size_of", "`size_of` reads; move it to a `read` stream");
    if (transfer->compress && tr_node_get(node, "compress")) {
        check_compress(k, node, transfer->compress);
        bool is_own = k->stream->ranks == TR_RANKS_SELF && symbol->global.kind != TR_GLOBAL_BLOCKS;
        int ndims = is_own ? tr_type_spec_ndims(symbol->type) : tr_file_ndims(symbol);
        if (transfer->into) ndims = transfer->into_shape.ndims;
        check_ndims(k, node, "compress.chunk",
                    (int)tr_setting_at(transfer->compress, "chunk")->count,
                    is_matched(transfer) ? -1 : ndims, "the variable");
    }
    const tr_plugin_info *backend = k->stream->backend;
    tr_kind kind = transfer->stored ? transfer->stored : tr_type_spec_element(symbol->type);
    tr_error err;
    if (k->sound && backend && backend->check && kind != TR_OPAQUE &&
        backend->check(k->stream->settings, name, kind, stored_bytes(k, transfer, symbol), &err) !=
            TR_OK)
        tr_error_at(k->c, node, "unsupported", "%s", err.message);
}

static void check_types(const checker *k, const tr_node *node, const tr_transfer *transfer,
                        const tr_symbol *symbol) {
    if (!symbol->type) return;
    tr_kind kind = tr_type_spec_element(symbol->type);
    if (kind == TR_OPAQUE)
        tr_error_at(k->c, node, "bad-type",
                    "'%s' is a handle, which cannot be stored; leave it out", symbol->name);
    else if (transfer->stored &&
             (kind == TR_STRING || kind == TR_RECORD ||
              (tr_kind_is_complex(kind) && !tr_kind_is_complex(transfer->stored))))
        tr_error_at(k->c, tr_node_near(node, "type"), "bad-type",
                    "a %s cannot be converted to %s; remove `type`", tr_kind_name(kind),
                    tr_kind_name(transfer->stored));
    if (transfer->size_of && !tr_kind_is_integer(kind))
        tr_error_at(k->c, tr_node_near(node, "size_of"), "bad-type",
                    "`size_of` gives integers; declare '%s' as one, or as an array of them",
                    symbol->name);
}

static void check_transfer(checker *k, const tr_node *node, const tr_transfer *transfer) {
    const tr_declaration *declared = &k->c->declarations[transfer->slot];
    const tr_symbol *symbol = declared->symbol;
    same_on_all_ranks(k, transfer->as, node, "as", "the variable's name");
    same_on_all_ranks(k, transfer->size_of, node, "size_of", "the variable's name");
    same_on_all_ranks(k, transfer->when, node, "when", "the condition");
    for (int d = 0; d < symbol->global.size.ndims; d++)
        same_on_all_ranks(k, symbol->global.size.at[d], declared->node, "global.size",
                          "the global size");
    if (!is_matched(transfer)) check_types(k, node, transfer, symbol);
    if (transfer->attribute) {
        check_attribute(k, node, transfer);
        return;
    }
    check_patterns(k, node, "matches");
    check_patterns(k, node, "unless_matches");
    check_selections(k, node, transfer, symbol);
    check_read_attributes(k, node, transfer->attributes);
    if (!k->stream->reading) {
        if (!k->updating) no_effect(k, node, "exists", "unless the stream has `exists: update`");
        check_written(k, node, transfer, symbol);
        return;
    }
    no_effect(k, node, "compress", "on reading");
    no_effect(k, node, "type", "on reading");
    no_effect(k, node, "exists", "on reading");
}

static bool looks_at_file(const checker *k) {
    bool looks =
        is(k, "exists", "skip") || is(k, "exists", "renew") || is(k, "warn_if_exists", "true");
    for (size_t i = 0; i < k->stream->transfer_count; i++) {
        const tr_setting *settings = k->stream->transfers[i].settings;
        looks |= tr_setting_at(settings, "exists")->given ||
                 tr_setting_at(settings, "warn_if_exists")->integer;
    }
    return looks;
}

static void check_direction(const checker *k) {
    static const char *const for_writing[] = {"exists", "compress", "layout", "durable", "files"};
    const tr_stream_spec *stream = k->stream;
    const tr_node *node = k->node;
    if (stream->reading) {
        conflict(k, stream->append && !stream->period.unit, node, "append",
                 "`append` is for writing; choose what to read with `record`");
        conflict(k, is(k, "async", "thread") || is(k, "async", "server"), node, "async",
                 "a read must finish before the call returns; remove `async`");
        for (size_t i = 0; i < TR_COUNT(for_writing); i++)
            no_effect(k, node, for_writing[i], "on reading");
        return;
    }
    conflict(k, given(k, "record"), node, "record",
             "`record` is for reading; add records with `append`");
    conflict(
        k, stream->append && k->updating, node, "exists",
        "`exists: update` overwrites in place and `append` adds records; use `exists: extend`");
    conflict(k, k->split && k->updating, node, "files",
             "`exists: update` needs one file; remove it, or use `files: shared`");
    conflict(k, stream->append && is(k, "exists", "skip"), node, "exists",
             "`exists: skip` would keep only the first record; use `exists: extend` or `error`");
    tr_check_servers(k->c, node, stream->settings);
    conflict(
        k, is(k, "async", "server") && looks_at_file(k), node, "async",
        "a policy that skips, renews or warns must see the file as it is; use `async: thread`");
    const tr_setting *compress = tr_setting_at(stream->settings, "compress");
    if (compress->integer && (!is(k, "compress.codec", "none") || given(k, "compress.chunk") ||
                              is(k, "compress.checksum", "true")))
        check_compress(k, node, compress);
}

static void check_effects(const checker *k) {
    static const char *const for_rearranging[] = {"io_ranks", "stride", "max_pending"};
    const tr_plugin_info *backend = k->stream->backend;
    if (is(k, "path", "library"))
        no_effect(k, k->node, "transport", "with `path: library`");
    else if (backend && !(backend->abilities & TR_CAN_DIRECT))
        no_effect(k, k->node, "transport", "with a backend that has no direct path");
    if (k->stream->ranks == TR_RANKS_SELF) {
        no_effect(k, k->node, "rearrange", "when each rank works alone");
        if (k->split) no_effect(k, k->node, "files", "when each rank works alone");
    }
    for (size_t i = 0; is(k, "rearrange.method", "none") && i < TR_COUNT(for_rearranging); i++)
        no_effect(k, tr_node_get(k->node, "rearrange"), for_rearranging[i], "with `method: none`");
}

static void require(const checker *k, bool wanted, const char *key, unsigned ability,
                    const char *what) {
    if (wanted)
        tr_require_ability(k->c, tr_node_near(k->node, key), k->stream->backend, ability, what);
}

static void check_backend(checker *k) {
    const tr_stream_spec *stream = k->stream;
    bool writing = !stream->reading;
    require(k, stream->reading, "read", TR_CAN_READ, "read");
    require(k, writing && stream->append, "append", TR_CAN_APPEND, "append");
    require(k, k->updating || (writing && !stream->append && is(k, "exists", "extend")), "exists",
            TR_CAN_UPDATE, "change an existing file");
    require(k, k->split, "files", TR_CAN_SPLIT, "split a dataset over files");
    require(k, is(k, "path", "direct"), "path", TR_CAN_DIRECT, "use the direct path");
    tr_error err;
    if (!k->sound || !stream->backend->check ||
        stream->backend->check(stream->settings, NULL, TR_OPAQUE, -1, &err) == TR_OK)
        return;
    tr_error_at(k->c, tr_node_near(k->node, "options"), "unsupported", "%s", err.message);
    k->sound = false;
}

/* Whether a setting, or one below it, was refused. */
static bool is_refused(const tr_setting *setting) {
    for (size_t i = 0; i < setting->count; i++)
        if (is_refused(&setting->items[i])) return true;
    return setting->given && setting->option->type < TR_OPT_VALUE && !setting->text;
}

void tr_check_stream(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                     const tr_list *transfers) {
    const tr_setting *settings = stream->settings;
    checker k = {.c = c, .node = node, .stream = stream, .sound = !is_refused(settings)};
    k.split =
        !stream->reading && tr_setting_at(settings, "files")->text && !is(&k, "files", "shared");
    k.updating = !stream->reading && (is(&k, "exists", "update") || is(&k, "exists", "renew"));
    same_on_all_ranks(&k, stream->file, node, "file", "the file's name");
    same_on_all_ranks(&k, stream->when, node, "when", "the condition");
    same_on_all_ranks(&k, stream->record, node, "record", "the record");
    const char *pool = tr_setting_at(settings, "layout.pool")->text;
    if (pool && strlen(pool) > MAX_POOL_LENGTH)
        tr_error_at(c, tr_node_near(node, "layout.pool"), "bad-value",
                    "a Lustre pool's name has at most 15 characters; see `lfs pool_list`");
    if (is(&k, "file", ""))
        tr_error_at(c, tr_node_near(node, "file"), "bad-value", "`file` is empty; give a path");
    check_direction(&k);
    check_effects(&k);
    check_read_attributes(&k, node, tr_setting_at(settings, "attributes"));
    if (stream->backend) check_backend(&k);
    for (size_t i = 0; i < stream->transfer_count; i++)
        check_transfer(&k, transfers->items[i], &stream->transfers[i]);
}
