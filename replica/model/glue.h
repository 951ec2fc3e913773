/* The stages that a model adds to its layers. */
#pragma once

#include "replica/layers/stage.h"

/* From one layer's compute type to the next one's. */
extern const podsim_stage_kind podsim_cast_stage;
/* Make the axis of a batch-norm layer the last, and put it back. */
extern const podsim_stage_kind podsim_axis_last_stage, podsim_axis_back_stage;

/* Between whole and split tensors. The gradient of a whole tensor is the sum of what the cores of
 * the replica hold for it, except that all hold the full gradient of the logits. */
extern const podsim_stage_kind podsim_slice_stage, podsim_gather_stage, podsim_gather_logits_stage;

/* The last stage. Its metrics come first among a step's. */
extern const podsim_stage_kind podsim_loss_stage;
enum { PODSIM_METRIC_LOSS, PODSIM_METRIC_CORRECT, PODSIM_LOSS_METRICS };
