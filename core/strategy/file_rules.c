/* What the option table cannot say of `file_rules`. */
#include "strategy/compiler.h"

static void check_rule(tr_compiler *c, const tr_node *node, const tr_setting *rule) {
    const tr_setting *compress = tr_setting_at(rule, "compress");
    bool compresses = compress->integer && !tr_setting_is(compress, "codec", "none");
    if (tr_setting_is(compress, "codec", "deflate") &&
        tr_setting_at(compress, "level")->integer > 9)
        tr_error_at(c, tr_node_near(node, "compress.level"), "bad-value",
                    "deflate has levels 1 to 9; use one of them, or `codec: zstd`");
    if (tr_setting_at(compress, "chunk")->given || tr_setting_at(compress, "checksum")->integer)
        tr_error_at(c, tr_node_near(node, "compress"), "bad-value",
                    "a file rule takes only `codec`, `level` and `shuffle`; remove the other keys");
    if (tr_compile_precision(c, node, rule) && !compresses)
        tr_error_at(c, tr_node_near(node, "precision"), "conflict",
                    "rounding saves nothing without compression; add `compress: deflate`");
}

void tr_check_file_rules(tr_compiler *c, const tr_node *node) {
    const tr_setting *rules = tr_setting_at(c->strategy->settings, "file_rules");
    for (size_t i = 0; i < rules->count; i++)
        check_rule(c, tr_node_get(node, rules->items[i].key), &rules->items[i]);
}
