/* The evaluations that a run makes as it goes. All calls are local. */
#pragma once

#include <podsim/internal/list.h>

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"

typedef struct {
    double loss, accuracy;
} podsim_evaluation;

typedef struct {
    int64_t step; /* The steps taken. */
    podsim_evaluation evaluation;
} podsim_curve_point;

/* By rising step. Starts zeroed; release it with free(curve.items). */
typedef PODSIM_LIST(podsim_curve_point) podsim_curve;

/* NULL if it has no point at that step. */
const podsim_evaluation *podsim_curve_at(const podsim_curve *curve, int64_t step);

/* As /eval/curve, which a result has only if there are points. */
void podsim_curve_write(const podsim_curve *curve, podsim_h5_writer *writer);
podsim_status podsim_curve_read(podsim_curve *curve, podsim_h5_file *file, podsim_error *err);
