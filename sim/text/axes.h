/* Sets of a pod's axes, as people write them. */
#pragma once

#include <podsim/pod.h>

/* Sets chosen[axis_count] from "x,y", "xy", "x, core", "all" or "none", in any letter case. The
 * valid names are the first `axis_count` of x, y, z and core. */
podsim_status podsim_axes_parse(const char *text, int axis_count, bool *chosen, podsim_error *err);
