/* Carrying a plan out: between the application's memory and a port, in bounded rounds. */
#ifndef TR_STREAM_MOVE_MOVE_H
#define TR_STREAM_MOVE_MOVE_H

#include "stream/move/buffer.h"
#include "stream/move/commons.h"
#include "stream/move/port.h"
#include "stream/move/view.h"
#include "stream/plan/plan.h"
#include "stream/tally.h"

/* The buffers of a move. One set serves every stream of a handle. */
typedef struct tr_workspace {
    tr_pages window, inbox, outbox, bounce;
    tr_commons commons; /* In place of `window`, where ranks of the node can use it. */
} tr_workspace;

/* A variable on its way. */
typedef struct tr_cargo {
    size_t variable;
    const char *name;
    tr_packer packer;
    const void *fill; /* For the elements that no rank owns; NULL for zeros. */
    bool given_away;  /* Its memory is Tailrace's until the write is complete. */
} tr_cargo;

typedef struct tr_move {
    const tr_group *group;
    const tr_plan *plan;
    const tr_cargo *cargo; /* One for each of the plan's variables. */
    bool reading;
    tr_port *port; /* NULL on a rank that cannot reach the file. */
    int max_pending;
    tr_workspace *workspace;
    tr_tally *tally;
    struct tr_lists *lists; /* Set by tr_move_prepare(). */
} tr_move;

/* Allocate all that the move needs, so that nothing in it can keep this rank from taking part. */
tr_status tr_move_prepare(tr_move *move, tr_arena *arena, tr_error *err);

/* Collective. A rank that has failed, now or before (`status`), still plays its part to the end;
 * the caller agrees on the outcome. */
tr_status tr_move_run(const tr_move *move, tr_status status, tr_error *err);

void tr_workspace_free(tr_workspace *workspace);

#endif
