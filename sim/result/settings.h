#pragma once

#include "sim/config/config.h"
#include "sim/result/result.h"

/* Local. The settings that a result holds. Destroy *out whatever this returns. */
podsim_status podsim_result_read_config(const podsim_result *result, podsim_config **out,
                                        podsim_error *err);
