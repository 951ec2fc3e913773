#include "topology/step/transfer.h"

#include <podsim/internal/fail.h>

#include "topology/collective/plan.h"
#include "topology/collective/planner.h"
#include "topology/pod.h"
#include "topology/tie.h"

static void add_phase(podsim_transfers *transfers, double latency_seconds, podsim_load load,
                      double scale) {
    int64_t index = transfers->loads.count - 1;
    while (index >= 0 && transfers->loads.items[index].unit_bytes != load.unit_bytes) index--;
    if (index < 0) {
        index = transfers->loads.count;
        PODSIM_APPEND(&transfers->loads, load);
    }
    PODSIM_APPEND(&transfers->phases,
                  (podsim_transfer_phase){latency_seconds, (int32_t)index, scale});
}

static podsim_status price_collective(podsim_transfers *transfers, podsim_planner *planner,
                                      const podsim_step_node *node, const char *algorithm,
                                      const podsim_plan **out, podsim_error *err) {
    podsim_collective collective = node->collective;
    if (!collective.algorithm) {
        collective.algorithm = algorithm;
        collective.or_fastest = true;
    }
    PODSIM_TRY(podsim_planner_plan(planner, &transfers->step->groups.items[node->groups].groups,
                                   &collective, out, err));
    const podsim_plan *plan = *out;
    for (int32_t i = 0; i < plan->phase_count; i++) {
        const podsim_phase *phase = &plan->phases[i];
        add_phase(transfers, (i == 0 ? plan->unit_cost.launch_seconds : 0) + phase->latency_seconds,
                  (podsim_load){phase->bytes, phase->bandwidth_seconds}, collective.bytes);
    }
    return PODSIM_OK;
}

static podsim_status price_copies(podsim_transfers *transfers, podsim_planner *planner,
                                  const podsim_step_node *node, podsim_error *err) {
    double *bytes =
        PODSIM_NEW(&transfers->arena, double, podsim_pod_resource_count(transfers->pod));
    if (!bytes) return PODSIM_OUT_OF_MEMORY(err);
    podsim_cost cost;
    PODSIM_TRY(
        podsim_planner_load_copies(planner, node->copies, node->copy_count, &cost, bytes, err));
    add_phase(transfers, cost.launch_seconds + cost.latency_seconds,
              (podsim_load){bytes, cost.bandwidth_seconds}, 1);
    return PODSIM_OK;
}

/* The load of one byte for each core of the node's class. */
static podsim_status load_host_links(podsim_transfers *transfers, const podsim_step_node *node,
                                     podsim_load *load, podsim_error *err) {
    const podsim_pod *pod = transfers->pod;
    if (pod->spec.chip.host_bandwidth <= 0)
        return PODSIM_REFUSE(
            err, "chip.host_bandwidth",
            "the step moves data between chips and hosts, so the chip needs this rate");
    double *bytes = PODSIM_NEW(&transfers->arena, double, podsim_pod_resource_count(pod));
    if (!bytes) return PODSIM_OUT_OF_MEMORY(err);
    *load = (podsim_load){.unit_bytes = bytes};
    const podsim_core_class *members = &transfers->step->classes.items[node->core_class];
    for (int32_t i = 0; i < members->count; i++) {
        int32_t link =
            podsim_pod_host_link(pod, podsim_pod_chip_of(pod, members->cores[i]), node->to_host);
        load->unit_seconds =
            fmax(load->unit_seconds, ++bytes[link] / podsim_pod_resource_bytes_per_s(pod, link));
    }
    return PODSIM_OK;
}

/* `known` has a load for each class and direction, once that has been needed. */
static podsim_status price_host_transfer(podsim_transfers *transfers, const podsim_step_node *node,
                                         podsim_load *known, podsim_error *err) {
    podsim_load *load = &known[2 * node->core_class + node->to_host];
    if (!load->unit_bytes) PODSIM_TRY(load_host_links(transfers, node, load, err));
    add_phase(transfers, transfers->pod->spec.chip.launch_overhead, *load, node->host_bytes);
    return PODSIM_OK;
}

podsim_status podsim_transfers_price(podsim_transfers *transfers, podsim_planner *planner,
                                     const podsim_step *step, const char *algorithm,
                                     podsim_span *spans, podsim_error *err) {
    *transfers = (podsim_transfers){.step = step, .pod = podsim_planner_pod(planner)};
    transfers->first_phase = PODSIM_NEW(&transfers->arena, int64_t, step->vertices.count + 1);
    podsim_load *host_loads = PODSIM_NEW(&transfers->arena, podsim_load, 2 * step->classes.count);
    if (!transfers->first_phase || !host_loads) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t id = 0; id < step->vertices.count; id++) {
        const podsim_step_node *node = podsim_step_get_node(step, id);
        if (node->kind == PODSIM_STEP_COLLECTIVE)
            PODSIM_TRY(price_collective(transfers, planner, node, algorithm, &spans[id].plan, err));
        if (node->kind == PODSIM_STEP_COPY) PODSIM_TRY(price_copies(transfers, planner, node, err));
        if (node->kind == PODSIM_STEP_HOST_TRANSFER)
            PODSIM_TRY(price_host_transfer(transfers, node, host_loads, err));
        transfers->first_phase[id + 1] = transfers->phases.count;
    }
    return transfers->loads.failed || transfers->phases.failed ? PODSIM_OUT_OF_MEMORY(err)
                                                               : PODSIM_OK;
}

void podsim_transfers_release(podsim_transfers *transfers) {
    free(transfers->loads.items);
    free(transfers->phases.items);
    podsim_arena_release(transfers->arena);
}

double podsim_transfers_scale(const podsim_transfers *transfers, const podsim_span *spans,
                              int32_t node, int32_t load) {
    int64_t end = podsim_step_inside(transfers->step, node).end;
    double scale = 0;
    for (int32_t id = PODSIM_MAX(node, 0); id < end; id++)
        for (int64_t i = transfers->first_phase[id]; i < transfers->first_phase[id + 1]; i++)
            if (transfers->phases.items[i].load == load)
                scale += spans[id].runs * transfers->phases.items[i].scale;
    return scale;
}

double podsim_transfers_busy_seconds(const podsim_transfers *transfers, int32_t load,
                                     int32_t resource) {
    return podsim_pod_busy_seconds(transfers->pod, resource,
                                   transfers->loads.items[load].unit_bytes[resource]);
}

int32_t podsim_transfers_bottleneck(const podsim_transfers *transfers, int32_t node) {
    const podsim_transfer_phase *longest = NULL;
    for (int64_t i = transfers->first_phase[node]; i < transfers->first_phase[node + 1]; i++) {
        const podsim_transfer_phase *phase = &transfers->phases.items[i];
        if (!longest || podsim_transfers_moving_seconds(transfers, phase) >
                            podsim_transfers_moving_seconds(transfers, longest))
            longest = phase;
    }
    int32_t busiest = -1;
    double most_seconds = 0;
    for (int32_t i = 0; longest && i < podsim_pod_resource_count(transfers->pod); i++) {
        double seconds = podsim_transfers_busy_seconds(transfers, longest->load, i);
        if (!podsim_is_faster(most_seconds, seconds)) continue;
        busiest = i;
        most_seconds = seconds;
    }
    return busiest;
}
