/* Traffic and distances between all pairs of a set of chips, without visiting every pair. */
#include "topology/extent.h"
#include "topology/router.h"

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

/* One row of chips along an axis. Each of senders[i] sends to each of receivers[j]. */
typedef struct {
    int32_t axis, first_chip, chip_step;
    const double *senders, *receivers;
} row;

/* Notes where each flow starts and ends on the row unrolled to two laps, then sums along it. The
 * sums are of whole and half pairs, and so exact. */
static void add_row(const traffic *all, const row *line, bool falling) {
    const podsim_pod *pod = all->router->pod;
    int32_t length = pod->spec.extent[line->axis], start = falling ? length - 1 : 0;
    int32_t sign = falling ? -1 : 1;
    bool wraps = pod->spec.wrap[line->axis];
    double *changes = memset(all->router->changes, 0, 2 * (size_t)length * sizeof *changes);
    for (int32_t from = 0; from < length; from++) {
        double senders = line->senders[start + sign * from];
        int32_t last = wraps ? from + length / 2 : length - 1;
        for (int32_t to = from + 1; senders > 0 && to <= last; to++) {
            double pairs =
                senders * line->receivers[start + sign * (to < length ? to : to - length)];
            if (wraps && 2 * (to - from) == length) pairs /= 2;
            changes[from] += pairs;
            changes[to] -= pairs;
        }
    }
    double pairs = 0;
    for (int32_t i = 0; i < 2 * length; i++) {
        pairs += changes[i];
        if (pairs == 0) continue;
        int32_t chip = line->first_chip + line->chip_step * (start + sign * (i % length));
        all->link_bytes[pod->sites[chip].links[podsim_port(line->axis, falling)]] +=
            pairs * all->bytes;
    }
}

static bool any(const double *values, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (values[i] > 0) return true;
    return false;
}

/* The rows along one axis: chip = low + earlier * (coordinate + length * high). */
typedef struct {
    int32_t axis, earlier, length;
    int32_t first_low, last_low, first_high, last_high; /* No entry lies outside these. */
} bundle;

/* Adds `weight` for each entry to the senders of its `high` and the receivers of its `low`. */
static void count_ends(const traffic *all, bundle *rows, double weight) {
    for (int32_t i = 0; i < all->count; i++) {
        int32_t chip = all->chips[i], at = all->router->pod->sites[chip].at[rows->axis];
        int32_t low = chip % rows->earlier, high = chip / rows->earlier / rows->length;
        all->router->senders[high * rows->length + at] += weight;
        all->router->receivers[low * rows->length + at] += weight;
        rows->first_low = PODSIM_MIN(rows->first_low, low);
        rows->last_low = PODSIM_MAX(rows->last_low, low);
        rows->first_high = PODSIM_MIN(rows->first_high, high);
        rows->last_high = PODSIM_MAX(rows->last_high, high);
    }
}

/* In dimension order, a flow crosses an axis with its receiver's coordinates on the earlier axes
 * and its sender's on the later ones. So a row's traffic is a product of two counts. */
static void add_axis(const traffic *all, int32_t axis, int32_t earlier) {
    int32_t length = all->router->pod->spec.extent[axis];
    bundle rows = {axis, earlier, length, .first_low = INT32_MAX, .first_high = INT32_MAX};
    count_ends(all, &rows, 1);
    for (int32_t high = rows.first_high; high <= rows.last_high; high++) {
        const double *senders = &all->router->senders[(ptrdiff_t)high * length];
        if (!any(senders, length)) continue;
        for (int32_t low = rows.first_low; low <= rows.last_low; low++) {
            row line = {axis, low + high * earlier * length, earlier, senders,
                        &all->router->receivers[(ptrdiff_t)low * length]};
            if (!any(line.receivers, length)) continue;
            add_row(all, &line, false);
            add_row(all, &line, true);
        }
    }
    count_ends(all, &rows, -1);
}

static bool spans_axis(const traffic *all, int32_t axis) {
    const podsim_site *sites = all->router->pod->sites;
    for (int32_t i = 1; i < all->count; i++)
        if (sites[all->chips[i]].at[axis] != sites[all->chips[0]].at[axis]) return true;
    return false;
}

static int32_t add_by_axes(const traffic *all) {
    for (int32_t axis = 0, earlier = 1; axis < PODSIM_AXES; axis++) {
        if (spans_axis(all, axis)) add_axis(all, axis, earlier);
        earlier *= all->router->pod->spec.extent[axis];
    }
    return podsim_router_diameter(all->router, all->chips, all->count);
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
    double *entries = memset(all->router->entries, 0, (size_t)pod->chip_count * sizeof *entries);
    for (int32_t i = 0; i < all->count; i++) entries[all->chips[i]]++;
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
    if (!pod->spec.twisted && pod->failed_link_count == 0) return add_by_axes(&all);
    /* A search may visit the whole pod, so a few chips are better served pair by pair. */
    return (int64_t)count * count <= pod->chip_count ? add_each_pair(&all) : add_by_receivers(&all);
}

/* No chip inside the box from `low` to `high` is farther than this from the chip at `at`. */
static int32_t farthest_possible(const podsim_pod_spec *spec, const int32_t *at, const int32_t *low,
                                 const int32_t *high) {
    int32_t hops = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        int32_t apart = PODSIM_MAX(at[axis] - low[axis], high[axis] - at[axis]);
        bool is_ring = spec->wrap[axis] && !spec->twisted;
        hops += is_ring ? PODSIM_MIN(apart, spec->extent[axis] / 2) : apart;
    }
    int32_t twisted_diameter = 3 * podsim_extent_least(spec->extent) / 2;
    return spec->twisted ? PODSIM_MIN(hops, twisted_diameter) : hops;
}

int32_t podsim_router_diameter(podsim_router *router, const int32_t *chips, int32_t count) {
    const podsim_pod *pod = router->pod;
    int32_t low[] = {INT32_MAX, INT32_MAX, INT32_MAX}, high[PODSIM_AXES] = {0}, most = 0;
    for (int32_t i = 0; i < count; i++)
        for (int axis = 0; axis < PODSIM_AXES; axis++) {
            low[axis] = PODSIM_MIN(low[axis], pod->sites[chips[i]].at[axis]);
            high[axis] = PODSIM_MAX(high[axis], pod->sites[chips[i]].at[axis]);
        }
    for (int32_t i = 0; i < count; i++) {
        int32_t bound = farthest_possible(&pod->spec, pod->sites[chips[i]].at, low, high);
        for (int32_t j = i + 1; j < count && most < bound; j++) {
            int32_t hops = podsim_pod_distance(pod, chips[i], chips[j]);
            most = PODSIM_MAX(most, hops);
        }
    }
    return most;
}
