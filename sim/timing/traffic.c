#include "sim/timing/traffic.h"

#include "topology/tie.h"

podsim_link_load podsim_traffic_load(const podsim_pod *pod, podsim_traffic traffic,
                                     int32_t resource) {
    double bytes = podsim_traffic_bytes(traffic, resource);
    return (podsim_link_load){resource, bytes, podsim_pod_busy_seconds(pod, resource, bytes)};
}

int32_t podsim_traffic_busiest(const podsim_pod *pod, podsim_traffic traffic,
                               podsim_link_load *busiest, int32_t capacity) {
    int32_t count = 0;
    for (int32_t link = 0; link < pod->link_count; link++) {
        podsim_link_load load = podsim_traffic_load(pod, traffic, link);
        if (load.bytes <= 0) continue;
        int32_t at = count;
        for (; at > 0 && podsim_is_faster(busiest[at - 1].busy_seconds, load.busy_seconds); at--)
            if (at < capacity) busiest[at] = busiest[at - 1];
        if (at < capacity) busiest[at] = load;
        count = PODSIM_MIN(count + 1, capacity);
    }
    return count;
}
