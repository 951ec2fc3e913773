/* Routes as straight runs. A long run is noted at its two ends, and its row is summed later, so a
 * transfer takes the same time however far it goes. */
#include "topology/routing/router.h"

enum { LONGEST_WALKED_RUN = 16 };

static void append(const podsim_router *router, podsim_runs *runs, podsim_straight_run run) {
    runs->items[runs->count++] = run;
    if (runs->blocked_axis == PODSIM_UNBLOCKED &&
        podsim_router_clear_hops(router, run.chip, run.port) < run.hops)
        runs->blocked_axis = run.port / 2;
}

/* Going round a blocked axis, the legs before it and those after it change places. Its traffic then
 * spreads over all the rows along that axis, while the other legs mostly take over links that the
 * traffic coming the other way has left. */
void podsim_runs_by_axes(const podsim_router *router, int32_t from_chip, int32_t to_chip,
                         int32_t avoided_axis, podsim_runs *runs) {
    static const int32_t orders[][PODSIM_AXES] = {{0, 1, 2}, {1, 2, 0}, {2, 1, 0}, {2, 0, 1}};
    const podsim_pod *pod = router->pod;
    runs->count = runs->hops = 0;
    runs->blocked_axis = PODSIM_UNBLOCKED;
    for (int32_t turn = 0, chip = from_chip; turn < PODSIM_AXES; turn++) {
        int32_t axis = orders[avoided_axis + 1][turn];
        podsim_leg leg = podsim_leg_along(pod, axis, from_chip, to_chip);
        double share = leg.ports & (leg.ports - 1) ? 0.5 : 1;
        for (unsigned ports = leg.ports; ports; ports &= ports - 1)
            append(router, runs,
                   (podsim_straight_run){chip, __builtin_ctz(ports), leg.hops, share});
        runs->hops += leg.hops;
        chip += (pod->sites[to_chip].at[axis] - pod->sites[from_chip].at[axis]) *
                podsim_pod_chip_stride(pod, axis);
    }
}

bool podsim_runs_choose(const podsim_router *router, int32_t from_chip, int32_t to_chip,
                        podsim_runs *runs) {
    podsim_runs_by_axes(router, from_chip, to_chip, PODSIM_UNBLOCKED, runs);
    if (runs->blocked_axis == PODSIM_UNBLOCKED) return true;
    podsim_runs second;
    podsim_runs_by_axes(router, from_chip, to_chip, runs->blocked_axis, &second);
    if (second.blocked_axis == PODSIM_UNBLOCKED) *runs = second;
    return runs->blocked_axis == PODSIM_UNBLOCKED;
}

/* The hops along each axis, with their signs, of one shortest route on a twisted slice. Each short
 * axis is gone round or not, and an odd number of rounds moves half-way along the long ones. */
static void find_twisted_steps(const podsim_pod *pod, int32_t from, int32_t to, int32_t hops,
                               int32_t steps[PODSIM_AXES]) {
    const int32_t *extent = pod->spec.extent, k = podsim_extent_least(extent);
    const int32_t *apart = pod->sites[podsim_twisted_offset(pod, from, to)].at;
    unsigned short_axes = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        short_axes |= (unsigned)(extent[axis] == k) << axis;
    for (unsigned rounds = 0; rounds <= short_axes; rounds++) {
        if (rounds & ~short_axes) continue;
        int32_t total = 0;
        for (int axis = 0; axis < PODSIM_AXES; axis++) {
            bool moves = extent[axis] == k ? (rounds >> axis & 1) != 0 : __builtin_parity(rounds);
            steps[axis] = apart[axis] - moves * k;
            if (steps[axis] > k) steps[axis] -= 2 * k;
            total += abs(steps[axis]);
        }
        if (total == hops) return;
    }
}

/* A part of the bytes starts along each axis that the route takes, and goes on in rotation. */
static void find_twisted_runs(const podsim_router *router, int32_t from, int32_t to, int32_t hops,
                              podsim_runs *runs) {
    const podsim_pod *pod = router->pod;
    int32_t steps[PODSIM_AXES] = {0};
    find_twisted_steps(pod, from, to, hops, steps);
    const double share = 1.0 / (!!steps[0] + !!steps[1] + !!steps[2]);
    runs->count = 0;
    runs->blocked_axis = PODSIM_UNBLOCKED;
    for (int first = 0; first < PODSIM_AXES; first++)
        for (int32_t turn = 0, chip = from; steps[first] && turn < PODSIM_AXES; turn++) {
            int32_t axis = (first + turn) % PODSIM_AXES;
            if (steps[axis] == 0) continue;
            append(router, runs,
                   (podsim_straight_run){chip, podsim_port(axis, steps[axis] < 0), abs(steps[axis]),
                                         share});
            int32_t step[PODSIM_AXES] = {0};
            step[axis] = steps[axis];
            chip = podsim_twisted_move(pod, chip, step);
        }
}

/* If only one port leads closer, the route is one run. Returns whether it is, and is clear. Sets
 * the hops in any case. */
static bool find_straight_run(const podsim_router *router, int32_t from, int32_t to,
                              podsim_runs *runs) {
    const podsim_route_start start = podsim_twisted_start(router->pod, from, to);
    runs->count = 0;
    runs->hops = start.hops;
    runs->blocked_axis = PODSIM_UNBLOCKED;
    if (start.ports == 0 || start.ports & (start.ports - 1)) return false;
    append(router, runs, (podsim_straight_run){from, __builtin_ctz(start.ports), start.hops, 1});
    return runs->blocked_axis == PODSIM_UNBLOCKED;
}

