/* What a packer is given and must fill. A new packer is one file and one row in registry.c. */
#pragma once

#include <podsim/internal/names.h>

#include "topology/assignment.h"

/* The cores that one replica spans: `shape` of them along each axis, `stride` apart. */
typedef struct {
    int32_t shape[PODSIM_COORDINATES], stride[PODSIM_COORDINATES];
} podsim_block;

/* A placement whose vectors are positive, of the right rank, and widened to four axes. Whether the
 * block fits and whether the count is sane is for the packer to say. */
typedef struct {
    const podsim_pod *pod;
    const podsim_placement *placement;
    int32_t rank; /* As the user wrote the vectors. */
    int32_t extent[PODSIM_COORDINATES];
    podsim_block block;
    /* For "locality": 0 for the tiling that makes the best ring, or another's number. */
    int32_t tiling;
} podsim_request;

/* Calls podsim_assignment_reserve, then fills the cores. */
typedef podsim_status podsim_packer_fn(const podsim_request *request, podsim_assignment *assignment,
                                       podsim_error *err);

typedef struct {
    const char *name;
    podsim_packer_fn *place;
} podsim_packer;

podsim_packer_fn podsim_pack_tensorflow;

/* The number of the last tiling that is worth trying on this pod. */
int32_t podsim_locality_tiling_count(const podsim_pod *pod);
/* As podsim_assignment_create. A tiling that has no room for the replicas is refused. */
podsim_status podsim_assignment_create_tiled(const podsim_pod *pod,
                                             const podsim_placement *placement, int32_t tiling,
                                             podsim_assignment **out, podsim_error *err);

/* Has a packer, which knows one slice only, fill each slice of the request's pod in turn. */
podsim_status podsim_pack_slices(const podsim_packer *packer, const podsim_request *request,
                                 podsim_assignment *assignment, podsim_error *err);

podsim_names podsim_packer_names(void);
podsim_names podsim_device_order_names(void); /* In the order of podsim_device_order. */
/* NULL names the default. */
podsim_status podsim_packer_find(const char *name, const podsim_packer **out, podsim_error *err);

/* A footprint is shape times stride. It holds `stride` interleaved slots, and whole footprints are
 * laid side by side from the origin. Returns the slots in all; 0 if the block does not fit. */
int64_t podsim_block_slots(const podsim_block *block, const int32_t extent[PODSIM_COORDINATES],
                           int32_t slots[PODSIM_COORDINATES]);

/* The coordinate at which a slot starts. */
static inline int32_t podsim_block_slot_start(const podsim_block *block, int axis, int32_t slot) {
    int32_t stride = block->stride[axis];
    if (stride == 1) return slot * block->shape[axis];
    return slot / stride * stride * block->shape[axis] + slot % stride;
}

static inline bool podsim_block_is_strided(const podsim_block *block) {
    return (block->stride[0] | block->stride[1] | block->stride[2] |
            block->stride[PODSIM_CORE_AXIS]) > 1;
}

/* For a block that fits some pod. */
static inline int32_t podsim_block_cores(const podsim_block *block) {
    return block->shape[0] * block->shape[1] * block->shape[2] * block->shape[PODSIM_CORE_AXIS];
}

/* Refuses a block that overflows the slice. Both of these name a slice that would do. */
podsim_status podsim_request_refuse_block(const podsim_request *request, podsim_error *err);
/* Sets how many replicas to place where `capacity` fit, or refuses the number asked for. */
podsim_status podsim_request_count(const podsim_request *request, int64_t capacity,
                                   int32_t *replicas, podsim_error *err);
