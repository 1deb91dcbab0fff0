/* What a type's nodes tell of its dimensions and elements. Faults are left to the compiler. */
#include "strategy/pdi/translate.h"
#include "strategy/type_spec.h"

#include <stdlib.h>
#include <string.h>

static const tr_node *name_of(const tr_node *type) {
    return type && type->kind == TR_NODE_MAP ? tr_node_get(type, "type") : type;
}

static tr_node *definition_of(const pdi_translation *t, tr_node *type) {
    for (int depth = 0; name_of(type) && depth < TR_MAX_NESTING; depth++) {
        tr_node *named = tr_names_find(&t->types, name_of(type)->text);
        if (!named) return type;
        type = named;
    }
    return NULL;
}

static void add_all(tr_compiler *c, tr_node *list, tr_node *items) {
    for (size_t i = 0; i < tr_node_count(items); i++) pdi_append(c, list, tr_node_item(items, i));
}

pdi_shape pdi_shape_of(const pdi_translation *t, tr_node *type) {
    tr_compiler *c = t->c;
    pdi_shape shape = {.ndims = -1};
    shape.definition = type = definition_of(t, type);
    if (!type) return shape;
    shape.sizes = pdi_list(c, type);
    shape.subsizes = pdi_list(c, type);
    for (int depth = 0; type && depth < TR_MAX_NESTING; depth++) {
        const char *name = name_of(type)->text;
        bool array = strcmp(name, "array") == 0;
        if (array) {
            tr_node *size = tr_node_get(type, "size"), *subsize = tr_node_get(type, "subsize");
            add_all(c, shape.sizes, size);
            add_all(c, shape.subsizes, subsize ? subsize : size);
        }
        if (array || strcmp(name, "pointer") == 0) {
            type = definition_of(t, tr_node_get(type, "subtype"));
            continue;
        }
        if (tr_node_is_empty(name_of(type)) || strcmp(name, "any") == 0) break;
        const tr_node *kind = tr_node_get(type, "kind");
        const tr_type *scalar = tr_type_named(name, kind ? strtoll(kind->text, NULL, 10) : 0);
        shape.ndims = (int)shape.sizes->count;
        shape.element_definition = type;
        shape.kind = scalar ? scalar->kind : TR_OPAQUE;
        if (shape.kind != TR_OPAQUE)
            shape.element = pdi_text(c, type, "%s", tr_kind_name(shape.kind));
        break;
    }
    return shape;
}

pdi_shape pdi_shape_of_name(const pdi_translation *t, const char *name) {
    const char *source = tr_names_find(&t->sources, name);
    return pdi_shape_of(t, tr_names_find(&t->symbols, source ? source : name));
}

void pdi_declare(pdi_translation *t, tr_node *name) {
    if (name->kind != TR_NODE_SCALAR || tr_names_find(&t->symbols, name->text)) return;
    tr_node *any = pdi_text(t->c, name, "any");
    tr_names_add(t->c, &t->symbols, name->text, any);
    pdi_put_key(t->c, t->data, name, any);
}

void pdi_declare_metadata(pdi_translation *t, const char *name, tr_node *type) {
    if (!tr_names_add(t->c, &t->symbols, name, type)) pdi_put(t->c, t->metadata, name, type);
}
