/* What a resumed sweep takes from the earlier one. All calls are local. */
#pragma once

#include "sim/sweep/point.h"

/* Refuses a config that differs from the stored sweep's in more than what is varied. */
podsim_status podsim_scores_check_settings(const podsim_result *stored, const podsim_config *config,
                                           podsim_error *err);
/* Fills scores[point_count] for the points that the stored sweep trained, and gives how many it
 * finished. Refuses a grid that lacks one of them, which would be lost, data that has changed,
 * and a varied file that is gone. */
podsim_status podsim_scores_read(podsim_h5_file *file, const podsim_sweep_grid *grid,
                                 podsim_point_score *scores, int64_t *finished_count,
                                 podsim_error *err);
