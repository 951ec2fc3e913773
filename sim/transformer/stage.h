/* One pipeline stage, or all the cores if there is no pipeline, adding its passes to a step. */
#pragma once

#include "sim/timing/workload.h"
#include "sim/transformer/layer.h"

enum { PODSIM_AXIS_SETS = 1 << PODSIM_PARALLELISMS };

typedef struct {
    const podsim_transformer_job *job;
    podsim_step *step;
    int32_t core_class;
    int32_t groups[PODSIM_AXIS_SETS]; /* Ids in the step, for the sets of axes that are in use. */
} podsim_stage;

/* Gives the step the stage's groups. The index is -1 if there is no pipeline. */
podsim_status podsim_stage_init(podsim_stage *stage, const podsim_transformer_job *job,
                                podsim_workload *workload, int32_t index, podsim_error *err);

/* Each of these adds work that waits for the node `after`. */

/* Returns a block in which one microbatch passes through `count` such layers. */
int32_t podsim_stage_add_forward(const podsim_stage *stage, const podsim_transformer_layer *layer,
                                 int64_t count, int32_t after);
int32_t podsim_stage_add_backward(const podsim_stage *stage, const podsim_transformer_layer *layer,
                                  int64_t count, int32_t after);
/* What follows the last microbatch, for a core that keeps so many weights. */
void podsim_stage_add_update(const podsim_stage *stage, double weights, int32_t after);

/* The arrays as large as the weights that an optimizer keeps. */
int32_t podsim_optimizer_slots(podsim_optimizer_state optimizer);
