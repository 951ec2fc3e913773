#include "topology/collective/price.h"

#include "topology/collective/groups.h"

typedef enum { REDUCING, GATHERING, SCATTERING } stage;

typedef struct {
    const podsim_plan *plan;
    podsim_meter *meter;
    bool is_floor; /* Takes the first team of each level alone. */
    bool is_pipelined;
    double *link_totals;
    int64_t hops;               /* On the critical path, so far; */
    double dcn_latency_seconds; /* and the latency of the phases that leave a slice. */
    double seconds;             /* On the busiest links, so far. */
} pricing;

/* One level of one lane. */
typedef struct {
    podsim_level level;
    int32_t stride;     /* Positions from one member of a team to the next. */
    double shard_bytes; /* What one transfer carries. */
} lane_level;

/* The most members that a shard passes, and so the steps of a level. */
static int32_t longest_arm(podsim_level level) {
    return level.pattern == PODSIM_PATTERN_HALFWAY ? level.size / 2 : level.size - 1;
}

/* Each of the next three adds one team's transfers, and returns the hops of the longest. */

static int32_t add_ring(podsim_meter *meter, const int32_t *cores, lane_level at) {
    int32_t size = at.level.size, hops = 0;
    int32_t rising = podsim_level_rising_arm(at.level, 0), falling = size - 1 - rising;
    for (int32_t d = 0, before = size - 1; d < size; before = d++) {
        int32_t edge = podsim_meter_add(meter, cores[before], cores[d], rising * at.shard_bytes);
        if (falling) podsim_meter_add(meter, cores[d], cores[before], falling * at.shard_bytes);
        hops = PODSIM_MAX(hops, edge);
    }
    return hops;
}

/* In reducing, an edge carries the shards of the members ahead of it; in gathering, behind it. */
static int32_t add_line(podsim_meter *meter, const int32_t *cores, lane_level at, stage now) {
    int32_t size = at.level.size, hops = 0;
    for (int32_t d = 1; d < size; d++) {
        int32_t rising = now == REDUCING ? size - d : d;
        int32_t edge = podsim_meter_add(meter, cores[d - 1], cores[d], rising * at.shard_bytes);
        podsim_meter_add(meter, cores[d], cores[d - 1], (size - rising) * at.shard_bytes);
        hops = PODSIM_MAX(hops, edge);
    }
    return hops;
}

/* One arm of a scatter: its edges carry `length` shards, then one less, and so on; or, pipelined,
 * all of the team's. */
static int32_t add_arm(const pricing *p, const int32_t *cores, lane_level at, int32_t holder,
                       int32_t direction, int32_t length) {
    int32_t size = at.level.size, hops = 0;
    for (int32_t from = holder; length > 0; length--) {
        int32_t to = (from + direction + size) % size;
        int32_t shards = p->is_pipelined ? size : length;
        int32_t edge = podsim_meter_add(p->meter, cores[from], cores[to], shards * at.shard_bytes);
        hops = PODSIM_MAX(hops, edge);
        from = to;
    }
    return hops;
}

/* The latency of a lane's level is the most steps of a team times the most hops of any. */
typedef struct {
    int32_t steps, hops;
} pace;

static pace add_scatter(const pricing *p, const int32_t *cores, lane_level at, int32_t holder) {
    int32_t size = at.level.size, hops = 0;
    if (at.level.pattern == PODSIM_PATTERN_EXCHANGE) {
        for (int32_t d = 0; d < size; d++) {
            int32_t edge = podsim_meter_add(p->meter, cores[holder], cores[d], at.shard_bytes);
            hops = PODSIM_MAX(hops, edge);
        }
        return (pace){1, hops};
    }
    int32_t rising =
        at.level.pattern == PODSIM_PATTERN_LINE ? size - 1 - holder : longest_arm(at.level);
    int32_t up = add_arm(p, cores, at, holder, +1, rising);
    int32_t down = add_arm(p, cores, at, holder, -1, size - 1 - rising);
    return (pace){PODSIM_MAX(rising, size - 1 - rising), PODSIM_MAX(up, down)};
}

static pace add_team(const pricing *p, const int32_t *cores, lane_level at, stage now) {
    podsim_meter *meter = p->meter;
    switch (at.level.pattern) {
    case PODSIM_PATTERN_EXCHANGE:
        if (now == GATHERING) return (pace){0, 0};
        /* The team may be the whole group, so a floor takes just one of its senders. */
        if (p->is_floor) return add_scatter(p, cores, at, 0);
        return (pace){1, podsim_meter_add_all_pairs(meter, cores, at.level.size, at.shard_bytes)};
    case PODSIM_PATTERN_LINE: return (pace){longest_arm(at.level), add_line(meter, cores, at, now)};
    default: return (pace){longest_arm(at.level), add_ring(meter, cores, at)};
    }
}

static lane_level find_level(const podsim_lane *lane, int32_t level) {
    lane_level at = {lane->levels[level], 1, lane->share};
    for (int32_t l = 0; l <= level; l++) {
        if (l < level) at.stride *= lane->levels[l].size;
        if (lane->levels[l].pattern != PODSIM_PATTERN_EXCHANGE)
            at.shard_bytes /= lane->levels[l].size;
    }
    return at;
}

static int32_t root_position(const int32_t *order) {
    int32_t position = 0;
    while (order[position]) position++;
    return position;
}

/* Adds one group's teams. They come in runs of `stride`, each of which fills `span` positions.
 * Only the root's run has anything to scatter, and if that is pipelined it has nothing to gather.
 */
