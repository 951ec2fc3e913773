/* A min-conflicts search by 2-opt moves: a bad edge and another of its ring are cut, and the
 * stretch between them is turned round so that one new edge is short. The other new edge may be bad
 * in its turn, so a flaw wanders until it finds room or meets another. */
#include "topology/collective/ring_search.h"

#include <Random123/philox.h>
#include <math.h>

enum {
    MOST_PASSES = 32,
    MOVES_PER_FLAW = 16,
    CHIPS_PER_MOVE = 2048 /* Turning round this many takes about as long as choosing a move. */
};

/* In units of one ring too many on one link. Results change little within a factor of 1.5. */
static const double HOP_COST = 0.3, LONG_EDGE_COST = 0.8, MOST_NOISE = 1.2;
static const double ROUNDING = 1e-9;

typedef struct {
    podsim_ring_search *search;
    int32_t *chips, length;
    int32_t *places; /* [chip of the pod]: its index + 1, or 0 if the ring does not have it. */
} ring;

static int32_t next_index(const ring *r, int32_t index, int32_t direction) {
    index += direction;
    return index < 0 ? r->length - 1 : index == r->length ? 0 : index;
}

static int32_t chip_after(const ring *r, int32_t chip, int32_t direction) {
    return r->chips[next_index(r, r->places[chip] - 1, direction)];
}

/* Turns round the chips from index `first` on to `last`, or the rest if they are fewer. */
static void reverse(const ring *r, int32_t first, int32_t last) {
    int32_t length = r->length, count = (last - first + length) % length + 1;
    if (2 * count > length) {
        int32_t before = next_index(r, first, -1);
        first = next_index(r, last, +1);
        last = before;
        count = length - count;
    }
    r->search->moves_left -= count / CHIPS_PER_MOVE;
    for (; count > 1; count -= 2) {
        int32_t early = r->chips[first], late = r->chips[last];
        r->chips[first] = late;
        r->chips[last] = early;
        r->places[late] = first + 1;
        r->places[early] = last + 1;
        first = next_index(r, first, +1);
        last = next_index(r, last, -1);
    }
}

/* Puts an edge on the links (+1) or takes it off (-1). One that is too long loads nothing. */
static void load_edge(const podsim_ring_search *search, int32_t a, int32_t b, double change) {
    if (podsim_pod_distance(search->pod, a, b) > search->most_hops) return;
    podsim_router_add_flow(search->router, a, b, change, search->loads);
    podsim_router_add_flow(search->router, b, a, change, search->loads);
}

/* The part of a route that its links have no room for. */
static double overload(const podsim_ring_search *search, podsim_route route, bool is_loaded) {
    double sum = 0;
    for (int32_t i = 0; i < route.step_count; i++) {
        podsim_route_step step = route.steps[i];
        double over = search->loads[step.link] + (is_loaded ? 0 : step.share) - search->sharing;
        if (over > ROUNDING) sum += PODSIM_MIN(over, step.share);
    }
    return sum;
}

typedef struct {
    double cost;
    bool is_bad;
} edge_cost;

static edge_cost cost_of(const podsim_ring_search *search, int32_t a, int32_t b, bool is_loaded) {
    podsim_route route = {.hops = podsim_pod_distance(search->pod, a, b)};
    if (route.hops <= search->most_hops) route = podsim_router_route(search->router, a, b);
    if (route.hops > search->most_hops)
        return (edge_cost){LONG_EDGE_COST + HOP_COST * route.hops, true};
    double over = overload(search, route, is_loaded);
    if (route.hops > 1) /* The way back takes other cables. */
        over = (over + overload(search, podsim_router_route(search->router, b, a), is_loaded)) / 2;
    return (edge_cost){over + HOP_COST * route.hops, over > 0};
}

/* Replaces the edges a-b and c-d, which run the same way round the ring, by a-c and b-d. */
typedef struct {
    int32_t a, b, c, d;
    int32_t direction; /* 0 for no move. */
    double cost;       /* Without that of a-b. */
} move;

/* The chip of the ring behind a port, or one beyond a chip that only forwards; or -1. */
static int32_t find_partner(const ring *r, int32_t chip, int port, int onward_port) {
    const podsim_site *sites = r->search->pod->sites;
    int32_t found = sites[chip].neighbors[port];
    if (found >= 0 && !r->places[found]) found = sites[found].neighbors[onward_port];
    return found >= 0 && found != chip && r->places[found] ? found : -1;
}

