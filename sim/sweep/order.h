/* From the points of a sweep to its ranking. */
#pragma once

#include "sim/sweep/point.h"
#include "sim/sweep/ranking.h"

/* Local. Ranks those of points[point_count] that are finished. With sweep.mean_over, points that
 * differ only in that setting make one row. Release *out whatever this returns. */
podsim_status podsim_order_points(const podsim_sweep_spec *spec, const podsim_point *points,
                                  podsim_ranking *out, podsim_error *err);
