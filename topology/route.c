#include "topology/route.h"

#include <podsim/internal/fail.h>

#include "topology/extent.h"
#include "topology/router.h"

static podsim_tally allocate_tally(podsim_arena *arena, int32_t chips) {
    return (podsim_tally){PODSIM_NEW(arena, double, chips), PODSIM_NEW(arena, bool, chips),
                          PODSIM_NEW(arena, int32_t, chips), 0};
}

podsim_status podsim_router_create(const podsim_pod *pod, podsim_router **out, podsim_error *err) {
    podsim_arena arena = {0};
    podsim_router *router = PODSIM_NEW(&arena, podsim_router, 1);
    podsim_router arrays = {
        .pod = pod,
        .waiting = PODSIM_NEW(&arena, double, pod->chip_count),
        .levels = PODSIM_NEW(&arena, int32_t, pod->chip_count),
        .clearances = PODSIM_NEW(&arena, double, pod->chip_count),
        .queue = PODSIM_NEW(&arena, int32_t, pod->chip_count),
        .steps = PODSIM_NEW(&arena, podsim_route_step, pod->link_count),
        .senders = allocate_tally(&arena, pod->chip_count),
        .receivers = allocate_tally(&arena, pod->chip_count),
        .entries = PODSIM_NEW(&arena, double, pod->chip_count),
        .blocked = PODSIM_NEW(&arena, int32_t, pod->chip_count),
        .is_blocked = PODSIM_NEW(&arena, bool, pod->chip_count),
        .pairs = PODSIM_NEW(&arena, double, pod->failed_link_count ? pod->link_count : 0),
        .failed_links = PODSIM_NEW(&arena, int32_t, pod->failed_link_count),
        .sums = PODSIM_NEW(&arena, double, 4 * (int64_t)podsim_extent_most(pod->spec.extent) + 2),
    };
    *out = NULL;
    if (arena.failed) {
        podsim_arena_release(arena);
        return PODSIM_OUT_OF_MEMORY(err);
    }
    for (int32_t link = 0, found = 0; found < pod->failed_link_count; link++)
        if (pod->links[link].speed == 0) arrays.failed_links[found++] = link;
    *router = arrays;
    router->arena = arena;
    *out = router;
    return PODSIM_OK;
}

void podsim_router_destroy(podsim_router *router) {
    if (router) podsim_arena_release(router->arena);
}

/* On a twisted pod: the way between two chips, which is the way from chip 0 to their difference. */
static podsim_route_start route_start(const podsim_pod *pod, int32_t from, int32_t to) {
    const int32_t *extent = pod->spec.extent;
    int32_t k = podsim_extent_least(extent), shift = 0, apart[PODSIM_AXES];
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        apart[axis] = pod->sites[to].at[axis] - pod->sites[from].at[axis];
        if (apart[axis] >= 0) continue;
        apart[axis] += extent[axis];
        if (extent[axis] == k) shift = k - shift;
    }
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        if (extent[axis] > k) apart[axis] += apart[axis] < k ? shift : -shift;
    return pod->from_origin[podsim_pod_chip_at(pod, apart)];
}

/* The hops along one axis of a plain pod, and a bit for each port that leads that way. */
typedef struct {
    int32_t hops;
    unsigned ports;
} leg;

static inline leg leg_along(const podsim_pod *pod, int32_t axis, int32_t from, int32_t to) {
    int32_t apart = pod->sites[to].at[axis] - pod->sites[from].at[axis], hops = abs(apart);
    if (hops == 0) return (leg){0, 0};
    int32_t round = pod->spec.wrap[axis] ? pod->spec.extent[axis] - hops : INT32_MAX;
    if (hops == round) return (leg){hops, 3U << podsim_port(axis, false)};
    return (leg){PODSIM_MIN(hops, round), 1U << podsim_port(axis, (apart < 0) != (round < hops))};
}

int32_t podsim_pod_distance(const podsim_pod *pod, int32_t from_chip, int32_t to_chip) {
    if (pod->spec.twisted) return route_start(pod, from_chip, to_chip).hops;
    int32_t hops = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        hops += leg_along(pod, axis, from_chip, to_chip).hops;
    return hops;
}