/* The part of a run that lies in one row, which may end with the link out of that row. */
static void note_stretch(podsim_router *router, int32_t chip, int32_t port, int32_t hops,
                         double bytes) {
    const podsim_pod *pod = router->pod;
    podsim_pending_runs *pending = &router->pending;
    const int32_t axis = port / 2, at = pod->sites[chip].at[axis], sign = port % 2 ? -1 : 1;
    const int32_t stride = podsim_pod_chip_stride(pod, axis), row = chip - at * stride;
    if (!pending->row_ports[row]) pending->rows[pending->row_count++] = row;
    pending->row_ports[row] |= (uint8_t)(1U << port);

    const int32_t start = pod->sites[chip].links[port], end_at = at + sign * hops;
    pending->byte_steps[start] += bytes;
    pending->run_steps[start]++;
    if (end_at < 0 || end_at == pod->spec.extent[axis]) return;
    const int32_t end = pod->sites[row + end_at * stride].links[port];
    if (end < 0) return;
    pending->byte_steps[end] -= bytes;
    pending->run_steps[end]--;
}

static void add_run(podsim_router *router, podsim_straight_run run, double bytes,
                    double *link_bytes) {
    const podsim_pod *pod = router->pod;
    const int32_t axis = run.port / 2;
    const int32_t onward = (run.port % 2 ? -1 : 1) * podsim_pod_chip_stride(pod, axis);
    for (;;) {
        int32_t at = pod->sites[run.chip].at[axis];
        int32_t hops = PODSIM_MIN(run.hops, run.port % 2 ? at + 1 : pod->spec.extent[axis] - at);
        if (hops > LONGEST_WALKED_RUN)
            note_stretch(router, run.chip, run.port, hops, bytes);
        else
            for (int32_t hop = 0; hop < hops; hop++)
                link_bytes[pod->sites[run.chip + hop * onward].links[run.port]] += bytes;
        run.hops -= hops;
        if (run.hops == 0) return;
        run.chip = pod->links[pod->sites[run.chip + (hops - 1) * onward].links[run.port]].target;
    }
}

void podsim_runs_add(podsim_router *router, const podsim_runs *runs, double bytes,
                     double *link_bytes) {
    if (router->pending.link_bytes != link_bytes) podsim_router_settle(router);
    router->pending.link_bytes = link_bytes;
    router->pending.has_blocked |= runs->blocked_axis != PODSIM_UNBLOCKED;
    for (const podsim_straight_run *run = runs->items; run < runs->items + runs->count; run++)
        add_run(router, *run, bytes * run->share, link_bytes);
}

int32_t podsim_router_send(podsim_router *router, int32_t from_chip, int32_t to_chip, double bytes,
                           double *link_bytes) {
    const podsim_pod *pod = router->pod;
    const int32_t link = podsim_pod_link_between(pod, from_chip, to_chip);
    if (link >= 0) {
        link_bytes[link] += bytes;
        return 1;
    }
    podsim_runs runs;
    const bool is_clear = pod->spec.twisted ? find_straight_run(router, from_chip, to_chip, &runs)
                                            : podsim_runs_choose(router, from_chip, to_chip, &runs);
    if (!is_clear && runs.hops <= router->longest_exact_hops)
        return podsim_router_add_flow(router, from_chip, to_chip, bytes, link_bytes);
    if (pod->spec.twisted && !is_clear)
        find_twisted_runs(router, from_chip, to_chip, runs.hops, &runs);
    podsim_runs_add(router, &runs, bytes, link_bytes);
    return runs.hops;
}

/* Counting the runs too leaves an exact zero where none passes. */
static void sum_row(podsim_router *router, int32_t row, int32_t port) {
    const podsim_pod *pod = router->pod;
    podsim_pending_runs *pending = &router->pending;
    const int32_t length = pod->spec.extent[port / 2],
                  stride = podsim_pod_chip_stride(pod, port / 2);
    double bytes = 0;
    for (int32_t i = 0, runs = 0; i < length; i++) {
        int32_t link = pod->sites[row + (port % 2 ? length - 1 - i : i) * stride].links[port];
        if (link < 0) return;
        runs += pending->run_steps[link];
        bytes = runs ? bytes + pending->byte_steps[link] : 0;
        pending->link_bytes[link] += bytes;
        pending->run_steps[link] = 0;
        pending->byte_steps[link] = 0;
    }
}

void podsim_router_bypass(podsim_router *router, double *link_bytes) {
    const podsim_pod *pod = router->pod;
    for (int32_t i = 0; i < pod->failed_link_count; i++) {
        const int32_t link = router->failed_links[i];
        const double bytes = link_bytes[link];
        if (bytes == 0) continue;
        link_bytes[link] = 0;
        podsim_router_add_flow(router, podsim_pod_nearest_reachable(pod, pod->links[link].source),
                               podsim_pod_nearest_reachable(pod, pod->links[link].target), bytes,
                               link_bytes);
    }
}

void podsim_router_settle(podsim_router *router) {
    podsim_pending_runs *pending = &router->pending;
    while (pending->row_count > 0) {
        int32_t row = pending->rows[--pending->row_count];
        for (unsigned ports = pending->row_ports[row]; ports; ports &= ports - 1)
            sum_row(router, row, __builtin_ctz(ports));
        pending->row_ports[row] = 0;
    }
    if (pending->has_blocked) podsim_router_bypass(router, pending->link_bytes);
    pending->has_blocked = false;
    pending->link_bytes = NULL;
}
