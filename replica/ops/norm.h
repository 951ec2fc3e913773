/* Batch norm by itself. In training, the moving statistics and the gradients of gamma and beta ride
 * on the step's all-reduces; here they have all-reduces of their own. */
#pragma once

#include <podsim/internal/arena.h>

#include "replica/batch_norm.h"
#include "replica/ops/crew.h"

typedef enum {
    PODSIM_NORM_STATISTICS,
    PODSIM_NORM_MOVING,
    PODSIM_NORM_GRADIENT_SUMS,
    PODSIM_NORM_VARIABLE_GRADIENTS,
    PODSIM_NORM_COLLECTIVES
} podsim_norm_collective;

/* Fill the settings and the plans, then call podsim_crew_norm_start. */
typedef struct {
    podsim_crew *crew;
    podsim_dtype carrier;
    int64_t channels;
    int32_t group_size;
    double epsilon, momentum;
    bool bessel;
    podsim_payload sums; /* The types for the gradients of the variables; a float64 carrier. */
    const podsim_plan *plans[PODSIM_NORM_COLLECTIVES]; /* NULL for one that will not run. */

    podsim_batch_norm *batch; /* For the calls of replica/batch_norm.h that have no twin below. */
    double *parts, *total;    /* [hosted][3][channels], and one more of the same. */
    podsim_arena arena;
} podsim_crew_norm;

typedef struct {
    const char *name;
    int32_t group_size;
    double bytes;
} podsim_norm_all_reduce;

/* What to make each plan for. */
podsim_norm_all_reduce podsim_crew_norm_describe(const podsim_crew_norm *norm,
                                                 podsim_norm_collective which);

/* Collective. Stop it even after a failure; it may then be started again. */
podsim_status podsim_crew_norm_start(podsim_crew_norm *norm, podsim_error *err);
void podsim_crew_norm_stop(podsim_crew_norm *norm);

/* Collective, after a share for training. Updates the two arrays, in the carrier, on every rank. */
podsim_status podsim_crew_norm_update_moving(podsim_crew_norm *norm, void *moving_mean,
                                             void *moving_variance, podsim_error *err);

void podsim_crew_norm_measure_gradient(podsim_crew_norm *norm, int32_t hosted, int64_t rows,
                                       const void *x, const void *dy);
/* Collective. Makes ready for podsim_batch_norm_input_gradient, and leaves dbeta and dgamma in
 * norm->total[2][channels] on every rank. */
podsim_status podsim_crew_norm_share_gradient(podsim_crew_norm *norm, bool training,
                                              podsim_error *err);