/* A bit for each port by which traffic leaves a chip when no link is down. */
static inline unsigned usual_ports(const podsim_pod *pod, int32_t chip, int32_t to) {
    if (pod->spec.twisted) return route_start(pod, chip, to).ports;
    unsigned ports = 0;
    for (int32_t axis = 0; axis < PODSIM_AXES && !ports; axis++)
        ports = leg_along(pod, axis, chip, to).ports;
    return ports;
}

/* Appends a straight run of links to the router's steps. Returns whether they all work. */
static inline bool add_run(podsim_router *router, podsim_route *route, int32_t chip, int32_t port,
                           int32_t hops, double share) {
    const podsim_pod *pod = router->pod;
    int32_t axis = port / 2, length = pod->spec.extent[axis], at = pod->sites[chip].at[axis];
    ptrdiff_t stride = podsim_pod_chip_stride(pod, axis);
    const podsim_site *row = &pod->sites[chip - at * stride];
    bool works = true;
    for (int32_t onward = port % 2 ? length - 1 : 1; hops > 0; hops--) {
        const podsim_site *site = &row[at * stride];
        router->steps[route->step_count++] = (podsim_route_step){site->links[port], share};
        works &= site->neighbors[port] >= 0;
        at += at + onward < length ? onward : onward - length;
    }
    return works;
}

/* Going round a blocked axis, the legs before it and those after it change places. Its traffic then
 * spreads over all the rows along that axis, while the other legs mostly take over links that the
 * traffic coming the other way has left. */
podsim_route podsim_router_walk(podsim_router *router, int32_t from_chip, int32_t to_chip,
                                int32_t *blocked_axis) {
    static const int32_t orders[][PODSIM_AXES] = {{0, 1, 2}, {1, 2, 0}, {2, 1, 0}, {2, 0, 1}};
    const podsim_pod *pod = router->pod;
    const int32_t *order = orders[*blocked_axis + 1];
    podsim_route route = {0, 0, router->steps};
    *blocked_axis = PODSIM_UNBLOCKED;
    for (int32_t turn = 0, chip = from_chip; turn < PODSIM_AXES; turn++) {
        int32_t axis = order[turn];
        leg way = leg_along(pod, axis, chip, to_chip);
        double share = way.ports & (way.ports - 1) ? 0.5 : 1;
        for (unsigned ports = way.ports; ports; ports &= ports - 1) {
            bool works = add_run(router, &route, chip, __builtin_ctz(ports), way.hops, share);
            if (!works && *blocked_axis == PODSIM_UNBLOCKED) *blocked_axis = axis;
        }
        route.hops += way.hops;
        chip += (pod->sites[to_chip].at[axis] - pod->sites[chip].at[axis]) *
                podsim_pod_chip_stride(pod, axis);
    }
    return route;
}

/* Takes what waits at a chip, and returns each port's share of it. */
static inline double take_share(podsim_router *router, int32_t chip, unsigned ports) {
    double amount = router->waiting[chip];
    router->waiting[chip] = 0;
    return ports & (ports - 1) ? amount / __builtin_popcount(ports) : amount;
}

/* The route on a twisted pod with no link down. Its hops are -1 if it meets one that is. */
static podsim_route follow_shortest_ports(podsim_router *router, int32_t from, int32_t to) {
    const podsim_pod *pod = router->pod;
    podsim_route route = {podsim_pod_distance(pod, from, to), 0, router->steps};
    int32_t *queue = router->queue, tail = 0;
    queue[tail++] = from;
    router->waiting[from] = 1;
    for (int32_t head = 0; head < tail; head++) {
        const podsim_site *site = &pod->sites[queue[head]];
        unsigned ports = route_start(pod, queue[head], to).ports;
        for (double share = take_share(router, queue[head], ports); ports; ports &= ports - 1) {
            int port = __builtin_ctz(ports);
            int32_t next = site->neighbors[port];
            if (next < 0) {
                route.hops = -1;
                continue;
            }
            router->steps[route.step_count++] = (podsim_route_step){site->links[port], share};
            if (router->waiting[next] == 0) queue[tail++] = next;
            router->waiting[next] += share;
        }
    }
    return route;
}

