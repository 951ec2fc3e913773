#include "topology/collective/grid.h"

#include "topology/extent.h"

/* From one member of a line to the next. Digits count on past the size, round a ring. */
typedef struct {
    int32_t line, first; /* The line's number, and the index of its digit 0. */
    int32_t from_digit, to_digit;
    int32_t from, to; /* Cores. */
} edge;

typedef struct {
    podsim_meter *meter;
    podsim_arena *arena;
    const podsim_member_order *order;
    podsim_grid_axis *axis;
    /* The distances inside the lines, and from their ends to their starts. */
    int64_t along, closing;
    int32_t broken_line, broken_hops; /* Of the longest broken edge in the latest line with one. */
} survey;

static int32_t line_count(const survey *s) {
    return podsim_member_order_length(s->order) / s->axis->size;
}

static inline void visit_edges(survey *s, bool with_closing, void (*visit)(survey *, edge)) {
    const int32_t size = s->axis->size, stride = s->axis->stride, *cores = s->order->cores;
    for (int32_t line = 0, lines = line_count(s); line < lines; line++) {
        edge e = {.line = line, .first = line / stride * stride * size + line % stride};
        if (s->order->repeats_in_slices && cores[e.first] >= podsim_pod_slice_cores(s->meter->pod))
            continue;
        int32_t opening = -1;
        for (int32_t digit = 0; digit < size; digit++) {
            int32_t core = cores[e.first + digit * stride];
            if (core < 0) continue;
            e = (edge){line, e.first, e.to_digit, digit, e.to, core};
            if (opening < 0)
                opening = digit;
            else
                visit(s, e);
        }
        if (with_closing && opening >= 0 && opening != e.to_digit)
            visit(s, (edge){line, e.first, e.to_digit, opening + size, e.to,
                            cores[e.first + opening * stride]});
    }
}

static bool passes_hole(edge e) {
    return e.to_digit > e.from_digit + 1;
}

static int32_t wired_hops(const survey *s, edge e) {
    return podsim_pod_distance(s->meter->pod, s->meter->chip_of[e.from], s->meter->chip_of[e.to]);
}

static void add_distance(survey *s, edge e) {
    int32_t hops = wired_hops(s, e);
    bool closes = e.to_digit >= s->axis->size;
    *(closes ? &s->closing : &s->along) += hops;
    if (!closes && !passes_hole(e)) s->axis->hops = PODSIM_MAX(s->axis->hops, hops);
}

/* On a ring of four, the way round a failed chip is no longer than the way through it. */
static bool is_broken(const survey *s, edge e, int32_t hops) {
    const podsim_pod *pod = s->meter->pod;
    if (passes_hole(e)) return true;
    return hops > 1 && pod->failed_link_count &&
           (hops > wired_hops(s, e) ||
            podsim_site_has_failed_link(&pod->sites[s->meter->chip_of[e.from]]));
}

static int32_t start_after(const survey *s, edge e) {
    return podsim_gap_middle(e.from_digit, e.to_digit) % s->axis->size;
}

/* Sends one byte between neighbours, and opens each ring at its longest broken edge. */
static void load_edge(survey *s, edge e) {
    podsim_grid_axis *axis = s->axis;
    int32_t hops = podsim_meter_add(s->meter, e.from, e.to, 1);
    if (!is_broken(s, e, hops) || (e.line == s->broken_line && hops <= s->broken_hops)) return;
    s->broken_line = e.line;
    s->broken_hops = hops;
    axis->sample = e.first;
    if (!axis->closed) return;
    if (!axis->line_starts) {
        axis->line_starts = PODSIM_NEW(s->arena, int32_t, 2 * (int64_t)line_count(s));
        if (!axis->line_starts) return;
        for (int32_t i = 0; i < 2 * line_count(s); i++) axis->line_starts[i] = -1;
    }
    int32_t *starts = &axis->line_starts[2 * (ptrdiff_t)e.line], mirror = 2 * axis->size - 1;
    starts[0] = start_after(s, e);
    starts[1] = podsim_gap_middle(mirror - e.to_digit, mirror - e.from_digit) % axis->size;
}

static void load_edge_of_lines(survey *s, edge e) {
    int32_t start = s->axis->line_starts[2 * (ptrdiff_t)e.line];
    if (!passes_hole(e) && (start < 0 || start != start_after(s, e)))
        podsim_meter_add(s->meter, e.from, e.to, 1);
}

