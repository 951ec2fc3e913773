#include "replica/layers/layer.h"

/*    type                 its keys */
#define LAYERS(X)                                                                                  \
    X(dense, "units use_bias")                                                                     \
    X(conv2d, "filters kernel_size stride padding use_bias")                                       \
    X(batch_norm, "momentum epsilon center scale gamma_initializer bessel axis group_size")        \
    X(relu, "")                                                                                    \
    X(dropout, "rate")                                                                             \
    X(max_pool, "pool_size stride padding")                                                        \
    X(average_pool, "pool_size stride padding")                                                    \
    X(global_average_pool, "")                                                                     \
    X(flatten, "")                                                                                 \
    X(residual, "layers shortcut")

#define DECLARE(type, keys) extern const podsim_layer_kind podsim_##type##_layer;
#define ROW(type, keys) {#type, keys, &podsim_##type##_layer},
LAYERS(DECLARE)
const podsim_layer_type podsim_layer_types[] = {LAYERS(ROW){"sequential", "layers", NULL}};

podsim_names podsim_layer_type_names(void) {
    return PODSIM_ROW_NAMES(podsim_layer_types, PODSIM_COUNT_OF(podsim_layer_types));
}
