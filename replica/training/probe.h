/* Looks inside the replicas after a step, and changes nothing. */
#pragma once

#include "replica/training/trainer.h"

/* One of a layer's tensors, or the gradient of one of its variables. */
typedef struct {
    const podsim_layer *layer;
    podsim_operand operand;
    const podsim_variable *variable; /* NULL for the operand. */
    bool is_reduced; /* The gradient after the all-reduce, which all replicas have alike. */
} podsim_probe;

/* Of one example's part of the tensor, or of the variable. */
static inline podsim_layout podsim_probe_layout(podsim_probe probe) {
    return probe.variable ? probe.variable->layout : probe.layer->tensors[probe.operand]->layout;
}

/* Collective, for a trainer that keeps tensors. Gives rank 0 one replica's whole tensor, in the
 * carrier. `whole`, and `share` on every rank, have room for podsim_probe_room values. */
void podsim_probe_fetch(const podsim_trainer *trainer, podsim_probe probe, int32_t replica,
                        void *share, void *whole);
int64_t podsim_probe_room(podsim_probe probe);

/* Collective. Gives rank 0 a batch-norm layer's mean and variance, each [groups][channels].
 * `scratch` has room for one core's moments. A group with no rows gets NaN. */
void podsim_probe_statistics(const podsim_trainer *trainer, const podsim_layer *layer,
                             podsim_moments *scratch, double *mean, double *variance);
