/* What the strategy compiler knows of the pdi_sion hook. */
#include <tailrace/options.h>

#define KEY(name, kind, text) .key = (name), .type = TR_OPT_##kind, .help = (text)

static const tr_option entry_fields[] = {
    {KEY("variable", NAME, "The data, which is the file's only content. It moves when shared.")},
    {KEY("event", TEXT, "The event at which `vars` move.")},
    {KEY("vars", LIST, "The data, each stored under its name."),
     .item = &(const tr_option){.type = TR_OPT_NAME}},
    {KEY("file", TEMPLATE, "The container."), .flags = TR_OPT_REQUIRED},
    {KEY("select", NUMBER, "A condition."), .initial = "1"},
    {KEY("n_files", NUMBER, "The number of physical files to write."), .initial = "1"},
    {0},
};
static const tr_option entry = {.type = TR_OPT_SECTION, .fields = entry_fields};

static const tr_option fields[] = {
    {KEY("communicator", NAME, "Its ranks are the tasks of each container."),
     .flags = TR_OPT_REQUIRED},
    {KEY("outputs", LIST, "What is written."), .item = &entry},
    {KEY("inputs", LIST, "What is read."), .item = &entry},
    {0},
};

static tr_status check_entries(const tr_setting *entries, tr_error *err) {
    for (const tr_setting *e = entries->items; e < entries->items + entries->count; e++) {
        bool on_event = tr_setting_at(e, "event")->given;
        if (on_event != (tr_setting_at(e, "vars")->count > 0) ||
            (!on_event && !tr_setting_at(e, "variable")->given))
            return tr_fail(err, TR_ERR_STRATEGY,
                           "the entry on line %d does not say what to move; give it `variable`, "
                           "or `event` and `vars`",
                           e->where.line);
    }
    return TR_OK;
}

static tr_status check(const tr_setting *settings, const char *unused, tr_kind kind, int64_t bytes,
                       tr_error *err) {
    (void)unused, (void)kind, (void)bytes;
    tr_status rc = check_entries(tr_setting_at(settings, "outputs"), err);
    return rc == TR_OK ? check_entries(tr_setting_at(settings, "inputs"), err) : rc;
}

const tr_plugin_info tr_pdi_sion_info = {
    .name = "pdi_sion",
    .kind = TR_PLUGIN_HOOK,
    .help = "Writes and reads the files of PDI's `decl_sion` plugin. In a new strategy, use a "
            "stream with `backend: sionlib`.",
    .options = &(const tr_option){.type = TR_OPT_SECTION, .fields = fields},
    .check = check,
};
