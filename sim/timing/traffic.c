#include "sim/timing/traffic.h"

#include <math.h>

#include <podsim/internal/fail.h>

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

/* What one flow asks of one link. */
typedef struct {
    double seconds;
    int64_t flow;
} demand;

static int by_seconds(const void *left, const void *right) {
    const demand *a = left, *b = right;
    if (a->seconds != b->seconds) return a->seconds < b->seconds ? -1 : 1;
    return a->flow < b->flow ? -1 : 1;
}

/* Raises each flow's end to when this link is done with it. By then the link has served all of
 * every smaller demand, and as much of each larger one as of this. */
static void serve(demand *demands, int64_t count, double *end_seconds) {
    qsort(demands, (size_t)count, sizeof *demands, by_seconds);
    double smaller_seconds = 0;
    for (int64_t i = 0; i < count; i++) {
        double *end = &end_seconds[demands[i].flow];
        *end = fmax(*end, smaller_seconds + (double)(count - i) * demands[i].seconds);
        smaller_seconds += demands[i].seconds;
    }
}

podsim_status podsim_traffic_share(const podsim_pod *pod, const podsim_traffic *flows,
                                   int64_t count, double *delay_seconds, podsim_error *err) {
    demand *demands = calloc((size_t)count, sizeof *demands);
    if (!demands) return PODSIM_OUT_OF_MEMORY(err);
    memset(delay_seconds, 0, (size_t)count * sizeof *delay_seconds);
    for (int32_t link = 0; link < pod->link_count; link++) {
        int64_t users = 0;
        for (int64_t i = 0; i < count; i++) {
            double seconds = load_of(pod, flows[i], link).busy_seconds;
            if (seconds > 0) demands[users++] = (demand){seconds, i};
        }
        serve(demands, users, delay_seconds);
    }
    free(demands);

    for (int64_t i = 0; i < count; i++) {
        podsim_link_load alone;
        if (podsim_traffic_busiest(pod, flows[i], &alone, 1))
            delay_seconds[i] -= alone.busy_seconds;
    }
    return PODSIM_OK;
}
