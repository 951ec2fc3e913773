#include "topology/routing/router.h"

#include <podsim/internal/fail.h>

enum { WIDEST_REAL_SLICE_HOPS = 32 }; /* No plain slice that can be rented is wider. */

static podsim_tally allocate_tally(podsim_arena *arena, int32_t chips) {
    return (podsim_tally){PODSIM_NEW(arena, double, chips), PODSIM_NEW(arena, bool, chips),
                          PODSIM_NEW(arena, int32_t, chips), 0};
}

static void allocate(podsim_router *router, podsim_arena *arena) {
    const podsim_pod *pod = router->pod;
    const int32_t chips = pod->chip_count, links = pod->link_count;
    const int64_t ports = (int64_t)chips * PODSIM_PORTS;
    router->waiting = PODSIM_NEW(arena, double, chips);
    router->levels = PODSIM_NEW(arena, int32_t, chips);
    router->clearances = PODSIM_NEW(arena, double, chips);
    router->entries = PODSIM_NEW(arena, double, chips);
    router->is_blocked = PODSIM_NEW(arena, bool, chips);
    router->senders = allocate_tally(arena, chips);
    router->receivers = allocate_tally(arena, chips);
    router->queue = PODSIM_NEW(arena, int32_t, chips);
    router->blocked = PODSIM_NEW(arena, int32_t, chips);
    router->steps = PODSIM_NEW(arena, podsim_route_step, links);
    router->sums = PODSIM_NEW(arena, double,
                              PODSIM_ROW_SUMS *((int64_t)podsim_extent_most(pod->spec.extent) + 1));
    router->pending = (podsim_pending_runs){.byte_steps = PODSIM_NEW(arena, double, links),
                                            .run_steps = PODSIM_NEW(arena, int32_t, links),
                                            .row_ports = PODSIM_NEW(arena, uint8_t, chips),
                                            .rows = PODSIM_NEW(arena, int32_t, chips)};
    if (pod->spec.twisted)
        router->twisted =
            (podsim_twisted_traffic){.offsets = PODSIM_NEW(arena, int32_t, pod->core_count),
                                     .loaded = PODSIM_NEW(arena, int32_t, ports),
                                     .pairs = PODSIM_NEW(arena, double, ports)};
    if (pod->failed_link_count == 0) return;
    router->failed_links = PODSIM_NEW(arena, int32_t, pod->failed_link_count);
    router->fault_ahead = PODSIM_NEW(arena, uint16_t, ports);
    router->pairs = PODSIM_NEW(arena, double, links);
}

/* Walks back from each failed link, as far as the one before it. */
static void find_faults(podsim_router *router) {
    const podsim_pod *pod = router->pod;
    for (int32_t id = 0, found = 0; found < pod->failed_link_count; id++) {
        const podsim_link *link = &pod->links[id];
        if (link->speed > 0) continue;
        router->failed_links[found++] = id;
        uint16_t ahead = 1;
        for (ptrdiff_t chip = link->source; chip >= 0;
             chip = pod->sites[chip].neighbors[podsim_port_opposite(link->port)])
            router->fault_ahead[chip * PODSIM_PORTS + link->port] = ahead++;
    }
}

static int32_t find_longest_exact_hops(const podsim_pod_spec *spec) {
    int32_t diameter = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++)
        diameter += spec->wrap[axis] ? spec->extent[axis] / 2 : spec->extent[axis] - 1;
    return !spec->twisted && diameter <= WIDEST_REAL_SLICE_HOPS ? WIDEST_REAL_SLICE_HOPS
                                                                : PODSIM_LONGEST_EXACT_HOPS;
}

podsim_status podsim_router_create(const podsim_pod *pod, podsim_router **out, podsim_error *err) {
    podsim_arena arena = {0};
    podsim_router *router = PODSIM_NEW(&arena, podsim_router, 1);
    *out = NULL;
    if (!router) return PODSIM_OUT_OF_MEMORY(err);
    router->pod = pod;
    router->longest_exact_hops = find_longest_exact_hops(&pod->spec);
    allocate(router, &arena);
    router->arena = arena;
    if (arena.failed) {
        podsim_router_destroy(router);
        return PODSIM_OUT_OF_MEMORY(err);
    }
    find_faults(router);
    *out = router;
    return PODSIM_OK;
}

void podsim_router_destroy(podsim_router *router) {
    if (router) podsim_arena_release(router->arena);
}
