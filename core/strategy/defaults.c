#include "strategy/defaults.h"

#include "strategy/compiler.h"

#include <stdlib.h>
#include <string.h>

static const tr_option template_item = {.type = TR_OPT_TEMPLATE};
static const tr_option roots_item = {.type = TR_OPT_LIST, .item = &template_item};

/* A rule's settings are a stream's own keys, so the table is put together from the stream's. */
static const tr_option *settings_fields(tr_compiler *c) {
    static const char *const keys[] = {"layout", "rearrange", "transport", "hints"};
    tr_option *fields = TR_KEEP(c, tr_option, TR_COUNT(keys) + 1);
    for (size_t i = 0; i < TR_COUNT(keys); i++)
        fields[i] = *tr_find_field(tr_stream_option.fields, keys[i]);
    return fields;
}

static const tr_option *section(tr_compiler *c, const tr_option *fields, size_t bytes) {
    tr_option *made = TR_KEEP(c, tr_option, 1);
    made->type = TR_OPT_SECTION;
    made->fields = tr_need(c, tr_arena_copy(c->arena, fields, bytes));
    return made;
}

static const tr_option *file_option(tr_compiler *c) {
    const tr_option rule_fields[] = {
        {.key = "name", .type = TR_OPT_TEXT, .flags = TR_OPT_REQUIRED},
        {.key = "filesystem", .type = TR_OPT_TEXT},
        {.key = "backend", .type = TR_OPT_TEXT},
        {.key = "shared", .type = TR_OPT_BOOL},
        {.key = "min_nodes", .type = TR_OPT_INTEGER},
        {.key = "max_nodes", .type = TR_OPT_INTEGER},
        {.key = "min_size", .type = TR_OPT_BYTES},
        {.key = "max_size", .type = TR_OPT_BYTES},
        {.key = "stripe_per_node", .type = TR_OPT_BOOL},
        {.key = "settings", .type = TR_OPT_SECTION, .fields = settings_fields(c)},
        {0},
    };
    const tr_option *rule = section(c, rule_fields, sizeof rule_fields);
    const tr_option fields[] = {
        {.key = "tailrace_defaults", .type = TR_OPT_INTEGER},
        {.key = "site", .type = TR_OPT_TEXT, .flags = TR_OPT_REQUIRED},
        {.key = "profile_hash", .type = TR_OPT_TEXT},
        {.key = "local_dir", .type = TR_OPT_TEMPLATE},
        {.key = "failure_domain", .type = TR_OPT_INTEGER},
        {.key = "filesystems", .type = TR_OPT_MAP, .item = &roots_item},
        *tr_find_field(tr_strategy_option.fields, "file_rules"),
        {.key = "tuned", .type = TR_OPT_LIST, .item = rule},
        {.key = "advised", .type = TR_OPT_LIST, .item = rule},
        {0},
    };
    return section(c, fields, sizeof fields);
}

static tr_node *parse(tr_compiler *c) {
    const tr_source *source = c->source;
    const char *path = tr_need(c, tr_arena_text(c->arena, source->path));
    tr_error err;
    char *text = NULL;
    size_t bytes = 0;
    if (source->read(source->context, path, &text, &bytes, &err) != TR_OK) {
        tr_error_at(c, tr_document_parse(c, path, "", 0), "unreadable-file", "%s", err.message);
        tr_stop(c);
    }
    char *copy = tr_arena_copy(&c->scratch, text, bytes);
    free(text);
    return tr_document_parse(c, path, tr_need(c, copy), bytes);
}

static void compile(tr_compiler *c) {
    if (setjmp(c->stop) != 0) return;
    tr_node *root = parse(c);
    const tr_node *version = tr_node_get(root, "tailrace_defaults");
    if (!version || strcmp(version->text, "1") != 0) {
        tr_error_at(c, version ? version : root, "version",
                    "this Tailrace reads site defaults that have `tailrace_defaults: 1`; make them "
                    "again with its `tailrace kit`");
        return;
    }
    c->strategy->settings = tr_read_settings(c, file_option(c), root);
    tr_check_expressions(c);
}

static const tr_option *file_keys_option(tr_compiler *c) {
    static const char *const keys[] = {"backend",   "options", "files", "rearrange", "path",
                                       "transport", "layout",  "hints", "durable"};
    tr_option fields[TR_COUNT(keys) + 2] = {
        {.key = "record_dimension", .type = TR_OPT_TEXT, .initial = "time"}};
    for (size_t i = 0; i < TR_COUNT(keys); i++)
        fields[i + 1] = *tr_find_field(tr_stream_option.fields, keys[i]);
    return section(c, fields, sizeof fields);
}

static void compile_file_keys(tr_compiler *c, const char *path) {
    if (setjmp(c->stop) != 0) return;
    tr_node *root = parse(c);
    tr_setting *keys = tr_read_settings(c, file_keys_option(c), root),
               *name = tr_edit_setting(keys, "backend");
    const tr_plugin_info *backend =
        name->text ? tr_resolve_plugin(c, tr_node_get(root, "backend"), TR_PLUGIN_BACKEND)
                   : tr_backend_for(c, path, root, NULL);
    if (!backend && !name->text)
        tr_error_at(
            c, root, "missing-key",
            "the file's extension selects no backend; end it in .h5, .nc, .zarr, .bp or .bin, or "
            "add `backend`");
    if (!backend) return;
    name->text = backend->name;
    tr_read_plugin_options(c, backend, tr_node_get(root, "options"),
                           tr_edit_setting(keys, "options"));
    tr_check_expressions(c);
    c->strategy->settings = keys;
}

static tr_status conclude(tr_compiler *c, const tr_setting **settings) {
    tr_deliver_diagnostics(c);
    tr_arena_free(&c->scratch);
    tr_status rc = c->out_of_memory ? TR_ERR_MEMORY : c->error_count ? TR_ERR_STRATEGY : TR_OK;
    *settings = rc == TR_OK ? c->strategy->settings : NULL;
    return rc;
}

tr_status tr_defaults_compile(const tr_source *source, tr_arena *arena,
                              const tr_setting **defaults) {
    tr_strategy without_symbols = {0};
    tr_compiler c = {.source = source, .strategy = &without_symbols, .arena = arena};
    compile(&c);
    return conclude(&c, defaults);
}

tr_status tr_file_keys_compile(const tr_source *source, const char *path,
                               const tr_setting *strategy_settings, tr_arena *arena,
                               const tr_setting **keys) {
    tr_strategy without_symbols = {.settings = strategy_settings};
    tr_compiler c = {.source = source, .strategy = &without_symbols, .arena = arena};
    compile_file_keys(&c, path);
    return conclude(&c, keys);
}
