/* A quick estimate of a collective's time from the shape of its groups, by which a search chooses
 * the few layouts that it prices in full, and podsim_mesh_estimate_best guesses what one would
 * gain. No step's own time comes from it. It knows nothing of faults, twists or other slices. */
#pragma once

#include "topology/device_mesh/layout.h"

/* Whether the pod has no faults or twist, to which the estimate is blind. */
static inline bool podsim_estimate_suits(const podsim_pod *pod) {
    return !pod->spec.fault_count && !pod->spec.twisted;
}

/* Where one of many equal groups lies: a box of cores, which may be strided. */
typedef struct {
    int32_t members[PODSIM_COORDINATES]; /* Along x, y, z and core. */
    int32_t spans[PODSIM_AXES]; /* Chips that it shares with the groups between its members. */
    bool is_box;
} podsim_footprint;

/* `axes` has a bit for each mesh axis that a group spans. */
podsim_footprint podsim_footprint_of_axes(const podsim_factoring *factoring, uint32_t axes);
/* Of those cores that lie in the first one's slice. */
podsim_footprint podsim_footprint_of_cores(const podsim_pod *pod, const int32_t *cores,
                                           int32_t count);

/* Of `runs` collectives with `bytes` in all, launch overhead aside. */
double podsim_footprint_seconds(const podsim_pod *pod, const podsim_footprint *footprint,
                                podsim_collective_op op, double runs, double bytes);
