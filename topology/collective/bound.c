/* The latency bound is the distance that data must cover. The bandwidth bound is the tightest of
 * three: what a chip must send or receive, over its links; what all must send, over all links; and
 * for an all-to-all what must cross a plane, over the links that cross it. Where groups span
 * slices, the plane gives way to what must enter a slice, over the network ports of its hosts. */
#include "topology/collective/bound.h"

#include <podsim/internal/fail.h>

#include "topology/collective/groups.h"

typedef struct {
    podsim_meter *meter;
    const podsim_pod *pod;
    const podsim_plan *plan;
    const podsim_groups *groups;
    podsim_collective_op op;
    int32_t *present;        /* [chip]: members of the group in hand. */
    double *rates;           /* [link] in bytes a second; 0 if the link does not count. */
    double *sent, *received; /* [chip]: the least that it must. */
    bool spans_slices;       /* Some group does. */
    double *slice_sent, *slice_received; /* [slice]: the least that it must. */
} problem;

/* The chip of each member of a group, valid until the meter's next call. */
typedef struct {
    const int32_t *chips;
    int32_t size;
} members;

static members members_of(const problem *p, int32_t group) {
    int32_t size = podsim_groups_size_of(p->groups, group);
    return (members){podsim_meter_chips(p->meter, podsim_groups_members(p->groups, group), size),
                     size};
}

/* Counts a group into `present` (+1) or out of it (-1). */
static members count_members(const problem *p, int32_t group, int32_t change) {
    const members own = members_of(p, group);
    for (int32_t m = 0; m < own.size; m++) p->present[own.chips[m]] += change;
    return own;
}

/* Gives the links within the group in hand their rates. Returns the bytes on those that leave it,
 * and clears them; or -1 if there are no such links. */
static double survey_links(const problem *p, members own) {
    double leaving = -1;
    for (int32_t m = 0; m < own.size; m++)
        for (int port = 0; port < PODSIM_PORTS; port++) {
            const podsim_site *site = &p->pod->sites[own.chips[m]];
            int32_t link = site->links[port];
            if (site->neighbors[port] < 0) continue;
            if (p->present[site->neighbors[port]]) {
                p->rates[link] = podsim_pod_link_bytes_per_s(p->pod, link);
            } else {
                leaving = fmax(leaving, 0) + p->meter->resource_bytes[link];
                p->meter->resource_bytes[link] = 0;
            }
        }
    return leaving;
}

/* All pairs of a large group are slow on a twisted pod, so there one member's routes go first. */
static bool has_stray_route(const problem *p, int32_t group, members own) {
    const int32_t *cores = podsim_groups_members(p->groups, group);
    if (p->pod->spec.twisted) {
        for (int32_t m = 0; m < own.size; m++) podsim_meter_add(p->meter, cores[0], cores[m], 1);
        podsim_router_settle(p->meter->router);
        if (survey_links(p, own) > 0) return true;
    }
    podsim_meter_add_all_pairs(p->meter, cores, own.size, 1);
    podsim_router_settle(p->meter->router);
    return survey_links(p, own) > 0;
}

/* The links within each group count, and all others too if some route strays from its group. So
 * do they if groups span slices, since any link may help to spread bytes over the hosts. */
static void find_rates(const problem *p) {
    bool strays = p->spans_slices;
    for (int32_t g = 0; g < p->groups->count && !strays; g++) {
        const members own = count_members(p, g, +1);
        if (survey_links(p, own) >= 0) strays = has_stray_route(p, g, own);
        count_members(p, g, -1);
    }
    podsim_meter_drain(p->meter, NULL);
    for (int32_t link = 0; strays && link < p->pod->link_count; link++)
        p->rates[link] = podsim_pod_link_bytes_per_s(p->pod, link);
}

/* What `here` members of a group of `size` must exchange with the rest. */
static double must_cross(podsim_collective_op op, int32_t size, int32_t here) {
    double others = (double)(size - here) / size;
    switch (op) {
    case PODSIM_REDUCE_SCATTER:
    case PODSIM_ALL_GATHER: return others;
    case PODSIM_ALL_TO_ALL: return here * others;
    default: return here < size;
    }
}

