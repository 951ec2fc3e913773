#include "topology/search/estimate.h"

#include <math.h>

podsim_footprint podsim_footprint_of_axes(const podsim_factoring *factoring, uint32_t axes) {
    podsim_footprint footprint = {{1, 1, 1, 1}, {1, 1, 1}, true};
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++)
        for (int32_t i = factoring->rank - 1, span = 1; i >= 0; i--) {
            const int32_t axis = factoring->nesting[physical][i];
            const int32_t factor = factoring->factors[axis][physical];
            span *= factor;
            if (factor == 1 || !(axes >> axis & 1)) continue;
            footprint.members[physical] *= factor;
            if (physical < PODSIM_AXES) footprint.spans[physical] = span;
        }
    return footprint;
}

/* A box has one core for each choice of a member from the lines through its first core. */
podsim_footprint podsim_footprint_of_cores(const podsim_pod *pod, const int32_t *cores,
                                           int32_t count) {
    podsim_footprint footprint = {{1, 1, 1, 1}, {1, 1, 1}, false};
    int32_t first[PODSIM_COORDINATES], at[PODSIM_COORDINATES], within = 1;
    int32_t low[PODSIM_COORDINATES] = {0}, high[PODSIM_COORDINATES] = {0};
    podsim_pod_core_coordinates(pod, cores[0], first);
    for (int32_t i = 1; i < count; i++) {
        if (podsim_pod_core_slice(pod, cores[i]) != podsim_pod_core_slice(pod, cores[0])) continue;
        within++;
        podsim_pod_core_coordinates(pod, cores[i], at);
        int differing = 0, along = 0;
        for (int axis = 0; axis < PODSIM_COORDINATES; axis++) {
            low[axis] = PODSIM_MIN(low[axis], at[axis] - first[axis]);
            high[axis] = PODSIM_MAX(high[axis], at[axis] - first[axis]);
            if (at[axis] != first[axis]) differing++, along = axis;
        }
        footprint.members[along] += differing == 1;
    }
    int64_t volume = footprint.members[PODSIM_CORE_AXIS];
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        const int32_t members = footprint.members[axis];
        volume *= members;
        if (members > 1)
            footprint.spans[axis] =
                members * (int32_t)podsim_ceil_div(high[axis] - low[axis], members - 1);
    }
    footprint.is_box = volume == within;
    return footprint;
}

/* A gather or a reduction spreads its bytes over the links of all axes, and an all-to-all waits for
 * its narrowest bisection. Groups that interleave, and the cores of a chip, share links. On a line,
 * an all-reduce streams both ways at once. */
double podsim_footprint_seconds(const podsim_pod *pod, const podsim_footprint *footprint,
                                podsim_collective_op op, double runs, double bytes) {
    const podsim_chip *chip = &pod->spec.chip;
    const double own_cores = footprint->members[PODSIM_CORE_AXIS];
    double chips = 1, links = 0, hops = 0, bisection_load = 0, most_sharing = 0;
    for (int axis = 0; axis < PODSIM_AXES; axis++) {
        const double members = footprint->members[axis], span = footprint->spans[axis];
        if (members == 1) continue;
        const double sharing = span / members;
        const double ways = pod->spec.wrap[axis] && span >= pod->spec.extent[axis] ? 2 : 1;
        chips *= members;
        links += (op == PODSIM_ALL_REDUCE && ways == 1 ? 2 - 2 / members : ways) / sharing;
        hops += ways == 2 ? span / 2 : span - sharing;
        bisection_load = fmax(bisection_load, chip->cores * span / (4 * ways));
        most_sharing = fmax(most_sharing, sharing);
    }
    double load = chips > 1 ? (1 - 1 / chips) * chip->cores / own_cores / links : 0;
    if (op == PODSIM_BROADCAST && chips > 1) load /= 1 - 1 / chips;
    if (op == PODSIM_ALL_TO_ALL) load = bisection_load;
    if (op == PODSIM_PERMUTE) load = (hops = most_sharing) * chip->cores / own_cores;
    const double on_links = load / podsim_chip_link_bytes_per_s(chip);
    const double on_chip = own_cores > 1 ? (1 - 1 / own_cores) / chip->core_bandwidth : 0;
    return (op == PODSIM_ALL_REDUCE ? 2 : 1) *
           (bytes * (on_links + on_chip) + runs * hops * chip->hop_latency);
}
