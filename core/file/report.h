/* The record of what took effect, for the report. */
#ifndef TR_FILE_REPORT_H
#define TR_FILE_REPORT_H

#include "file/access.h"

/* Of the open file at `path`. Collective over its `openers`. */
void tr_report_opened(tr_file_access *access, const tr_choice *choice, const tr_group *openers,
                      const char *path, int layout_errno);
/* Local. Of a transfer whose largest pass had these `domains` and `rounds`. */
void tr_report_transfer(tr_file_access *access, const tr_choice *choice, tr_domains_kind domains,
                        int64_t rounds);

#endif
