/* Which way is shortest between two chips of a slice, were no link down. */
#pragma once

#include "topology/extent.h"
#include "topology/pod.h"

/* The working link from one chip straight to another; or -1. */
static inline int32_t podsim_pod_link_between(const podsim_pod *pod, int32_t from, int32_t to) {
    const podsim_site *site = &pod->sites[from];
    for (int port = 0; port < PODSIM_PORTS; port++)
        if (site->neighbors[port] == to) return site->links[port];
    return -1;
}

/* The hops along one axis of a plain pod, and a bit for each port that leads that way. */
typedef struct {
    int32_t hops;
    unsigned ports;
} podsim_leg;

static inline podsim_leg podsim_leg_along(const podsim_pod *pod, int32_t axis, int32_t from,
                                          int32_t to) {
    int32_t apart = pod->sites[to].at[axis] - pod->sites[from].at[axis], hops = abs(apart);
    if (hops == 0) return (podsim_leg){0, 0};
    int32_t round = pod->spec.wrap[axis] ? pod->spec.extent[axis] - hops : INT32_MAX;
    if (hops == round) return (podsim_leg){hops, 3U << podsim_port(axis, false)};
    return (podsim_leg){PODSIM_MIN(hops, round),
                        1U << podsim_port(axis, (apart < 0) != (round < hops))};
}

/* The chip of slice 0 at coordinates that may lie up to one round outside a twisted slice. Going
 * round a short axis also moves half-way along every long one. */
static inline int32_t podsim_twisted_chip(const podsim_pod *pod, int32_t at[PODSIM_AXES]) {
    const int32_t *extent = pod->spec.extent;
    int32_t k = podsim_extent_least(extent), shift = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        if (at[axis] >= 0 && at[axis] < extent[axis]) continue;
        at[axis] += at[axis] < 0 ? extent[axis] : -extent[axis];
        if (extent[axis] == k) shift = k - shift;
    }
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        if (extent[axis] > k) at[axis] += at[axis] < k ? shift : -shift;
    return podsim_pod_chip_at(pod, at);
}

static inline int32_t podsim_twisted_diameter(const podsim_pod *pod) {
    return 3 * podsim_extent_least(pod->spec.extent) / 2;
}

/* A twisted slice looks the same from every chip. This is the chip that is to chip 0 as `to` is to
 * `from`. */
static inline int32_t podsim_twisted_offset(const podsim_pod *pod, int32_t from, int32_t to) {
    int32_t apart[PODSIM_AXES];
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        apart[axis] = pod->sites[to].at[axis] - pod->sites[from].at[axis];
    return podsim_twisted_chip(pod, apart);
}

static inline podsim_route_start podsim_twisted_start(const podsim_pod *pod, int32_t from,
                                                      int32_t to) {
    return pod->from_origin[podsim_twisted_offset(pod, from, to)];
}

/* A bit for each port by which traffic leaves a chip. */
static inline unsigned podsim_usual_ports(const podsim_pod *pod, int32_t chip, int32_t to) {
    if (pod->spec.twisted) return podsim_twisted_start(pod, chip, to).ports;
    unsigned ports = 0;
    for (int32_t axis = 0; axis < PODSIM_AXES && !ports; axis++)
        ports = podsim_leg_along(pod, axis, chip, to).ports;
    return ports;
}

/* The lowest id in a chip's slice. */
static inline int32_t podsim_slice_first_chip(const podsim_pod *pod, int32_t chip) {
    return chip - chip % pod->slices[0]->chip_count;
}

/* The chip that lies `steps` from one of a twisted slice. No step is longer than its axis. */
static inline int32_t podsim_twisted_move(const podsim_pod *pod, int32_t chip,
                                          const int32_t steps[PODSIM_AXES]) {
    const int32_t *from = pod->sites[chip].at;
    int32_t at[] = {from[0] + steps[0], from[1] + steps[1], from[2] + steps[2]};
    return chip - podsim_pod_chip_at(pod, from) + podsim_twisted_chip(pod, at);
}

/* For a chip of a slice with failed links. */
static inline int32_t podsim_pod_nearest_reachable(const podsim_pod *pod, int32_t chip) {
    const podsim_pod *slice = pod->slices[podsim_pod_slice_of_chip(pod, chip)];
    int32_t first = podsim_slice_first_chip(pod, chip);
    return first + slice->nearest_reachable[chip - first];
}
