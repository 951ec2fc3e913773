#include "topology/collective/price.h"

#include "topology/collective/traffic.h"

/* Limits on the groups that a floor looks at, beyond the first. */
enum { SAMPLED_GROUPS = 16, SAMPLED_POSITIONS = 256 };

typedef struct {
    const podsim_plan *plan;
    podsim_meter *meter;
    podsim_plan *priced;   /* The same plan, to take the phases; NULL for a floor. */
    bool takes_last_group; /* A floor's sample is that group whole. */
    podsim_arena *arena;
    bool is_pipelined_broadcast;
    bool repeats_in_slices; /* Then only the first is loaded, and copied to the rest. */
    podsim_cost cost;       /* Of the phases so far. */
    double latency_seconds; /* Of the phase in hand. */
    double dcn_bytes;       /* That all its subgroups send between slices, at the least. */
} pricing;

double podsim_dcn_floor_seconds(const podsim_pod *pod, double bytes) {
    const podsim_chip *chip = &pod->spec.chip;
    return bytes > 0 ? bytes / (pod->chip_count * podsim_chip_dcn_bytes_per_s(chip)) : 0;
}

static double shard_bytes(const pricing *p, const podsim_part *part, const podsim_lane *lane,
                          int32_t level) {
    bool is_padded = p->plan->op == PODSIM_REDUCE_SCATTER || p->plan->op == PODSIM_ALL_GATHER;
    double bytes = lane->share * (is_padded ? (double)lane->order.positions / part->size : 1);
    for (int32_t l = 0; l <= level; l++)
        if (lane->levels[l].pattern != PODSIM_PATTERN_EXCHANGE) bytes /= lane->levels[l].size;
    return bytes;
}

/* The index of member 0 of a group, in a broadcast; otherwise -1. */
static int32_t find_root(const pricing *p, const podsim_part *part, const podsim_lane *lane,
                         int32_t group) {
    if (p->plan->op != PODSIM_BROADCAST) return -1;
    int32_t core = podsim_groups_members(&p->plan->groups, part->groups[group])[0];
    int32_t index = group * lane->order.positions;
    while (lane->order.cores[index] != core) index++;
    return index;
}

/* Only a subgroup that has the root's digits at all later levels has anything to scatter. If that
 * is pipelined, it has nothing to gather. */
static int64_t add_subgroup(const pricing *p, const podsim_level_traffic *t, int32_t number,
                            int32_t root) {
    if (root < 0) return podsim_level_traffic_add(t, number, 0);
    int32_t index = podsim_lane_subgroup(t->lane, t->level, number).first;
    bool has_data = true;
    for (int32_t l = t->level + 1; has_data && l < t->lane->level_count; l++)
        has_data = podsim_lane_digit(t->lane, l, index) == podsim_lane_digit(t->lane, l, root);
    if (t->pass == PODSIM_PASS_GATHER ? has_data && p->is_pipelined_broadcast : !has_data) return 0;
    return podsim_level_traffic_add(t, number, podsim_lane_digit(t->lane, t->level, root));
}

/* Goes through the runs of positions that the groups have in each slice, or through whole groups.
 */
static int64_t add_all_subgroups(const pricing *p, const podsim_part *part,
                                 const podsim_level_traffic *t) {
    const podsim_member_order *order = &t->lane->order;
    const podsim_level *level = &t->lane->levels[t->level];
    bool is_repeated = p->repeats_in_slices && level->spans != PODSIM_SPANS_SLICES;
    int32_t width = order->positions / (is_repeated ? part->slices : 1);
    int32_t each = width / level->size, slice_cores = podsim_pod_slice_cores(p->meter->pod);
    int64_t longest = 0;
    int32_t first = p->takes_last_group ? (order->group_count - 1) * order->positions / width : 0;
    for (int32_t run = first; run * width < order->group_count * order->positions; run++) {
        if (is_repeated && order->cores[(ptrdiff_t)run * width] >= slice_cores) continue;
        int32_t root = find_root(p, part, t->lane, run * width / order->positions);
        for (int32_t number = run * each; number < (run + 1) * each; number++) {
            int64_t hops = add_subgroup(p, t, number, root);
            longest = PODSIM_MAX(longest, hops);
        }
    }
    return longest;
}

