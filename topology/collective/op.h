/* The names of the collective operations. */
#pragma once

#include <podsim/collective.h>
#include <podsim/internal/names.h>

podsim_names podsim_collective_op_names(void); /* In the order of podsim_collective_op. */
