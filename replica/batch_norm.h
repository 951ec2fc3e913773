/* Cross-replica batch norm over the hosted cores, channels last: one collective each way.
 *
 *   forward:   measure (each core), share (all), output (each core)
 *   backward:  measure_gradient (each core), share_gradient (all), input_gradient (each core)
 *
 * Inference leaves out measure and share_gradient. A core's rows, which may be none, can be given
 * to output and input_gradient in pieces. */
#pragma once

#include <podsim/kernels.h>

#include "replica/executor.h"

/* What each collective carries for a channel. Statistics travel in float64 under every policy. */
enum {
    PODSIM_BATCH_NORM_FORWARD_BYTES = sizeof(podsim_moments),
    PODSIM_BATCH_NORM_BACKWARD_BYTES = 2 * sizeof(double)
};

typedef struct {
    podsim_dtype carrier;
    int64_t channels; /* On one core. */
    double epsilon;
    int32_t group_size;
    /* All-reduces over the same logical core of each group. NULL for one that will not run. */
    const podsim_plan *forward_plan, *backward_plan;
} podsim_batch_norm_spec;

/* Each is [channels]. A NULL gamma stands for ones, a NULL beta for zeros. */
typedef struct {
    const void *gamma, *beta, *moving_mean, *moving_variance;
} podsim_batch_norm_variables;

typedef struct podsim_batch_norm podsim_batch_norm;

/* Local: agree on the status. Borrows the hosting. *out is NULL on failure. */
podsim_status podsim_batch_norm_create(const podsim_hosting *hosting,
                                       const podsim_batch_norm_spec *spec, podsim_batch_norm **out,
                                       podsim_error *err);
void podsim_batch_norm_destroy(podsim_batch_norm *norm); /* Accepts NULL. */

void podsim_batch_norm_measure(podsim_batch_norm *norm, int32_t hosted, int64_t rows,
                               const void *x);
/* Collective when training. `variables` has an entry for each logical core. */
void podsim_batch_norm_share(podsim_batch_norm *norm, bool training,
                             const podsim_batch_norm_variables *variables);
void podsim_batch_norm_output(const podsim_batch_norm *norm, int32_t hosted, int64_t rows,
                              const void *x, void *y);

/* After a share for training: the statistics of a core's group, [channels]. */
const podsim_moments *podsim_batch_norm_group_moments(const podsim_batch_norm *norm,
                                                      int32_t hosted);
/* Fills totals[3][channels] so that their sum over all replicas, which counts each group once, is
 * what podsim_batch_norm_update_moving takes. */
void podsim_batch_norm_tally_core(const podsim_batch_norm *norm, int32_t hosted, bool bessel,
                                  double *totals);

/* Returns the core's own parts of dbeta and dgamma, [2][channels], valid until its next call. */
const double *podsim_batch_norm_measure_gradient(podsim_batch_norm *norm, int32_t hosted,
                                                 int64_t rows, const void *x, const void *dy);
/* Collective. */
void podsim_batch_norm_share_gradient(podsim_batch_norm *norm);
/* dx may be x or dy. */
void podsim_batch_norm_input_gradient(const podsim_batch_norm *norm, int32_t hosted, int64_t rows,
                                      const void *x, const void *dy, void *dx);
