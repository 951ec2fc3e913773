#include "sim/train/curve.h"

#include <podsim/internal/compare.h>
#include <podsim/internal/fail.h>

static int by_step(const void *step, const void *point) {
    int64_t a = *(const int64_t *)step, b = ((const podsim_curve_point *)point)->step;
    return PODSIM_COMPARE(a, b);
}

const podsim_evaluation *podsim_curve_at(const podsim_curve *curve, int64_t step) {
    const podsim_curve_point *point =
        curve->count ? bsearch(&step, curve->items, (size_t)curve->count, sizeof *point, by_step)
                     : NULL;
    return point ? &point->evaluation : NULL;
}

#define COLUMN(field) PODSIM_H5_COLUMN(curve->items, curve->count, field)

void podsim_curve_write(const podsim_curve *curve, podsim_h5_writer *writer) {
    if (curve->failed) podsim_h5_writer_out_of_memory(writer);
    if (curve->count == 0) return;
    podsim_h5_write_column(writer, "/eval/curve/step", PODSIM_INT64, COLUMN(step), NULL,
                           "The steps taken before each evaluation of eval.every");
    podsim_h5_write_column(writer, "/eval/curve/loss", PODSIM_FLOAT64, COLUMN(evaluation.loss),
                           NULL, "Mean loss in inference mode, without weight decay");
    podsim_h5_write_column(writer, "/eval/curve/accuracy", PODSIM_FLOAT64,
                           COLUMN(evaluation.accuracy), NULL,
                           "The fraction predicted right in inference mode");
}

podsim_status podsim_curve_read(podsim_curve *curve, podsim_h5_file *file, podsim_error *err) {
    if (!podsim_h5_has(file, "/eval/curve")) return PODSIM_OK;
    podsim_status status;
    podsim_arena arena = {0};
    podsim_h5_array steps;
    PODSIM_CHECK(podsim_h5_load(file, "/eval/curve/step", PODSIM_INT64, 1, &arena, &steps, err));
    double *losses = PODSIM_NEW(&arena, double, steps.count);
    double *accuracies = PODSIM_NEW(&arena, double, steps.count);
    PODSIM_CHECK(losses && accuracies ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    PODSIM_CHECK(
        podsim_h5_read(file, "/eval/curve/loss", PODSIM_FLOAT64, steps.shape, losses, err));
    PODSIM_CHECK(
        podsim_h5_read(file, "/eval/curve/accuracy", PODSIM_FLOAT64, steps.shape, accuracies, err));
    for (int64_t i = 0; i < steps.count; i++)
        PODSIM_APPEND(
            curve, (podsim_curve_point){((int64_t *)steps.values)[i], {losses[i], accuracies[i]}});
    if (curve->failed) status = PODSIM_OUT_OF_MEMORY(err);
done:
    podsim_arena_release(arena);
    return status;
}
