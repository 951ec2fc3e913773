/* The meshes on which a transformer is worth trying. */
#pragma once

#include <podsim/internal/list.h>

#include "sim/transformer/sharding.h"

typedef struct {
    int32_t degrees[PODSIM_PARALLELISMS];
} podsim_mesh_degrees;

typedef PODSIM_LIST(podsim_mesh_degrees) podsim_mesh_candidates;

/* Appends those for a slice of so many cores: FSDP with at most two other axes, each of a size that
 * needs no padding. */
void podsim_transformer_list_meshes(const podsim_architecture *model, int32_t cores,
                                    podsim_mesh_candidates *list);
