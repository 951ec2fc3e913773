/* From a training configuration to its model and its step, without data. Calls are local. */
#pragma once

#include "replica/model/tasks.h"
#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

typedef struct {
    podsim_model *model;
    podsim_tasks *tasks;
    podsim_workload workload; /* Its nodes hold the tasks. */
} podsim_training;

/* Borrows from the config, which has been resolved. With a `stored` result of the same settings,
 * the step has that one's collectives. It and `warn` may be NULL. Release *training whatever this
 * returns. */
podsim_status podsim_training_describe(const podsim_config *config, const podsim_machine *machine,
                                       podsim_h5_file *stored, podsim_warning_fn *warn,
                                       podsim_training *training, podsim_error *err);
void podsim_training_release(podsim_training *training); /* Accepts a zeroed one. */

/* The workload alone, for pricing: its nodes' actions are no longer valid. The caller releases it.
 */
podsim_status podsim_training_workload(const podsim_config *config, const podsim_machine *machine,
                                       podsim_h5_file *stored, podsim_workload *workload,
                                       podsim_error *err);
