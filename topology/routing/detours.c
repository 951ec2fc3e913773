/* All pairs on a plain pod with failed links. The pairs are counted onto the links as if none had
 * failed, and then those that are blocked are moved. All counts are whole or half, and so exact.
 *
 * Take a row with a failed link, and any row parallel to it. The pairs that use the first and would
 * go round by the second have their senders in one row and their receivers in another:
 *
 *     senders --- earlier axes ---> blocked row
 *        | later axes                    | later axes
 *        v                               v
 *     other row - earlier axes ---> receivers
 *
 * One sweep along these four rows moves them all, so a faulty row costs one pass over the slice. */
#include "topology/routing/router.h"

/* Each row is given by its first chip. */
typedef struct {
    podsim_router *router;
    int32_t axis, length, stride;
    int32_t senders, blocked, other, receivers;
    /* [coordinate]: the entries whose legs to and from the rows work. */
    double *sending, *receiving;
    double *moved_out, *moved_in; /* [coordinate]: the pairs that have changed rows. */
} detour;

static bool is_clear(const podsim_router *router, int32_t from, int32_t to) {
    podsim_runs runs;
    podsim_runs_by_axes(router, from, to, PODSIM_UNBLOCKED, &runs);
    return runs.blocked_axis == PODSIM_UNBLOCKED;
}

static void add_usual_route(podsim_router *router, int32_t from, int32_t to, double pairs) {
    podsim_runs runs;
    podsim_runs_by_axes(router, from, to, PODSIM_UNBLOCKED, &runs);
    podsim_runs_add(router, &runs, pairs, router->pairs);
}

/* A sender that is blocked before the row belongs to the detour of an earlier axis. Returns whether
 * there are both senders and receivers. */
static bool find_ends(const detour *way) {
    const podsim_router *router = way->router;
    bool has_senders = false, has_receivers = false;
    for (int32_t at = 0, along = 0; at < way->length; at++, along += way->stride) {
        int32_t sender = way->senders + along, receiver = way->receivers + along;
        bool sends = router->entries[sender] > 0 &&
                     is_clear(router, sender, way->blocked + along) &&
                     is_clear(router, sender, way->other + along);
        bool receives =
            router->entries[receiver] > 0 && is_clear(router, way->other + along, receiver);
        way->sending[at] = sends ? router->entries[sender] : 0;
        way->receiving[at] = receives ? router->entries[receiver] : 0;
        way->moved_out[at] = way->moved_in[at] = 0;
        has_senders |= sends;
        has_receivers |= receives;
    }
    return has_senders && has_receivers;
}

/* The coordinate of the i-th chip in the direction of a port, for up to two laps. */
static int32_t coordinate(const detour *way, int32_t port, int32_t i) {
    if (i >= way->length) i -= way->length;
    return port % 2 ? way->length - 1 - i : i;
}

/* Moves the pairs that go one way along the rows. A sender's are those with the receivers beyond
 * the next fault of the blocked row, and before the next of the other. Half-way round a ring they
 * go both ways, so the other row must be whole. */
static void move_along(const detour *way, int32_t port) {
    podsim_router *router = way->router;
    const int32_t length = way->length;
    const bool is_ring = router->pod->spec.wrap[way->axis];
    const int32_t span = is_ring ? length + length / 2 : length;
    const bool moves_ties = is_ring && length % 2 == 0 &&
                            podsim_router_clear_hops(router, way->other, port) == INT32_MAX;
    double *received = way->moved_in + length; /* [i]: the receivers before the i-th chip. */
    double *arrivals = received + span + 1;    /* [i]: the change in the senders that reach it. */
    double *departures = arrivals + span + 2;  /* [i]: the pairs that start there. */
    received[0] = 0;
    for (int32_t i = 0; i < span; i++)
        received[i + 1] = received[i] + way->receiving[coordinate(way, port, i)];
    memset(arrivals, 0, (size_t)(2 * span + 2) * sizeof *arrivals);

    for (int32_t i = 0; i < length; i++) {
        int32_t at = coordinate(way, port, i), reach = is_ring ? (length - 1) / 2 : length - 1 - i;
        double senders = way->sending[at];
        if (senders == 0) continue;
        int32_t near = podsim_router_clear_hops(router, way->blocked + at * way->stride, port);
        int32_t far = podsim_router_clear_hops(router, way->other + at * way->stride, port);
        far = PODSIM_MIN(far, reach);
        if (near < far) {
            departures[i] += senders * (received[i + far + 1] - received[i + near + 1]);
            arrivals[i + near + 1] += senders;
            arrivals[i + far + 1] -= senders;
        }
        if (moves_ties) {
            int32_t tie = i + length / 2;
            departures[i] += senders / 2 * (received[tie + 1] - received[tie]);
            arrivals[tie] += senders / 2;
            arrivals[tie + 1] -= senders / 2;
        }
    }

    double pairs = 0, senders = 0;
    for (int32_t i = 0; i < span; i++) {
        int32_t at = coordinate(way, port, i), along = at * way->stride;
        senders += arrivals[i];
        way->moved_out[at] += departures[i];
        way->moved_in[at] += senders * way->receiving[at];
        pairs += departures[i] - senders * way->receiving[at];
        if (pairs == 0) continue;
        router->pairs[router->pod->sites[way->blocked + along].links[port]] -= pairs;
        router->pairs[router->pod->sites[way->other + along].links[port]] += pairs;
    }
}

