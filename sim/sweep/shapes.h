/* Values of a sweep that stand for many: computation shapes, slices and meshes. */
#pragma once

#include "sim/config/config.h"
#include "sim/sweep/values.h"

/* Whether the key is of the pod or the chip section. */
bool podsim_key_describes_pod(const char *key);

/* Where the pods of a sweep come from. Axes that describe a pod are lists, spelled out. */
typedef struct {
    podsim_config *base; /* New values live in its arena. */
    const podsim_node *axes;
    int32_t axis_count;
} podsim_sweep_pods;

/* Appends the value as it is, unless it is one of these:
 *
 * `cores:K` for assignment.computation_shape: every shape along the axes that the pods have.
 * Turned shapes count, as they pack differently.
 *
 * `chips:N` or `v4:chips:N` for pod.slice: every slice of the base's generation or of the named
 * one, each once, with its sides in rising order.
 *
 * `all` for mesh.axes: the meshes that suit the base's transformer on any of the pods. This sets
 * the base's sweep.fold. */
podsim_status podsim_values_add_shapes(podsim_values *values, const char *key,
                                       const podsim_node *value, const podsim_sweep_pods *pods,
                                       podsim_error *err);
