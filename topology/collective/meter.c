#include "topology/collective/meter.h"

#include <math.h>

#include <podsim/internal/compare.h>
#include <podsim/internal/fail.h>

enum { LINKS_PER_LISTED_TRANSFER = 16 };

podsim_status podsim_meter_init(podsim_meter *meter, const podsim_pod *pod, podsim_arena *arena,
                                podsim_error *err) {
    *meter =
        (podsim_meter){.pod = pod,
                       .resource_bytes = PODSIM_NEW(arena, double, podsim_pod_resource_count(pod)),
                       .core_bytes = PODSIM_NEW(arena, double, pod->core_count),
                       .chip_of = PODSIM_NEW(arena, int32_t, pod->core_count),
                       .chips = PODSIM_NEW(arena, int32_t, pod->core_count),
                       .subgroup = PODSIM_NEW(arena, int32_t, pod->core_count),
                       .edge_hops = PODSIM_NEW(arena, int32_t, pod->core_count),
                       .transfer_capacity = pod->slices[0]->link_count / LINKS_PER_LISTED_TRANSFER,
                       .tally = PODSIM_NEW(arena, int32_t, pod->chip_count),
                       .loaded_slices = PODSIM_NEW(arena, int32_t, pod->spec.slices),
                       .loaded_count = pod->spec.slices == 1,
                       .is_loaded = PODSIM_NEW(arena, bool, pod->spec.slices)};
    meter->transfers = PODSIM_NEW(arena, podsim_core_pair, meter->transfer_capacity);
    if (arena->failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t core = 0; core < pod->core_count; core++)
        meter->chip_of[core] = podsim_pod_chip_of(pod, core);
    return podsim_router_create(pod, &meter->router, err);
}

void podsim_meter_release(podsim_meter *meter) {
    podsim_router_destroy(meter->router);
}

const int32_t *podsim_meter_chips(podsim_meter *meter, const int32_t *cores, int32_t count) {
    for (int32_t i = 0; i < count; i++) meter->chips[i] = meter->chip_of[cores[i]];
    return meter->chips;
}

/* Lists a core's slice as loaded, and returns it. */
static int32_t load_slice(podsim_meter *meter, int32_t core) {
    int32_t slice = podsim_pod_core_slice(meter->pod, core);
    if (!meter->is_loaded[slice]) meter->loaded_slices[meter->loaded_count++] = slice;
    meter->is_loaded[slice] = true;
    return slice;
}

/* One end of transfers between slices. */
static void add_dcn(podsim_meter *meter, int32_t core, bool outward, double bytes) {
    const podsim_pod *pod = meter->pod;
    meter->resource_bytes[podsim_pod_host_link(pod, meter->chip_of[core], outward)] += bytes;
    meter->resource_bytes[podsim_pod_dcn_port(pod, pod->cores[core].task, outward)] += bytes;
    meter->has_dcn_load = true;
}

int32_t podsim_meter_add_on_slices(podsim_meter *meter, int32_t from_core, int32_t to_core,
                                   double bytes) {
    int32_t from_slice = load_slice(meter, from_core);
    if (load_slice(meter, to_core) == from_slice)
        return podsim_meter_add_within(meter, from_core, to_core, bytes);
    add_dcn(meter, from_core, true, bytes);
    add_dcn(meter, to_core, false, bytes);
    return 0;
}

double podsim_meter_latency(const podsim_meter *meter, int32_t most_hops) {
    const podsim_chip *chip = &meter->pod->spec.chip;
    double between_slices = meter->has_dcn_load ? chip->dcn_latency : 0;
    return PODSIM_MAX(most_hops * chip->hop_latency, between_slices);
}

/* Among chips[count], which rise slice by slice: each slice's own pairs. */
static int32_t add_pairs_by_slice(podsim_meter *meter, const int32_t *chips, int32_t count,
                                  double bytes) {
    const podsim_pod *pod = meter->pod;
    int32_t most = 0;
    for (int32_t first = 0, end = 0; first < count; first = end) {
        int32_t slice = podsim_pod_slice_of_chip(pod, chips[first]);
        while (end < count && podsim_pod_slice_of_chip(pod, chips[end]) == slice) end++;
        int32_t hops = podsim_router_add_all_pairs(meter->router, &chips[first], end - first, bytes,
                                                   meter->resource_bytes);
        most = PODSIM_MAX(most, hops);
    }
    return most;
}

/* Each core exchanges bytes with all those outside its slice. */
static void add_pairs_across_slices(podsim_meter *meter, const int32_t *cores, int32_t count,
                                    double bytes) {
    const podsim_pod *pod = meter->pod;
    int32_t *members = meter->tally; /* [slice] */
    for (int32_t i = 0; i < count; i++) members[load_slice(meter, cores[i])]++;
    for (int32_t i = 0; i < count; i++) {
        int32_t outside = count - members[podsim_pod_core_slice(pod, cores[i])];
        if (outside == 0) break;
        add_dcn(meter, cores[i], true, outside * bytes);
        add_dcn(meter, cores[i], false, outside * bytes);
    }
    for (int32_t i = 0; i < count; i++) members[podsim_pod_core_slice(pod, cores[i])] = 0;
}

