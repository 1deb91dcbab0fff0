/* Checking YAML against option tables. */
#include "strategy/compiler.h"
#include "strategy/literals.h"
#include "strategy/type_spec.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* The sections around the one being read, to tell where a misplaced key belongs. */
typedef struct enclosing {
    const tr_option *option;
    const struct enclosing *outer;
} enclosing;

static void read_setting(tr_compiler *c, const tr_option *option, tr_node *node,
                         tr_setting *setting, const enclosing *outer);

const tr_option *tr_find_field(const tr_option *fields, const char *key) {
    for (; fields && fields->key; fields++)
        if (strcmp(fields->key, key) == 0) return fields;
    return NULL;
}

tr_setting *tr_edit_setting(tr_setting *section, const char *key) {
    const tr_option *fields = section->option->fields;
    return (tr_setting *)&section->items[tr_find_field(fields, key) - fields];
}

static const char *misplaced(tr_compiler *c, const char *key, const tr_option *fields,
                             const enclosing *outer) {
    for (int levels = 1; outer; outer = outer->outer, levels++) {
        if (!tr_find_field(outer->option->fields, key)) continue;
        return levels == 1 ? "it belongs one level up: indent it less"
                           : "it belongs further up: indent it less";
    }
    for (; fields && fields->key; fields++)
        if (tr_find_field(fields->fields, key))
            return TR_TEXT(c, "it belongs one level down, under `%s`", fields->key);
    return NULL;
}

static bool is_lossy_checkpoint(const tr_node *key) {
    const tr_node *section = key;
    while (section->parent && section->parent->parent) section = section->parent;
    return strcmp(key->text, "precision") == 0 && section->key &&
           strcmp(section->key, "checkpoints") == 0;
}

static void unknown_key(tr_compiler *c, const tr_node *key, const tr_option *fields,
                        const tr_option *more_fields, const enclosing *outer) {
    tr_guess guess = {.word = key->text};
    tr_list known = {0};
    const tr_option *tables[] = {fields, more_fields};
    for (size_t i = 0; i < TR_COUNT(tables); i++) {
        for (const tr_option *field = tables[i]; field && field->key; field++) {
            tr_guess_offer(&guess, field->key);
            tr_list_add(c, &known, (void *)field->key);
        }
    }
    tr_list_add(c, &known, NULL);
    const char *remedy =
        is_lossy_checkpoint(key)
            ? "a restart needs every bit, so checkpoints are not rounded; use it in a stream"
            : misplaced(c, key->text, fields, outer);
    if (!remedy) remedy = misplaced(c, key->text, more_fields, NULL);
    if (remedy && guess.distance > 1) guess.best = NULL;

    if (!remedy && strchr(key->text, ':')) remedy = "put a space after the colon";
    if (!remedy && known.count == 1) remedy = "nothing can be set here, so remove it";
    if (!remedy) remedy = TR_TEXT(c, "use %s", tr_join(c, (const char *const *)known.items));
    tr_unknown(c, key, "unknown-key", "key", &guess, remedy);
}

void tr_unknown_key(tr_compiler *c, const tr_node *key, const tr_option *fields,
                    const tr_option *more_fields) {
    unknown_key(c, key, fields, more_fields, NULL);
}

static bool choose(const tr_option *option, tr_setting *setting) {
    bool truth = true;
    bool is_false = tr_parse_bool(setting->text, &truth) && !truth;
    for (int i = 0; option->choices && option->choices[i]; i++) {
        const char *choice = option->choices[i];
        /* YAML 1.1 tools rewrite `off` as `false`. */
        if (strcasecmp(choice, setting->text) != 0 && !(is_false && strcmp(choice, "off") == 0))
            continue;
        setting->text = choice;
        setting->integer = i;
        setting->chosen = true;
        return true;
    }
    return false;
}

static bool refuse_value(tr_compiler *c, const tr_option *option, const tr_node *node,
                         const char *wanted) {
    tr_guess guess = {.word = node->text};
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        tr_guess_offer(&guess, option->choices[i]);
    const char *choices = option->choices ? tr_join(c, option->choices) : "";
    tr_unknown(c, node, "bad-value", "value", &guess,
               TR_TEXT(c, "use %s%s%s", wanted, *wanted && *choices ? ", or " : "", choices));
    return false;
}

