/* Which metadata says how many rows of a concatenated variable a rank has. It is a factor of the
 * variable's first size, so that dealing its sum to other ranks keeps the number of rows. */
#include "runtime/checkpoint.h"

#include "base/type.h"
#include "strategy/expr_tree.h"
#include "strategy/type_spec.h"

enum { MOST_FACTORS = 4 };

typedef struct product {
    size_t count;
    const tr_expr *factors[MOST_FACTORS]; /* Those that are not constants. */
} product;

static bool factorise(const tr_expr *expr, product *p) {
    if (expr->op == TR_OP_MULTIPLY) return factorise(expr->left, p) && factorise(expr->right, p);
    if (tr_expr_reads(expr) == 0) return true;
    bool is_element = expr->op == TR_OP_INDEX && expr->left->op == TR_OP_SYMBOL &&
                      expr->right->op == TR_OP_INTEGER;
    if (p->count == MOST_FACTORS || !(is_element || expr->op == TR_OP_SYMBOL)) return false;
    p->factors[p->count++] = expr;
    return true;
}

static product rows_of(const tr_symbol *symbol) {
    const tr_type_spec *type = symbol->type;
    product p = {0};
    if (symbol->global.kind != TR_GLOBAL_CONCATENATE || !type || type->kind != TR_ARRAY) return p;
    const tr_dims *sizes = type->subsize.ndims ? &type->subsize : &type->size;
    return sizes->ndims && factorise(sizes->at[0], &p) ? p : (product){0};
}

tr_status tr_checkpoint_row_counts(tr_io *io, const tr_checkpoint_spec *spec,
                                   tr_checkpoint_set_config *config, tr_error *err) {
    const tr_symbol *symbols = io->strategy->symbols;
    size_t variables = tr_setting_at(spec->settings, "data")->count;
    tr_row_count *counts = TR_NEW(&io->arena, tr_row_count, MOST_FACTORS * variables);
    if (!counts) return tr_fail_memory(err);
    config->row_counts = counts;
    for (size_t i = 0; i < variables; i++) {
        product p = rows_of(&symbols[spec->transfers[i].slot]);
        for (size_t k = 0; k < p.count; k++) {
            const tr_expr *factor = p.factors[k];
            const tr_symbol *symbol = &symbols[tr_expr_reference(factor)];
            bool is_own =
                symbol->global.kind == TR_GLOBAL_NONE || symbol->global.kind == TR_GLOBAL_PER_RANK;
            if (is_own && tr_kind_is_integer(tr_type_spec_element(symbol->type)))
                counts[config->row_count_count++] = (tr_row_count){
                    symbol->name, factor->op == TR_OP_INDEX ? factor->right->integer : 0,
                    p.count > 1};
        }
    }
    return TR_OK;
}