static void add_teams(const pricing *p, const int32_t *members, const int32_t *order, lane_level at,
                      stage now, pace *slowest) {
    int32_t *cores = p->meter->team;
    int32_t span = at.stride * at.level.size;
    int32_t root = p->plan->op == PODSIM_BROADCAST ? root_position(order) : 0;
    for (int32_t run = 0; run < p->plan->groups.size; run += span) {
        bool has_root = run == root - root % span;
        if (now == SCATTERING ? !has_root : has_root && p->is_pipelined) continue;
        for (int32_t first = run; first < run + at.stride; first++) {
            for (int32_t d = 0; d < at.level.size; d++)
                cores[d] = members[order[first + d * at.stride]];
            pace team = now == SCATTERING ? add_scatter(p, cores, at, root % span / at.stride)
                                          : add_team(p, cores, at, now);
            slowest->steps = PODSIM_MAX(slowest->steps, team.steps);
            slowest->hops = PODSIM_MAX(slowest->hops, team.hops);
            if (p->is_floor) return;
        }
    }
}

/* Charges the phase of one level `times` times over. */
static void charge_phase(pricing *p, int32_t level, stage now, int32_t times) {
    const podsim_groups *groups = &p->plan->groups;
    int64_t hops = 0;
    int32_t steps = 0;
    for (int32_t i = 0; i < p->plan->lane_count; i++) {
        const podsim_lane *lane = &p->plan->lanes[i];
        if (level >= lane->level_count) continue;
        lane_level at = find_level(lane, level);
        at.shard_bytes *= times;
        pace slowest = {0, 0};
        for (int32_t g = 0; g < (p->is_floor ? 1 : groups->count); g++)
            add_teams(p, podsim_groups_members(groups, g),
                      lane->order + (ptrdiff_t)g * groups->size, at, now, &slowest);
        hops = PODSIM_MAX(hops, (int64_t)slowest.steps * slowest.hops);
        steps = PODSIM_MAX(steps, slowest.steps);
    }
    if (p->meter->has_crossed)
        p->dcn_latency_seconds += times * fmax((double)hops * p->meter->pod->spec.chip.hop_latency,
                                               steps * podsim_meter_latency(p->meter, 0));
    else
        p->hops += times * hops;
    if (!p->is_pipelined) p->seconds += podsim_meter_drain(p->meter, p->link_totals);
}

static int32_t count_lanes_with(const podsim_plan *plan, int32_t level, podsim_pattern pattern) {
    int32_t count = 0;
    for (int32_t i = 0; i < plan->lane_count; i++)
        count +=
            level < plan->lanes[i].level_count && plan->lanes[i].levels[level].pattern == pattern;
    return count;
}

static void charge_level(pricing *p, int32_t level) {
    podsim_collective_op op = p->plan->op;
    int32_t lines = count_lanes_with(p->plan, level, PODSIM_PATTERN_LINE);
    int32_t exchanges = count_lanes_with(p->plan, level, PODSIM_PATTERN_EXCHANGE);
    if (op == PODSIM_ALL_REDUCE && !lines && !exchanges) {
        charge_phase(p, level, REDUCING, 2); /* On rings, gathering loads the same edges alike. */
        return;
    }
    if (op != PODSIM_ALL_GATHER)
        charge_phase(p, level, op == PODSIM_BROADCAST ? SCATTERING : REDUCING, 1);
    if (op != PODSIM_REDUCE_SCATTER && exchanges < p->plan->lane_count)
        charge_phase(p, level, GATHERING, 1);
}

static int32_t add_permute(podsim_meter *meter, const int32_t *cores, int32_t size,
                           const int32_t *targets) {
    int32_t hops = 0;
    for (int32_t m = 0; m < size; m++) {
        int32_t edge = targets[m] < 0 ? 0 : podsim_meter_add(meter, cores[m], cores[targets[m]], 1);
        hops = PODSIM_MAX(hops, edge);
    }
    return hops;
}

/* All-to-all and permute are a single step. */
static void charge_direct(pricing *p) {
    const podsim_groups *groups = &p->plan->groups;
    for (int32_t g = 0; g < groups->count; g++) {
        const int32_t *cores = podsim_groups_members(groups, g);
        int32_t hops =
            p->plan->op == PODSIM_PERMUTE
                ? add_permute(p->meter, cores, groups->size, p->plan->targets)
                : podsim_meter_add_all_pairs(p->meter, cores, groups->size, 1.0 / groups->size);
        p->hops = PODSIM_MAX(p->hops, hops);
    }
    if (p->meter->has_crossed) {
        p->dcn_latency_seconds = podsim_meter_latency(p->meter, (int32_t)p->hops);
        p->hops = 0;
    }
    p->seconds = podsim_meter_drain(p->meter, p->link_totals);
}

static podsim_cost charge(pricing p) {
    int32_t levels = 0;
    p.is_pipelined = podsim_plan_is_pipelined(p.plan);
    for (int32_t i = 0; i < p.plan->lane_count; i++)
        levels = PODSIM_MAX(levels, p.plan->lanes[i].level_count);
    for (int32_t level = 0; level < levels; level++) charge_level(&p, level);
    if (p.is_pipelined) p.seconds = podsim_meter_drain(p.meter, p.link_totals);
    if (!p.plan->lane_count && !p.is_floor) charge_direct(&p);
    podsim_cost cost = podsim_cost_on(p.meter->pod, p.hops, p.seconds);
    cost.latency_seconds += p.dcn_latency_seconds;
    return cost;
}

podsim_cost podsim_plan_price(const podsim_plan *plan, podsim_meter *meter, double *link_bytes) {
    return charge((pricing){.plan = plan, .meter = meter, .link_totals = link_bytes});
}

podsim_cost podsim_plan_price_floor(const podsim_plan *plan, podsim_meter *meter) {
    return charge((pricing){.plan = plan, .meter = meter, .is_floor = true});
}
