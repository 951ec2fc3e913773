#include "topology/collective/traffic.h"

/* The cores that act for a subgroup, from its start on. */
typedef struct {
    const podsim_level_traffic *traffic;
    podsim_subgroup subgroup;
    const int32_t *cores;
    bool spans_slices;
} chain;

static inline int32_t send(const chain *c, int32_t from_core, int32_t to_core, int32_t shards) {
    const podsim_level_traffic *t = c->traffic;
    return podsim_meter_add(t->meter, from_core, to_core, shards * t->shard_bytes) +
           c->spans_slices;
}

static int32_t passes(const chain *c) {
    return c->traffic->pass == PODSIM_PASS_ALL_REDUCE ? 2 : 1;
}

/* Gathering loads the edges of a ring as reducing does. The longest chain is the rising arm that
 * has the most hops. */
static int64_t add_ring(const chain *c) {
    int32_t size = c->subgroup.size, *edge_hops = c->traffic->meter->edge_hops;
    int32_t rising = podsim_subgroup_rising_arm(c->subgroup, 0), falling = size - 1 - rising;
    int32_t up = c->traffic->twin ? size - 1 : rising, down = c->traffic->twin ? size - 1 : falling;
    for (int32_t d = 0, before = size - 1; d < size; before = d++) {
        edge_hops[d] = send(c, c->cores[before], c->cores[d], up * passes(c));
        if (down) send(c, c->cores[d], c->cores[before], down * passes(c));
    }
    int64_t arm = 0, longest = 0;
    for (int32_t d = size - rising; d < size; d++) arm += edge_hops[d];
    for (int32_t d = 0; d < size; d++) {
        arm += edge_hops[d] - edge_hops[d - rising + (d < rising ? size : 0)];
        longest = PODSIM_MAX(longest, arm);
    }
    return longest;
}

/* In reducing, an edge carries the shards of the positions ahead of it, and in gathering of those
 * behind it. So an all-reduce loads every edge with one buffer each way. */
static int64_t add_line(const chain *c) {
    int32_t size = c->subgroup.size;
    int32_t lanes = c->traffic->twin ? 2 : 1;
    int32_t reduces = c->traffic->pass == PODSIM_PASS_GATHER ? 0 : lanes;
    int32_t gathers = c->traffic->pass == PODSIM_PASS_REDUCE ? 0 : lanes;
    int64_t hops = 0;
    for (int32_t d = 1; d < size; d++) {
        hops += send(c, c->cores[d - 1], c->cores[d], reduces * (size - d) + gathers * d);
        send(c, c->cores[d], c->cores[d - 1], reduces * d + gathers * (size - d));
    }
    return hops;
}

/* One arm of a scatter: its edges carry `length` shards, then one less, and so on; or, pipelined,
 * all of the subgroup's. */
static int64_t add_arm(const chain *c, int32_t holder, int32_t direction, int32_t length) {
    int32_t size = c->subgroup.size;
    int64_t hops = 0;
    for (int32_t from = holder, to; length > 0; length--, from = to) {
        to = (from + direction + size) % size;
        hops += send(c, c->cores[from], c->cores[to],
                     c->traffic->pass == PODSIM_PASS_FORWARD ? size : length);
    }
    return hops;
}

static int64_t add_scatter(const chain *c, int32_t holder) {
    int32_t size = c->subgroup.size;
    int32_t rising = c->subgroup.pattern == PODSIM_PATTERN_LINE
                         ? size - 1 - holder
                         : podsim_subgroup_rising_arm(c->subgroup, holder);
    int64_t up = add_arm(c, holder, +1, rising), down = add_arm(c, holder, -1, size - 1 - rising);
    return PODSIM_MAX(up, down);
}

/* A position that brings no values is left out, since its stand-in takes part anyway. */
static int64_t add_exchange(const chain *c, int32_t holder) {
    const podsim_level_traffic *t = c->traffic;
    const podsim_subgroup s = c->subgroup;
    int32_t *cores = t->meter->subgroup, source = cores[holder], count = 0, hops = 0;
    for (int32_t d = 0; d < s.size; d++)
        if (podsim_lane_core(t->lane, t->level - 1, s.first + d * s.step) != PODSIM_NO_CORE)
            cores[count++] = cores[d];
    if (t->pass != PODSIM_PASS_SCATTER && count == 2) {
        send(c, cores[1], cores[0], 1);
        return send(c, cores[0], cores[1], 1);
    }
    if (t->pass != PODSIM_PASS_SCATTER)
        return podsim_meter_add_all_pairs(t->meter, cores, count, t->shard_bytes) + c->spans_slices;
    for (int32_t i = 0; i < count; i++) {
        int32_t edge = send(c, source, cores[i], 1);
        hops = PODSIM_MAX(hops, edge);
    }
    return hops;
}

