/* Layouts that cut the physical axes into factors. */
#include "topology/device_mesh/layout.h"
#include "topology/extent.h"
#include "topology/tour.h"

podsim_factoring podsim_factoring_start(int32_t rank) {
    podsim_factoring factoring = {.rank = rank};
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++)
        for (int32_t axis = 0; axis < rank; axis++) factoring.nesting[physical][axis] = axis;
    return factoring;
}

/* The distance between a mesh axis's cores along each physical axis. */
static void find_spacing(const podsim_factoring *factoring, int32_t axis,
                         int32_t spacing[PODSIM_COORDINATES]) {
    for (int physical = 0; physical < PODSIM_COORDINATES; physical++) {
        const int32_t *nesting = factoring->nesting[physical];
        spacing[physical] = 1;
        for (int32_t i = factoring->rank - 1; nesting[i] != axis; i--)
            spacing[physical] *= factoring->factors[nesting[i]][physical];
    }
}

/* Fills cells[] with the cell of each chip of a mesh axis's box, in the axis's order. */
static void order_chips(const podsim_pod *pod, const int32_t box[PODSIM_AXES],
                        const int32_t spacing[PODSIM_AXES], podsim_traversal order,
                        int32_t *cells) {
    if (order == PODSIM_TRAVERSE_BY_DIGITS) {
        for (int32_t i = 0; i < podsim_extent_volume(box); i++)
            cells[i] = i / box[2] / box[1] + box[0] * (i / box[2] % box[1] + box[1] * (i % box[2]));
        return;
    }
    podsim_tour(box,
                order == PODSIM_TRAVERSE_IN_RINGS || podsim_pod_box_has_ring(pod, box, spacing),
                cells, NULL);
}

void podsim_layout_factored(const podsim_pod *pod, const podsim_factoring *factoring,
                            podsim_traversal order, int32_t *cores, int32_t *scratch) {
    int32_t count = 1;
    cores[0] = 0;
    /* Each axis, from the innermost, repeats what is there at each of its own offsets. */
    for (int32_t axis = factoring->rank - 1; axis >= 0; axis--) {
        const int32_t *box = factoring->factors[axis];
        const int32_t size = (int32_t)podsim_extent_volume(box) * box[PODSIM_CORE_AXIS];
        int32_t spacing[PODSIM_COORDINATES];
        find_spacing(factoring, axis, spacing);
        order_chips(pod, box, spacing, order, scratch);
        for (int32_t index = size - 1; index >= 0; index--) {
            const int32_t offset = podsim_pod_box_offset(pod, box, spacing, scratch, index);
            for (int32_t i = 0; i < count; i++) cores[index * count + i] = cores[i] + offset;
        }
        count *= size;
    }
}

void podsim_factors_visit(const int32_t left[PODSIM_COORDINATES], int32_t size,
                          podsim_factors_visitor *visit, void *context) {
    for (int32_t x = 1; x <= PODSIM_MIN(left[0], size); x++) {
        if (left[0] % x || size % x) continue;
        for (int32_t y = 1; y <= PODSIM_MIN(left[1], size / x); y++) {
            if (left[1] % y || size / x % y) continue;
            const int32_t rest = size / x / y;
            for (int32_t z = 1; z <= PODSIM_MIN(left[2], rest); z++)
                if (left[2] % z == 0 && rest % z == 0 && left[PODSIM_CORE_AXIS] % (rest / z) == 0)
                    visit((const int32_t[]){x, y, z, rest / z}, context);
        }
    }
}
