/* How well an assignment is packed. */
#include "topology/packing.h"

#include <podsim/internal/fail.h>

#include "topology/assignment.h"
#include "topology/spelling.h"

podsim_status podsim_group_size_check(int32_t group_size, int32_t replicas, podsim_error *err) {
    if (group_size == 0 || (group_size > 0 && replicas % group_size == 0)) return PODSIM_OK;
    char fewer[32] = "";
    if (group_size > 0 && group_size < replicas)
        snprintf(fewer, sizeof fewer, ", or %d replicas", replicas - replicas % group_size);
    return PODSIM_REFUSE(err, "model.group_size",
                         "a group size of %d does not divide the %d replica%s; use a divisor%s",
                         group_size, replicas, podsim_plural(replicas), fewer);
}

int32_t podsim_ring_hops_add(podsim_ring_hops *hops, const podsim_pod *pod, podsim_router *router,
                             const int32_t *chips, int32_t count) {
    const int32_t slice = podsim_pod_slice_of_chip(pod, chips[0]);
    int32_t length = 1;
    for (; length < count && podsim_pod_slice_of_chip(pod, chips[length]) == slice; length++) {
        const int32_t step = podsim_router_hops(router, chips[length - 1], chips[length]);
        hops->most = PODSIM_MAX(hops->most, step);
        hops->total += step;
        hops->steps++;
    }
    const int32_t closing = podsim_router_hops(router, chips[length - 1], chips[0]);
    hops->most_closing = PODSIM_MAX(hops->most_closing, closing);
    hops->total_closing += closing;
    return length;
}

int32_t podsim_widest_run(const podsim_pod *pod, const int32_t *chips, int32_t count,
                          int32_t length) {
    int32_t widest = 0;
    for (int32_t first = 0; first < count && length > 1; first += length) {
        int32_t hops = podsim_pod_diameter(pod, &chips[first], PODSIM_MIN(length, count - first));
        widest = PODSIM_MAX(widest, hops);
    }
    return widest;
}

static void measure(const podsim_assignment *assignment, podsim_router *router, int32_t *chips,
                    int32_t group_size, podsim_packing *packing) {
    const podsim_pod *pod = assignment->pod;
    const int32_t replicas = assignment->replica_count, cores = assignment->cores_per_replica;
    const int32_t count = replicas * cores;
    for (int32_t i = 0; i < count; i++) chips[i] = podsim_pod_chip_of(pod, assignment->cores[i]);
    packing->replica_diameter = podsim_widest_run(pod, chips, count, cores);
    packing->group_diameter = podsim_widest_run(pod, chips, count, group_size * cores);

    podsim_ring_hops hops = {0};
    for (ptrdiff_t replica = 0; replica < replicas; replica++)
        chips[replica] = chips[replica * cores];
    for (int32_t first = 0; first < replicas;)
        first += podsim_ring_hops_add(&hops, pod, router, &chips[first], replicas - first);
    packing->ring_hops_max = PODSIM_MAX(hops.most, hops.most_closing);
    packing->ring_hops_mean = (double)(hops.total + hops.total_closing) / replicas;
}

podsim_status podsim_assignment_measure(const podsim_assignment *assignment, int32_t group_size,
                                        podsim_packing *packing, podsim_error *err) {
    const podsim_pod *pod = assignment->pod;
    int32_t used = assignment->replica_count * assignment->cores_per_replica;
    *packing = (podsim_packing){.unused_cores = pod->core_count - pod->missing_core_count - used};
    if (used == 0) return PODSIM_OK;
    if (group_size < 1 || group_size > assignment->replica_count)
        group_size = assignment->replica_count;

    podsim_router *router;
    PODSIM_TRY(podsim_router_create(pod, &router, err));
    int32_t *chips = calloc((size_t)used, sizeof *chips);
    podsim_status status = chips ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
    if (chips) measure(assignment, router, chips, group_size, packing);
    free(chips);
    podsim_router_destroy(router);
    return status;
}
