/* What the library learnt of the storage, from a trial's report. */
#include "doctor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/json.h>

static const char *text_of(const tr_json_node *node) { return node ? node->text : NULL; }

static void describe(const tr_json_node *root) {
    const tr_json_node *site = tr_json_member(root, "site");
    const tr_json_node *stream = tr_json_member(tr_json_member(root, "streams"), "first");
    const tr_json_node *effective = tr_json_member(stream, "effective");
    const tr_json_node *layout = tr_json_member(effective, "layout");
    const char *kind = text_of(tr_json_member(effective, "filesystem"));
    const char *count = text_of(tr_json_member(layout, "stripe_count"));
    const char *pool = text_of(tr_json_member(layout, "pool"));
    say("file system", "%s", kind ? kind : "unknown");
    if (count)
        say("layout", "%s stripes of %s bytes%s%s%s", count,
            text_of(tr_json_member(layout, "stripe_size")), pool ? " in pool " : "",
            pool ? pool : "",
            tr_json_member(layout, "components") ? ", at the end of a progressive layout" : "");
    else
        say("layout", "%s", kind && strcmp(kind, "lustre") == 0 ? "unknown" : "none: not Lustre");
    if (site)
        say("site", "%s, from %s", text_of(tr_json_member(site, "name")),
            text_of(tr_json_member(site, "defaults")));
    else
        say("site", "no defaults");
}

void describe_storage(void) {
    FILE *file = fopen(REPORT_FILE, "re");
    char *text = NULL;
    size_t capacity = 0;
    ssize_t bytes = file ? getdelim(&text, &capacity, '\0', file) : -1;
    tr_json_document report;
    tr_error ignored; /* The trial has said what went wrong. */
    if (bytes > 0 && tr_json_parse(text, (size_t)bytes, REPORT_FILE, &report, &ignored) == TR_OK) {
        describe(report.root);
        tr_json_free(&report);
    }
    free(text);
    if (file) (void)fclose(file);
}