/* Adds a group's needs to those of the parts of the pod that it lies on, which have `part_cores`
 * cores each: chips, or slices. Returns how many parts those are. */
static int32_t add_needs(const problem *p, int32_t group, int32_t part_cores, double *sent,
                         double *received) {
    const int32_t size = podsim_groups_size_of(p->groups, group);
    const int32_t *cores = podsim_groups_members(p->groups, group);
    int32_t part_count = 0;
    for (int32_t m = 0; m < size; m++) p->present[cores[m] / part_cores]++;
    for (int32_t m = 0; m < size; m++) {
        int32_t part = cores[m] / part_cores;
        int32_t to = p->op == PODSIM_PERMUTE ? podsim_pairs_target(&p->plan->pairs, size, m) : -1;
        if (to >= 0) {
            int32_t target = cores[to] / part_cores;
            sent[part] += part != target;
            received[target] += part != target;
        }
        if (!p->present[part]) continue;
        double *need = p->op == PODSIM_BROADCAST && m == 0 ? sent : received;
        if (p->op != PODSIM_PERMUTE) need[part] += must_cross(p->op, size, p->present[part]);
        p->present[part] = 0;
        part_count++;
    }
    return part_count;
}

static double time_for(double bytes, double bytes_per_s) {
    return bytes > 0 ? bytes / bytes_per_s : 0;
}

/* A link's two directions are equally fast, so one sum serves for sending and for receiving. */
static double busiest_chip_seconds(const problem *p) {
    double seconds = 0;
    for (int32_t chip = 0; chip < p->pod->chip_count; chip++) {
        double rate = p->spans_slices ? p->pod->spec.chip.host_bandwidth : 0;
        for (int port = 0; port < PODSIM_PORTS; port++) {
            int32_t link = p->pod->sites[chip].links[port];
            if (link >= 0) rate += p->rates[link];
        }
        seconds = fmax(seconds, time_for(fmax(p->sent[chip], p->received[chip]), rate));
    }
    return seconds;
}

/* Besides what each slice must, an all-reduce among n slices sends 2 (n - 1) buffers in all. */
static double busiest_slice_seconds(const problem *p) {
    const podsim_pod *pod = p->pod, *slice = pod->slices[0];
    double all_bytes = 0, most_bytes = 0, rate = 0;
    for (int32_t g = 0; g < p->groups->count; g++) {
        int32_t slices = add_needs(p, g, slice->core_count, p->slice_sent, p->slice_received);
        if (p->op == PODSIM_ALL_REDUCE) all_bytes += 2 * (slices - 1);
    }
    for (int32_t s = 0; s < pod->spec.slices; s++)
        most_bytes = fmax(most_bytes, fmax(p->slice_sent[s], p->slice_received[s]));
    for (int32_t task = 0; task < slice->task_count; task++)
        rate += podsim_pod_resource_bytes_per_s(pod, podsim_pod_dcn_port(pod, task, true));
    rate = fmin(rate, slice->chip_count * pod->spec.chip.host_bandwidth);
    return fmax(most_bytes, all_bytes / pod->spec.slices) / rate;
}

/* Of an all-to-all, across the plane that halves group 0 along an axis. */
static double bisection_seconds(const problem *p, int axis) {
    const podsim_site *sites = p->pod->sites;
    members own = members_of(p, 0);
    const podsim_chip_box bounds = podsim_pod_box_round(p->pod, own.chips, own.size);
    int32_t cut = (bounds.low[axis] + bounds.high[axis] + 1) / 2;
    double bytes = 0, rate = 0;
    for (int32_t g = 0; g < p->groups->count; g++) {
        int32_t below = 0;
        own = members_of(p, g);
        for (int32_t m = 0; m < own.size; m++) below += sites[own.chips[m]].at[axis] < cut;
        bytes += must_cross(PODSIM_ALL_TO_ALL, own.size, below);
    }
    for (int32_t link = 0; link < p->pod->link_count; link++) {
        const podsim_link *ends = &p->pod->links[link];
        if (sites[ends->source].at[axis] < cut && sites[ends->target].at[axis] >= cut)
            rate += p->rates[link];
    }
    return time_for(bytes, rate);
}

