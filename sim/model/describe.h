/* From a training configuration to its model and its step, without data. Calls are local. */
#pragma once

#include "replica/model/tasks.h"
#include "sim/data/dataset.h"
#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

typedef struct {
    podsim_model *model;
    podsim_data_info data;
    int64_t global_batch;
    podsim_tasks *tasks;
    podsim_workload workload; /* Its nodes hold the tasks. */
} podsim_training;

/* Stores in the config the defaults that it works out, and borrows from it. With a `stored` result
 * of the same settings, the step has that one's collectives. It and `warn` may be
 * NULL. Release *training whatever this returns. */
podsim_status podsim_training_describe(podsim_config *config, const podsim_machine *machine,
                                       podsim_h5_file *stored, podsim_warning_fn *warn,
                                       podsim_training *training, podsim_error *err);
void podsim_training_release(podsim_training *training); /* Accepts a zeroed one. */

/* What a config's settings come to on so many replicas. The second needs one of its two batches. */
int32_t podsim_training_group_size(const podsim_config *config, int32_t replicas);
int64_t podsim_training_global_batch(const podsim_config *config, int32_t replicas);

/* The workload alone, for pricing: its nodes' actions are no longer valid. The caller releases it.
 */
podsim_status podsim_training_workload(podsim_config *config, const podsim_machine *machine,
                                       podsim_h5_file *stored, podsim_workload *workload,
                                       podsim_error *err);
