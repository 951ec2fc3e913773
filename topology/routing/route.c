/* Single routes, link by link. */
#include <podsim/internal/fail.h>

#include "topology/routing/router.h"

int32_t podsim_pod_distance(const podsim_pod *pod, int32_t from_chip, int32_t to_chip) {
    if (pod->spec.twisted) return podsim_twisted_start(pod, from_chip, to_chip).hops;
    int32_t hops = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        hops += podsim_leg_along(pod, axis, from_chip, to_chip).hops;
    return hops;
}

/* The usual route on a plain pod, or else its second choice; -1 hops if both are blocked. */
static podsim_route follow_axes(podsim_router *router, int32_t from, int32_t to) {
    podsim_runs runs;
    if (!podsim_runs_choose(router, from, to, &runs)) return (podsim_route){.hops = -1};
    const podsim_site *sites = router->pod->sites;
    podsim_route route = {runs.hops, 0, router->steps};
    for (const podsim_straight_run *run = runs.items; run < runs.items + runs.count; run++)
        for (int32_t hop = 0, chip = run->chip; hop < run->hops; hop++) {
            router->steps[route.step_count++] =
                (podsim_route_step){sites[chip].links[run->port], run->share};
            chip = sites[chip].neighbors[run->port];
        }
    return route;
}

/* Deals what waits at a chip evenly to the ports that lead closer, and queues the chips behind. */
static inline void deal(podsim_router *router, podsim_route *route, int32_t chip, int32_t to,
                        int32_t *tail) {
    const podsim_pod *pod = router->pod;
    unsigned ports = podsim_twisted_start(pod, chip, to).ports;
    double share = router->waiting[chip];
    if (ports & (ports - 1)) share /= __builtin_popcount(ports);
    router->waiting[chip] = 0;
    for (; ports; ports &= ports - 1) {
        int port = __builtin_ctz(ports);
        int32_t link = pod->sites[chip].links[port], next = pod->sites[chip].neighbors[port];
        if (next < 0) next = pod->links[link].target;
        router->steps[route->step_count++] = (podsim_route_step){link, share};
        if (router->waiting[next] == 0) router->queue[(*tail)++] = next;
        router->waiting[next] += share;
    }
}

/* From the farthest chips inwards. The sources at each distance are a list, linked through
 * `levels`; the other chips are queued when the first bytes reach them. */
podsim_route podsim_router_spread(podsim_router *router, const int32_t *chips, int32_t count,
                                  int32_t to_chip) {
    enum { END = -1 };
    int32_t *heads = router->blocked, *nexts = router->levels; /* A chip's id + 1, or END. */
    podsim_route route = {-1, 0, router->steps};
    for (int32_t i = 0; i < count; i++) {
        if (nexts[chips[i]]) continue;
        int32_t hops = podsim_twisted_start(router->pod, chips[i], to_chip).hops;
        while (route.hops < hops) heads[++route.hops] = END;
        nexts[chips[i]] = heads[hops];
        heads[hops] = chips[i] + 1;
    }
    for (int32_t hops = route.hops, head = 0, tail = 0; hops >= 0; hops--) {
        for (int32_t end = tail; head < end; head++)
            deal(router, &route, router->queue[head], to_chip, &tail);
        for (int32_t listed = heads[hops]; listed != END;) {
            int32_t chip = listed - 1;
            listed = nexts[chip];
            nexts[chip] = 0;
            deal(router, &route, chip, to_chip, &tail);
        }
    }
    return route;
}

/* The route on a twisted pod with no link down. Its hops are -1 if it meets one that is. */
static podsim_route follow_shortest_ports(podsim_router *router, int32_t from, int32_t to) {
    const podsim_pod *pod = router->pod;
    router->waiting[from] = 1;
    podsim_route route = podsim_router_spread(router, &from, 1, to);
    for (int32_t i = 0; pod->failed_link_count && i < route.step_count; i++)
        if (pod->links[route.steps[i].link].speed == 0) route.hops = -1;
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
    const int32_t link = podsim_pod_link_between(router->pod, from, to);
    if (link < 0) return route_far(router, from, to);
    router->steps[0] = (podsim_route_step){link, 1};
    return (podsim_route){1, 1, router->steps};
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

int32_t podsim_router_hops(podsim_router *router, int32_t from_chip, int32_t to_chip) {
    int32_t wired = podsim_pod_distance(router->pod, from_chip, to_chip);
    if (router->pod->failed_link_count == 0 || wired > router->longest_exact_hops) return wired;
    return route_between(router, from_chip, to_chip).hops;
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