/* Breadth first from a chip, until it has met every source. Returns the length of the queue, and
 * leaves in *unmet the sources that it did not meet. */
static int32_t search(podsim_router *router, int32_t start, int32_t *unmet) {
    int32_t *queue = router->queue, *levels = router->levels, tail = 0;
    int32_t left = *unmet - (router->waiting[start] > 0);
    queue[tail++] = start;
    levels[start] = 1;
    for (int32_t head = 0; head < tail && left > 0; head++) {
        const int32_t *neighbors = router->pod->sites[queue[head]].neighbors;
        int32_t level = levels[queue[head]] + 1;
        for (int port = 0; port < PODSIM_PORTS; port++) {
            int32_t next = neighbors[port];
            if (next < 0 || levels[next]) continue;
            levels[next] = level;
            queue[tail++] = next;
            left -= router->waiting[next] > 0;
        }
    }
    *unmet = left;
    return tail;
}

/* After a search, whose queue lists the chips from near to far. */
static void find_clearances(podsim_router *router, int32_t searched, int32_t to) {
    router->clearances[to] = 1;
    for (int32_t i = 1; i < searched; i++) {
        int32_t chip = router->queue[i], count = 0;
        double sum = 0;
        for (unsigned ports = usual_ports(router->pod, chip, to); ports; ports &= ports - 1) {
            int32_t next = router->pod->sites[chip].neighbors[__builtin_ctz(ports)];
            sum += next < 0 ? 0 : router->clearances[next];
            count++;
        }
        router->clearances[chip] = sum / count;
    }
}

/* Deals what waits at a chip to its usual ports, by how clear the way is behind each; or, if all
 * are blocked, evenly to those that lead closer. So traffic shuns a fault from its source on, where
 * a sidestep at the fault itself would pile it onto the links beside. */
static void pass_on(podsim_router *router, podsim_route *route, int32_t chip, int32_t to) {
    const podsim_site *site = &router->pod->sites[chip];
    bool has_way = router->clearances[chip] > 0;
    unsigned ports = has_way ? usual_ports(router->pod, chip, to) : (1U << PODSIM_PORTS) - 1;
    double weights[PODSIM_PORTS], total = 0;
    for (unsigned left = ports; left; left &= left - 1) {
        int port = __builtin_ctz(left);
        int32_t next = site->neighbors[port];
        bool is_closer = next >= 0 && router->levels[next] == router->levels[chip] - 1;
        weights[port] = is_closer && has_way ? router->clearances[next] : is_closer;
        total += weights[port];
    }
    double each = router->waiting[chip] / total;
    router->waiting[chip] = 0;
    for (; ports; ports &= ports - 1) {
        int port = __builtin_ctz(ports);
        if (weights[port] == 0) continue;
        double share = each * weights[port];
        router->steps[route->step_count++] = (podsim_route_step){site->links[port], share};
        router->waiting[site->neighbors[port]] += share;
    }
}

podsim_route podsim_router_converge(podsim_router *router, int32_t source_count, int32_t to_chip) {
    int32_t searched = search(router, to_chip, &source_count);
    int32_t hops = source_count ? -1 : router->levels[router->queue[searched - 1]] - 1;
    podsim_route route = {hops, 0, router->steps};
    find_clearances(router, searched, to_chip);
    for (int32_t i = searched - 1; i >= 0; i--) {
        int32_t chip = router->queue[i];
        if (chip != to_chip && router->waiting[chip] > 0) pass_on(router, &route, chip, to_chip);
        router->levels[chip] = 0;
        router->clearances[chip] = 0;
    }
    router->waiting[to_chip] = 0;
    return route;
}

