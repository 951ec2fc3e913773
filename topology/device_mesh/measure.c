/* How far apart the cores along each axis of a mesh lie. */
#include <podsim/internal/fail.h>

#include "topology/device_mesh/mesh.h"
#include "topology/packing.h"

static podsim_status measure_axis(const podsim_mesh *mesh, podsim_router *router, int32_t axis,
                                  podsim_axis_hops *hops, podsim_error *err) {
    podsim_groups lines;
    PODSIM_TRY(podsim_groups_over_mesh(mesh, &(podsim_mesh_selection){1, {axis}}, &lines, err));
    int32_t *chips = lines.cores, diameter = 0;
    for (int32_t i = 0; i < mesh->core_count; i++)
        chips[i] = podsim_pod_chip_of(mesh->pod, lines.cores[i]);
    podsim_ring_hops rings = {0};
    for (int32_t first = 0, length; lines.size > 1 && first < mesh->core_count; first += length) {
        length = podsim_ring_hops_add(&rings, mesh->pod, router, &chips[first],
                                      lines.size - first % lines.size);
        const int32_t widest = podsim_pod_diameter(mesh->pod, &chips[first], length);
        diameter = PODSIM_MAX(diameter, widest);
    }
    podsim_groups_release(&lines);
    *hops =
        (podsim_axis_hops){.hops_max = rings.most,
                           .hops_mean = rings.steps ? (double)rings.total / (double)rings.steps : 0,
                           .closing_hops_max = rings.most_closing,
                           .diameter = diameter};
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
