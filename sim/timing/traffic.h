/* Bytes on a pod's links, and which links they keep busiest. */
#pragma once

#include "topology/pod.h"

/* Link l carries scale * link_bytes[l], so that a plan's one array serves every size of buffer. */
typedef struct {
    const double *link_bytes; /* Borrowed. NULL for no traffic. */
    double scale;
} podsim_traffic;

static inline double podsim_traffic_bytes(podsim_traffic traffic, int32_t link) {
    return traffic.link_bytes ? traffic.scale * traffic.link_bytes[link] : 0;
}

typedef struct {
    int32_t link;
    double bytes, busy_seconds;
} podsim_link_load;

podsim_link_load podsim_traffic_load(const podsim_pod *pod, podsim_traffic traffic,
                                     int32_t resource);

/* Fills busiest[] with the links that are busy longest, in that order and then by id, and returns
 * how many. Idle links are left out. */
int32_t podsim_traffic_busiest(const podsim_pod *pod, podsim_traffic traffic,
                               podsim_link_load *busiest, int32_t capacity);
