#include "stream/move/move.h"

#include "base/error.h"
#include "stream/move/exchange.h"

#include <limits.h>

/* In fewer, mapping a window costs more than the copies that it saves. */
enum { LEAST_ROUNDS_TO_SHARE = 4 };

typedef struct tr_lists {
    tr_slab *slabs;
    tr_parcel *routes, *suppliers;
    MPI_Request *requests;
    tr_commons *commons; /* One for each route. */
} tr_lists;

/* This rank's turn in one round. */
typedef struct turn {
    const tr_move *move;
    const tr_pass *pass;
    tr_commons commons; /* This rank's, if it is the window. */
    tr_range window, variables;
    tr_slab *slabs;     /* One for each of `variables`. */
    tr_parcel own;      /* What this rank supplies to itself. */
    int supplier_count; /* Other ranks. */
    int64_t supplied;   /* Elements of the window, counted once an owner. */
    tr_status status;
    tr_error *err;
} turn;

static int64_t length(tr_range range) { return range.end - range.first; }

static int64_t bytes_of(const tr_move *move, int64_t variable) {
    return move->cargo[variable].packer.stored->bytes;
}

tr_status tr_move_prepare(tr_move *move, tr_arena *arena, tr_error *err) {
    const tr_pass *pass = &move->plan->passes[0];
    tr_lists *lists = move->lists = TR_NEW(arena, tr_lists, 1);
    if (!lists) return tr_fail_memory(err);
    lists->slabs = TR_NEW(arena, tr_slab, move->plan->load.variables);
    lists->routes = TR_NEW(arena, tr_parcel, pass->route_count);
    lists->suppliers = TR_NEW(arena, tr_parcel, pass->supplier_count);
    lists->requests = TR_NEW(arena, MPI_Request, pass->route_count + pass->supplier_count);
    lists->commons = TR_NEW(arena, tr_commons, pass->route_count);
    if (!lists->slabs || !lists->routes || !lists->suppliers || !lists->requests || !lists->commons)
        return tr_fail_memory(err);
    int64_t bytes = tr_pass_window_bytes(move->plan, pass);
    if (bytes > INT_MAX)
        return tr_fail(err, TR_ERR_VALUE, "an element of '%s' exceeds 2 GiB; make it an array",
                       move->cargo[0].name);
    tr_status rc = TR_OK;
    if (!pass->own && move->group->size > 1) {
        rc = tr_pages_reserve(&move->workspace->inbox, bytes, err);
        if (rc == TR_OK) rc = tr_pages_reserve(&move->workspace->outbox, bytes, err);
    }
    if (move->plan->pass_count > 1)
        bytes = tr_max(bytes, tr_pass_window_bytes(move->plan, pass + 1));
    return rc == TR_OK ? tr_pages_reserve(&move->workspace->window, bytes, err) : rc;
}

static tr_way way_of(const tr_move *move) { return move->reading ? TR_UNPACK : TR_PACK; }

/* A window may wait for the background thread, untouched. */
static tr_way way_to_window(const tr_move *move) {
    return move->port && move->port->keeps && !move->port->changes ? TR_PACK_FAR : way_of(move);
}

static inline void copy(tr_way way, char *to, char *from, int64_t bytes) {
    if (way == TR_UNPACK)
        memcpy(from, to, (size_t)bytes);
    else if (way == TR_PACK_FAR)
        tr_copy_far(to, from, bytes);
    else
        memcpy(to, from, (size_t)bytes);
}

/* Between this rank's memory and `packed`, which holds the elements in order of position or, if
 * `origin` is not negative, at their index counted from there. */
