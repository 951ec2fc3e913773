/* The settings of `run --from`. */
#pragma once

#include "sim/config/config.h"
#include "sim/result/result.h"

/* Local. Prepares a config, not yet resolved, to go on from `earlier`. With `is_from_result` it is
 * that run's own under the command line, and what that run worked out is worked out again where
 * the command line has changed its grounds. */
podsim_status podsim_from_adjust_settings(const podsim_result *earlier, podsim_config *config,
                                          bool is_from_result, bool warn, podsim_error *err);
