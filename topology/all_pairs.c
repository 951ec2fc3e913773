/* Traffic and distances between all pairs of a set of chips, without visiting every pair. */
#include "topology/extent.h"
#include "topology/router.h"

enum { FEW_CHIPS = 4 };

typedef struct {
    podsim_router *router;
    const int32_t *chips;
    int32_t count;
    double bytes; /* For each pair. */
    double *link_bytes;
} traffic;

static int32_t add_each_pair(const traffic *all) {
    int32_t most = 0;
    for (int32_t from = 0; from < all->count; from++)
        for (int32_t to = 0; to < all->count; to++) {
            int32_t hops = podsim_router_add_flow(all->router, all->chips[from], all->chips[to],
                                                  all->bytes, all->link_bytes);
            most = PODSIM_MAX(most, hops);
        }
    return most;
}

/* The stretch of a row that traffic can use, walked in one direction. Each of senders[i] sends to
 * each of receivers[j], where i and j are coordinates. */
typedef struct {
    int32_t port, start, sign, length;
    bool is_ring;
    int32_t first_chip, chip_step;
    const double *senders, *receivers;
} row;

/* Sets sums[i] to the sum of the first i values along a row, over two laps. */
static void sum_along(const row *line, const double *values, bool repeats, double *sums) {
    sums[0] = 0;
    for (int32_t i = 0; i < line->length; i++)
        sums[i + 1] = sums[i] + values[line->start + line->sign * i];
    for (int32_t i = 1; i <= line->length; i++)
        sums[line->length + i] = sums[line->length] + (repeats ? sums[i] : 0);
}

/* Sweeps the row, unrolled to two laps, counting the pairs that get on and off at each chip. The
 * mean of two reaches splits half-way ties. All counts are whole or half, and so exact. */
static void add_row(const traffic *all, const row *line) {
    int32_t length = line->length;
    int32_t near = line->is_ring ? (length - 1) / 2 : length,
            far = line->is_ring ? length / 2 : length;
    double *sent = all->router->sums, *received = sent + 2 * (ptrdiff_t)length + 1, pairs = 0;
    sum_along(line, line->senders, false, sent);
    sum_along(line, line->receivers, line->is_ring, received);
    for (int32_t i = 0; i < (line->is_ring ? length + far : length); i++) {
        int32_t at = line->start + line->sign * (i < length ? i : i - length);
        double behind =
            sent[i] - (sent[PODSIM_MAX(i - near, 0)] + sent[PODSIM_MAX(i - far, 0)]) / 2;
        pairs -= line->receivers[at] * behind;
        if (i < length)
            pairs += line->senders[at] *
                     ((received[i + 1 + near] + received[i + 1 + far]) / 2 - received[i + 1]);
        const podsim_site *site = &all->router->pod->sites[line->first_chip + line->chip_step * at];
        if (pairs > 0) all->link_bytes[site->links[line->port]] += pairs * all->bytes;
    }
}

static void tally_add(podsim_tally *tally, int32_t key, int32_t length, int32_t at) {
    if (!tally->is_listed[key]) tally->keys[tally->key_count++] = key;
    tally->is_listed[key] = true;
    tally->counts[key * length + at]++;
}

static void tally_clear(podsim_tally *tally, int32_t length, podsim_range used) {
    for (; tally->key_count > 0; tally->key_count--) {
        int32_t key = tally->keys[tally->key_count - 1];
        tally->is_listed[key] = false;
        for (int64_t at = used.begin; at < used.end; at++)
            tally->counts[(int64_t)key * length + at] = 0;
    }
}

/* In dimension order, a flow crosses an axis with its receiver's coordinates on the earlier axes
 * and its sender's on the later ones. So a row's traffic is a product of two counts. A chip's id is
 * low + earlier * (coordinate + length * high); the coordinates from `first` to `last` are used. */
