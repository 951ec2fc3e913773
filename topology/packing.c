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

int32_t podsim_widest_run(podsim_router *router, const int32_t *chips, int32_t count,
                          int32_t length) {
    int32_t widest = 0;
    for (int32_t first = 0; first < count && length > 1; first += length) {
        int32_t hops =
            podsim_router_diameter(router, &chips[first], PODSIM_MIN(length, count - first));
        widest = PODSIM_MAX(widest, hops);
    }
    return widest;
}

static void measure(const podsim_assignment *assignment, podsim_router *router, int32_t *chips,
                    int32_t group_size, podsim_packing *packing) {
    const podsim_pod *pod = assignment->pod;
    int32_t cores = assignment->cores_per_replica, count = assignment->replica_count * cores;
    for (int32_t i = 0; i < count; i++) chips[i] = podsim_pod_chip_of(pod, assignment->cores[i]);
    double total = 0;
    for (int32_t i = 0, first = 0; i < count; i += cores) {
        int32_t next = i + cores, from = chips[i], to = chips[first];
        if (next < count &&
            podsim_pod_slice_of_chip(pod, chips[next]) == podsim_pod_slice_of_chip(pod, from))
            to = chips[next];
        else
            first = next; /* The ring closes within each slice. */
        int32_t hops = podsim_router_hops(router, from, to);
        packing->ring_hops_max = PODSIM_MAX(packing->ring_hops_max, hops);
        total += hops;
    }
    packing->ring_hops_mean = total / assignment->replica_count;
    packing->replica_diameter = podsim_widest_run(router, chips, count, cores);
    packing->group_diameter = podsim_widest_run(router, chips, count, group_size * cores);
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