static int64_t add_sample(const pricing *p, const podsim_part *part, const podsim_level_traffic *t,
                          int32_t number) {
    int32_t each = t->lane->order.positions / t->lane->levels[t->level].size;
    return add_subgroup(p, t, number, find_root(p, part, t->lane, number / each));
}

/* Adds the first subgroup and those that interleave with it, in the first few groups, since those
 * tend to share links; the root's; one with a hole; and one that a fault slows. An exchange may be
 * among a whole group, so it takes just one of its senders. */
static int64_t add_samples(const pricing *p, const podsim_part *part, podsim_level_traffic t) {
    const podsim_level *level = &t.lane->levels[t.level];
    const podsim_member_order *order = &t.lane->order;
    const int32_t apart = level->interleaving ? level->interleaving : level->stride;
    const int32_t samples[] = {find_root(p, part, t.lane, 0),
                               order->hole_count ? order->holes[0] : 0, level->sample};
    const int32_t each = order->positions / level->size;
    int32_t groups = SAMPLED_POSITIONS / (level->size * (level->stride / apart));
    groups = PODSIM_MAX(1, PODSIM_MIN(groups, PODSIM_MIN(SAMPLED_GROUPS, order->group_count)));
    int32_t numbers[PODSIM_COUNT_OF(samples)];
    int64_t longest = 0;
    if (level->pattern == PODSIM_PATTERN_EXCHANGE && t.pass == PODSIM_PASS_ALL_REDUCE)
        t.pass = PODSIM_PASS_SCATTER;
    for (int32_t group = 0; group < groups; group++)
        for (int32_t number = 0; number < level->stride; number += apart) {
            int64_t hops = add_sample(p, part, &t, group * each + number);
            longest = PODSIM_MAX(longest, hops);
        }
    for (size_t i = 0; i < PODSIM_COUNT_OF(samples); i++) {
        numbers[i] = podsim_level_subgroup_of(level, PODSIM_MAX(samples[i], 0));
        bool is_new = numbers[i] / each >= groups || numbers[i] % each >= level->stride ||
                      numbers[i] % each % apart != 0;
        for (size_t j = 0; j < i; j++) is_new &= numbers[j] != numbers[i];
        int64_t hops = is_new ? add_sample(p, part, &t, numbers[i]) : 0;
        longest = PODSIM_MAX(longest, hops);
    }
    return longest;
}

/* Across slices each position sends, or on average sends, a shard for each of the others. */
static double least_dcn_bytes(const pricing *p, const podsim_level_traffic *t) {
    const podsim_level *level = &t->lane->levels[t->level];
    if (level->spans != PODSIM_SPANS_SLICES || p->plan->op == PODSIM_BROADCAST) return 0;
    bool twice = t->pass == PODSIM_PASS_ALL_REDUCE && level->pattern != PODSIM_PATTERN_EXCHANGE;
    return (twice ? 2 : 1) * (t->twin ? 2 : 1) * t->shard_bytes * (level->size - 1) *
           t->lane->order.positions * t->lane->order.group_count;
}

static void add_level(pricing *p, int32_t level, podsim_level_pass pass) {
    const podsim_chip *chip = &p->meter->pod->spec.chip;
    const podsim_part *parts = p->plan->parts;
    double latency = 0;
    for (const podsim_part *part = parts; part < parts + p->plan->part_count; part++)
        for (const podsim_lane *lane = part->lanes; lane < part->lanes + part->lane_count; lane++) {
            bool pairs_up = p->plan->op != PODSIM_BROADCAST;
            if (level >= lane->level_count || (pairs_up && lane->is_backward)) continue;
            bool has_twin =
                pairs_up && lane + 1 < part->lanes + part->lane_count && lane[1].is_backward;
            const podsim_level *own = &lane->levels[level];
            if (own->pattern == PODSIM_PATTERN_EXCHANGE && pass == PODSIM_PASS_GATHER) continue;
            const podsim_level_traffic t = {p->meter,
                                            lane,
                                            level,
                                            pass,
                                            shard_bytes(p, part, lane, level),
                                            has_twin ? lane + 1 : NULL};
            int64_t hops = p->priced || p->takes_last_group ? add_all_subgroups(p, part, &t)
                                                            : add_samples(p, part, t);
            double each = own->spans == PODSIM_SPANS_SLICES ? chip->dcn_latency : chip->hop_latency;
            latency = fmax(latency, (double)hops * each);
            if (!p->priced) p->dcn_bytes += least_dcn_bytes(p, &t);
        }
    p->latency_seconds += latency;
}

