#include "topology/collective/layout.h"

#include <podsim/internal/compare.h>
#include <podsim/internal/list.h>

#include "topology/factors.h"

/* A core's coordinates are those of the grid's axes, and then its slice. */
enum { SLICE_AXIS = PODSIM_GRID_AXES, COORDINATES };

/* With fewer holes than one in so many positions, packing would only move members off their axes.
 */
enum { POSITIONS_PER_HOLE = 8 };

/* The coordinates that the members of one group have along one axis. */
typedef struct {
    int32_t count, *values;
    int32_t *members; /* [coordinate]: how many have it. */
    int32_t *ranks;   /* [coordinate]: its place among the values. */
} projection;

typedef struct {
    const podsim_groups *groups;
    podsim_meter *meter;
    podsim_arena *arena;
    /* Of the group in hand. A packer may have turned it, so groups are matched up by `by_length`:
     * the grid's axes, those of the pod from the one along which it is shortest to the longest. */
    projection along[COORDINATES];
    int32_t by_length[PODSIM_GRID_AXES];
} context;

typedef struct {
    int32_t size, slices, width;
    int32_t box[PODSIM_GRID_AXES]; /* By length; zeros if the members fill at most half of it. */
} shape;

typedef struct {
    shape shape;
    int32_t group_count;
} shape_tally;

typedef PODSIM_LIST(shape_tally) shape_tallies;

static inline void locate(const context *c, int32_t core, int32_t at[COORDINATES]) {
    const podsim_pod *pod = c->meter->pod;
    int32_t chip = c->meter->chip_of[core];
    at[0] = core - chip * pod->spec.chip.cores;
    for (int a = 0; a < PODSIM_AXES; a++) at[1 + a] = pod->sites[chip].at[a];
    at[SLICE_AXIS] = pod->spec.slices > 1 ? podsim_pod_slice_of_chip(pod, chip) : 0;
}

static int32_t length_of(const projection *p) {
    return p->values[p->count - 1] - p->values[0];
}

/* Makes a group the one in hand. */
static void project(context *c, int32_t group) {
    for (projection *p = c->along; p < c->along + COORDINATES; p++)
        while (p->count > 0) p->members[p->values[--p->count]] = 0;
    const int32_t *cores = podsim_groups_members(c->groups, group);
    for (int32_t m = podsim_groups_size_of(c->groups, group), at[COORDINATES]; m > 0; m--) {
        locate(c, *cores++, at);
        for (int a = 0; a < COORDINATES; a++)
            if (!c->along[a].members[at[a]]++) c->along[a].values[c->along[a].count++] = at[a];
    }
    for (projection *p = c->along; p < c->along + COORDINATES; p++) {
        if (p->count > 1)
            qsort(p->values, (size_t)p->count, sizeof *p->values, podsim_compare_int32);
        for (int32_t rank = 0; rank < p->count; rank++) p->ranks[p->values[rank]] = rank;
    }
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        int place = a;
        for (; place > 1 && length_of(&c->along[c->by_length[place - 1]]) > length_of(&c->along[a]);
             place--)
            c->by_length[place] = c->by_length[place - 1];
        c->by_length[place] = a;
    }
}

static shape shape_in_hand(const context *c) {
    const projection *slices = &c->along[SLICE_AXIS];
    shape s = {.slices = slices->count};
    for (int32_t i = 0; i < slices->count; i++) {
        s.size += slices->members[slices->values[i]];
        s.width = PODSIM_MAX(s.width, slices->members[slices->values[i]]);
    }
    int64_t volume = s.slices;
    for (int a = 0; a < PODSIM_GRID_AXES; a++) volume *= s.box[a] = c->along[c->by_length[a]].count;
    if (2 * (int64_t)s.size <= volume) memset(s.box, 0, sizeof s.box);
    return s;
}

static int32_t tally_shape(shape_tallies *tallies, shape s) {
    int64_t index = tallies->count - 1;
    while (index >= 0 && memcmp(&tallies->items[index].shape, &s, sizeof s) != 0) index--;
    if (index < 0) {
        index = tallies->count;
        PODSIM_APPEND(tallies, (shape_tally){s, 0});
    }
    if (!tallies->failed) tallies->items[index].group_count++;
    return (int32_t)index;
}

/* A layout while its groups are entered. Its axes are those of its first group. */
typedef struct {
    podsim_group_layout *layout;
    int32_t by_length[PODSIM_GRID_AXES], sizes[PODSIM_GRID_AXES];
    podsim_member_order boxed; /* Has no positions if the groups are too sparse for it. */
    int32_t *keys;   /* [index of the numbered order], to sort by; NULL unless it is packed. */
    int32_t *filled; /* [group][slice] */
} filling;

