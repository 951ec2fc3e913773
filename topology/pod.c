#include "topology/pod.h"

#include "topology/coordinates.h"

const podsim_pod_spec *podsim_pod_get_spec(const podsim_pod *pod) {
    return &pod->spec;
}

int32_t podsim_pod_slice_count(const podsim_pod *pod) {
    return pod->spec.slices;
}

int32_t podsim_pod_chip_count(const podsim_pod *pod) {
    return pod->chip_count;
}

int32_t podsim_pod_core_count(const podsim_pod *pod) {
    return pod->core_count;
}

const podsim_link *podsim_pod_links(const podsim_pod *pod, int32_t *count) {
    *count = pod->link_count;
    return pod->links;
}

int32_t podsim_pod_core_at(const podsim_pod *pod, const int32_t coordinates[PODSIM_COORDINATES]) {
    int32_t shape[PODSIM_COORDINATES];
    podsim_slice_core_extent(&pod->spec, shape);
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
        if (coordinates[axis] < 0 || coordinates[axis] >= shape[axis]) return -1;
    return podsim_pod_core_id(pod, coordinates);
}

int32_t podsim_pod_core_at_rank(const podsim_pod *pod, const int32_t *coordinates, int32_t rank) {
    int32_t full[PODSIM_COORDINATES];
    podsim_vector_widen(coordinates, PODSIM_MIN(rank, PODSIM_COORDINATES), 0, full);
    int32_t slice = rank > PODSIM_COORDINATES ? coordinates[PODSIM_COORDINATES] : 0;
    int32_t core = podsim_pod_core_at(pod, full);
    if (core < 0 || slice < 0 || slice >= pod->spec.slices) return -1;
    return slice * podsim_pod_slice_cores(pod) + core;
}

void podsim_pod_core_coordinates(const podsim_pod *pod, int32_t core,
                                 int32_t coordinates[PODSIM_COORDINATES]) {
    const podsim_site *site = &pod->sites[podsim_pod_chip_of(pod, core)];
    memcpy(coordinates, site->at, sizeof site->at);
    coordinates[PODSIM_CORE_AXIS] = core % pod->spec.chip.cores;
}

int32_t podsim_pod_core_slice(const podsim_pod *pod, int32_t core) {
    return core / podsim_pod_slice_cores(pod);
}
