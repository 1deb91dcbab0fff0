/* `select` and `coarsen`: the part of a global array that a transfer moves. */
#include "base/type.h"
#include "strategy/compiler.h"

void tr_compile_subset(tr_compiler *c, const tr_node *node, bool fortran, tr_transfer *transfer) {
    const tr_node *select = tr_node_get(node, "select");
    transfer->select_start = tr_compile_dims(c, tr_node_get(select, "start"), fortran);
    transfer->select_size = tr_compile_dims(c, tr_node_get(select, "size"), fortran);
    transfer->select_stride = tr_compile_dims(c, tr_node_get(select, "stride"), fortran);
    transfer->coarsen = tr_compile_dims(c, tr_node_get(node, "coarsen"), fortran);
    transfer->selects = transfer->select_start.ndims || transfer->select_size.ndims ||
                        transfer->select_stride.ndims;
}

typedef struct checker {
    tr_compiler *c;
    const tr_stream_spec *stream;
    const tr_node *node;
    int ndims; /* Of the variable, or -1. */
} checker;

static void check_list(const checker *k, const char *key, tr_dims dims, int64_t least) {
    const tr_node *at = tr_node_near(k->node, key);
    if (dims.ndims && k->ndims >= 0 && dims.ndims != k->ndims)
        tr_error_at(k->c, at, "rank-mismatch",
                    "`%s` has %d values and the global array has %d dimensions; give one for each",
                    key, dims.ndims, k->ndims);
    for (int d = 0; d < dims.ndims; d++) {
        int64_t value;
        if (tr_constant(dims.at[d], &value) && value < least)
            tr_error_at(k->c, at, "bad-value", "the values of `%s` must be at least %d", key,
                        (int)least);
        if (k->stream->ranks == TR_RANKS_WORLD && tr_expr_reads(dims.at[d]) & TR_READS_RANK)
            tr_error_at(k->c, at, "rank-dependent",
                        "`%s` counts in the global array, so it is the same on all ranks; for a "
                        "part of each rank's own array use `memory`",
                        key);
    }
}

static void conflict(const checker *k, bool found, const char *key, const char *message) {
    if (found && tr_node_get(k->node, key))
        tr_error_at(k->c, tr_node_near(k->node, key), "conflict", "%s", message);
}

static void check_transfer(checker *k, const tr_transfer *t, const tr_symbol *symbol) {
    bool blocks = symbol->global.kind == TR_GLOBAL_BLOCKS, reading = k->stream->reading;
    k->ndims = k->stream->ranks == TR_RANKS_SELF && !blocks ? tr_type_spec_ndims(symbol->type)
                                                            : tr_file_ndims(symbol);
    tr_kind kind = tr_type_spec_element(symbol->type);
    if (kind == TR_POINTER && !blocks) k->ndims = -1;
    check_list(k, "select.start", t->select_start, 0);
    check_list(k, "select.size", t->select_size, 0);
    check_list(k, "select.stride", t->select_stride, 1);
    check_list(k, "coarsen", t->coarsen, 1);
    conflict(k, blocks, "memory", "`memory` is for one array; take a part of blocks with `select`");
    conflict(k, blocks, "into", "`starts` already places the blocks; remove `into`");
    conflict(k, blocks, "attribute", "blocks cannot be an attribute; write them as a variable");
    conflict(k, t->size_of, "select", "`size_of` gives the whole shape; remove `select`");
    conflict(k, reading, "coarsen", "`coarsen` is for writing; read a part with `select`");
    conflict(k, t->coarsen.ndims, "into",
             "a coarsened array cannot be placed; remove `into`, and store it under its own name");
    conflict(k, reading && t->selects, "into",
             "`select` already says which part is read; remove one of the two");
    if (t->coarsen.ndims && symbol->type && kind != TR_POINTER && !tr_kind_is_integer_or_real(kind))
        tr_error_at(k->c, tr_node_near(k->node, "coarsen"), "bad-type",
                    "only integers and real numbers have a mean, and '%s' is a %s; use "
                    "`select.stride`",
                    symbol->name, tr_kind_name(kind));
}

void tr_check_subsets(tr_compiler *c, tr_stream_spec *stream, const tr_list *transfers) {
    for (size_t i = 0; i < stream->transfer_count; i++) {
        const tr_transfer *t = &stream->transfers[i];
        const tr_symbol *symbol = &c->strategy->symbols[t->slot];
        check_transfer(&(checker){c, stream, transfers->items[i], -1}, t, symbol);
        stream->derives |=
            !stream->reading &&
            (t->coarsen.ndims || (t->selects && symbol->global.kind == TR_GLOBAL_CONCATENATE));
    }
}
