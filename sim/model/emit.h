/* A model's training step as the nodes of a step graph. */
#pragma once

#include "replica/model/tasks.h"
#include "sim/timing/workload.h"

/* Adds the nodes, whose actions point into the tasks, and their buffers. */
podsim_status podsim_tasks_emit(const podsim_tasks *tasks, podsim_workload *workload,
                                podsim_error *err);