static void carry(turn *r, int64_t variable, const tr_selection *selection, tr_range positions,
                  char *packed, int64_t origin, tr_way way) {
    const tr_cargo *cargo = &r->move->cargo[variable];
    const tr_packer *packer = &cargo->packer;
    const int64_t bytes = packer->stored->bytes;
    if (r->status != TR_OK) return;
    if (!selection->runs && origin < 0) {
        r->status = tr_packer_copy(packer, way, positions.first, length(positions), packed, r->err);
    } else {
        tr_walk walk;
        tr_walk_begin(&walk, selection, positions.first, length(positions));
        int64_t done = 0;
        for (tr_span span; r->status == TR_OK && tr_walk_next(&walk, &span); done += span.count) {
            char *at = packed + (origin < 0 ? done : span.index - origin) * bytes;
            if (packer->dense)
                copy(way, at, packer->view->data + span.local * bytes, span.count * bytes);
            else
                r->status = tr_packer_copy(packer, way, span.local, span.count, at, r->err);
        }
    }
    if (way == TR_PACK_FAR) tr_copy_far_end();
    if (r->status != TR_OK) tr_fail_within(r->err, "'%s'", cargo->name);
}

/* A parcel between this rank's memory and an I/O rank. */
static void carry_parcel(void *context, const tr_parcel *parcel) {
    turn *r = context;
    char *packed = parcel->data;
    for (int64_t v = parcel->variables.first; v < parcel->variables.end; v++) {
        carry(r, v, parcel->selection, parcel->positions, packed, -1, way_of(r->move));
        packed += length(parcel->positions) * bytes_of(r->move, v);
    }
}

/* A parcel from this rank's memory straight into the window of an I/O rank on its node. It goes
 * past the caches: the two cores may share none, and taking over lines is slower than memory. */
static bool deliver_parcel(void *context, const tr_parcel *parcel) {
    turn *r = context;
    if (parcel->offer.bytes == 0 || parcel->offer.node != r->move->group->node) return false;
    if (parcel->commons->offer.bytes == 0) tr_commons_join(parcel->commons, &parcel->offer);
    char *slab = parcel->commons->data;
    for (int64_t v = parcel->variables.first; slab && v < parcel->variables.end; v++) {
        carry(r, v, parcel->selection, parcel->positions, slab, parcel->window.first, TR_PACK_FAR);
        slab += length(parcel->window) * bytes_of(r->move, v);
    }
    return slab != NULL;
}

/* A parcel between another rank and this one's window. */
static void place_parcel(void *context, const tr_parcel *parcel) {
    const turn *r = context;
    char *packed = parcel->data;
    for (int64_t v = parcel->variables.first; v < parcel->variables.end; v++) {
        const int64_t bytes = bytes_of(r->move, v);
        char *window = r->slabs[v - r->variables.first].data;
        tr_walk walk;
        tr_walk_begin(&walk, parcel->selection, parcel->positions.first, length(parcel->positions));
        for (tr_span span; tr_walk_next(&walk, &span); packed += span.count * bytes)
            copy(way_to_window(r->move), window + (span.index - r->window.first) * bytes, packed,
                 span.count * bytes);
    }
}

static tr_range positions_in(const tr_selection *selection, tr_range indices) {
    return (tr_range){tr_selection_below(selection, indices.first),
                      tr_selection_below(selection, indices.end)};
}

static tr_parcel parcel_of(const tr_move *move, int peer, const tr_selection *selection,
                           tr_range positions, tr_range variables) {
    tr_parcel parcel = {
        .peer = peer, .selection = selection, .positions = positions, .variables = variables};
    for (int64_t v = variables.first; length(positions) > 0 && v < variables.end; v++)
        parcel.bytes += length(positions) * bytes_of(move, v);
    return parcel;
}

/* Each rank starts with the peer after itself, so that not all wait for the same one. */
static void list_suppliers(turn *r) {
    const tr_pass *pass = r->pass;
    const int me = r->move->group->rank;
    if (pass->own) {
        r->own = parcel_of(r->move, me, &pass->where, r->window, r->variables);
        r->supplied = length(r->window);
    }
    for (size_t i = 0; length(r->window) > 0 && i < pass->supplier_count; i++) {
        const tr_supplier *supplier = &pass->suppliers[(i + (size_t)me) % pass->supplier_count];
        tr_parcel parcel = parcel_of(r->move, supplier->rank, &supplier->selection,
                                     positions_in(&supplier->selection, r->window), r->variables);
        r->supplied += length(parcel.positions);
        if (supplier->rank == me)
            r->own = parcel;
        else if (parcel.bytes > 0)
            r->move->lists->suppliers[r->supplier_count++] = parcel;
    }
}