static double drain_sharing(podsim_meter *meter) {
    double sharing = fmax(1, podsim_meter_busiest_link_bytes(meter));
    podsim_meter_drain(meter, NULL);
    return sharing;
}

static void measure_axis(survey s) {
    podsim_grid_axis *axis = s.axis;
    visit_edges(&s, true, add_distance);
    axis->closed = s.closing < s.along || s.along == 0;
    if (s.along == 0) return;
    visit_edges(&s, axis->closed, load_edge);
    axis->sharing = drain_sharing(s.meter);
    if (!axis->line_starts) return;
    visit_edges(&s, true, load_edge_of_lines);
    axis->sharing_as_lines = drain_sharing(s.meter);
}

static podsim_grid measure(podsim_member_order order, const int32_t sizes[PODSIM_GRID_AXES],
                           podsim_meter *meter, podsim_arena *arena) {
    podsim_grid grid = {.order = order};
    for (int32_t a = 0, stride = 1; a < PODSIM_GRID_AXES; stride *= sizes[a++]) {
        grid.axes[a] = (podsim_grid_axis){.size = sizes[a], .stride = stride, .sharing = 1};
        if (sizes[a] > 1 && !arena->failed)
            measure_axis((survey){meter, arena, &order, &grid.axes[a], .broken_line = -1});
    }
    return grid;
}

static bool is_long(const podsim_pod *pod, int axis) {
    const int32_t *extent = pod->spec.extent;
    return axis > 0 && extent[axis - 1] > podsim_extent_least(extent);
}

/* The position in the plain grid of position p in one that is doubled along a short axis: the
 * second half of its lines lies half-way round every long axis. */
static int32_t untwist(const podsim_pod *pod, const podsim_grid *plain, const int32_t *joined_sizes,
                       int short_axis, int32_t p) {
    int32_t digits[PODSIM_GRID_AXES], position = 0;
    for (int a = 0; a < PODSIM_GRID_AXES; p /= joined_sizes[a++]) digits[a] = p % joined_sizes[a];
    bool crossed = digits[short_axis] >= plain->axes[short_axis].size;
    for (int a = 0; a < PODSIM_GRID_AXES; a++) {
        int32_t size = plain->axes[a].size;
        int32_t digit = digits[a] + (crossed && is_long(pod, a) ? size / 2 : 0);
        position += digit % size * plain->axes[a].stride;
    }
    return position;
}

/* Joins the lines of a short axis in pairs, where that makes rings with no longer edges. */
static podsim_grid join_lines(const podsim_grid *plain, int short_axis, podsim_meter *meter,
                              podsim_arena *arena) {
    int32_t sizes[PODSIM_GRID_AXES], halved = 0, width = 1;
    for (int a = 0; a < PODSIM_GRID_AXES; a++) {
        width *= sizes[a] = plain->axes[a].size;
        if (!is_long(meter->pod, a)) continue;
        if (sizes[a] % 2) return *plain;
        halved = a;
    }
    sizes[short_axis] *= 2;
    sizes[halved] /= 2;
    int32_t *sources = PODSIM_NEW(arena, int32_t, width);
    if (!sources) return *plain;
    for (int32_t p = 0; p < width; p++)
        sources[p] = untwist(meter->pod, plain, sizes, short_axis, p);
    const podsim_member_order order =
        podsim_member_order_permuted(&plain->order, width, sources, arena);
    const podsim_grid joined = measure(order, sizes, meter, arena);
    const podsim_grid_axis *ring = &joined.axes[short_axis];
    return ring->closed && ring->hops <= plain->axes[short_axis].hops ? joined : *plain;
}

podsim_grids podsim_grids_measure(podsim_member_order order, const int32_t sizes[PODSIM_GRID_AXES],
                                  podsim_meter *meter, podsim_arena *arena) {
    podsim_grids grids = {.plain = measure(order, sizes, meter, arena)};
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        bool twists = meter->pod->spec.twisted && !is_long(meter->pod, a) && sizes[a] > 1;
        grids.starting[a] =
            twists && !arena->failed ? join_lines(&grids.plain, a, meter, arena) : grids.plain;
    }
    return grids;
}