static void add_axis(const traffic *all, int32_t axis, int32_t first, int32_t last) {
    const podsim_pod *pod = all->router->pod;
    podsim_tally *senders = &all->router->senders, *receivers = &all->router->receivers;
    int32_t length = pod->spec.extent[axis], earlier = podsim_pod_chip_stride(pod, axis);
    for (int32_t i = 0; i < all->count; i++) {
        int32_t chip = all->chips[i], at = pod->sites[chip].at[axis];
        tally_add(senders, chip / (earlier * length), length, at);
        tally_add(receivers, chip % earlier, length, at);
    }
    bool is_ring = pod->spec.wrap[axis] && 2 * (last - first) >= length;
    for (int32_t i = 0; i < senders->key_count; i++)
        for (int32_t j = 0; j < receivers->key_count; j++)
            for (int falling = 0; falling < 2; falling++) {
                ptrdiff_t high = senders->keys[i], low = receivers->keys[j];
                row line = {.port = podsim_port(axis, falling),
                            .start = is_ring   ? falling * (length - 1)
                                     : falling ? last
                                               : first,
                            .sign = falling ? -1 : 1,
                            .length = is_ring ? length : last - first + 1,
                            .is_ring = is_ring,
                            .first_chip = (int32_t)(low + high * earlier * length),
                            .chip_step = earlier,
                            .senders = &senders->counts[high * length],
                            .receivers = &receivers->counts[low * length]};
                add_row(all, &line);
            }
    tally_clear(senders, length, (podsim_range){first, last + 1});
    tally_clear(receivers, length, (podsim_range){first, last + 1});
}

static int32_t add_by_axes(const traffic *all) {
    podsim_chip_box bounds = podsim_pod_box_round(all->router->pod, all->chips, all->count);
    for (int32_t axis = 0; axis < PODSIM_AXES; axis++)
        if (bounds.low[axis] < bounds.high[axis])
            add_axis(all, axis, bounds.low[axis], bounds.high[axis]);
    return podsim_router_diameter(all->router, all->chips, all->count);
}

/* How often each chip of the pod comes in the set. */
static const double *count_entries(const traffic *all) {
    double *entries = all->router->entries;
    memset(entries, 0, (size_t)all->router->pod->chip_count * sizeof *entries);
    for (int32_t i = 0; i < all->count; i++) entries[all->chips[i]]++;
    return entries;
}

/* Moves the pairs that end at one chip off their usual routes, where those are blocked. Returns the
 * hops of the longest route that had to be searched for. */
static int32_t divert(podsim_router *router, const double *entries, int32_t to) {
    int32_t blocked = podsim_router_find_blocked(router, to), stranded = 0;
    for (int32_t i = 0; i < blocked; i++) {
        int32_t from = router->blocked[i], axis = PODSIM_UNBLOCKED;
        double pairs = entries[from] * entries[to];
        if (pairs == 0) continue;
        podsim_route_add(podsim_router_walk(router, from, to, &axis), -pairs, router->pairs);
        podsim_route second = podsim_router_walk(router, from, to, &axis);
        if (axis == PODSIM_UNBLOCKED) {
            podsim_route_add(second, pairs, router->pairs);
        } else {
            router->waiting[from] = pairs;
            stranded++;
        }
    }
    podsim_route searched = podsim_router_converge(router, stranded, to);
    podsim_route_add(searched, 1, router->pairs);
    return searched.hops;
}

/* Counts the pairs on each link as if none had failed, and then diverts the few that are blocked.
 * Those counts are exact, so nothing is left on a failed link. */
static int32_t add_with_detours(const traffic *all) {
    podsim_router *router = all->router;
    const podsim_pod *pod = router->pod;
    memset(router->pairs, 0, (size_t)pod->link_count * sizeof *router->pairs);
    int32_t most = add_by_axes(&(traffic){router, all->chips, all->count, 1, router->pairs});
    const double *entries = count_entries(all);
    for (int32_t chip = 0; chip < pod->chip_count; chip++) {
        int32_t hops = entries[chip] > 0 ? divert(router, entries, chip) : 0;
        most = PODSIM_MAX(most, hops);
    }
    for (int32_t link = 0; link < pod->link_count; link++)
        all->link_bytes[link] += router->pairs[link] * all->bytes;
    return most;
}