/* The cheapest move that gives `a` a new partner in place of `b`, with a byte of noise for each. It
 * does not join `b` to the chip that it has just left. */
static move best_move(const ring *r, int32_t a, int32_t b, int32_t left, uint64_t noise) {
    const podsim_ring_search *search = r->search;
    move best = {.cost = INFINITY};
    move m = {.a = a, .b = b, .direction = chip_after(r, a, +1) == b ? +1 : -1};
    for (int port = 0; port < PODSIM_PORTS; port++, noise >>= 8) {
        m.c = find_partner(r, a, port, (int)(noise % PODSIM_PORTS));
        if (m.c < 0 || m.c == b) continue;
        m.d = chip_after(r, m.c, m.direction);
        if (m.d == a || m.d == left) continue;
        m.cost = cost_of(search, a, m.c, false).cost + cost_of(search, b, m.d, false).cost -
                 cost_of(search, m.c, m.d, true).cost + MOST_NOISE * (uint8_t)noise / UINT8_MAX;
        if (m.cost < best.cost) best = m;
    }
    return best;
}

static void make_move(const ring *r, move m) {
    load_edge(r->search, m.a, m.b, -1);
    load_edge(r->search, m.c, m.d, -1);
    load_edge(r->search, m.a, m.c, +1);
    load_edge(r->search, m.b, m.d, +1);
    int32_t b = r->places[m.b] - 1, c = r->places[m.c] - 1;
    reverse(r, m.direction > 0 ? b : c, m.direction > 0 ? c : b);
}

/* Follows the flaw of one bad edge for a few moves, or until it is gone. */
static void chase(const ring *r, int32_t from, int32_t to) {
    podsim_ring_search *search = r->search;
    for (int32_t i = 0, left = -1; i < MOVES_PER_FLAW && search->moves_left-- > 0; i++) {
        const philox2x64_ctr_t counter = {{(uint64_t)search->moves_left, 0}};
        const philox2x64_ctr_t noise = philox2x64(counter, (philox2x64_key_t){{0}});
        move one = best_move(r, from, to, left, noise.v[0]);
        move other = best_move(r, to, from, left, noise.v[1]);
        move m = other.cost < one.cost ? other : one;
        if (!m.direction) return;
        make_move(r, m);
        bool far_end = cost_of(search, m.b, m.d, true).is_bad;
        if (!far_end && !cost_of(search, m.a, m.c, true).is_bad) return;
        from = far_end ? m.b : m.a;
        to = far_end ? m.d : m.c;
        left = far_end ? m.a : m.b;
    }
}

/* Chases every flaw of one ring once. Returns whether there was none. */
static bool repair_ring(const ring *r) {
    bool is_clean = true;
    for (int32_t i = 0; i < r->length; i++) r->places[r->chips[i]] = i + 1;
    for (int32_t i = 0; i < r->length; i++) {
        int32_t from = r->chips[i], to = r->chips[next_index(r, i, +1)];
        if (!cost_of(r->search, from, to, true).is_bad) continue;
        is_clean = false;
        chase(r, from, to);
    }
    for (int32_t i = 0; i < r->length; i++) r->places[r->chips[i]] = 0;
    return is_clean;
}

static bool make_pass(podsim_ring_search *search) {
    bool is_clean = true;
    for (const podsim_chip_ring *at = search->rings; at < search->rings + search->ring_count; at++)
        is_clean &= repair_ring(&(ring){search, at->chips, at->length, search->places});
    return is_clean;
}

/* Puts all edges on the links (+1) or takes them off (-1). */
static void load_rings(const podsim_ring_search *search, double change) {
    for (const podsim_chip_ring *at = search->rings; at < search->rings + search->ring_count; at++)
        for (int32_t i = 0; i < at->length; i++)
            load_edge(search, at->chips[i], at->chips[(i + 1) % at->length], change);
}

bool podsim_ring_search_run(podsim_ring_search *search) {
    bool is_clean = false;
    load_rings(search, +1);
    for (int pass = 0; pass < MOST_PASSES && !is_clean && search->moves_left > 0; pass++)
        is_clean = make_pass(search);
    load_rings(search, -1);
    return is_clean;
}