static int list_routes(const turn *r, int64_t batch, int64_t window) {
    const tr_selection *mine = &r->move->plan->load.selection;
    const tr_partition *partition = &r->pass->partition;
    int count = 0;
    for (size_t i = 0; i < r->pass->route_count; i++) {
        const tr_route *route = &r->pass->routes[i];
        if (route->rank == r->move->group->rank) continue;
        tr_range indices = tr_partition_window(partition, route->part, window);
        tr_range positions = route->cuts ? (tr_range){route->cuts[window], route->cuts[window + 1]}
                                         : positions_in(mine, indices);
        tr_parcel parcel = parcel_of(r->move, route->rank, mine, positions,
                                     tr_partition_batch(partition, route->team, batch));
        parcel.window = indices;
        parcel.commons = &r->move->lists->commons[i];
        if (parcel.bytes > 0) r->move->lists->routes[count++] = parcel;
    }
    return count;
}

/* Where the application holds the whole window just as the file does, or NULL. */
static char *in_place(const turn *r, int64_t variable) {
    const tr_cargo *cargo = &r->move->cargo[variable];
    const tr_parcel *own = &r->own;
    int64_t count = length(r->window), local = own->positions.first;
    if (count == 0 || r->supplier_count > 0 || length(own->positions) != count) return NULL;
    const tr_port *port = r->move->port;
    if (!port || port->changes || (port->keeps && !cargo->given_away)) return NULL;
    if (own->selection->runs) {
        const tr_run *run = &own->selection->runs[tr_selection_run_at(own->selection, local)];
        if (run[1].position < own->positions.end) return NULL;
        local += run->local - run->position;
    }
    return tr_packer_in_place(&cargo->packer, local, count);
}

static void fill(char *data, int64_t count, const void *element, int64_t bytes) {
    if (!element) {
        memset(data, 0, (size_t)(count * bytes));
        return;
    }
    memcpy(data, element, (size_t)bytes);
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(data + done * bytes, data, (size_t)(tr_min(done, count - done) * bytes));
}

static void lay_out_slabs(turn *r) {
    const tr_move *move = r->move;
    bool wanted = r->supplied > 0 || (!move->reading && move->plan->load.fills);
    int64_t count = wanted ? length(r->window) : 0, needed = 0;
    for (int64_t v = r->variables.first; v < r->variables.end; v++) {
        char *data = in_place(r, v);
        r->slabs[v - r->variables.first] = (tr_slab){
            move->cargo[v].variable, &r->pass->where, r->window.first, count, data, data != NULL};
        if (!data) needed += count * bytes_of(move, v);
    }
    char *room = r->commons.data;
    if (needed > 0 && r->status == TR_OK && move->port && move->port->room) {
        room = move->port->room(move->port, needed);
        if (!room) r->status = tr_fail_memory(r->err);
    }
    if (!room) room = move->workspace->window.data;
    for (int64_t v = r->variables.first; v < r->variables.end; v++) {
        tr_slab *slab = &r->slabs[v - r->variables.first];
        if (slab->lasting) continue;
        slab->data = room;
        room += count * bytes_of(move, v);
        if (!move->reading && r->supplied < count)
            fill(slab->data, count, move->cargo[v].fill, bytes_of(move, v));
    }
}

static void carry_own(void *context) {
    turn *r = context;
    for (int64_t v = r->variables.first; r->own.bytes > 0 && v < r->variables.end; v++) {
        const tr_slab *slab = &r->slabs[v - r->variables.first];
        if (!slab->lasting)
            carry(r, v, r->own.selection, r->own.positions, slab->data,
                  r->pass->own ? -1 : r->window.first, way_to_window(r->move));
    }
}

static void transfer(turn *r) {
    tr_port *port = r->move->port;
    size_t count = (size_t)length(r->variables);
    if (!port || (!port->lockstep && (r->status != TR_OK || count == 0 || r->slabs[0].count == 0)))
        return;
    tr_tally_enter(r->move->tally, TR_PHASE_WRITE);
    if (r->status == TR_OK) {
        r->status = port->transfer(port, r->slabs, count, r->err);
    } else {
        tr_error later;
        for (size_t i = 0; i < count; i++) r->slabs[i].count = 0;
        port->transfer(port, r->slabs, count, &later);
    }
    tr_tally_enter(r->move->tally, TR_PHASE_REARRANGE);
}

