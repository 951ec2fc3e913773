/* Which chip each port leads to. */
#include <podsim/internal/fail.h>

#include "topology/build/build.h"
#include "topology/routing/geometry.h"

/* The chip behind a port, or -1 at the end of an axis that does not wrap. */
static int32_t chip_behind(const podsim_pod *pod, const int32_t from[PODSIM_AXES], int32_t port) {
    const int32_t *extent = pod->spec.extent;
    int32_t axis = port / 2, at[PODSIM_AXES] = {from[0], from[1], from[2]};
    at[axis] += port % 2 ? -1 : 1;
    if (at[axis] >= 0 && at[axis] < extent[axis]) return podsim_pod_chip_at(pod, at);
    if (!pod->spec.wrap[axis]) return -1;
    if (pod->spec.twisted) return podsim_twisted_chip(pod, at);
    at[axis] = (at[axis] + extent[axis]) % extent[axis];
    return podsim_pod_chip_at(pod, at);
}

static void wire_chip(podsim_pod *pod, const int32_t at[PODSIM_AXES]) {
    int32_t chip = podsim_pod_chip_at(pod, at);
    podsim_site *site = &pod->sites[chip];
    memcpy(site->at, at, sizeof site->at);
#pragma GCC unroll 6 /* Makes the axis a constant, which matters to a sweep of many large pods. */
    for (int32_t port = 0; port < PODSIM_PORTS; port++) {
        int32_t target = chip_behind(pod, at, port);
        site->neighbors[port] = target;
        site->links[port] = target < 0 ? -1 : pod->link_count;
        if (target >= 0) pod->links[pod->link_count++] = (podsim_link){chip, target, port, 1};
    }
}

void podsim_pod_wire(podsim_pod *pod) {
    const int32_t *extent = pod->spec.extent;
    for (int32_t z = 0; z < extent[2]; z++)
        for (int32_t y = 0; y < extent[1]; y++)
            for (int32_t x = 0; x < extent[0]; x++) wire_chip(pod, (int32_t[]){x, y, z});
}

podsim_status podsim_pod_flood(const podsim_pod *pod, int32_t start, int32_t *hops,
                               podsim_error *err) {
    int32_t *queue = malloc((size_t)pod->chip_count * sizeof *queue), tail = 0;
    if (!queue) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t chip = 0; chip < pod->chip_count; chip++) hops[chip] = -1;
    hops[start] = 0;
    queue[tail++] = start;
    for (int32_t head = 0; head < tail; head++)
        for (int port = 0; port < PODSIM_PORTS; port++) {
            int32_t next = pod->sites[queue[head]].neighbors[port];
            if (next < 0 || hops[next] >= 0) continue;
            hops[next] = hops[queue[head]] + 1;
            queue[tail++] = next;
        }
    free(queue);
    return PODSIM_OK;
}

podsim_status podsim_pod_find_route_starts(podsim_pod *pod, podsim_error *err) {
    int32_t *hops = PODSIM_NEW(&pod->arena, int32_t, pod->chip_count);
    pod->from_origin = PODSIM_NEW(&pod->arena, podsim_route_start, pod->chip_count);
    if (pod->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_pod_flood(pod, 0, hops, err));
    /* Steps commute, so a port starts a shortest route just if it can end one. */
    for (int32_t chip = 0; chip < pod->chip_count; chip++) {
        pod->from_origin[chip].hops = (int16_t)hops[chip];
        for (int32_t port = 0; port < PODSIM_PORTS; port++)
            if (hops[pod->sites[chip].neighbors[podsim_port_opposite(port)]] < hops[chip])
                pod->from_origin[chip].ports |= (uint8_t)(1U << port);
    }
    return PODSIM_OK;
}
