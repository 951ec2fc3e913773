/* How far apart the cores along each axis of a mesh lie. */
#include <podsim/internal/fail.h>

#include "topology/device_mesh/mesh.h"
#include "topology/route.h"

typedef struct {
    podsim_axis_hops hops;
    int64_t total, pairs;
} tally;

/* Adds chips[count], which follow each other along an axis within one slice. */
static void measure_run(podsim_router *router, const int32_t *chips, int32_t count, tally *sum) {
    if (count < 2) return;
    for (int32_t i = 1; i < count; i++) {
        const int32_t hops = podsim_router_hops(router, chips[i - 1], chips[i]);
        sum->hops.hops_max = PODSIM_MAX(sum->hops.hops_max, hops);
        sum->total += hops;
    }
    sum->pairs += count - 1;
    const int32_t closing = podsim_router_hops(router, chips[count - 1], chips[0]);
    const int32_t diameter = podsim_router_diameter(router, chips, count);
    sum->hops.closing_hops_max = PODSIM_MAX(sum->hops.closing_hops_max, closing);
    sum->hops.diameter = PODSIM_MAX(sum->hops.diameter, diameter);
}

static podsim_status measure_axis(const podsim_mesh *mesh, podsim_router *router, int32_t axis,
                                  podsim_axis_hops *hops, podsim_error *err) {
    podsim_groups lines;
    PODSIM_TRY(podsim_groups_over_mesh(mesh, &(podsim_mesh_selection){1, {axis}}, &lines, err));
    const int32_t slice_cores = podsim_pod_slice_cores(mesh->pod);
    tally sum = {0};
    for (int32_t first = 0, end = 0; first < mesh->core_count; first = end) {
        const int32_t slice = lines.cores[first] / slice_cores;
        do lines.cores[end] = podsim_pod_chip_of(mesh->pod, lines.cores[end]);
        while (++end % lines.size && lines.cores[end] / slice_cores == slice);
        measure_run(router, &lines.cores[first], end - first, &sum);
    }
    podsim_groups_release(&lines);
    *hops = sum.hops;
    hops->hops_mean = sum.pairs ? (double)sum.total / (double)sum.pairs : 0;
    return PODSIM_OK;
}

podsim_status podsim_mesh_measure(const podsim_mesh *mesh, podsim_axis_hops *hops,
                                  podsim_error *err) {
    podsim_router *router;
    podsim_status status = podsim_router_create(mesh->pod, &router, err);
    for (int32_t axis = 0; axis < mesh->sizes.rank && !status; axis++)
        status = measure_axis(mesh, router, axis, &hops[axis], err);
    podsim_router_destroy(router);
    return status;
}
