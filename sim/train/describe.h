/* From a training configuration to its model and its step, without data. Calls are local. */
#pragma once

#include "kernels/optimizer.h"
#include "replica/device.h"
#include "replica/model/model.h"
#include "sim/data/dataset.h"
#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

typedef struct {
    podsim_model *model;
    podsim_data_info data;
    int64_t global_batch;
    const podsim_optimizer *optimizer;
    podsim_dtype wire_type, sum_type;

    podsim_workload workload;
    /* Indexes of its entries: for each of the model's actions, or -1; then the two all-reduces. */
    int64_t *entry_of_action, gradient_entry, metrics_entry;
    podsim_tensor inputs[2]; /* A full batch's features and labels. */
} podsim_training;

/* Stores in the config the defaults that it works out, and borrows from it. `warn` may be NULL.
 * Release *training whatever this returns. */
podsim_status podsim_training_describe(podsim_config *config, const podsim_machine *machine,
                                       podsim_warning_fn *warn, podsim_training *training,
                                       podsim_error *err);
void podsim_training_release(podsim_training *training); /* Accepts a zeroed one. */

/* What a config's settings come to on so many replicas. The second needs one of its two batches. */
int32_t podsim_training_group_size(const podsim_config *config, int32_t replicas);
int64_t podsim_training_global_batch(const podsim_config *config, int32_t replicas);

/* The workload alone, which the caller releases. */
podsim_status podsim_training_workload(podsim_config *config, const podsim_machine *machine,
                                       podsim_workload *workload, podsim_error *err);

/* Fills the workload from the rest. Only podsim_training_describe calls it. */
podsim_status podsim_training_list_work(podsim_training *training,
                                        const podsim_assignment *assignment, podsim_error *err);
