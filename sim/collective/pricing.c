#include "sim/collective/pricing.h"

#include "sim/collective/placing.h"
#include "topology/chip.h"
#include "topology/collective/plan.h"
#include "topology/tie.h"

/* Below this, fixed costs matter, and those of an all-reduce have not been measured. */
static const double SMALL_BYTES = 16 << 20;

static const char *find_doubt(const podsim_pod *pod, const podsim_collective *collective) {
    const char *hypothetical = podsim_slice_why_hypothetical(&pod->spec);
    if (hypothetical) return hypothetical;
    if (!pod->spec.chip.measured) return "no timing backs these link figures";
    if (pod->failed_link_count || pod->has_slow_links) return "no timing of faulty links exists";
    if (pod->missing_core_count) return "no timing of a pod with missing cores exists";
    if (collective->op == PODSIM_ALL_TO_ALL) return "no timing of an all-to-all exists";
    if (collective->op == PODSIM_BROADCAST) return "no timing of a broadcast exists";
    if (collective->op == PODSIM_ALL_REDUCE && collective->bytes < SMALL_BYTES)
        return "no reliable timing of a small all-reduce exists";
    return NULL;
}

/* Whichever of transfer and latency takes longer, whether the network between slices sets it. */
static bool is_limited_by_dcn(const podsim_pod_spec *spec, const podsim_algorithm_price *priced) {
    if (priced->dcn_bytes == 0) return false;
    if (priced->cost.bandwidth_seconds > priced->cost.latency_seconds)
        return !priced->busiest_count ||
               priced->busiest_dcn.busy_seconds > priced->busiest->busy_seconds;
    int32_t hops_across_slice = spec->extent[0] + spec->extent[1] + spec->extent[2] - PODSIM_AXES;
    return spec->chip.dcn_latency > hops_across_slice * spec->chip.hop_latency;
}

static void add_dcn_loads(const podsim_pod *pod, podsim_traffic traffic,
                          podsim_algorithm_price *priced) {
    if (pod->spec.slices == 1) return;
    for (int32_t task = 0; task < pod->task_count; task++)
        priced->dcn_bytes += podsim_traffic_bytes(traffic, podsim_pod_dcn_port(pod, task, true));
    for (int32_t id = pod->link_count; id < podsim_pod_resource_count(pod); id++) {
        const podsim_link_load load = podsim_traffic_load(pod, traffic, id);
        if (podsim_is_faster(priced->busiest_dcn.busy_seconds, load.busy_seconds))
            priced->busiest_dcn = load;
    }
    priced->is_limited_by_dcn = is_limited_by_dcn(&pod->spec, priced);
}

static podsim_status make_priced(const podsim_pricing *pricing, const podsim_groups *groups,
                                 const podsim_collective *collective,
                                 podsim_algorithm_price *priced, podsim_error *err) {
    const podsim_plan *plan;
    PODSIM_TRY(podsim_planner_plan(pricing->machine->planner, groups, collective, &plan, err));
    priced->algorithm = podsim_plan_algorithm(plan);
    priced->cost = podsim_plan_cost(plan, collective->bytes);
    priced->seconds = podsim_cost_seconds(priced->cost);

    double *resource_bytes = calloc((size_t)plan->resource_count + 1, sizeof *resource_bytes);
    if (!resource_bytes) return PODSIM_OUT_OF_MEMORY(err);
    podsim_plan_add_resource_bytes(plan, 1, resource_bytes);
    const podsim_traffic traffic = {plan->phase_count ? resource_bytes : NULL, collective->bytes};
    for (int32_t link = 0; link < plan->link_count; link++) {
        double bytes = podsim_traffic_bytes(traffic, link);
        priced->busiest_link_bytes = PODSIM_MAX(priced->busiest_link_bytes, bytes);
        priced->total_link_bytes += bytes;
    }
    priced->busiest_count = podsim_traffic_busiest(pricing->machine->pod, traffic, priced->busiest,
                                                   PODSIM_BUSIEST_LINKS);
    add_dcn_loads(pricing->machine->pod, traffic, priced);
    free(resource_bytes);
    return PODSIM_OK;
}

static podsim_status fill_row(podsim_pricing *pricing, const podsim_groups *groups,
                              podsim_collective collective, podsim_pricing_row *row,
                              podsim_error *err) {
    row->doubt = find_doubt(pricing->machine->pod, &collective);
    PODSIM_TRY(make_priced(pricing, groups, &collective, &row->chosen, err));
    if (row->chosen.dcn_bytes > 0)
        row->doubt = "no reliable timing of the network between slices exists";
    PODSIM_TRY(podsim_planner_lower_bound(pricing->machine->planner, groups, &collective,
                                          &row->lower_bound_seconds, err));
    if (!pricing->compares) return PODSIM_OK;

    podsim_algorithm_price *algorithm = row->algorithms =
        PODSIM_NEW(&pricing->arena, podsim_algorithm_price, pricing->algorithm_count);
    if (!algorithm) return PODSIM_OUT_OF_MEMORY(err);
    for (size_t i = 0; (collective.algorithm = podsim_algorithm_name(i)); i++)
        if (podsim_algorithm_does(i, collective.op))
            PODSIM_TRY(make_priced(pricing, groups, &collective, algorithm++, err));
    return PODSIM_OK;
}

static podsim_status price_size(podsim_pricing *pricing, podsim_pricing_row *row,
                                podsim_error *err) {
    podsim_collective collective = pricing->collective;
    collective.bytes = (double)row->bytes;
    podsim_groups faster;
    PODSIM_TRY(podsim_pricing_find_groups(pricing, &collective, &faster, err));
    podsim_status status =
        fill_row(pricing, faster.cores ? &faster : &pricing->groups, collective, row, err);
    podsim_groups_release(&faster);
    if (status || row != pricing->largest) return status;
    return podsim_pricing_diagnose(pricing, &collective, row->chosen.seconds, err);
}

podsim_status podsim_pricing_compute(podsim_pricing *pricing, const podsim_sizes *sizes,
                                     podsim_error *err) {
    for (size_t i = 0; pricing->compares && podsim_algorithm_name(i); i++)
        pricing->algorithm_count += podsim_algorithm_does(i, pricing->collective.op);
    pricing->row_count = sizes->count;
    pricing->rows = PODSIM_NEW(&pricing->arena, podsim_pricing_row, sizes->count);
    if (!pricing->rows) return PODSIM_OUT_OF_MEMORY(err);
    pricing->largest = pricing->rows;
    for (int64_t i = 0; i < sizes->count; i++) {
        pricing->rows[i].bytes = sizes->items[i];
        if (sizes->items[i] > pricing->largest->bytes) pricing->largest = &pricing->rows[i];
    }
    for (int64_t i = 0; i < sizes->count; i++)
        PODSIM_TRY(price_size(pricing, &pricing->rows[i], err));
    return PODSIM_OK;
}

double podsim_pricing_bytes_per_s(const podsim_pricing_row *row,
                                  const podsim_algorithm_price *priced) {
    return priced->seconds > 0 ? (double)row->bytes / priced->seconds : 0;
}

double podsim_pricing_bus_factor(const podsim_pricing *pricing) {
    double others = (pricing->groups.size - 1.0) / pricing->groups.size;
    switch (pricing->collective.op) {
    case PODSIM_ALL_REDUCE: return 2 * others;
    case PODSIM_BROADCAST:
    case PODSIM_PERMUTE: return 1;
    default: return others;
    }
}
