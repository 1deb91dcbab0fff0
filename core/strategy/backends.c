/* Which backend a file gets when none is named. */
#include "strategy/compiler.h"

#include <string.h>
#include <strings.h>

static bool compresses(const tr_setting *compress) {
    return compress && !tr_setting_is(compress, "codec", "none");
}

static bool transfer_needs_netcdf4(const tr_strategy *strategy, const tr_transfer *transfer) {
    const char *name =
        transfer->as ? tr_expr_source(transfer->as) : strategy->symbols[transfer->slot].name;
    size_t plain = strcspn(name, "$"); /* An expression may divide. */
    return compresses(transfer->compress) || (plain > 1 && memchr(name + 1, '/', plain - 1)) ||
           tr_type_spec_element(strategy->symbols[transfer->slot].type) == TR_RECORD ||
           tr_setting_at(transfer->settings, "into.grows")->integer;
}

static bool needs_netcdf4(const tr_compiler *c, const tr_node *node, const tr_list *transfers) {
    const tr_node *options = tr_node_get(node, "options"), *format = tr_node_get(options, "format");
    if (format) return strcasecmp(format->text, "netcdf4") == 0;
    bool needed = tr_node_get(options, "parallel");
    for (size_t i = 0; transfers && !tr_node_get(node, "read") && i < transfers->count; i++)
        needed |= transfer_needs_netcdf4(c->strategy, transfers->items[i]);
    return needed;
}

const tr_plugin_info *tr_backend_for(const tr_compiler *c, const char *file, const tr_node *node,
                                     const tr_list *transfers) {
    size_t length = strlen(file);
    for (const tr_plugin_info *const *info = tr_catalogue; *info; info++)
        for (const char *const *end = (*info)->extensions; end && *end; end++) {
            if (length < strlen(*end) || strcasecmp(file + length - strlen(*end), *end) != 0)
                continue;
            bool is_classic = strcmp((*info)->name, "pnetcdf") == 0;
            return is_classic && needs_netcdf4(c, node, transfers) ? tr_catalogue_find("netcdf")
                                                                   : *info;
        }
    return NULL;
}

const tr_plugin_info *tr_backend_with_engine(const tr_plugin_info *named, const tr_node *node) {
    const tr_node *engine = tr_node_get(tr_node_get(node, "options"), "engine");
    bool streams = engine && strcasecmp(engine->text, "sst") == 0;
    return streams && strcmp(named->name, "adios2") == 0 ? tr_catalogue_find("sst") : named;
}
