#include "topology/collective/meter.h"

#include <podsim/internal/fail.h>

podsim_status podsim_meter_init(podsim_meter *meter, const podsim_pod *pod, podsim_arena *arena,
                                podsim_error *err) {
    *meter = (podsim_meter){.pod = pod,
                            .link_bytes = PODSIM_NEW(arena, double, pod->link_count),
                            .core_bytes = PODSIM_NEW(arena, double, pod->core_count),
                            .chip_of = PODSIM_NEW(arena, int32_t, pod->core_count),
                            .chips = PODSIM_NEW(arena, int32_t, pod->core_count),
                            .team = PODSIM_NEW(arena, int32_t, pod->core_count),
                            .tally = PODSIM_NEW(arena, int32_t, pod->chip_count)};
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

int32_t podsim_meter_add_all_pairs(podsim_meter *meter, const int32_t *cores, int32_t count,
                                   double bytes) {
    const int32_t *chips = podsim_meter_chips(meter, cores, count);
    for (int32_t i = 0; i < count; i++) meter->tally[chips[i]]++;
    for (int32_t i = 0; i < count; i++)
        meter->core_bytes[cores[i]] += bytes * (meter->tally[chips[i]] - 1);
    for (int32_t i = 0; i < count; i++) meter->tally[chips[i]] = 0;
    return podsim_router_add_all_pairs(meter->router, chips, count, bytes, meter->link_bytes);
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
    return largest(meter->link_bytes, meter->pod->link_count);
}

static double drain(double *bytes, int32_t count, double bytes_per_s) {
    double most = largest(bytes, count);
    if (most == 0) return 0;
    memset(bytes, 0, (size_t)count * sizeof *bytes);
    return most / bytes_per_s;
}

double podsim_meter_drain(podsim_meter *meter, double *link_totals) {
    const podsim_pod *pod = meter->pod;
    const podsim_chip *chip = &pod->spec.chip;
    double *bytes = meter->link_bytes;
    for (int32_t link = 0; link_totals && link < pod->link_count; link++)
        link_totals[link] += bytes[link];
    for (int32_t link = 0; pod->has_slow_links && link < pod->link_count; link++)
        if (bytes[link] > 0) bytes[link] /= pod->links[link].speed;
    double between = drain(bytes, pod->link_count, chip->link_bandwidth * chip->link_efficiency);
    double within = drain(meter->core_bytes, pod->core_count, chip->core_bandwidth);
    return PODSIM_MAX(between, within);
}
