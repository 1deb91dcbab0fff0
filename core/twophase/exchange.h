/* Running a plan: the exchange of two-phase I/O, round by round.
 *
 * The receiver pulls. An aggregator posts a receive and then sends a grant, so no large message is
 * ever unexpected, and a rank has a bounded number of receives posted however many send to it. A
 * leader that is granted a joined contribution collects it from its node in the same way. In a
 * read, what a source sends is its offset lists, and the data comes back. */
#ifndef TR_TWOPHASE_EXCHANGE_H
#define TR_TWOPHASE_EXCHANGE_H

#include "twophase/plan.h"

/* Collective. */
void tr_exchange_run(const tr_plan *plan, tr_transfer_state *transfer);

#endif
