/* The points of a sweep: every combination of the values of some settings. All calls are local. */
#pragma once

#include "sim/config/config.h"

enum { PODSIM_MAX_SWEEP_AXES = 16 };

/* It lives in its config's arena, so it needs no release. */
typedef struct {
    podsim_config *base; /* Borrowed. */
    /* A list of values for each setting, under its key. The last varies fastest. */
    podsim_node axes[PODSIM_MAX_SWEEP_AXES];
    int32_t axis_count;
    int32_t mean_axis; /* That of sweep.mean_over, or -1. */
    int64_t point_count;
} podsim_sweep_grid;

/* Starts a grid with the axes of `sweep.vary`, less those whose setting the command line fixes. */
podsim_status podsim_sweep_grid_start(podsim_config *base, podsim_sweep_grid **out,
                                      podsim_error *err);
/* Adds the axis of `--vary KEY=VALUES`. It takes the place of the file's axis for that key. */
podsim_status podsim_sweep_grid_vary(podsim_sweep_grid *grid, const char *option,
                                     podsim_error *err);
/* Spells out the values, refuses any that its setting cannot hold, and stores the axes as the
 * base's `sweep.vary`. Besides the forms of values.h, `cores:K` is every computation shape of K
 * cores, `chips:N` or `v4:chips:N` every slice of N chips, and `all` every sensible mesh. */
podsim_status podsim_sweep_grid_finish(podsim_sweep_grid *grid, podsim_error *err);

/* The axis of a setting, or -1. */
int32_t podsim_sweep_grid_find_axis(const podsim_sweep_grid *grid, const char *key);
/* Which of the axis's values the point has. */
int32_t podsim_sweep_grid_index_along(const podsim_sweep_grid *grid, int64_t point, int32_t axis);
/* How far apart two points are that are neighbours along the axis. */
int64_t podsim_sweep_grid_stride(const podsim_sweep_grid *grid, int32_t axis);
/* The caller frees these two; they are NULL if memory runs out. The value as --set reads it: */
char *podsim_sweep_grid_label(const podsim_sweep_grid *grid, int64_t point, int32_t axis);
/* And all of the point's, in the order of their keys, as in "model.group_size=4,seed=1". */
char *podsim_sweep_grid_name(const podsim_sweep_grid *grid, int64_t point);
/* The base with the point's values and with no sweep section, resolved. The caller destroys *out,
 * even after a failure. */
podsim_status podsim_sweep_grid_configure(const podsim_sweep_grid *grid, int64_t point,
                                          podsim_config **out, podsim_error *err);
