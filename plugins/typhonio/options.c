/* What the strategy compiler knows of the typhonio backend. */
#include <string.h>
#include <tailrace/options.h>
#include <tailrace/utf8.h>

enum { MAX_NAME_BYTES = 63 }; /* TIO_STRLEN, less the NUL. */

static const tr_option fields[] = {
    {.key = "locking",
     .type = TR_OPT_BOOL,
     .initial = "true",
     .help = "Refuse to append while another program is writing the file."},
    {0},
};
static const tr_option options = {.type = TR_OPT_SECTION, .fields = fields};

static tr_status check(const tr_setting *stream, const char *name, tr_kind kind, int64_t bytes,
                       tr_error *err) {
    (void)stream, (void)bytes;
    if (!name) return TR_OK;
    if (kind == TR_RECORD)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%.100s' is a record, which TyphonIO lacks; write its members as separate "
                       "variables, or use hdf5",
                       *name ? name : "this variable");
    const char *plain = name + (*name == '/');
    if (strlen(plain) <= MAX_NAME_BYTES && tr_utf8_valid(plain, strlen(plain)) &&
        !strchr(plain, '/') && strncmp(plain, "TIO_", 4) != 0)
        return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "TyphonIO cannot take the name '%.100s': it needs at most %d bytes of UTF-8, no "
                   "'/', and no TIO_ at the start; choose another with `as`, or use hdf5",
                   name, MAX_NAME_BYTES);
}

const tr_plugin_info tr_typhonio_info = {
    .name = "typhonio",
    .kind = TR_PLUGIN_BACKEND,
    .help = "TyphonIO files, with records as states and arrays as quantities on meshes.",
    .options = &options,
    .extensions = (const char *const[]){".tio", NULL},
    .abilities = TR_CAN_DIRECT | TR_CAN_READ | TR_CAN_APPEND,
    .check = check,
};
