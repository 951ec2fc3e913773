/* What a pod holds, for the library's own use. */
#pragma once

#include <podsim/internal/arena.h>
#include <podsim/pod.h>

#include "topology/extent.h"

/* A chip's place and wiring. */
typedef struct {
    int32_t at[PODSIM_AXES];
    int32_t links[PODSIM_PORTS];     /* The link that leaves by each port, even if failed; or -1. */
    int32_t neighbors[PODSIM_PORTS]; /* The chip behind each port; -1 without a working link. */
} podsim_site;

typedef struct {
    int32_t task, ordinal; /* Both -1 if the core is missing. */
    double speed;          /* 1 if healthy, 0 if missing. */
} podsim_core;

/* How the shortest routes from one chip to another begin. */
typedef struct {
    int16_t hops;
    uint8_t ports; /* A bit for each port that starts one. */
} podsim_route_start;

/* The counts and arrays cover all slices. */
struct podsim_pod {
    /* Its `wrap` is false on every axis shorter than 3, and its `slices` is at least 1. */
    podsim_pod_spec spec;
    int32_t chip_count, core_count, link_count, task_count;
    int32_t missing_core_count; /* Those of failed chips included. */
    int32_t failed_link_count;  /* Directed links, those of failed chips included. */
    bool has_slow_links;
    podsim_site *sites;  /* [chip_count] */
    podsim_core *cores;  /* [core_count] */
    podsim_link *links;  /* [link_count] */
    int32_t *task_cores; /* [task_count]: the cores on each host, missing ones included. */
    /* Twisted slices only, which look the same from every chip: from chip 0 to each chip of a
     * slice, were no link down. */
    podsim_route_start *from_origin;
    /* A slice with failed links only, [chip]: itself if routes reach it, or the nearest such. */
    int32_t *nearest_reachable;
    /* [spec.slices]: each as a pod of its own, whose ids start at 0. All those without faults are
     * the same object, and a pod of one slice is its own. */
    const podsim_pod **slices;
    podsim_arena arena; /* Holds the pod and its arrays. */
};

/* The cores of one slice, missing ones included. */
static inline int32_t podsim_pod_slice_cores(const podsim_pod *pod) {
    return pod->slices[0]->core_count;
}

/* Of the slice that has fewest. */
static inline int32_t podsim_pod_working_cores(const podsim_pod *pod) {
    int32_t most_missing = 0;
    for (int32_t slice = 0; slice < pod->spec.slices; slice++)
        most_missing = PODSIM_MAX(most_missing, pod->slices[slice]->missing_core_count);
    return podsim_pod_slice_cores(pod) - most_missing;
}

static inline int32_t podsim_pod_slice_of_chip(const podsim_pod *pod, int32_t chip) {
    return chip / pod->slices[0]->chip_count;
}

static inline int32_t podsim_port(int32_t axis, bool falling) {
    return 2 * axis + falling;
}

static inline int32_t podsim_port_opposite(int32_t port) {
    return port ^ 1;
}

static inline bool podsim_site_has_failed_link(const podsim_site *site) {
    for (int port = 0; port < PODSIM_PORTS; port++)
        if (site->links[port] >= 0 && site->neighbors[port] < 0) return true;
    return false;
}

/* In slice 0. */
static inline int32_t podsim_pod_chip_at(const podsim_pod *pod, const int32_t at[PODSIM_AXES]) {
    return podsim_extent_cell(pod->spec.extent, at);
}

/* The difference of ids from a chip to the next along an axis. */
static inline int32_t podsim_pod_chip_stride(const podsim_pod *pod, int32_t axis) {
    return (axis > 0 ? pod->spec.extent[0] : 1) * (axis > 1 ? pod->spec.extent[1] : 1);
}

/* The other direction of the same cable. */
static inline int32_t podsim_pod_link_reverse(const podsim_pod *pod, int32_t link) {
    return pod->sites[pod->links[link].target].links[podsim_port_opposite(pod->links[link].port)];
}

/* Unchecked, and linear: an offset between two cores gives the difference of their ids. */
static inline int32_t podsim_pod_core_id(const podsim_pod *pod,
                                         const int32_t at[PODSIM_COORDINATES]) {
    return podsim_pod_chip_at(pod, at) * pod->spec.chip.cores + at[PODSIM_CORE_AXIS];
}

/* Whether coordinates of this rank can name the pod's cores. */
static inline bool podsim_pod_takes_rank(const podsim_pod *pod, int32_t rank) {
    return rank == PODSIM_COORDINATES || (rank == 3 && pod->spec.extent[2] == 1);
}

