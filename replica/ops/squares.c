#include "replica/ops/squares.h"

#include <podsim/internal/fail.h>
#include <podsim/kernels.h>

#include "kernels/array.h"

void podsim_squares_add(podsim_squares *squares, podsim_dtype dtype, int64_t count,
                        const void *values) {
    if (podsim_dtype_is_floating(dtype)) {
        squares->parts[0] += podsim_sum_squares(dtype, count, values);
    } else if (podsim_dtype_is_complex(dtype)) {
        double sum[2];
        podsim_sum_squares_complex(dtype == PODSIM_COMPLEX64 ? PODSIM_FLOAT32 : PODSIM_FLOAT64,
                                   count, values, sum);
        podsim_array_add(PODSIM_FLOAT64, 2, squares->parts, sum, squares->parts);
    } else {
        int64_t sum = podsim_sum_squares_integer(dtype, count, values);
        podsim_array_add_checked(1, &squares->integer, &sum, &squares->integer);
    }
}

podsim_payload podsim_squares_payload(podsim_dtype dtype, podsim_payload sums) {
    sums.count = podsim_dtype_is_complex(dtype) ? 2 : 1;
    if (podsim_dtype_is_floating(dtype) || podsim_dtype_is_complex(dtype)) return sums;
    return (podsim_payload){PODSIM_REDUCE_CHECKED_SUM, PODSIM_INT64, PODSIM_INT64, PODSIM_INT64, 1};
}

podsim_status podsim_squares_finish(podsim_replica_set *set, const podsim_plan *plan,
                                    podsim_payload payload, const podsim_squares *hosted,
                                    const char *tensor, podsim_squares *loss, podsim_error *err) {
    *loss = (podsim_squares){0};
    PODSIM_TRY(podsim_replica_set_total(set, plan, payload, hosted, sizeof *hosted, loss, err));
    if (payload.reduction == PODSIM_REDUCE_SUM)
        podsim_array_scale(PODSIM_FLOAT64, 2, 0.5, loss->parts, loss->parts);
    else if (loss->integer != PODSIM_INT64_OVERFLOW)
        loss->integer /= 2;
    else
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the sum of the squares of '%.100s' overflows int64; give it as float64",
                           tensor);
    return PODSIM_OK;
}
