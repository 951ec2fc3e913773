/* Where a model's tensors lie in a result file. */
#pragma once

#include "replica/layers/layer.h"
#include "sim/h5/shape.h"

typedef struct {
    char text[512];
} podsim_dataset_name;

/* "GROUP/PATH", of a path that starts with a slash. */
static inline podsim_dataset_name podsim_dataset_in(const char *group, const char *path) {
    podsim_dataset_name name;
    snprintf(name.text, sizeof name.text, "%.128s%.256s", group, path);
    return name;
}

/* "GROUP/LAYER/LEAF" */
static inline podsim_dataset_name podsim_layer_dataset(const char *group, const podsim_layer *layer,
                                                       const char *leaf) {
    podsim_dataset_name name;
    snprintf(name.text, sizeof name.text, "%.256s%s%s/%s", group, *group ? "/" : "", layer->name,
             leaf);
    return name;
}

static inline podsim_dataset_name podsim_variable_dataset(const char *group,
                                                          const podsim_variable *variable) {
    return podsim_layer_dataset(group, variable->layer, variable->name);
}

/* `shape` after a leading axis of `rows`; or alone, if that is negative. */
static inline podsim_h5_shape podsim_dataset_shape(int64_t rows, podsim_shape shape) {
    podsim_h5_shape all = {.rank = rows >= 0, .dims = {rows}};
    for (int32_t axis = 0; axis < shape.rank; axis++) all.dims[all.rank++] = shape.dims[axis];
    return all;
}