/* As podsim_pod_core_at, for coordinates of rank 3 or 4; or of 5, of which the last is the slice.
 */
int32_t podsim_pod_core_at_rank(const podsim_pod *pod, const int32_t *coordinates, int32_t rank);

static inline int32_t podsim_pod_chip_of(const podsim_pod *pod, int32_t core) {
    return core / pod->spec.chip.cores;
}

static inline bool podsim_pod_has_core(const podsim_pod *pod, int32_t core) {
    return pod->cores[core].task >= 0;
}

/* The smallest box round some chips. Both ends are included. */
typedef struct {
    int32_t low[PODSIM_AXES], high[PODSIM_AXES];
} podsim_chip_box;

static inline podsim_chip_box podsim_pod_box_round(const podsim_pod *pod, const int32_t *chips,
                                                   int32_t count) {
    podsim_chip_box bounds = {.low = {INT32_MAX, INT32_MAX, INT32_MAX}};
    for (int32_t i = 0; i < count; i++)
        for (int axis = 0; axis < PODSIM_AXES; axis++) {
            bounds.low[axis] = PODSIM_MIN(bounds.low[axis], pod->sites[chips[i]].at[axis]);
            bounds.high[axis] = PODSIM_MAX(bounds.high[axis], pod->sites[chips[i]].at[axis]);
        }
    return bounds;
}

/* Whether a straight walk of this many chips along an axis comes back to its start. */
static inline bool podsim_pod_is_ring(const podsim_pod *pod, int32_t axis, int32_t chips) {
    const int32_t *extent = pod->spec.extent;
    bool is_twisted =
        pod->spec.twisted && (extent[0] > chips || extent[1] > chips || extent[2] > chips);
    return pod->spec.wrap[axis] && chips == extent[axis] && !is_twisted;
}

enum { PODSIM_PLACE_FIELDS = PODSIM_COORDINATES + 1 }; /* x, y, z, core and slice. */

static inline void podsim_core_place(const podsim_pod *pod, int32_t core,
                                     int32_t place[PODSIM_PLACE_FIELDS]) {
    podsim_pod_core_coordinates(pod, core, place);
    place[PODSIM_COORDINATES] = podsim_pod_core_slice(pod, core);
}

/* Whether a box of chips that lie `spacing` apart goes all round the pod along some axis. */
static inline bool podsim_pod_box_has_ring(const podsim_pod *pod, const int32_t box[PODSIM_AXES],
                                           const int32_t spacing[PODSIM_AXES]) {
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        if (box[axis] > 1 && podsim_pod_is_ring(pod, axis, box[axis] * spacing[axis])) return true;
    return false;
}

/* In such a box of cores, whose chips are taken in the order of cells[], each with all its cores:
 * the difference of ids from the lowest core to the one of this index. */
static inline int32_t podsim_pod_box_offset(const podsim_pod *pod,
                                            const int32_t box[PODSIM_COORDINATES],
                                            const int32_t spacing[PODSIM_COORDINATES],
                                            const int32_t *cells, int32_t index) {
    int32_t at[PODSIM_COORDINATES];
    podsim_extent_split(box, cells[index / box[PODSIM_CORE_AXIS]], at);
    at[PODSIM_CORE_AXIS] = index % box[PODSIM_CORE_AXIS];
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++) at[axis] *= spacing[axis];
    return podsim_pod_core_id(pod, at);
}

/* The payload that a chip's share of its host's network port carries in a second. */
static inline double podsim_chip_dcn_bytes_per_s(const podsim_chip *chip) {
    return chip->dcn_bandwidth * chip->dcn_efficiency;
}

/* The payload that a healthy link carries in a second. */
static inline double podsim_chip_link_bytes_per_s(const podsim_chip *chip) {
    return chip->link_bandwidth * chip->link_efficiency;
}

/* The same for one link, faults included. */
static inline double podsim_pod_link_bytes_per_s(const podsim_pod *pod, int32_t link) {
    return podsim_chip_link_bytes_per_s(&pod->spec.chip) * pod->links[link].speed;
}

/* A resource that is idle may have no rate. */
static inline double podsim_pod_busy_seconds(const podsim_pod *pod, int32_t resource,
                                             double bytes) {
    return bytes > 0 ? bytes / podsim_pod_resource_bytes_per_s(pod, resource) : 0;
}
