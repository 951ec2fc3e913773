/* All pairs on a twisted slice. That looks the same from every chip, so the traffic of one set of
 * chips serves all its translates, and that of the whole slice follows from one receiver's. */
#include "topology/routing/router.h"

/* Where faults are estimated, a set that lacks no more than one in so many counts as whole. */
enum { CHIPS_PER_ABSENTEE = 16 };

enum { SQUARE_SIDE = 5 }; /* Of the links that may take over from a failed one. */

static void wait_at_entries(const podsim_all_pairs *all) {
    for (int32_t i = 0; i < all->count; i++) all->router->waiting[all->chips[i]]++;
}

/* Each link carries what all the links of its direction carry towards one chip. */
static int32_t add_by_symmetry(const podsim_all_pairs *all) {
    const podsim_pod *pod = all->router->pod, *slice = pod->slices[0];
    wait_at_entries(all);
    podsim_route route = podsim_router_spread(all->router, all->chips, all->count, all->chips[0]);
    double pairs[PODSIM_PORTS] = {0}, entries_per_chip = (double)all->count / slice->chip_count;
    for (int32_t i = 0; i < route.step_count; i++)
        pairs[pod->links[route.steps[i].link].port] += route.steps[i].share * entries_per_chip;
    /* Every chip has all its links, so they lie in the order of chips and ports. */
    double *bytes =
        all->link_bytes + (ptrdiff_t)podsim_slice_first_chip(pod, all->chips[0]) * PODSIM_PORTS;
    for (int32_t link = 0; link < slice->link_count; link++)
        bytes[link] += pairs[link % PODSIM_PORTS] * all->bytes;
    return route.hops;
}

static bool is_known(const podsim_all_pairs *all) {
    const podsim_twisted_traffic *known = &all->router->twisted;
    if (known->count != all->count) return false;
    for (int32_t i = 0; i < all->count; i++)
        if (known->offsets[i] !=
            podsim_twisted_offset(all->router->pod, all->chips[0], all->chips[i]))
            return false;
    return true;
}

/* Whether the set, whose entries are counted, is made of whole rings along an axis. */
static bool fills_rings(const podsim_all_pairs *all, int32_t axis) {
    const podsim_router *router = all->router;
    const podsim_pod *pod = router->pod;
    bool fills = podsim_pod_is_ring(pod, axis, pod->spec.extent[axis]);
    for (int32_t i = 0; fills && i < all->count; i++) {
        int32_t next = pod->links[all->chips[i] * PODSIM_PORTS + podsim_port(axis, false)].target;
        fills = router->entries[next] == router->entries[all->chips[i]];
    }
    return fills;
}

/* The chip with 0 for its coordinate on each of the marked axes. */
static int32_t project(const podsim_pod *pod, const bool axes[PODSIM_AXES], int32_t chip) {
    const int32_t *at = pod->sites[chip].at;
    for (int32_t axis = 0; axis < PODSIM_AXES; axis++)
        if (axes[axis]) chip -= at[axis] * podsim_pod_chip_stride(pod, axis);
    return chip;
}

static void add_known(podsim_twisted_traffic *known, int32_t link, double pairs) {
    if (known->pairs[link] == 0) known->loaded[known->load_count++] = link;
    known->pairs[link] += pairs;
}

static void repeat_along(podsim_twisted_traffic *known, const podsim_pod *pod, int32_t axis) {
    const int32_t step = podsim_pod_chip_stride(pod, axis) * PODSIM_PORTS;
    for (int32_t i = known->load_count - 1; i >= 0; i--)
        for (int32_t at = 1; at < pod->spec.extent[axis]; at++)
            add_known(known, known->loaded[i] + at * step, known->pairs[known->loaded[i]]);
}

/* Finds the traffic of the set's translate that starts at chip 0. Along an axis whose rings it
 * fills, that is the same everywhere, and one receiver of each ring is enough. */
static void learn(const podsim_all_pairs *all) {
    podsim_router *router = all->router;
    const podsim_pod *pod = router->pod;
    podsim_twisted_traffic *known = &router->twisted;
    for (; known->load_count > 0; known->load_count--)
        known->pairs[known->loaded[known->load_count - 1]] = 0;
    known->count = all->count;
    known->most_hops = 0;
    for (int32_t i = 0; i < all->count; i++)
        known->offsets[i] = podsim_twisted_offset(pod, all->chips[0], all->chips[i]);

    const podsim_all_pairs moved = {router, known->offsets, .count = all->count};
    podsim_all_pairs_count(&moved, +1);
    const bool rings[] = {fills_rings(&moved, 0), fills_rings(&moved, 1), fills_rings(&moved, 2)};
    for (const int32_t *chip = moved.chips; chip < moved.chips + moved.count; chip++) {
        const double entries = router->entries[*chip];
        router->entries[*chip] = 0;
        if (entries == 0 || project(pod, rings, *chip) != *chip) continue;
        wait_at_entries(&moved);
        podsim_route route = podsim_router_spread(router, moved.chips, moved.count, *chip);
        for (int32_t i = 0; i < route.step_count; i++) {
            int32_t link = route.steps[i].link, source = project(pod, rings, link / PODSIM_PORTS);
            add_known(known, source * PODSIM_PORTS + link % PODSIM_PORTS,
                      entries * route.steps[i].share);
        }
        known->most_hops = PODSIM_MAX(known->most_hops, route.hops);
    }
    for (int32_t axis = 0; axis < PODSIM_AXES; axis++)
        if (rings[axis]) repeat_along(known, pod, axis);
}