int32_t podsim_meter_add_all_pairs(podsim_meter *meter, const int32_t *cores, int32_t count,
                                   double bytes) {
    const int32_t *chips = podsim_meter_chips(meter, cores, count);
    meter->transfer_count += meter->transfer_capacity + 1; /* These are not listed. */
    for (int32_t i = 0; i < count; i++) meter->tally[chips[i]]++;
    for (int32_t i = 0; i < count; i++)
        meter->core_bytes[cores[i]] += bytes * (meter->tally[chips[i]] - 1);
    for (int32_t i = 0; i < count; i++) meter->tally[chips[i]] = 0;
    if (meter->pod->spec.slices == 1)
        return podsim_router_add_all_pairs(meter->router, chips, count, bytes,
                                           meter->resource_bytes);
    add_pairs_across_slices(meter, cores, count, bytes);
    qsort(meter->chips, (size_t)count, sizeof *chips, podsim_compare_int32);
    return add_pairs_by_slice(meter, chips, count, bytes);
}

/* Keeps several maxima, so that one comparison need not wait for the one before. */
static double largest(const double *values, int32_t count) {
    enum { WIDTH = 8 };
    double most[WIDTH] = {0};
    int32_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH)
        for (int k = 0; k < WIDTH; k++) most[k] = PODSIM_MAX(values[i + k], most[k]);
    for (; i < count; i++) most[0] = PODSIM_MAX(values[i], most[0]);
    for (int k = 1; k < WIDTH; k++) most[0] = PODSIM_MAX(most[k], most[0]);
    return most[0];
}

double podsim_meter_busiest_link_bytes(const podsim_meter *meter) {
    const int32_t links = meter->pod->slices[0]->link_count;
    podsim_router_settle(meter->router);
    double most = 0;
    for (int32_t i = 0; i < meter->loaded_count; i++) {
        double bytes =
            largest(&meter->resource_bytes[(ptrdiff_t)meter->loaded_slices[i] * links], links);
        most = PODSIM_MAX(most, bytes);
    }
    return most;
}

/* Returns the most bytes on one of some resources, over its speed if `links` is given, and clears
 * them. It goes page by page, so that totals which stay 0 take no memory. */
static double drain(double *bytes, int32_t count, double *totals, const podsim_link *links) {
    enum { PAGE = 512 };
    double most = 0;
    for (int32_t first = 0; first < count; first += PAGE) {
        int32_t length = PODSIM_MIN(PAGE, count - first);
        double own = largest(&bytes[first], length);
        if (own == 0) continue;
        if (links) own = 0;
        for (int32_t i = first; totals && i < first + length; i++) totals[i] += bytes[i];
        for (int32_t i = first; links && i < first + length; i++)
            if (bytes[i] > 0) own = fmax(own, bytes[i] / links[i].speed);
        memset(&bytes[first], 0, (size_t)length * sizeof *bytes);
        most = PODSIM_MAX(most, own);
    }
    return most;
}

/* The links and cores of one slice. */
static double drain_slice(podsim_meter *meter, ptrdiff_t slice, double *totals) {
    const podsim_pod *own = meter->pod->slices[slice];
    const podsim_chip *chip = &own->spec.chip;
    const ptrdiff_t first = slice * own->link_count;
    double between = drain(&meter->resource_bytes[first], own->link_count,
                           totals ? &totals[first] : NULL, own->has_slow_links ? own->links : NULL);
    double within = drain(&meter->core_bytes[slice * own->core_count], own->core_count, NULL, NULL);
    return fmax(between / podsim_chip_link_bytes_per_s(chip),
                within > 0 ? within / chip->core_bandwidth : 0);
}

/* The network ports and host links. */
static double drain_dcn(podsim_meter *meter, double *totals) {
    const podsim_pod *pod = meter->pod;
    double seconds = 0;
    for (int32_t id = pod->link_count, end = podsim_pod_resource_count(pod); id < end; id++) {
        double bytes = meter->resource_bytes[id];
        if (bytes == 0) continue;
        double busy = bytes / podsim_pod_resource_bytes_per_s(pod, id);
        seconds = PODSIM_MAX(seconds, busy);
        if (totals) totals[id] += bytes;
        meter->resource_bytes[id] = 0;
    }
    return seconds;
}

/* The links and cores that the listed transfers load. */
static double drain_listed(podsim_meter *meter) {
    const podsim_pod *pod = meter->pod;
    double seconds = 0;
    for (int64_t i = 0; i < meter->transfer_count; i++) {
        const podsim_core_pair pair = meter->transfers[i];
        const podsim_route route =
            podsim_router_route(meter->router, meter->chip_of[pair.from], meter->chip_of[pair.to]);
        for (int32_t step = 0; step < route.step_count; step++) {
            int32_t link = route.steps[step].link;
            double busy = meter->resource_bytes[link] / podsim_pod_link_bytes_per_s(pod, link);
            seconds = PODSIM_MAX(seconds, busy);
            meter->resource_bytes[link] = 0;
        }
        seconds = fmax(seconds, meter->core_bytes[pair.from] / pod->spec.chip.core_bandwidth);
        meter->core_bytes[pair.from] = 0;
    }
    return seconds;
}

double podsim_meter_drain(podsim_meter *meter, double *totals) {
    podsim_router_settle(meter->router);
    bool is_listed = meter->transfer_count <= (totals ? 0 : meter->transfer_capacity);
    double seconds = is_listed ? drain_listed(meter) : 0;
    if (meter->has_dcn_load) seconds = fmax(seconds, drain_dcn(meter, totals));
    for (int32_t i = 0; i < meter->loaded_count; i++) {
        if (!is_listed)
            seconds = fmax(seconds, drain_slice(meter, meter->loaded_slices[i], totals));
        meter->is_loaded[meter->loaded_slices[i]] = false;
    }
    meter->loaded_count = meter->pod->spec.slices == 1;
    meter->transfer_count = 0;
    meter->has_dcn_load = false;
    return seconds;
}
