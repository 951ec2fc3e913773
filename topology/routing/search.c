/* Shortest routes round faults, by a breadth-first search from where they end. */
#include "topology/routing/router.h"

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
        for (unsigned ports = podsim_usual_ports(router->pod, chip, to); ports;
             ports &= ports - 1) {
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
    unsigned ports = has_way ? podsim_usual_ports(router->pod, chip, to) : (1U << PODSIM_PORTS) - 1;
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
    if (!(podsim_usual_ports(router->pod, way->source, to) >> way->port & 1)) return;
    if (podsim_slice_first_chip(router->pod, way->source) !=
            podsim_slice_first_chip(router->pod, to) ||
        podsim_pod_distance(router->pod, way->source, to) > router->longest_exact_hops)
        return;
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