/* The legs between the four rows. */
static void move_across(const detour *way) {
    podsim_router *router = way->router;
    for (int32_t at = 0, along = 0; at < way->length; at++, along += way->stride) {
        double out = way->moved_out[at], in = way->moved_in[at];
        if (out > 0) {
            add_usual_route(router, way->senders + along, way->blocked + along, -out);
            add_usual_route(router, way->senders + along, way->other + along, out);
        }
        if (in > 0) {
            add_usual_route(router, way->blocked + along, way->receivers + along, -in);
            add_usual_route(router, way->other + along, way->receivers + along, in);
        }
    }
}

/* Within a slice, a chip's id is low + stride * (coordinate + length * high). */
static void move_off_row(podsim_router *router, int32_t row, int32_t axis) {
    const podsim_pod *pod = router->pod;
    const int32_t length = pod->spec.extent[axis], stride = podsim_pod_chip_stride(pod, axis);
    const int32_t first = podsim_slice_first_chip(pod, row),
                  end = first + pod->slices[0]->chip_count;
    detour way = {router, axis, length, stride, .blocked = row, .sending = router->sums};
    way.receiving = way.sending + length;
    way.moved_out = way.receiving + length;
    way.moved_in = way.moved_out + length;
    for (int32_t high = first; high < end; high += stride * length)
        for (int32_t low = 0; low < stride; low++) {
            way.senders = row - row % stride + low;
            way.other = high + low;
            way.receivers = high + row % stride;
            if (way.other == row || !find_ends(&way)) continue;
            move_along(&way, podsim_port(axis, false));
            move_along(&way, podsim_port(axis, true));
            move_across(&way);
        }
}

/* The first chip of a failed link's row, if no other failed link of that row comes before it and
 * the set may use the row; or else -1. */
static int32_t row_to_leave(const podsim_all_pairs *all, const podsim_link *link,
                            const podsim_chip_box *bounds) {
    const podsim_pod *pod = all->router->pod;
    const int32_t axis = link->port / 2, at = pod->sites[link->source].at[axis];
    const int32_t stride = podsim_pod_chip_stride(pod, axis), row = link->source - at * stride;
    if (link->port % 2 || bounds->low[axis] == bounds->high[axis] ||
        podsim_router_clear_hops(all->router, row, link->port) != at)
        return -1;
    for (int other = 0; other < PODSIM_AXES; other++) {
        int32_t place = pod->sites[row].at[other];
        if (other != axis && (place < bounds->low[other] || place > bounds->high[other])) return -1;
    }
    if (podsim_slice_first_chip(pod, row) != podsim_slice_first_chip(pod, all->chips[0])) return -1;
    const int32_t high = row - row % stride, end = high + stride * pod->spec.extent[axis];
    bool has_sender = false, has_receiver = false;
    for (int32_t i = 0; i < all->count && !(has_sender && has_receiver); i++) {
        has_sender |= all->chips[i] >= high && all->chips[i] < end;
        has_receiver |= all->chips[i] % stride == row - high;
    }
    return has_sender && has_receiver ? row : -1;
}

bool podsim_all_pairs_may_be_blocked(const podsim_all_pairs *all) {
    const podsim_pod *pod = all->router->pod;
    if (pod->failed_link_count == 0) return false;
    const podsim_chip_box bounds = podsim_pod_box_round(pod, all->chips, all->count);
    for (int32_t i = 0; i < pod->failed_link_count; i++)
        if (row_to_leave(all, &pod->links[all->router->failed_links[i]], &bounds) >= 0) return true;
    return false;
}

/* Searches for the routes to one chip that are blocked in both orders, and short enough. Returns
 * the hops of the longest. */
static int32_t move_by_search(podsim_router *router, int32_t to) {
    int32_t blocked = podsim_router_find_blocked(router, to), sources = 0;
    for (int32_t i = 0; i < blocked; i++) {
        int32_t from = router->blocked[i];
        double pairs = router->entries[from] * router->entries[to];
        podsim_runs runs;
        if (pairs == 0 || podsim_runs_choose(router, from, to, &runs)) continue;
        podsim_runs_add(router, &runs, -pairs, router->pairs);
        router->waiting[from] = pairs;
        sources++;
    }
    if (sources == 0) return 0;
    podsim_route searched = podsim_router_converge(router, sources, to);
    podsim_route_add(searched, 1, router->pairs);
    return searched.hops;
}

int32_t podsim_all_pairs_with_detours(const podsim_all_pairs *all) {
    podsim_router *router = all->router;
    const podsim_pod *pod = router->pod, *own = pod->slices[0];
    const int32_t slice = podsim_pod_slice_of_chip(pod, all->chips[0]);
    const podsim_chip_box bounds = podsim_pod_box_round(pod, all->chips, all->count);
    podsim_router_settle(router);
    int32_t most = podsim_all_pairs_by_axes(
        &(podsim_all_pairs){router, all->chips, all->count, 1, router->pairs});

    podsim_all_pairs_count(all, +1);
    for (int32_t i = 0; i < pod->failed_link_count; i++) {
        const podsim_link *link = &pod->links[router->failed_links[i]];
        int32_t row = row_to_leave(all, link, &bounds);
        if (row >= 0) move_off_row(router, row, link->port / 2);
    }
    for (int32_t chip = slice * own->chip_count; chip < (slice + 1) * own->chip_count; chip++) {
        int32_t hops = router->entries[chip] > 0 ? move_by_search(router, chip) : 0;
        most = PODSIM_MAX(most, hops);
    }
    podsim_all_pairs_count(all, -1);

    podsim_router_settle(router);
    podsim_router_bypass(router, router->pairs);
    for (int32_t link = slice * own->link_count; link < (slice + 1) * own->link_count; link++) {
        all->link_bytes[link] += router->pairs[link] * all->bytes;
        router->pairs[link] = 0;
    }
    return most;
}
