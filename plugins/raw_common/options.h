/* What the strategy compiler knows alike of the backends that describe their variables in JSON. */
#ifndef TR_RAW_OPTIONS_H
#define TR_RAW_OPTIONS_H

#include <string.h>
#include <tailrace/options.h>
#include <tailrace/utf8.h>

enum { MAX_NAME_BYTES = 512 }; /* libyaml reads keys of up to 1,024 characters. */

static const tr_option fields[] = {
    {0},
};
static const tr_option options = {.type = TR_OPT_SECTION, .fields = fields};

static tr_status check(const tr_setting *stream, const char *name, tr_kind kind, int64_t bytes,
                       tr_error *err) {
    (void)stream, (void)kind, (void)bytes;
    if (!name || (strlen(name) <= MAX_NAME_BYTES && tr_utf8_valid(name, strlen(name))))
        return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "the name '%.100s' is not UTF-8 of at most %d bytes; choose another with `as`",
                   name, MAX_NAME_BYTES);
}

#endif
