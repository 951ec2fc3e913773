/* Looks inside the replicas after a step. Every call is collective, and changes nothing. */
#pragma once

#include "replica/training/trainer.h"

typedef enum {
    PODSIM_PROBE_INPUT,           /* The batch as the first layer gets it. */
    PODSIM_PROBE_OUTPUT,          /* Of a stage. */
    PODSIM_PROBE_LOSS,            /* One double: the sum of the replica's terms. */
    PODSIM_PROBE_OUTPUT_GRADIENT, /* Of a stage. */
    PODSIM_PROBE_GRADIENT,        /* Of a variable, before the all-reduce. */
    PODSIM_PROBE_UPDATE           /* A variable as the step would leave it. */
} podsim_probe_kind;

typedef struct {
    podsim_probe_kind kind;
    const podsim_stage *stage;
    const podsim_variable *variable;
} podsim_probe;

typedef PODSIM_LIST(podsim_probe) podsim_probes;

/* Local. Every tensor of a step, in the order that they are made. The caller frees .items. */
podsim_probes podsim_probes_of(const podsim_model *model);

/* After a step that diverged: an error that names the first tensor that is not finite, and its
 * replica. */
podsim_status podsim_probe_divergence(podsim_trainer *trainer, podsim_error *err);

/* Local. The layout of one example's part of the tensor, or of the variable. */
podsim_layout podsim_probe_layout(const podsim_model *model, podsim_probe probe);

/* Gives rank 0 one replica's whole tensor, in the carrier; for the examples' tensors, `rows` of
 * them. `whole`, and `share` on every rank, have room for podsim_probe_room values. */
void podsim_probe_fetch(podsim_trainer *trainer, podsim_probe probe, int32_t replica, int64_t rows,
                        void *share, void *whole);
int64_t podsim_probe_room(const podsim_model *model, podsim_probe probe);

/* Local, on rank 0. A trained variable's whole gradient after the all-reduce, in the carrier. */
void podsim_probe_reduced_gradient(const podsim_trainer *trainer, const podsim_variable *variable,
                                   void *whole);

/* Gives rank 0 a batch-norm stage's mean and variance, each [groups][channels]. `scratch` has room
 * for one core's moments. A group with no rows gets NaN. */
void podsim_probe_statistics(const podsim_trainer *trainer, const podsim_stage *stage,
                             podsim_moments *scratch, double *mean, double *variance);
