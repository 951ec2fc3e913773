/* For this folder only. */
#pragma once

#include "sim/config/config.h"

/* Replaces assignment.file, if there is one, by the assignment.core_assignment that it holds. */
podsim_status podsim_config_load_assignment(podsim_config *config, podsim_error *err);
