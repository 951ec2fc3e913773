/* A mesh on a slice that lacks cores. The indices of the short axis that lost most are dropped, so
 * that the groups along the other axes keep their shapes wherever enough of them are whole. */
#include <podsim/internal/fail.h>

#include "topology/device_mesh/layout.h"
#include "topology/route.h"

typedef struct {
    int32_t index, missing;
} loss;

static int by_missing_then_index(const void *a, const void *b) {
    const loss *first = a, *second = b;
    return first->missing != second->missing ? first->missing - second->missing
                                             : first->index - second->index;
}

/* Removes the spare that is nearest to a core, and returns it. */
static int32_t take_nearest(const podsim_pod *pod, int32_t core, int32_t *spares, int32_t *count) {
    int32_t nearest = 0, least = INT32_MAX;
    for (int32_t i = 0; i < *count && least > 1; i++) {
        int32_t hops = podsim_pod_distance(pod, podsim_pod_chip_of(pod, core),
                                           podsim_pod_chip_of(pod, spares[i]));
        if (hops >= least) continue;
        least = hops;
        nearest = i;
    }
    const int32_t taken = spares[nearest];
    spares[nearest] = spares[--*count];
    return taken;
}

podsim_status podsim_layout_avoid_missing(const podsim_pod *pod, int32_t slice,
                                          const podsim_mesh_shape *shape, const int32_t *healthy,
                                          int32_t *cores, podsim_error *err) {
    const int32_t total = podsim_pod_slice_cores(pod), first = slice * total;
    const int32_t count = (int32_t)podsim_mesh_volume(&shape->within, 0);
    const int32_t length = shape->healthy.along[shape->short_axis];
    const int32_t kept = (int32_t)((int64_t)length * count / total);
    const int32_t stride = (int32_t)podsim_mesh_volume(&shape->healthy, shape->short_axis + 1);
    podsim_arena scratch = {0};
    loss *losses = PODSIM_NEW(&scratch, loss, length);
    bool *is_kept = PODSIM_NEW(&scratch, bool, length);
    int32_t *spares = PODSIM_NEW(&scratch, int32_t, total - count);
    if (!losses || !is_kept || !spares) {
        podsim_arena_release(scratch);
        return PODSIM_OUT_OF_MEMORY(err);
    }

    for (int32_t index = 0; index < length; index++) losses[index].index = index;
    for (int32_t i = 0; i < total; i++)
        losses[i / stride % length].missing += !podsim_pod_has_core(pod, first + healthy[i]);
    qsort(losses, (size_t)length, sizeof *losses, by_missing_then_index);
    for (int32_t i = 0; i < kept; i++) is_kept[losses[i].index] = true;

    int32_t placed = 0, spare_count = 0;
    for (int32_t i = 0; i < total; i++)
        if (is_kept[i / stride % length])
            cores[placed++] = healthy[i];
        else if (podsim_pod_has_core(pod, first + healthy[i]))
            spares[spare_count++] = healthy[i];
    for (int32_t i = 0; i < placed; i++)
        if (!podsim_pod_has_core(pod, first + cores[i]))
            cores[i] = take_nearest(pod, cores[i], spares, &spare_count);
    podsim_arena_release(scratch);
    return PODSIM_OK;
}