/* Enters the group in hand. Its keys number its cores as ids do, but with the axes matched up. */
static void enter_group(const context *c, const filling *f, int32_t group) {
    const podsim_group_layout *layout = f->layout;
    const podsim_pod_spec *spec = &c->meter->pod->spec;
    int32_t own_axis[PODSIM_GRID_AXES] = {0}, at[COORDINATES];
    for (int a = 0; a < PODSIM_GRID_AXES; a++) own_axis[f->by_length[a]] = c->by_length[a];
    const int32_t *cores = podsim_groups_members(c->groups, layout->groups[group]);
    for (int32_t m = 0; m < layout->size; m++) {
        locate(c, cores[m], at);
        int32_t run = group * layout->slices + c->along[SLICE_AXIS].ranks[at[SLICE_AXIS]];
        int32_t numbered = run * layout->width + f->filled[run]++, boxed = run, key = 0;
        for (int a = PODSIM_GRID_AXES - 1; a >= 0; a--) {
            int32_t own = own_axis[a];
            boxed = boxed * f->sizes[a] + (f->sizes[a] ? c->along[own].ranks[at[own]] : 0);
            key = key * (own ? spec->extent[own - 1] : spec->chip.cores) + at[own];
        }
        layout->numbered.cores[numbered] = cores[m];
        if (f->boxed.positions) f->boxed.cores[boxed] = cores[m];
        if (f->keys) f->keys[numbered] = key;
    }
}

/* How many of chip, row and plane change from one core to another. */
static int count_changes(const context *c, int32_t core, int32_t next_core) {
    const podsim_site *sites = c->meter->pod->sites;
    const int32_t *before = sites[c->meter->chip_of[core]].at;
    const int32_t *here = sites[c->meter->chip_of[next_core]].at;
    int changes = PODSIM_AXES;
    while (changes > 0 && before[changes - 1] == here[changes - 1]) changes--;
    return changes;
}

/* Sizes the axes after the chips, rows and planes that the first full run of members fills. */
static podsim_grids pack(const context *c, const podsim_group_layout *layout, const int32_t *keys) {
    int32_t left = layout->width, stretches[PODSIM_GRID_AXES] = {1, 1, 1, 1};
    int32_t sizes[PODSIM_GRID_AXES];
    const podsim_member_order order =
        podsim_member_order_sorted(c->meter->pod, &layout->numbered, left, keys, c->arena);
    if (c->arena->failed) return (podsim_grids){0};
    const int32_t *cores = order.cores;
    while (cores[left - 1] < 0) cores += left;
    for (int32_t p = 1; p < left; p++)
        for (int a = count_changes(c, cores[p - 1], cores[p]) - 1; a >= 0; a--) stretches[a]++;
    for (int a = 0; a < PODSIM_GRID_AXES; left /= sizes[a++])
        sizes[a] = podsim_nearest_divisor(left, (double)left / stretches[a]);
    return podsim_grids_measure(order, sizes, c->meter, c->arena);
}

static void count_chips_and_links(podsim_meter *meter, podsim_group_layout *layout) {
    int32_t count = layout->width, *is_member = meter->tally, least = PODSIM_PORTS;
    while (layout->numbered.cores[count - 1] < 0) count--;
    const int32_t *chips = podsim_meter_chips(meter, layout->numbered.cores, count);
    for (int32_t m = 0; m < count; m++) is_member[chips[m]] = true;
    for (int32_t m = 0; m < count; m++) {
        int32_t links = 0;
        for (int port = 0; port < PODSIM_PORTS; port++) {
            int32_t next = meter->pod->sites[chips[m]].neighbors[port];
            links += next >= 0 && (!layout->is_box || is_member[next]);
        }
        least = PODSIM_MIN(least, links);
    }
    for (int32_t m = 0; m < count; m++) {
        layout->chips += is_member[chips[m]];
        is_member[chips[m]] = false;
    }
    layout->least_links = least;
}

/* Whether every slice has the runs of the first, in the same sequence. */
static bool repeats_in_slices(const podsim_pod *pod, const podsim_group_layout *layout,
                              podsim_arena *scratch) {
    int32_t slices = pod->spec.slices, slice_cores = podsim_pod_slice_cores(pod),
            width = layout->width;
    int32_t runs = layout->numbered.group_count * layout->slices, each = runs / slices;
    if (slices == 1 || !layout->is_box || pod->failed_link_count || pod->has_slow_links ||
        runs % slices)
        return false;
    int32_t *seen = PODSIM_NEW(scratch, int32_t, slices),
            *firsts = PODSIM_NEW(scratch, int32_t, each);
    if (!seen || !firsts) return false;
    for (int32_t run = 0; run < runs; run++) {
        const int32_t *cores = &layout->numbered.cores[(ptrdiff_t)run * width];
        int32_t slice = cores[0] / slice_cores, turn = seen[slice]++;
        if (turn == each || turn >= seen[0]) return false;
        if (slice == 0) firsts[turn] = run * width;
        for (int32_t p = 0; p < width; p++)
            if (cores[p] - slice * slice_cores != layout->numbered.cores[firsts[turn] + p])
                return false;
    }
    return true;
}

