/* The torus algorithm in colours: one part of the buffer starts along each axis and takes the
 * others in rotation, so that all links work in every phase. All-gather of V bytes on D equal
 * rings, N chips in all: V (N - 1) / 2DN, which is the bound.
 *
 * The first phase moves most of the bytes, so the shares make it end on all axes together. They
 * follow the wiring, failed links included, but not slow links, which a compiler cannot know of. */
#include "topology/collective/algorithms/registry.h"

/* The bytes that an axis can reduce while one link carries one byte. */
static double throughput(podsim_grid_axis axis) {
    if (axis.size == 1) return 0;
    return (axis.closed ? 2 : 1) * axis.size / ((axis.size - 1) * axis.sharing);
}

void podsim_draft_multicolor_torus(podsim_draft *draft) {
    double weights[PODSIM_GRID_AXES], total = 0;
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        weights[a] = throughput(draft->grids->starting[a].axes[a]);
        total += weights[a];
    }
    if (total == 0) podsim_draft_torus(draft); /* The group is the cores of one chip. */
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        if (weights[a] == 0) continue;
        const podsim_course course = podsim_course_by_axes(draft->grids, a);
        podsim_draft_add_both_ways(draft, &course, weights[a] / total);
    }
}