/* The routes from every entry to one chip. */
static podsim_route converge_on(const traffic *all, int32_t chip) {
    int32_t sources = 0;
    for (int32_t i = 0; i < all->count; i++) sources += all->router->waiting[all->chips[i]]++ == 0;
    return podsim_router_converge(all->router, sources, chip);
}

/* A twisted pod looks the same from every chip. So if all chips take part alike, each link carries
 * what all the links of its direction carry towards one chip. */
static int32_t add_by_symmetry(const traffic *all, double entries_per_chip) {
    const podsim_pod *pod = all->router->pod;
    podsim_route route = converge_on(all, 0);
    double pairs[PODSIM_PORTS] = {0};
    for (int32_t i = 0; i < route.step_count; i++)
        pairs[pod->links[route.steps[i].link].port] += route.steps[i].share * entries_per_chip;
    for (int32_t link = 0; link < pod->link_count; link++)
        all->link_bytes[link] += pairs[pod->links[link].port] * all->bytes;
    return route.hops;
}

static int32_t add_by_receivers(const traffic *all) {
    const podsim_pod *pod = all->router->pod;
    const double *entries = count_entries(all);
    bool is_symmetric = pod->failed_link_count == 0;
    for (int32_t chip = 0; is_symmetric && chip < pod->chip_count; chip++)
        is_symmetric = entries[chip] == entries[0];
    if (is_symmetric) return add_by_symmetry(all, entries[0]);

    int32_t most = 0;
    for (int32_t chip = 0; chip < pod->chip_count; chip++) {
        if (entries[chip] == 0) continue;
        podsim_route route = converge_on(all, chip);
        podsim_route_add(route, entries[chip] * all->bytes, all->link_bytes);
        most = PODSIM_MAX(most, route.hops);
    }
    return most;
}

int32_t podsim_router_add_all_pairs(podsim_router *router, const int32_t *chips, int32_t count,
                                    double bytes, double *link_bytes) {
    traffic all = {router, chips, count, bytes, NULL};
    all.link_bytes = link_bytes;
    const podsim_pod *pod = router->pod;
    /* Counting by axes visits every row that the chips span, and the other ways the whole pod. So a
     * few chips are better served pair by pair. */
    bool by_axes = !pod->spec.twisted && pod->failed_link_count == 0;
    if (by_axes ? count <= FEW_CHIPS : (int64_t)count * count <= pod->chip_count)
        return add_each_pair(&all);
    if (by_axes) return add_by_axes(&all);
    return pod->spec.twisted ? add_by_receivers(&all) : add_with_detours(&all);
}

/* No chip inside the box is farther than this from the chip at `at`. */
static int32_t farthest_possible(const podsim_pod_spec *spec, const int32_t *at,
                                 const podsim_chip_box *bounds) {
    int32_t hops = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        int32_t apart = PODSIM_MAX(at[axis] - bounds->low[axis], bounds->high[axis] - at[axis]);
        bool is_ring = spec->wrap[axis] && !spec->twisted;
        hops += is_ring ? PODSIM_MIN(apart, spec->extent[axis] / 2) : apart;
    }
    int32_t twisted_diameter = 3 * podsim_extent_least(spec->extent) / 2;
    return spec->twisted ? PODSIM_MIN(hops, twisted_diameter) : hops;
}

int32_t podsim_router_diameter(podsim_router *router, const int32_t *chips, int32_t count) {
    const podsim_pod *pod = router->pod;
    podsim_chip_box bounds = podsim_pod_box_round(pod, chips, count);
    int32_t most = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t bound = farthest_possible(&pod->spec, pod->sites[chips[i]].at, &bounds);
        for (int32_t j = i + 1; j < count && most < bound; j++) {
            int32_t hops = podsim_pod_distance(pod, chips[i], chips[j]);
            most = PODSIM_MAX(most, hops);
        }
    }
    return most;
}