static int32_t farthest_hops(const problem *p) {
    int32_t hops = 0;
    for (int32_t g = 0; g < p->groups->count; g++) {
        const members own = members_of(p, g);
        int32_t far =
            p->op == PODSIM_BROADCAST ? 0 : podsim_pod_diameter(p->meter->pod, own.chips, own.size);
        for (int32_t m = 0; p->op == PODSIM_BROADCAST && m < own.size; m++)
            far = PODSIM_MAX(far, podsim_pod_distance(p->pod, own.chips[0], own.chips[m]));
        hops = PODSIM_MAX(hops, far);
    }
    return hops;
}

static double sum(const double *values, int32_t count) {
    double total = 0;
    for (int32_t i = 0; i < count; i++) total += values[i];
    return total;
}

static bool moves_nothing(const podsim_plan *plan, int32_t size) {
    return plan->op == PODSIM_PERMUTE && podsim_pairs_first_sender(&plan->pairs, size) < 0;
}

static bool spans_slices(const podsim_pod *pod, const podsim_groups *groups) {
    for (int32_t i = 0; pod->spec.slices > 1 && i < podsim_groups_core_count(groups); i++)
        if (groups->cores[i] != PODSIM_NO_CORE &&
            podsim_pod_core_slice(pod, groups->cores[i]) !=
                podsim_pod_core_slice(pod, groups->cores[i - i % groups->size]))
            return true;
    return false;
}

static podsim_cost solve(const problem *p) {
    const podsim_chip *chip = &p->pod->spec.chip;
    double seconds = 0, all_bytes = 0;
    find_rates(p);
    for (int32_t g = 0; g < p->groups->count; g++) {
        int32_t chips = add_needs(p, g, chip->cores, p->sent, p->received);
        if (p->op == PODSIM_ALL_REDUCE) all_bytes += 2 * (chips - 1);
        int32_t size = podsim_groups_size_of(p->groups, g);
        if (chips == 1 && !moves_nothing(p->plan, size))
            seconds = fmax(seconds, must_cross(p->op, size, 1) / chip->core_bandwidth);
    }
    podsim_cost bound = {0};
    if (podsim_op_is_direct(p->op)) {
        /* Each block takes a shortest route, so none could have fewer hops or load fewer links. */
        bound.latency_seconds = p->plan->unit_cost.latency_seconds;
        all_bytes = sum(p->plan->phases[0].bytes, p->plan->link_count);
    } else {
        bound.latency_seconds =
            p->spans_slices ? chip->dcn_latency : farthest_hops(p) * chip->hop_latency;
    }
    double all_rates = sum(p->rates, p->pod->link_count);
    if (p->spans_slices) {
        seconds = fmax(seconds, busiest_slice_seconds(p));
        all_rates += p->pod->chip_count * chip->host_bandwidth;
    } else {
        for (int axis = 0; p->op == PODSIM_ALL_TO_ALL && axis < PODSIM_AXES; axis++)
            seconds = fmax(seconds, bisection_seconds(p, axis));
    }
    seconds = fmax(seconds, busiest_chip_seconds(p));
    bound.bandwidth_seconds = fmax(seconds, time_for(all_bytes, all_rates));
    return bound;
}

podsim_status podsim_bound_find(podsim_meter *meter, const podsim_plan *plan, podsim_cost *bound,
                                podsim_error *err) {
    const podsim_pod *pod = meter->pod;
    podsim_arena scratch = {0};
    const problem p = {.meter = meter,
                       .pod = pod,
                       .plan = plan,
                       .groups = &plan->groups,
                       .op = plan->op,
                       .present = PODSIM_NEW(&scratch, int32_t, pod->chip_count),
                       .rates = PODSIM_NEW(&scratch, double, pod->link_count),
                       .sent = PODSIM_NEW(&scratch, double, pod->chip_count),
                       .received = PODSIM_NEW(&scratch, double, pod->chip_count),
                       .spans_slices = spans_slices(pod, &plan->groups),
                       .slice_sent = PODSIM_NEW(&scratch, double, pod->spec.slices),
                       .slice_received = PODSIM_NEW(&scratch, double, pod->spec.slices)};
    if (!scratch.failed) *bound = solve(&p);
    podsim_arena_release(scratch);
    return scratch.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}