/* The layout has its groups. */
static void lay_out(context *c, shape_tally tally, podsim_group_layout *layout,
                    podsim_arena *scratch) {
    const shape s = tally.shape;
    filling f = {.layout = layout};
    project(c, layout->groups[0]);
    int32_t positions = s.slices;
    for (int a = 0; a < PODSIM_GRID_AXES; a++) {
        f.by_length[a] = c->by_length[a];
        positions *= f.sizes[c->by_length[a]] = s.box[a];
    }
    layout->is_box = positions == s.size;
    layout->numbered = podsim_member_order_blank(tally.group_count, s.slices * s.width, c->arena);
    f.boxed = podsim_member_order_blank(tally.group_count, positions, c->arena);
    f.filled = PODSIM_NEW(scratch, int32_t, (int64_t)tally.group_count * s.slices);
    bool is_packed =
        positions == 0 || (positions - s.size) * (int64_t)POSITIONS_PER_HOLE > positions;
    if (is_packed)
        f.keys = PODSIM_NEW(scratch, int32_t, podsim_member_order_length(&layout->numbered));
    c->arena->failed |= scratch->failed;
    if (c->arena->failed) return;

    for (int32_t group = 0; group < tally.group_count; group++) {
        if (group > 0) project(c, layout->groups[group]);
        enter_group(c, &f, group);
    }
    podsim_member_order_list_holes(&layout->numbered, c->arena);
    podsim_member_order_list_holes(&f.boxed, c->arena);
    count_chips_and_links(c->meter, layout);
    f.boxed.repeats_in_slices = layout->numbered.repeats_in_slices =
        repeats_in_slices(c->meter->pod, layout, scratch);
    if (positions) layout->boxed = podsim_grids_measure(f.boxed, f.sizes, c->meter, c->arena);
    layout->packed = is_packed ? pack(c, layout, f.keys) : layout->boxed;
    if (!positions) layout->boxed = layout->packed;
}

static void allocate_projections(context *c, podsim_arena *scratch) {
    const podsim_pod_spec *spec = &c->meter->pod->spec;
    const int32_t extents[COORDINATES] = {spec->chip.cores, spec->extent[0], spec->extent[1],
                                          spec->extent[2], spec->slices};
    for (int a = 0; a < COORDINATES; a++)
        c->along[a] = (projection){.values = PODSIM_NEW(scratch, int32_t, extents[a]),
                                   .members = PODSIM_NEW(scratch, int32_t, extents[a]),
                                   .ranks = PODSIM_NEW(scratch, int32_t, extents[a])};
}

/* shape_of[group] is an index into the tallies, or -1. */
static podsim_group_layouts deal_groups(const context *c, const shape_tallies *tallies,
                                        const int32_t *shape_of) {
    podsim_group_layouts layouts = {(int32_t)tallies->count,
                                    PODSIM_NEW(c->arena, podsim_group_layout, tallies->count)};
    if (!layouts.items) return (podsim_group_layouts){0};
    for (int32_t i = 0; i < layouts.count && !c->arena->failed; i++) {
        const shape s = tallies->items[i].shape;
        int32_t *groups = PODSIM_NEW(c->arena, int32_t, tallies->items[i].group_count);
        layouts.items[i] = (podsim_group_layout){s.size, s.slices, s.width, .groups = groups};
        for (int32_t group = 0; groups && group < c->groups->count; group++)
            if (shape_of[group] == i) *groups++ = group;
    }
    return layouts;
}

podsim_group_layouts podsim_groups_lay_out(const podsim_groups *groups, podsim_meter *meter,
                                           podsim_arena *arena) {
    context c = {.groups = groups, .meter = meter, .arena = arena};
    podsim_arena scratch = {0};
    shape_tallies tallies = {0};
    allocate_projections(&c, &scratch);
    int32_t *shape_of = PODSIM_NEW(&scratch, int32_t, groups->count);
    for (int32_t group = 0; group < groups->count && !scratch.failed; group++) {
        shape_of[group] = -1;
        if (podsim_groups_size_of(groups, group) == 1) continue;
        project(&c, group);
        shape_of[group] = tally_shape(&tallies, shape_in_hand(&c));
    }
    arena->failed |= scratch.failed || tallies.failed;
    const podsim_group_layouts layouts = deal_groups(&c, &tallies, shape_of);
    for (int32_t i = 0; tallies.items && i < layouts.count && !arena->failed; i++)
        lay_out(&c, tallies.items[i], &layouts.items[i], &scratch);
    free(tallies.items);
    podsim_arena_release(scratch);
    return layouts;
}
