/* Layouts that cut the physical axes into factors. */
#include "topology/device_mesh/layout.h"

void podsim_layout_factored(const podsim_pod *pod, const podsim_factoring *factoring,
                            int32_t *cores) {
    int32_t strides[PODSIM_MAX_MESH_RANK][PODSIM_MESH_AXES]; /* Of each digit, in core ids. */
    for (int physical = 0; physical < PODSIM_MESH_AXES; physical++) {
        int32_t unit[PODSIM_MESH_AXES] = {0};
        unit[physical] = 1;
        int32_t stride = podsim_pod_core_id(pod, unit);
        for (int32_t i = factoring->rank - 1; i >= 0; i--) {
            strides[factoring->nesting[i]][physical] = stride;
            stride *= factoring->factors[factoring->nesting[i]][physical];
        }
    }
    /* Each digit, from the least significant, repeats what is there with its own offsets. */
    int32_t count = 1;
    cores[0] = 0;
    for (int32_t axis = factoring->rank - 1; axis >= 0; axis--)
        for (int physical = PODSIM_MESH_AXES - 1; physical >= 0; physical--) {
            const int32_t longer = count * factoring->factors[axis][physical];
            for (int32_t i = count; i < longer; i++)
                cores[i] = cores[i - count] + strides[axis][physical];
            count = longer;
        }
}

void podsim_factors_visit(const int32_t left[PODSIM_MESH_AXES], int32_t size,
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
