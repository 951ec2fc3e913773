/* Traffic between all pairs of a set of chips, without visiting every pair. */
#include "topology/routing/router.h"

/* Routing one pair takes about as long as sweeping so many chips. */
enum { FEW_CHIPS = 4, CHIPS_PER_PAIR = 8 };

static int32_t add_each_pair(const podsim_all_pairs *all) {
    int32_t most = 0;
    for (int32_t from = 0; from < all->count; from++)
        for (int32_t to = 0; to < all->count; to++) {
            int32_t hops = podsim_router_send(all->router, all->chips[from], all->chips[to],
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
static void add_row(const podsim_all_pairs *all, const row *line) {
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
static void add_axis(const podsim_all_pairs *all, int32_t axis, int32_t first, int32_t last) {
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

int32_t podsim_all_pairs_by_axes(const podsim_all_pairs *all) {
    podsim_chip_box bounds = podsim_pod_box_round(all->router->pod, all->chips, all->count);
    for (int32_t axis = 0; axis < PODSIM_AXES; axis++)
        if (bounds.low[axis] < bounds.high[axis])
            add_axis(all, axis, bounds.low[axis], bounds.high[axis]);
    return podsim_pod_diameter(all->router->pod, all->chips, all->count);
}

/* Whether the pairs are few beside the box round them, all of whose rows a sweep may visit. */
static bool is_scattered(const podsim_all_pairs *all) {
    const podsim_chip_box bounds = podsim_pod_box_round(all->router->pod, all->chips, all->count);
    int32_t sides[PODSIM_AXES];
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        sides[axis] = bounds.high[axis] - bounds.low[axis] + 1;
    return (int64_t)all->count * all->count * CHIPS_PER_PAIR <= podsim_extent_volume(sides);
}

int32_t podsim_router_add_all_pairs(podsim_router *router, const int32_t *chips, int32_t count,
                                    double bytes, double *link_bytes) {
    podsim_all_pairs all = {router, chips, count, bytes, NULL};
    all.link_bytes = link_bytes;
    const podsim_pod *slice = router->pod->slices[0];
    if (count <= FEW_CHIPS) return add_each_pair(&all);
    if (slice->spec.twisted) return podsim_all_pairs_twisted(&all);
    if (is_scattered(&all)) return add_each_pair(&all);
    if (!podsim_all_pairs_may_be_blocked(&all)) return podsim_all_pairs_by_axes(&all);
    /* Detours are counted over the whole slice, so a small set is better served pair by pair. */
    return (int64_t)count * count <= slice->chip_count ? add_each_pair(&all)
                                                       : podsim_all_pairs_with_detours(&all);
}