/* The plan's record for the phase in hand; NULL for a floor, or if there is no memory. */
static podsim_phase *next_record(const pricing *p) {
    podsim_plan *plan = p->priced;
    if (!plan) return NULL;
    if (plan->phase_count < PODSIM_MAX_PHASES) {
        double *bytes = PODSIM_NEW(p->arena, double, plan->resource_count);
        if (!bytes) return NULL;
        plan->phases[plan->phase_count++] = (podsim_phase){.bytes = bytes};
    }
    return &plan->phases[plan->phase_count - 1];
}

static void end_phase(pricing *p) {
    if (podsim_meter_is_empty(p->meter) && p->cost.bandwidth_seconds > 0) return;
    podsim_phase *record = next_record(p);
    double seconds = fmax(podsim_meter_drain(p->meter, record ? record->bytes : NULL),
                          podsim_dcn_floor_seconds(p->meter->pod, p->dcn_bytes));
    if (record) {
        record->latency_seconds += p->latency_seconds;
        record->bandwidth_seconds += seconds;
        const ptrdiff_t links = p->meter->pod->slices[0]->link_count;
        for (int32_t slice = 1; p->repeats_in_slices && slice < p->meter->pod->spec.slices; slice++)
            memcpy(record->bytes + slice * links, record->bytes,
                   (size_t)links * sizeof *record->bytes);
    }
    p->cost.latency_seconds += p->latency_seconds;
    p->cost.bandwidth_seconds += seconds;
    p->latency_seconds = p->dcn_bytes = 0;
}

static void add_levels(pricing *p) {
    podsim_collective_op op = p->plan->op;
    int32_t levels = podsim_plan_level_count(p->plan);
    podsim_level_pass first = op == PODSIM_ALL_REDUCE       ? PODSIM_PASS_ALL_REDUCE
                              : op == PODSIM_REDUCE_SCATTER ? PODSIM_PASS_REDUCE
                              : p->is_pipelined_broadcast   ? PODSIM_PASS_FORWARD
                                                            : PODSIM_PASS_SCATTER;
    for (int32_t level = 0; op != PODSIM_ALL_GATHER && level < levels; level++) {
        add_level(p, level, first);
        if (!p->is_pipelined_broadcast) end_phase(p);
    }
    while ((op == PODSIM_ALL_GATHER || op == PODSIM_BROADCAST) && levels > 0) {
        add_level(p, --levels, PODSIM_PASS_GATHER);
        if (!p->is_pipelined_broadcast) end_phase(p);
    }
}

/* In a broadcast across slices, the root's slice differs from the others. */
static bool repeats_in_slices(const podsim_plan *plan) {
    bool repeats = plan->part_count > 0;
    for (const podsim_part *part = plan->parts; part < plan->parts + plan->part_count; part++)
        for (int32_t i = 0; i < part->lane_count; i++)
            repeats &= part->lanes[i].order.repeats_in_slices &&
                       (plan->op != PODSIM_BROADCAST || part->slices == 1);
    return repeats;
}

static podsim_cost add_phases(pricing p) {
    p.repeats_in_slices = repeats_in_slices(p.plan);
    p.is_pipelined_broadcast = podsim_plan_is_pipelined_broadcast(p.plan);
    p.cost.launch_seconds = p.meter->pod->spec.chip.launch_overhead;
    if (!podsim_op_is_direct(p.plan->op))
        add_levels(&p);
    else if (p.priced)
        p.latency_seconds =
            podsim_meter_latency(p.meter, podsim_direct_traffic_add(p.plan, p.meter));
    end_phase(&p);
    return p.cost;
}

void podsim_plan_price(podsim_plan *plan, podsim_meter *meter, podsim_arena *arena) {
    plan->link_count = meter->pod->link_count;
    plan->resource_count = podsim_pod_resource_count(meter->pod);
    plan->phase_count = 0;
    plan->unit_cost =
        add_phases((pricing){.plan = plan, .meter = meter, .priced = plan, .arena = arena});
}

podsim_cost podsim_plan_price_floor(const podsim_plan *plan, podsim_meter *meter) {
    return add_phases((pricing){.plan = plan, .meter = meter});
}

podsim_cost podsim_plan_price_last_group(const podsim_plan *plan, podsim_meter *meter) {
    return add_phases((pricing){.plan = plan, .meter = meter, .takes_last_group = true});
}
