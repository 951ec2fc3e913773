/* How a device mesh divides a transformer and its batch. All calls are local. */
#pragma once

#include <podsim/mesh.h>

#include "sim/transformer/architecture.h"

/* The mesh axes that a transformer understands. */
typedef enum {
    PODSIM_PARALLEL_DATA,
    PODSIM_PARALLEL_STAGE,
    PODSIM_PARALLEL_FSDP,
    PODSIM_PARALLEL_CONTEXT,
    PODSIM_PARALLEL_TENSOR,
    PODSIM_PARALLEL_EXPERT
} podsim_parallelism;

enum { PODSIM_PARALLELISMS = PODSIM_PARALLEL_EXPERT + 1 };

extern const char *const podsim_parallelism_names[PODSIM_PARALLELISMS];

/* Sets of those axes, a bit for each. */
enum {
    PODSIM_DATA_AXIS = 1 << PODSIM_PARALLEL_DATA,
    PODSIM_FSDP_AXIS = 1 << PODSIM_PARALLEL_FSDP,
    PODSIM_CONTEXT_AXIS = 1 << PODSIM_PARALLEL_CONTEXT,
    PODSIM_TENSOR_AXIS = 1 << PODSIM_PARALLEL_TENSOR,
    PODSIM_EXPERT_AXIS = 1 << PODSIM_PARALLEL_EXPERT,

    PODSIM_BATCH_AXES = PODSIM_DATA_AXIS | PODSIM_FSDP_AXIS | PODSIM_EXPERT_AXIS,
    /* Weights lie in shards along these, and are gathered for each use. */
    PODSIM_ROUTED_WEIGHT_AXES = PODSIM_FSDP_AXIS | PODSIM_CONTEXT_AXIS,
    PODSIM_DENSE_WEIGHT_AXES = PODSIM_ROUTED_WEIGHT_AXES | PODSIM_EXPERT_AXIS
};

/* The tokens of a step for which no batch is given, before rounding to fill the mesh. */
enum { PODSIM_USUAL_BATCH_TOKENS = 1 << 22 };

/* Rounding up to whole microbatches or meshes may waste one part in so many. */
enum { PODSIM_PARTS_TO_ONE_WASTED = 32 };

typedef struct {
    int32_t degrees[PODSIM_PARALLELISMS];
    /* One core's heads, hidden widths, vocabulary, experts and seq_len, padded if need be. */
    podsim_architecture local;
    int64_t global_batch;
    int64_t sequences; /* Those that one core has a part of in a step, padding included. */
    char padding[512]; /* Says what was padded, and what would avoid it; or empty. */
} podsim_sharding;

podsim_status podsim_sharding_make(const podsim_config *config, const podsim_architecture *model,
                                   const podsim_mesh *mesh, podsim_sharding *out,
                                   podsim_error *err);

/* Pads a core's sequences to make so many equal microbatches. */
void podsim_sharding_cut(podsim_sharding *sharding, int64_t microbatches);
/* Once their count is settled, says in `padding` how the batch was padded. */
void podsim_sharding_note_batch(podsim_sharding *sharding, int64_t microbatches);

/* The cores in a group that spans a set of axes. */
int32_t podsim_sharding_size(const podsim_sharding *sharding, uint32_t axes);

/* Whether every shard gets a sequence, and the fullest one for each microbatch. */
static inline bool podsim_batch_feeds(int64_t batch, int64_t shards, int64_t microbatches) {
    return batch >= shards && podsim_ceil_div(batch, shards) >= microbatches;
}