/* The holes' shards go on to the stand-ins of the next level, and come back from them. */
static int64_t add_handovers(const chain *c) {
    const podsim_level_traffic *t = c->traffic;
    int32_t hops = 0;
    for (int32_t d = 0, index = c->subgroup.first; d < c->subgroup.size;
         d++, index += c->subgroup.step) {
        if (!podsim_lane_hands_over(t->lane, t->level, index)) continue;
        int32_t own = podsim_lane_core(t->lane, t->level, index);
        int32_t next = podsim_lane_core(t->lane, t->level + 1, index);
        int32_t edge =
            t->pass == PODSIM_PASS_GATHER ? send(c, next, own, 1) : send(c, own, next, 1);
        if (t->pass == PODSIM_PASS_ALL_REDUCE) send(c, next, own, 1);
        hops = PODSIM_MAX(hops, edge);
    }
    return hops;
}

/* Lists the cores that act for a subgroup in the meter's scratch. Returns whether it has a hole. */
static bool list_cores(const podsim_level_traffic *traffic, podsim_subgroup s) {
    bool has_hole = false;
    for (int32_t i = 0, digit = s.start; i < s.size; i++) {
        int32_t index = s.first + digit * s.step;
        traffic->meter->subgroup[i] = podsim_lane_core(traffic->lane, traffic->level, index);
        has_hole |= traffic->lane->order.cores[index] < 0;
        digit = digit + 1 < s.size ? digit + 1 : 0;
    }
    return has_hole;
}

int64_t podsim_level_traffic_add(const podsim_level_traffic *traffic, int32_t number,
                                 int32_t holder) {
    const podsim_lane *lane = traffic->lane;
    const podsim_subgroup s = podsim_lane_subgroup(lane, traffic->level, number);
    const int32_t *cores = traffic->meter->subgroup;
    bool has_hole = list_cores(traffic, s);
    if (cores[0] == PODSIM_NO_CORE) return 0;
    if (traffic->twin && (has_hole || s.pattern == PODSIM_PATTERN_EXCHANGE)) {
        podsim_level_traffic alone = *traffic;
        alone.twin = NULL;
        int64_t forward = podsim_level_traffic_add(&alone, number, holder);
        alone.lane = traffic->twin;
        int64_t backward = podsim_level_traffic_add(&alone, number, holder);
        return PODSIM_MAX(forward, backward);
    }

    const chain c = {traffic, s, cores, lane->levels[traffic->level].spans == PODSIM_SPANS_SLICES};
    if (s.pattern == PODSIM_PATTERN_EXCHANGE) return add_exchange(&c, holder);
    bool scatters = traffic->pass == PODSIM_PASS_SCATTER || traffic->pass == PODSIM_PASS_FORWARD;
    int64_t hops = scatters                           ? add_scatter(&c, holder)
                   : s.pattern == PODSIM_PATTERN_LINE ? add_line(&c)
                                                      : add_ring(&c);
    return passes(&c) * (hops + (has_hole ? add_handovers(&c) : 0));
}

static int32_t send_in_dimension_order(podsim_meter *meter, int32_t from_core, int32_t to_core) {
    const podsim_pod *pod = meter->pod;
    const int32_t to = meter->chip_of[to_core];
    int32_t turns[PODSIM_AXES + 1] = {meter->chip_of[from_core]}, hops = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        int32_t apart = pod->sites[to].at[axis] - pod->sites[turns[0]].at[axis];
        turns[axis + 1] = turns[axis] + apart * podsim_pod_chip_stride(pod, axis);
        hops += podsim_pod_distance(pod, turns[axis], turns[axis + 1]);
    }
    if (hops == 0 || turns[PODSIM_AXES] != to || hops > podsim_pod_distance(pod, turns[0], to))
        return podsim_meter_add(meter, from_core, to_core, 1);
    for (int axis = 0, cores = pod->spec.chip.cores; axis < PODSIM_AXES; axis++)
        podsim_meter_add(meter, turns[axis] * cores, turns[axis + 1] * cores, 1);
    return hops;
}

static int32_t add_permute(const podsim_plan *plan, podsim_meter *meter, const int32_t *cores,
                           int32_t size) {
    int32_t most_hops = 0;
    for (int32_t m = 0; m < size; m++) {
        int32_t target = podsim_pairs_target(&plan->pairs, size, m);
        if (target < 0) continue;
        int32_t hops = plan->is_dimension_ordered
                           ? send_in_dimension_order(meter, cores[m], cores[target])
                           : podsim_meter_add(meter, cores[m], cores[target], 1);
        most_hops = PODSIM_MAX(most_hops, hops);
    }
    return most_hops;
}

int32_t podsim_direct_traffic_add(const podsim_plan *plan, podsim_meter *meter) {
    int32_t most_hops = 0;
    for (int32_t g = 0; g < plan->groups.count; g++) {
        const int32_t size = podsim_groups_size_of(&plan->groups, g);
        const int32_t *cores = podsim_groups_members(&plan->groups, g);
        int32_t hops = plan->op == PODSIM_PERMUTE
                           ? add_permute(plan, meter, cores, size)
                           : podsim_meter_add_all_pairs(meter, cores, size, 1.0 / size);
        most_hops = PODSIM_MAX(most_hops, hops);
    }
    return most_hops;
}