static bool check_range(tr_compiler *c, const tr_option *option, const tr_node *node,
                        int64_t value) {
    if (!(option->flags & TR_OPT_RANGE) || (value >= option->minimum && value <= option->maximum))
        return true;
    bool low = value < option->minimum;
    tr_error_at(c, node, "bad-value", "%s is out of range; use at %s %" PRId64 "%s", node->text,
                low ? "least" : "most", low ? option->minimum : option->maximum,
                option->type == TR_OPT_BYTES ? " bytes" : "");
    return false;
}

static bool read_type_name(tr_compiler *c, const tr_node *node, tr_setting *setting) {
    const tr_type *type = tr_type_named(node->text, 0);
    if (type && type->kind != TR_OPAQUE) {
        setting->integer = type->kind;
        return true;
    }
    tr_guess guess = {.word = node->text};
    for (const tr_type_name *entry = tr_type_names; entry->name; entry++)
        if (entry->kind != TR_OPAQUE) tr_guess_offer(&guess, entry->name);
    tr_unknown(c, node, "unknown-type", "scalar type", &guess, "use one such as float or int32");
    return false;
}

static bool read_scalar(tr_compiler *c, const tr_option *option, tr_node *node,
                        tr_setting *setting) {
    const char *text = setting->text = node->text;
    tr_literal number;
    bool truth;
    if (choose(option, setting)) return true;
    switch (option->type) {
    case TR_OPT_BOOL:
        if (!tr_parse_bool(text, &truth)) return refuse_value(c, option, node, "true or false");
        setting->integer = truth;
        setting->text = truth ? "true" : "false";
        return true;
    case TR_OPT_INTEGER:
        if (!*text || text[tr_scan_number(text, 10, &number)] || number.is_real || number.overflows)
            return refuse_value(c, option, node, "a whole number");
        setting->integer = number.integer;
        return check_range(c, option, node, number.integer);
    case TR_OPT_BYTES:
        if (!tr_parse_bytes(text, &setting->integer))
            return refuse_value(c, option, node, "a size such as 4096, 4MiB or 1.5GB");
        return check_range(c, option, node, setting->integer);
    case TR_OPT_DURATION:
        return tr_parse_duration(text, &setting->real) ||
               refuse_value(c, option, node, "a duration such as 90s, 30min or 1h30min");
    case TR_OPT_CHOICE: return refuse_value(c, option, node, "");
    case TR_OPT_NAME: return (setting->integer = tr_use_symbol(c, node, text)) >= 0;
    case TR_OPT_TYPE: return read_type_name(c, node, setting);
    case TR_OPT_NUMBER: return (setting->expr = tr_compile_expr(c, node, TR_AS_NUMBER));
    case TR_OPT_TEMPLATE: return (setting->expr = tr_compile_expr(c, node, TR_AS_TEMPLATE));
    default: return true;
    }
}

static void read_section(tr_compiler *c, const tr_option *option, tr_node *node,
                         tr_setting *setting, const enclosing *outer) {
    tr_node *lone = NULL; /* The first field's value, written in place of the section. */
    bool on = node != NULL;
    if (node && node->kind == TR_NODE_SCALAR && !tr_node_is_empty(node)) {
        bool switched = (option->flags & TR_OPT_SWITCH) && tr_parse_bool(node->text, &on);
        if (!switched && (option->flags & TR_OPT_SHORTHAND))
            lone = node;
        else if (!switched && (option->flags & TR_OPT_SWITCH))
            refuse_value(c, option, node, "true, false or a map of settings");
        else if (!switched && !tr_node_expect(c, node, TR_NODE_MAP))
            node = NULL;
    } else if (node && node->kind == TR_NODE_SCALAR && (option->flags & TR_OPT_SWITCH)) {
        on = false;
        if (!*node->text)
            tr_error_at(c, node, "bad-value", "the value is missing; write true or false");
    } else if (node && !tr_node_expect(c, node, TR_NODE_MAP)) {
        node = NULL;
    }
    setting->integer = on;

    const tr_option *fields = option->fields;
    size_t count = 0;
    while (fields && fields[count].key) count++;
    setting->count = count;
    tr_setting *items = TR_KEEP(c, tr_setting, setting->count);
    setting->items = items;
    size_t errors = c->error_count;
    for (size_t i = 0; node && i < node->count; i++)
        if (!tr_find_field(fields, node->keys[i]->text))
            unknown_key(c, node->keys[i], fields, NULL, outer);
    bool misspelt = c->error_count > errors;
    if (node && !lone && !misspelt && (option->flags & TR_OPT_ONE_KEY) && node->count != 1)
        tr_error_at(c, node, "conflict",
                    "each item here has exactly one key; start each with its own '-'");

    const enclosing here = {option, outer};
    for (size_t i = 0; i < count; i++) {
        tr_node *value = i == 0 && lone ? lone : tr_node_get(node, fields[i].key);
        items[i] = (tr_setting){.key = fields[i].key, .where = setting->where};
        read_setting(c, &fields[i], value, &items[i], &here);
        if (node && on && !value && !misspelt && (fields[i].flags & TR_OPT_REQUIRED))
            tr_error_at(c, node, "missing-key", "`%s` is missing; add it. %s", fields[i].key,
                        fields[i].help ? fields[i].help : "");
    }
}

