/* A transformer's training job with every choice made, from which its step follows. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/transformer/remat.h"
#include "sim/transformer/sharding.h"

typedef struct {
    podsim_attention_kernel attention;
    podsim_quantization matmul_type;
    podsim_dtype weight_type;
    podsim_optimizer_state optimizer;
    podsim_stack stack;
    double capacity_factor; /* NaN if routing is dropless. */
    const podsim_machine *machine;
    const podsim_chip *chip;
    podsim_architecture model;
    podsim_sharding sharding;
    podsim_remat remat;
    int64_t microbatches;      /* Divides sharding.sequences. */
    bool chooses_microbatches; /* The settings give no count. */
    double weight_bytes;       /* Of one weight as it is kept. */
} podsim_transformer_job;

/* Activations are bfloat16. */
enum { PODSIM_ACTIVATION_BYTES = 2 };

/* Those that one core has in a microbatch. */
static inline int64_t podsim_microbatch_tokens(const podsim_transformer_job *job) {
    return job->sharding.sequences / job->microbatches * job->sharding.local.seq_len;
}

/* One core's share of the residual stream, which the tensor axis divides between layers. */
static inline double podsim_residual_bytes(const podsim_transformer_job *job) {
    return (double)podsim_microbatch_tokens(job) * job->model.d_model * PODSIM_ACTIVATION_BYTES /
           job->sharding.degrees[PODSIM_PARALLEL_TENSOR];
}
