#include "topology/collective/orders.h"

#include "topology/pod.h"
#include "topology/snakes.h"
#include "topology/tour.h"

/* One counting sort of all cores, which are then dealt back to their groups. */
void podsim_groups_sort(const podsim_pod *pod, const podsim_groups *groups, int32_t *order,
                        podsim_arena *arena) {
    int32_t total = podsim_groups_core_count(groups), size = groups->size;
    podsim_arena scratch = {0};
    int32_t *sorted = PODSIM_NEW(&scratch, int32_t, total);
    int32_t *starts = PODSIM_NEW(&scratch, int32_t, pod->core_count + 1);
    int32_t *filled = PODSIM_NEW(&scratch, int32_t, groups->count);
    arena->failed |= scratch.failed;
    if (!scratch.failed) {
        for (int32_t i = 0; i < total; i++) starts[order[i] + 1]++;
        for (int32_t key = 0; key < pod->core_count; key++) starts[key + 1] += starts[key];
        for (int32_t i = 0; i < total; i++) sorted[starts[order[i]]++] = i;
        for (int32_t i = 0; i < total; i++) {
            int32_t group = sorted[i] / size;
            order[group * size + filled[group]++] = sorted[i] % size;
        }
    }
    podsim_arena_release(scratch);
}

/* Fills turn_of[chip]. Variants start along each long axis in turn, and then do so in a mirror. */
static void walk_chips(const podsim_pod *pod, podsim_walk walk, int32_t variant, int32_t *cells,
                       int32_t *turn_of) {
    int32_t axes[PODSIM_AXES], count = 0;
    int32_t extent[PODSIM_AXES] = {1, 1, 1}, stride[PODSIM_AXES] = {0};
    for (int32_t axis = 0; axis < PODSIM_AXES; axis++)
        if (pod->spec.extent[axis] > 1) axes[count++] = axis;
    for (int32_t i = 0; i < count; i++) {
        extent[i] = pod->spec.extent[axes[(variant + i) % count]];
        stride[i] = podsim_pod_chip_stride(pod, axes[(variant + i) % count]);
    }
    if (walk == PODSIM_WALK_SNAKE)
        podsim_snake_cells((podsim_snake){0}, extent, cells);
    else
        podsim_tour(extent, pod->spec.wrap[0] || pod->spec.wrap[1] || pod->spec.wrap[2], cells,
                    NULL);
    for (int32_t turn = 0; turn < pod->chip_count; turn++) {
        int32_t at[PODSIM_AXES];
        podsim_extent_split(extent, cells[turn], at);
        int32_t chip = at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2];
        turn_of[variant < count ? chip : pod->chip_count - 1 - chip] = turn;
    }
}

int32_t *podsim_groups_walk(const podsim_pod *pod, const podsim_groups *groups, podsim_walk walk,
                            int32_t variant, podsim_arena *arena) {
    int32_t total = podsim_groups_core_count(groups), cores = pod->spec.chip.cores;
    int32_t *order = PODSIM_NEW(arena, int32_t, total);
    const int32_t chips = pod->slices[0]->chip_count;
    int32_t *turn_of = PODSIM_NEW(arena, int32_t, (int64_t)pod->chip_count + chips);
    if (arena->failed) return NULL;
    walk_chips(pod->slices[0], walk, variant, turn_of + pod->chip_count, turn_of);
    for (int32_t chip = chips; chip < pod->chip_count; chip++)
        turn_of[chip] = turn_of[chip - chips] + chips;
    for (int32_t i = 0; i < total; i++)
        order[i] = turn_of[groups->cores[i] / cores] * cores + groups->cores[i] % cores;
    podsim_groups_sort(pod, groups, order, arena);
    return order;
}
