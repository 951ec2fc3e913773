#include "topology/collective/orders.h"

#include "topology/extent.h"
#include "topology/tour.h"

podsim_member_order podsim_member_order_blank(int32_t group_count, int32_t positions,
                                              podsim_arena *arena) {
    podsim_member_order order = {.group_count = group_count, .positions = positions};
    order.cores = PODSIM_NEW(arena, int32_t, podsim_member_order_length(&order));
    for (int32_t i = 0; order.cores && i < group_count * positions; i++)
        order.cores[i] = PODSIM_NO_CORE;
    return order;
}

void podsim_member_order_list_holes(podsim_member_order *order, podsim_arena *arena) {
    int32_t length = podsim_member_order_length(order), count = 0;
    for (int32_t i = 0; i < length; i++) count += order->cores[i] < 0;
    order->hole_count = 0;
    order->holes = count ? PODSIM_NEW(arena, int32_t, count) : NULL;
    for (int32_t i = 0; order->holes && i < length; i++) {
        if (order->cores[i] >= 0) continue;
        order->cores[i] = -1 - order->hole_count;
        order->holes[order->hole_count++] = i;
    }
}

podsim_member_order podsim_member_order_permuted(const podsim_member_order *order, int32_t width,
                                                 const int32_t *sources, podsim_arena *arena) {
    podsim_member_order permuted = *order;
    permuted.cores = PODSIM_NEW(arena, int32_t, podsim_member_order_length(order));
    if (!permuted.cores) return permuted;
    for (int32_t run = 0; run < podsim_member_order_length(order); run += width)
        for (int32_t p = 0; p < width; p++)
            permuted.cores[run + p] = order->cores[run + sources[p]];
    podsim_member_order_list_holes(&permuted, arena);
    return permuted;
}

/* One counting sort of all cores, which are then dealt back to their runs. */
podsim_member_order podsim_member_order_sorted(const podsim_pod *pod,
                                               const podsim_member_order *order, int32_t width,
                                               const int32_t *keys, podsim_arena *arena) {
    int32_t length = podsim_member_order_length(order);
    podsim_member_order sorted = *order;
    sorted.cores = podsim_arena_copy(arena, order->cores, length, sizeof *order->cores);
    podsim_arena scratch = {0};
    int32_t *by_key = PODSIM_NEW(&scratch, int32_t, length);
    int32_t *starts = PODSIM_NEW(&scratch, int32_t, pod->core_count + 1);
    int32_t *filled = PODSIM_NEW(&scratch, int32_t, length / width);
    arena->failed |= scratch.failed;
    if (!arena->failed) {
        for (int32_t i = 0; i < length; i++)
            if (order->cores[i] >= 0) starts[keys[i] + 1]++;
        for (int32_t key = 0; key < pod->core_count; key++) starts[key + 1] += starts[key];
        for (int32_t i = 0; i < length; i++)
            if (order->cores[i] >= 0) by_key[starts[keys[i]]++] = i;
        for (int32_t i = 0; i < length - order->hole_count; i++) {
            int32_t run = by_key[i] / width;
            sorted.cores[run * width + filled[run]++] = order->cores[by_key[i]];
        }
    }
    podsim_arena_release(scratch);
    return sorted;
}

/* Fills turn_of[chip]. Variants start along each long axis in turn, and then do so in a mirror. */
static void tour_chips(const podsim_pod *slice, int32_t variant, int32_t *cells, int32_t *turn_of) {
    int32_t axes[PODSIM_AXES], count = 0;
    int32_t extent[PODSIM_AXES] = {1, 1, 1}, stride[PODSIM_AXES] = {0};
    for (int32_t axis = 0; axis < PODSIM_AXES; axis++)
        if (slice->spec.extent[axis] > 1) axes[count++] = axis;
    for (int32_t i = 0; i < count; i++) {
        extent[i] = slice->spec.extent[axes[(variant + i) % count]];
        stride[i] = podsim_pod_chip_stride(slice, axes[(variant + i) % count]);
    }
    const bool *wrap = slice->spec.wrap;
    podsim_tour(extent, wrap[0] || wrap[1] || wrap[2], cells, NULL);
    for (int32_t turn = 0; turn < slice->chip_count; turn++) {
        int32_t at[PODSIM_AXES];
        podsim_extent_split(extent, cells[turn], at);
        int32_t chip = at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2];
        turn_of[variant < count ? chip : slice->chip_count - 1 - chip] = turn;
    }
}

podsim_member_order podsim_member_order_toured(const podsim_pod *pod,
                                               const podsim_member_order *order, int32_t width,
                                               int32_t variant, podsim_arena *arena) {
    int32_t length = podsim_member_order_length(order);
    int32_t chips = pod->slices[0]->chip_count, per_chip = pod->spec.chip.cores;
    podsim_member_order toured = {0};
    podsim_arena scratch = {0};
    int32_t *keys = PODSIM_NEW(&scratch, int32_t, length);
    int32_t *turn_of = PODSIM_NEW(&scratch, int32_t, 2 * (int64_t)chips);
    arena->failed |= scratch.failed;
    if (!scratch.failed) {
        tour_chips(pod->slices[0], variant, turn_of + chips, turn_of);
        for (int32_t i = 0; i < length; i++) {
            int32_t core = order->cores[i];
            if (core >= 0) keys[i] = turn_of[core / per_chip % chips] * per_chip + core % per_chip;
        }
        toured = podsim_member_order_sorted(pod, order, width, keys, arena);
    }
    podsim_arena_release(scratch);
    return toured;
}
