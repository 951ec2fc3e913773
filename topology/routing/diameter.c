/* The farthest two of a set of chips, mostly without visiting every pair. */
#include "topology/routing/router.h"

/* No chip inside the box is farther than this from the chip at `at`. */
static int32_t farthest_possible(const podsim_pod_spec *spec, const int32_t *at,
                                 const podsim_chip_box *bounds) {
    int32_t hops = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        int32_t apart = PODSIM_MAX(at[axis] - bounds->low[axis], bounds->high[axis] - at[axis]);
        bool is_ring = spec->wrap[axis] && !spec->twisted;
        hops += is_ring ? PODSIM_MIN(apart, spec->extent[axis] / 2) : apart;
    }
    return hops;
}

/* No two chips inside a box of a twisted slice are farther apart than this. Trying every offset
 * within the box pays only if those are fewer than the pairs. */
static int32_t widest_twisted(const podsim_pod *pod, const podsim_chip_box *bounds, int32_t count) {
    const int32_t diameter = podsim_twisted_diameter(pod);
    int32_t reach[PODSIM_AXES], widest = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        reach[axis] = bounds->high[axis] - bounds->low[axis];
    if ((int64_t)(2 * reach[0] + 1) * (2 * reach[1] + 1) * (reach[2] + 1) >
        (int64_t)count * count / 2)
        return diameter;
    for (int32_t z = 0; z <= reach[2] && widest < diameter; z++)
        for (int32_t y = -reach[1]; y <= reach[1]; y++)
            for (int32_t x = -reach[0]; x <= reach[0]; x++) {
                int32_t hops =
                    pod->from_origin[podsim_twisted_chip(pod, (int32_t[]){x, y, z})].hops;
                widest = PODSIM_MAX(widest, hops);
            }
    return widest;
}

int32_t podsim_pod_diameter(const podsim_pod *pod, const int32_t *chips, int32_t count) {
    podsim_chip_box bounds = podsim_pod_box_round(pod, chips, count);
    int32_t most = 0, widest = pod->spec.twisted && count > 1 ? widest_twisted(pod, &bounds, count)
                                                              : INT32_MAX;
    for (int32_t i = 0; i < count && most < widest; i++) {
        int32_t bound = farthest_possible(&pod->spec, pod->sites[chips[i]].at, &bounds);
        bound = PODSIM_MIN(bound, widest);
        for (int32_t j = i + 1; j < count && most < bound; j++) {
            int32_t hops = podsim_pod_distance(pod, chips[i], chips[j]);
            most = PODSIM_MAX(most, hops);
        }
    }
    return most;
}