/* Adds the source of a link to the blocked chips, if its usual route takes that link. */
static void block_behind(podsim_router *router, int32_t link, int32_t to, int32_t *count) {
    const podsim_link *way = &router->pod->links[link];
    if (router->is_blocked[way->source]) return;
    if (!(usual_ports(router->pod, way->source, to) >> way->port & 1)) return;
    router->is_blocked[way->source] = true;
    router->blocked[(*count)++] = way->source;
}

int32_t podsim_router_find_blocked(podsim_router *router, int32_t to_chip) {
    const podsim_pod *pod = router->pod;
    int32_t count = 0;
    for (int32_t i = 0; i < pod->failed_link_count; i++)
        block_behind(router, router->failed_links[i], to_chip, &count);
    for (int32_t i = 0; i < count; i++)
        for (int32_t port = 0; port < PODSIM_PORTS; port++) {
            int32_t out = pod->sites[router->blocked[i]].links[port];
            if (out >= 0) block_behind(router, podsim_pod_link_reverse(pod, out), to_chip, &count);
        }
    for (int32_t i = 0; i < count; i++) router->is_blocked[router->blocked[i]] = false;
    return count;
}

/* The usual route on a plain pod, or else its second choice; -1 hops if both are blocked. */
static podsim_route follow_axes(podsim_router *router, int32_t from, int32_t to) {
    int32_t blocked_axis = PODSIM_UNBLOCKED;
    podsim_route route = podsim_router_walk(router, from, to, &blocked_axis);
    if (blocked_axis != PODSIM_UNBLOCKED)
        route = podsim_router_walk(router, from, to, &blocked_axis);
    if (blocked_axis != PODSIM_UNBLOCKED) route.hops = -1;
    return route;
}

static podsim_route route_far(podsim_router *router, int32_t from, int32_t to) {
    podsim_route route = router->pod->spec.twisted ? follow_shortest_ports(router, from, to)
                                                   : follow_axes(router, from, to);
    if (route.hops >= 0) return route;
    router->waiting[from] = 1;
    route = podsim_router_converge(router, 1, to);
    router->waiting[from] = 0;
    return route;
}

/* Most transfers stay on a chip or cross one link, so this part is small enough to inline. */
static inline podsim_route route_between(podsim_router *router, int32_t from, int32_t to) {
    if (from == to) return (podsim_route){0, 0, router->steps};
    const podsim_site *site = &router->pod->sites[from];
    for (int port = 0; port < PODSIM_PORTS; port++)
        if (site->neighbors[port] == to) {
            router->steps[0] = (podsim_route_step){site->links[port], 1};
            return (podsim_route){1, 1, router->steps};
        }
    return route_far(router, from, to);
}

podsim_route podsim_router_route(podsim_router *router, int32_t from_chip, int32_t to_chip) {
    return route_between(router, from_chip, to_chip);
}

int32_t podsim_router_add_flow(podsim_router *router, int32_t from_chip, int32_t to_chip,
                               double bytes, double *link_bytes) {
    podsim_route route = route_between(router, from_chip, to_chip);
    podsim_route_add(route, bytes, link_bytes);
    return route.hops;
}

podsim_status podsim_pod_hops(const podsim_pod *pod, int32_t from_chip, int32_t to_chip,
                              int32_t *hops, podsim_error *err) {
    if (PODSIM_MIN(from_chip, to_chip) < 0 || PODSIM_MAX(from_chip, to_chip) >= pod->chip_count)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "chip ids run from 0 to %d; got %d and %d",
                           pod->chip_count - 1, from_chip, to_chip);
    if (podsim_pod_slice_of_chip(pod, from_chip) != podsim_pod_slice_of_chip(pod, to_chip))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "chips %d and %d lie in different slices, which no links join",
                           from_chip, to_chip);
    *hops = podsim_pod_distance(pod, from_chip, to_chip);
    if (pod->failed_link_count == 0) return PODSIM_OK;
    podsim_router *router;
    PODSIM_TRY(podsim_router_create(pod, &router, err));
    *hops = podsim_router_route(router, from_chip, to_chip).hops;
    podsim_router_destroy(router);
    if (*hops >= 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "no working route joins chips %d and %d", from_chip,
                       to_chip);
}
