#include "topology/collective/grid.h"

#include "topology/collective/factors.h"
#include "topology/collective/orders.h"
#include "topology/extent.h"

typedef struct {
    const podsim_groups *groups;
    podsim_meter *meter;
    const podsim_pod *pod;
    podsim_arena *arena;
} context;

static const int32_t *place_of(const context *c, int32_t core) {
    return c->pod->sites[c->meter->chip_of[core]].at;
}

/* The pod's axes, from the one along which a group is shortest to the longest. */
static void rank_axes(const context *c, int32_t group, int32_t ranked[PODSIM_AXES]) {
    const int32_t *cores = podsim_groups_members(c->groups, group);
    const podsim_chip_box bounds = podsim_pod_box_round(
        c->pod, podsim_meter_chips(c->meter, cores, c->groups->size), c->groups->size);
    const int32_t *low = bounds.low, *high = bounds.high;
    for (int a = 0; a < PODSIM_AXES; a++) {
        int at = a;
        for (; at > 0 && high[ranked[at - 1]] - low[ranked[at - 1]] > high[a] - low[a]; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = a;
    }
}

/* Numbers the cores as ids do, but with the axes of a group that a packer has turned swapped to
 * match those of group 0. */
static void make_keys(const context *c, int32_t *keys) {
    int32_t wanted[PODSIM_AXES], own[PODSIM_AXES];
    int32_t axis_at[PODSIM_AXES] = {0}, stride[PODSIM_AXES] = {0};
    int32_t per_chip = c->pod->spec.chip.cores;
    rank_axes(c, 0, wanted);
    for (int32_t g = 0; g < c->groups->count; g++) {
        rank_axes(c, g, own);
        for (int i = 0; i < PODSIM_AXES; i++) axis_at[wanted[i]] = own[i];
        for (int32_t a = 0, step = per_chip; a < PODSIM_AXES; a++) {
            stride[axis_at[a]] = step;
            step *= c->pod->spec.extent[axis_at[a]];
        }
        for (int32_t i = g * c->groups->size; i < (g + 1) * c->groups->size; i++) {
            int32_t core = c->groups->cores[i];
            keys[i] = core - c->meter->chip_of[core] * per_chip;
            for (int a = 0; a < PODSIM_AXES; a++) keys[i] += place_of(c, core)[a] * stride[a];
        }
    }
}

static void set_strides(podsim_grid *grid) {
    for (int32_t a = 0, stride = 1; a < PODSIM_GRID_AXES; a++) {
        grid->axes[a].stride = stride;
        stride *= grid->axes[a].size;
    }
}

/* How many of chip, row and plane change from the member of group 0 before position p to that. */
static int count_changes(const context *c, const podsim_grid *grid, int32_t p) {
    const int32_t *before = place_of(c, c->groups->cores[grid->order[p - 1]]);
    const int32_t *here = place_of(c, c->groups->cores[grid->order[p]]);
    int changes = PODSIM_AXES;
    while (changes > 0 && before[changes - 1] == here[changes - 1]) changes--;
    return changes;
}

/* Sizes the axes after the chips, rows and planes that the sorted members of group 0 fill. */
static void choose_sizes(const context *c, podsim_grid *grid) {
    int32_t left = c->groups->size, runs[PODSIM_GRID_AXES] = {1, 1, 1, 1};
    for (int32_t p = 1; p < left; p++)
        for (int a = count_changes(c, grid, p) - 1; a >= 0; a--) runs[a]++;
    for (int a = 0; a < PODSIM_GRID_AXES; a++) {
        grid->axes[a].size = podsim_nearest_divisor(left, (double)left / runs[a]);
        left /= grid->axes[a].size;
    }
    set_strides(grid);
}

/* Whether group 0 starts a new chip, row or plane just where the grid does. */
static bool is_box(const context *c, const podsim_grid *grid) {
    for (int32_t p = 1; p < c->groups->size; p++) {
        int changes = 0;
        while (changes < PODSIM_AXES && p % grid->axes[changes + 1].stride == 0) changes++;
        if (changes != count_changes(c, grid, p)) return false;
    }
    return true;
}

/* Sends one byte between each two neighbours along an axis: those inside its lines, or else from
 * the last of each line to the first. Returns the sum of their distances as the pod is wired. */
static int64_t probe(const context *c, const int32_t *order, podsim_grid_axis *axis, bool closing) {
    int32_t size = c->groups->size, span = axis->stride * axis->size, last = span - axis->stride;
    int32_t begin = closing ? last : 0, end = closing ? span : last;
    int32_t onward = closing ? -last : axis->stride;
    const int32_t *chip_of = c->meter->chip_of;
    int64_t sum = 0;
    for (int32_t g = 0; g < c->groups->count; g++, order += size) {
        const int32_t *cores = podsim_groups_members(c->groups, g);
        for (int32_t run = 0; run < size; run += span)
            for (int32_t p = run + begin; p < run + end; p++) {
                int32_t from = cores[order[p]], to = cores[order[p + onward]];
                int32_t hops = podsim_meter_add(c->meter, from, to, 1);
                if (hops > 1) hops = podsim_pod_distance(c->pod, chip_of[from], chip_of[to]);
                sum += hops;
                if (!closing) axis->hops = PODSIM_MAX(axis->hops, hops);
            }
    }
    return sum;
}

static void measure_axes(const context *c, podsim_grid *grid) {
    for (int a = 0; a < PODSIM_GRID_AXES; a++) {
        podsim_grid_axis *axis = &grid->axes[a];
        *axis = (podsim_grid_axis){.size = axis->size, .stride = axis->stride, .sharing = 1};
        if (axis->size == 1) continue;
        int64_t along = probe(c, grid->order, axis, false);
        double as_line = podsim_meter_busiest_link_bytes(c->meter);
        axis->closed = probe(c, grid->order, axis, true) < along || along == 0;
        axis->sharing = fmax(1, axis->closed ? podsim_meter_busiest_link_bytes(c->meter) : as_line);
        podsim_meter_drain(c->meter, NULL);
    }
}

static int32_t count_least_links(const context *c, bool only_within) {
    const int32_t *chips = podsim_meter_chips(c->meter, c->groups->cores, c->groups->size);
    int32_t *is_member = c->meter->tally, least = PODSIM_PORTS;
    for (int32_t m = 0; m < c->groups->size; m++) is_member[chips[m]] = true;
    for (int32_t m = 0; m < c->groups->size; m++) {
        int32_t links = 0;
        for (int port = 0; port < PODSIM_PORTS; port++) {
            int32_t next = c->pod->sites[chips[m]].neighbors[port];
            links += next >= 0 && (!only_within || is_member[next]);
        }
        least = PODSIM_MIN(least, links);
    }
    for (int32_t m = 0; m < c->groups->size; m++) is_member[chips[m]] = false;
    return least;
}

static bool is_long(const podsim_pod *pod, int axis) {
    const int32_t *extent = pod->spec.extent;
    return axis > 0 && extent[axis - 1] > podsim_extent_least(extent);
}

/* The position in the plain grid of position p in one that is doubled along a short axis: the
 * second half of its lines lies half-way round every long axis. */
static int32_t untwist(const podsim_pod *pod, const podsim_grid *plain, const podsim_grid *joined,
                       int short_axis, int32_t p) {
    int32_t digits[PODSIM_GRID_AXES], position = 0;
    for (int a = 0; a < PODSIM_GRID_AXES; p /= joined->axes[a++].size)
        digits[a] = p % joined->axes[a].size;
    bool crossed = digits[short_axis] >= plain->axes[short_axis].size;
    for (int a = 0; a < PODSIM_GRID_AXES; a++) {
        int32_t size = plain->axes[a].size;
        int32_t digit = digits[a] + (crossed && is_long(pod, a) ? size / 2 : 0);
        position += digit % size * plain->axes[a].stride;
    }
    return position;
}

/* Joins the lines of a short axis in pairs, where that makes rings with no longer edges. */
static podsim_grid join_lines(const context *c, const podsim_grid *plain, int short_axis) {
    int halved = 0;
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        if (!is_long(c->pod, a)) continue;
        if (plain->axes[a].size % 2) return *plain;
        halved = a;
    }
    podsim_grid joined = *plain;
    joined.axes[short_axis].size *= 2;
    joined.axes[halved].size /= 2;
    set_strides(&joined);
    joined.order = PODSIM_NEW(c->arena, int32_t, podsim_groups_core_count(c->groups));
    if (!joined.order) return *plain;

    int32_t size = c->groups->size;
    for (int32_t p = 0; p < size; p++) {
        int32_t source = untwist(c->pod, plain, &joined, short_axis, p);
        for (int32_t g = 0; g < c->groups->count; g++)
            joined.order[g * size + p] = plain->order[g * size + source];
    }
    measure_axes(c, &joined);
    podsim_grid_axis ring = joined.axes[short_axis];
    return ring.closed && ring.hops <= plain->axes[short_axis].hops ? joined : *plain;
}

bool podsim_grids_lay_out(podsim_grids *grids, const podsim_groups *groups, podsim_meter *meter,
                          podsim_arena *arena) {
    const context c = {groups, meter, meter->pod, arena};
    podsim_grid *plain = &grids->plain;
    plain->order = PODSIM_NEW(arena, int32_t, podsim_groups_core_count(groups));
    if (!plain->order) return false;
    make_keys(&c, plain->order);
    podsim_groups_sort(c.pod, groups, plain->order, arena);
    if (arena->failed) return false;

    choose_sizes(&c, plain);
    grids->is_box = is_box(&c, plain);
    grids->least_links = c.pod->spec.slices > 1 ? 0 : count_least_links(&c, grids->is_box);
    measure_axes(&c, plain);
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        bool twists = c.pod->spec.twisted && !is_long(c.pod, a) && plain->axes[a].size > 1;
        grids->starting[a] = twists ? join_lines(&c, plain, a) : *plain;
    }
    return !arena->failed;
}
