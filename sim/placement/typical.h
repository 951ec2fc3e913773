/* What stands in for the step when a mesh is laid out without one. */
#pragma once

#include "sim/placement/job.h"

/* An all-reduce of 64 MiB over each axis of the mesh in turn. */
podsim_job podsim_typical_job(const podsim_config *config);