/* Any other `$`, as in "cost_in_$", is part of the name. */
static bool has_reference(const char *key) {
    for (const char *at = key; (at = strchr(at, '$')); at++)
        if (at[1] == '{' || at[1] == '(' || tr_is_letter(at[1])) return true;
    return false;
}

static void read_collection(tr_compiler *c, const tr_option *option, tr_node *node,
                            tr_setting *setting, const enclosing *outer) {
    bool is_map = option->type == TR_OPT_MAP;
    if (!node || (is_map && !tr_node_expect(c, node, TR_NODE_MAP))) return;
    setting->count = is_map ? node->count : tr_node_count(node);
    tr_setting *items = TR_KEEP(c, tr_setting, setting->count);
    setting->items = items;
    for (size_t i = 0; i < setting->count; i++) {
        const tr_option *item = NULL;
        if (is_map) {
            items[i].key = node->keys[i]->text;
            item = tr_find_field(option->fields, items[i].key);
            if (!item && (option->flags & TR_OPT_KEYS_ARE_NAMES))
                tr_use_symbol(c, node->keys[i], items[i].key);
            if ((option->flags & TR_OPT_KEYS_ARE_TEMPLATES) && has_reference(items[i].key))
                items[i].key_expr = tr_compile_expr(c, node->keys[i], TR_AS_TEMPLATE);
        }
        read_setting(c, item ? item : option->item, is_map ? node->items[i] : tr_node_item(node, i),
                     &items[i], outer);
    }
}

static bool lacks_value(const tr_option *option, const tr_node *node) {
    /* `null` is the name of a backend. */
    bool word = option->type == TR_OPT_TEXT || option->type == TR_OPT_CHOICE;
    return tr_node_is_empty(node) && !(word && tr_is_letter(*node->text));
}

static void read_setting(tr_compiler *c, const tr_option *option, tr_node *node,
                         tr_setting *setting, const enclosing *outer) {
    setting->option = option;
    setting->given = node != NULL;
    if (node) setting->where = node->where;
    if (!node && option->initial) {
        node = TR_SCRATCH(c, tr_node, 1);
        *node = (tr_node){.where = setting->where, .text = option->initial};
        node->quoted = !*option->initial;
    }
    if (option->type == TR_OPT_SECTION) {
        read_section(c, option, node, setting, outer);
    } else if (option->type == TR_OPT_LIST || option->type == TR_OPT_MAP) {
        read_collection(c, option, node, setting, outer);
    } else if (!node) {
        return;
    } else if (option->type == TR_OPT_CUSTOM) {
        if (node->kind == TR_NODE_SCALAR) setting->text = node->text;
    } else if (lacks_value(option, node)) {
        tr_error_at(c, node, "bad-value", "the value is missing; give one, or remove the key");
    } else if (option->type == TR_OPT_VALUE) {
        if (node->kind == TR_NODE_SCALAR) setting->text = node->text;
        setting->expr = tr_compile_expr(c, node, TR_AS_VALUE);
    } else if (!tr_node_expect(c, node, TR_NODE_SCALAR) || !read_scalar(c, option, node, setting)) {
        /* Later checks take a setting without text for one that was already reported. */
        setting->text = NULL;
    }
}

void tr_read_setting(tr_compiler *c, const tr_option *option, tr_node *node, tr_setting *setting) {
    static const enclosing top = {&tr_strategy_option, NULL};
    static const enclosing stream = {&tr_stream_option, NULL};
    const enclosing *outer = NULL;
    if (option == &tr_stream_option || option == &tr_checkpoint_option) outer = &top;
    if (option == &tr_transfer_option || (setting->key && strcmp(setting->key, "options") == 0))
        outer = &stream;
    read_setting(c, option, node, setting, outer);
}

tr_setting *tr_read_settings(tr_compiler *c, const tr_option *option, tr_node *node) {
    tr_setting *setting = TR_KEEP(c, tr_setting, 1);
    setting->where.file = "";
    tr_read_setting(c, option, node, setting);
    return setting;
}
