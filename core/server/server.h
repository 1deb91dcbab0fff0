/* A server's end of the link: it takes one command from each of its clients, as one. */
#ifndef TR_SERVER_SERVER_H
#define TR_SERVER_SERVER_H

#include "server/link.h"
#include "server/protocol.h"

tr_command tr_server_await(tr_link *link, tr_payloads *payloads);
void tr_server_reply(const tr_link *link, const tr_reply *reply);
/* Reply to a flush. */
void tr_server_summarise(tr_link *link, const tr_error *outcome, tr_stats *stats);

#endif