/* A link of the known traffic, in the set's own place. */
static int32_t translate(const podsim_all_pairs *all, int32_t link) {
    const podsim_pod *pod = all->router->pod;
    int32_t chip = podsim_twisted_move(pod, all->chips[0], pod->sites[link / PODSIM_PORTS].at);
    return chip * PODSIM_PORTS + link % PODSIM_PORTS;
}

static bool meets_fault(const podsim_all_pairs *all) {
    const podsim_router *router = all->router;
    const podsim_pod *pod = router->pod;
    for (int32_t i = 0; i < pod->failed_link_count; i++) {
        const podsim_link *link = &pod->links[router->failed_links[i]];
        int32_t offset = podsim_twisted_offset(pod, all->chips[0], link->source);
        if (router->twisted.pairs[offset * PODSIM_PORTS + link->port] > 0 &&
            podsim_slice_first_chip(pod, link->source) ==
                podsim_slice_first_chip(pod, all->chips[0]))
            return true;
    }
    return false;
}

/* One search for each receiver. */
static int32_t add_by_searches(const podsim_all_pairs *all) {
    podsim_router *router = all->router;
    int32_t most = 0, sources = 0;
    for (int32_t i = 0; i < all->count; i++) sources += router->entries[all->chips[i]]++ == 0;
    for (int32_t i = 0; i < all->count; i++) {
        double *entries = &router->entries[all->chips[i]];
        if (*entries == 0) continue;
        wait_at_entries(all);
        podsim_route route = podsim_router_converge(router, sources, all->chips[i]);
        podsim_route_add(route, *entries * all->bytes, all->link_bytes);
        most = PODSIM_MAX(most, route.hops);
        *entries = 0;
    }
    return most;
}

static bool is_cut_off(const podsim_pod *pod, int32_t chip) {
    return podsim_pod_nearest_reachable(pod, chip) != chip;
}

/* Lists the working links that are parallel to a failed one and at most two hops from it. Routes
 * shun a lost chip more widely, so there it is two hops along each axis. */
static int32_t find_parallel_links(const podsim_pod *pod, const podsim_link *failed,
                                   int32_t parallel[SQUARE_SIDE * SQUARE_SIDE]) {
    const bool is_square = is_cut_off(pod, failed->source) || is_cut_off(pod, failed->target);
    const int32_t port = failed->port, radius = SQUARE_SIDE / 2;
    int32_t count = 0;
    for (int32_t u = -radius; u <= radius; u++)
        for (int32_t v = -radius; v <= radius; v++) {
            int32_t steps[PODSIM_AXES] = {0};
            steps[(port / 2 + 1) % PODSIM_AXES] = u;
            steps[(port / 2 + 2) % PODSIM_AXES] = v;
            const podsim_site *site = &pod->sites[podsim_twisted_move(pod, failed->source, steps)];
            if (site->neighbors[port] >= 0 && (is_square || abs(u) + abs(v) <= radius))
                parallel[count++] = site->links[port];
        }
    return count;
}

/* The estimate for a wide set: the bytes on a failed link go evenly to the parallel ones round it.
 */
static void shift_off_failed_links(podsim_router *router, double *link_bytes) {
    const podsim_pod *pod = router->pod;
    for (int32_t i = 0; i < pod->failed_link_count; i++) {
        const int32_t failed = router->failed_links[i];
        if (link_bytes[failed] == 0) continue;
        int32_t parallel[SQUARE_SIDE * SQUARE_SIDE];
        int32_t count = find_parallel_links(pod, &pod->links[failed], parallel);
        for (int32_t k = 0; k < count; k++) link_bytes[parallel[k]] += link_bytes[failed] / count;
        if (count) link_bytes[failed] = 0;
    }
    podsim_router_bypass(router, link_bytes);
}

/* How many of the slice's chips come less or more often than the most common count. */
static int32_t count_odd_chips(const podsim_all_pairs *all) {
    const podsim_pod *pod = all->router->pod;
    const int32_t chips = pod->slices[0]->chip_count;
    const int32_t usual = (all->count + chips / 2) / chips;
    if (usual == 0) return chips;
    const double *entries = all->router->entries + podsim_slice_first_chip(pod, all->chips[0]);
    int32_t odd = 0;
    podsim_all_pairs_count(all, +1);
    for (int32_t chip = 0; chip < chips; chip++) odd += entries[chip] != usual;
    podsim_all_pairs_count(all, -1);
    return odd;
}

int32_t podsim_all_pairs_twisted(const podsim_all_pairs *all) {
    podsim_router *router = all->router;
    const podsim_pod *slice =
        router->pod->slices[podsim_pod_slice_of_chip(router->pod, all->chips[0])];
    const int32_t odd_chips = count_odd_chips(all);
    if (router->pending.has_blocked) podsim_router_settle(router);
    bool is_wide = podsim_twisted_diameter(slice) > router->longest_exact_hops;
    bool is_blocked = slice->failed_link_count > 0;
    int32_t most;
    if (is_wide ? odd_chips <= slice->chip_count / CHIPS_PER_ABSENTEE : !odd_chips && !is_blocked) {
        most = add_by_symmetry(all);
    } else {
        if (is_blocked && !is_wide && 2 * odd_chips < slice->chip_count)
            return add_by_searches(all);
        const podsim_twisted_traffic *known = &router->twisted;
        if (!is_known(all)) learn(all);
        is_blocked = is_blocked && meets_fault(all);
        most = known->most_hops;
        if (is_blocked && most <= router->longest_exact_hops) return add_by_searches(all);
        for (int32_t i = 0; i < known->load_count; i++)
            all->link_bytes[translate(all, known->loaded[i])] +=
                known->pairs[known->loaded[i]] * all->bytes;
    }
    if (is_blocked) shift_off_failed_links(router, all->link_bytes);
    return most;
}