static void exchange(turn *r, int route_count) {
    const tr_move *move = r->move;
    const tr_lists *lists = move->lists;
    tr_exchange_run(
        &(tr_exchange_round){.group = move->group,
                             .gives = move->reading ? lists->suppliers : lists->routes,
                             .takes = move->reading ? lists->routes : lists->suppliers,
                             .give_count = move->reading ? r->supplier_count : route_count,
                             .take_count = move->reading ? route_count : r->supplier_count,
                             .outbox = move->workspace->outbox.data,
                             .inbox = move->workspace->inbox.data,
                             .box_bytes = tr_pass_window_bytes(move->plan, r->pass),
                             .max_pending = move->max_pending,
                             .requests = lists->requests,
                             .offer = r->commons.offer,
                             .deliver = move->reading ? NULL : deliver_parcel,
                             .pack = move->reading ? place_parcel : carry_parcel,
                             .unpack = move->reading ? carry_parcel : place_parcel,
                             .meanwhile = carry_own,
                             .context = r});
}

static void play(turn *r, int route_count) {
    lay_out_slabs(r);
    if (r->move->reading) transfer(r);
    exchange(r, route_count);
    if (!r->move->reading) transfer(r);
}

/* Data that needs no buffer needs no rounds either. */
static bool play_at_once(turn *r) {
    if (!r->pass->own || !r->move->port || r->move->port->lockstep) return false;
    r->window = (tr_range){0, r->pass->where.size};
    r->variables = (tr_range){0, r->move->plan->load.variables};
    list_suppliers(r);
    for (int64_t v = 0; v < r->variables.end; v++)
        if (!in_place(r, v)) return false;
    play(r, 0);
    return true;
}

/* Only in a box pass do suppliers know where in a window their elements go. */
static tr_commons share_window(const tr_move *move, const tr_pass *pass) {
    const tr_port *port = move->port;
    if (move->reading || move->plan->method != TR_METHOD_BOX || pass->part < 0 ||
        move->group->size == move->group->nodes || !port || port->room || port->uncached ||
        pass->partition.batches * pass->partition.windows < LEAST_ROUNDS_TO_SHARE)
        return (tr_commons){0};
    tr_commons *commons = &move->workspace->commons;
    tr_commons_reserve(commons, tr_pass_window_bytes(move->plan, pass));
    commons->offer.node = move->group->node;
    return *commons;
}

static tr_status run_pass(const tr_move *move, const tr_pass *pass, tr_status status,
                          tr_error *err) {
    const tr_partition *partition = &pass->partition;
    const turn blank = {.move = move,
                        .pass = pass,
                        .commons = share_window(move, pass),
                        .slabs = move->lists->slabs,
                        .err = err};
    turn r = blank;
    r.status = status;
    if (play_at_once(&r)) return r.status;
    for (int64_t batch = 0; batch < partition->batches; batch++)
        for (int64_t window = 0; window < partition->windows; window++) {
            r = blank;
            r.status = status;
            r.variables = tr_partition_batch(partition, pass->team, batch);
            if (pass->part >= 0) r.window = tr_partition_window(partition, pass->part, window);
            list_suppliers(&r);
            play(&r, list_routes(&r, batch, window));
            status = r.status;
        }
    return status;
}

tr_status tr_move_run(const tr_move *move, tr_status status, tr_error *err) {
    tr_tally_enter(move->tally, TR_PHASE_REARRANGE);
    for (int i = 0; i < move->plan->pass_count; i++)
        status = run_pass(move, &move->plan->passes[i], status, err);
    for (size_t i = 0; i < move->plan->passes[0].route_count; i++)
        tr_commons_leave(&move->lists->commons[i]);
    return status;
}

void tr_workspace_free(tr_workspace *workspace) {
    tr_pages_free(&workspace->window);
    tr_pages_free(&workspace->inbox);
    tr_pages_free(&workspace->outbox);
    tr_pages_free(&workspace->bounce);
    tr_commons_leave(&workspace->commons);
}
