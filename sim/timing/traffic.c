#include "sim/timing/traffic.h"

static podsim_link_load load_of(const podsim_pod *pod, podsim_traffic traffic, int32_t link) {
    double bytes = podsim_traffic_bytes(traffic, link);
    return (podsim_link_load){link, bytes,
                              bytes > 0 ? bytes / podsim_pod_link_bytes_per_s(pod, link) : 0};
}

/* Loads that differ by rounding alone are ties. */
static bool is_busier(podsim_link_load a, podsim_link_load b) {
    return a.busy_seconds > b.busy_seconds * (1 + 1e-12);
}

int32_t podsim_traffic_busiest(const podsim_pod *pod, podsim_traffic traffic,
                               podsim_link_load *busiest, int32_t capacity) {
    int32_t count = 0;
    for (int32_t link = 0; link < pod->link_count; link++) {
        podsim_link_load load = load_of(pod, traffic, link);
        if (load.bytes <= 0) continue;
        int32_t at = count;
        for (; at > 0 && is_busier(load, busiest[at - 1]); at--)
            if (at < capacity) busiest[at] = busiest[at - 1];
        if (at < capacity) busiest[at] = load;
        count = PODSIM_MIN(count + 1, capacity);
    }
    return count;
}
