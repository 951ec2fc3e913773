/* Batch norm outside a model, for `podsim op` and the C API. It runs the layer's own tasks. In a
 * model the moving statistics and the gradients of gamma and beta travel in the step's all-reduces;
 * here they have all-reduces of their own. */
#pragma once

#include "replica/layers/batch_norm.h"
#include "replica/ops/replicas.h"

enum { PODSIM_NORM_PHASES = 8 };

/* A pass over the replicas' shares, or an all-reduce. */
typedef struct {
    const char *name;
    bool is_backward;
    const podsim_layer_task *task; /* NULL for the all-reduce that ends each direction. */
    podsim_exchange exchange;      /* The group size is 0 if there is none. */
    const podsim_plan *plan;       /* The caller's to fill, for each all-reduce that it will run. */
} podsim_norm_phase;

typedef struct {
    podsim_replica_set *replicas;
    podsim_model_frame frame;
    podsim_layout layout;
    podsim_layer layer;
    podsim_norm_phase phases[PODSIM_NORM_PHASES]; /* In order. */

    /* Set these before a forward pass. The variables are in the carrier, and a NULL gamma stands
     * for ones and a NULL beta for zeros. With no moving statistics, none are updated. */
    bool training;
    void *variables[PODSIM_LAYER_VARIABLES];

    podsim_layer_instance instance;
    double *tallies; /* [hosted][metrics] */
    double *total;   /* After a backward pass, dbeta and dgamma on every rank: [2][channels]. */
    podsim_arena arena;
} podsim_lone_norm;

/* Local. `spec` has the layer's settings, of which a group size of 0 means all replicas. `sums` has
 * the types of the variables' gradients. The norm may not be moved afterwards. */
podsim_status podsim_lone_norm_init(podsim_lone_norm *norm, podsim_replica_set *replicas,
                                    podsim_layer_spec spec, int64_t channels, podsim_payload sums,
                                    podsim_error *err);
/* Collective. Stop it even after a failure; it may then be started again. */
podsim_status podsim_lone_norm_start(podsim_lone_norm *norm, podsim_dtype carrier,
                                     podsim_error *err);
void podsim_lone_norm_stop(podsim_lone_norm *norm);

/* Whether the phase takes simulated time, as `training` and the variables now are. */
bool podsim_lone_norm_has_phase(const podsim_lone_norm *norm, const podsim_norm_phase *phase);

/* Rows of one hosted replica, each a vector of channels. The output may be x or dy. */
typedef struct {
    int64_t rows;
    const void *x, *dy;
    void *output;
} podsim_norm_share;

/* Gives all the rows of a replica. It needs dy only for the backward pass. */
typedef podsim_norm_share podsim_norm_share_fn(void *context, int32_t hosted, bool backward);

/* Collective. Does all of one direction but to write its output. */
podsim_status podsim_lone_norm_reduce(podsim_lone_norm *norm, bool backward,
                                      podsim_norm_share_fn *share, void *context,
                                      podsim_error *err);
/* Local, after that. Writes y, or dx, for any of a replica's rows. */
void podsim_lone_norm_apply(const podsim_lone_norm *norm, bool backward, int32_t hosted,
                            podsim_norm_share share);
