#include "sim/transformer/usual_mesh.h"

#include "sim/machine/mesh.h"
#include "sim/transformer/sharding.h"
#include "topology/factors.h"

/* A larger batch than this trains a language model no faster. */
enum { LARGEST_USUAL_BATCH_TOKENS = 1 << 24 };
/* Beyond this the tensor axis costs more than the context axis does. */
enum { LARGEST_USUAL_TENSOR_AXIS = 8 };
/* With fewer rows than this for each expert, a core mostly waits for the experts' weights. */
enum { FEWEST_USUAL_TOKENS_AN_EXPERT = 2048 };

static const podsim_mesh_axis ALL_FSDP = {"fsdp", -1};

/* Doubles the expert axis until each expert of a core has enough tokens. `shards` are the cores of
 * a slice that it shares with FSDP. */
static int32_t usual_expert_axis(const podsim_architecture *model, double tokens, int64_t shards) {
    int32_t size = 1;
    for (int32_t next = 2; model->experts > 0 && model->experts % next == 0; next *= 2) {
        bool has_enough = tokens * size * model->experts_per_token >=
                          (double)FEWEST_USUAL_TOKENS_AN_EXPERT * model->experts;
        if (has_enough || shards % next * PODSIM_PARTS_TO_ONE_WASTED > shards) break;
        size = next;
    }
    return size;
}

typedef struct {
    int32_t context, tensor, expert;
} usual_axes;

/* FSDP takes all the cores if each can have a sequence. Otherwise some cores share each one. */
static usual_axes choose_axes(const podsim_config *config, const podsim_architecture *model,
                              int64_t in_slice, int64_t slices) {
    int64_t batch = config->data.global_batch, cores = in_slice * slices;
    if (config->data.per_replica_batch != PODSIM_UNSET)
        batch = config->data.per_replica_batch * cores;
    int64_t microbatches = PODSIM_MAX(config->workload.transformer.microbatches, 1);
    int64_t most = batch == PODSIM_UNSET ? LARGEST_USUAL_BATCH_TOKENS / model->seq_len : batch;
    int32_t sharers = 1;
    if (config->data.per_replica_batch == PODSIM_UNSET)
        sharers =
            (int32_t)podsim_divisor_from(in_slice, podsim_ceil_div(cores * microbatches, most));

    double step_tokens =
        batch == PODSIM_UNSET ? PODSIM_USUAL_BATCH_TOKENS : (double)batch * model->seq_len;
    double tokens =
        fmax(step_tokens / (double)(cores * microbatches), (double)model->seq_len / sharers);
    int32_t tensor =
        (int32_t)podsim_divisor_up_to(podsim_gcd(sharers, model->heads), LARGEST_USUAL_TENSOR_AXIS);
    return (usual_axes){sharers / tensor, tensor,
                        usual_expert_axis(model, tokens, in_slice / sharers)};
}

static int64_t cores_of(usual_axes axes) {
    return (int64_t)axes.context * axes.tensor * axes.expert;
}

/* Each axis goes down through its divisors, so the mesh still divides the healthy slice. */
static usual_axes shrink_to_fit(usual_axes axes, int32_t cores) {
    int32_t *const sizes[] = {&axes.context, &axes.expert, &axes.tensor};
    for (size_t i = 0; i < PODSIM_COUNT_OF(sizes); i++)
        while (*sizes[i] > 1 && cores_of(axes) > cores)
            *sizes[i] = (int32_t)podsim_divisor_up_to(*sizes[i], *sizes[i] - 1);
    return axes;
}

/* A pod that has lost cores keeps the healthy one's axes if they fit, and only FSDP shrinks. */
static podsim_status choose_for_pod(const podsim_config *config, const podsim_pod *pod,
                                    usual_axes *sizes, podsim_error *err) {
    podsim_architecture model;
    PODSIM_TRY(podsim_architecture_resolve(&config->workload.transformer, &model, err));
    const int32_t slices = podsim_pod_slice_count(pod), working = podsim_pod_working_cores(pod);
    *sizes =
        shrink_to_fit(choose_axes(config, &model, podsim_pod_slice_cores(pod), slices), working);
    /* An axis that shrinks by more than half widens FSDP, perhaps beyond what the batch can feed.
     */
    const int64_t batch = config->data.global_batch;
    const int64_t shards = working / cores_of(*sizes) * sizes->expert * slices;
    if (batch != PODSIM_UNSET &&
        !podsim_batch_feeds(batch, shards, config->workload.transformer.microbatches))
        *sizes = choose_axes(config, &model, working, slices);
    return PODSIM_OK;
}

static podsim_status lay_out(const podsim_config *config, usual_axes sizes, podsim_machine *machine,
                             podsim_error *err) {
    podsim_mesh_axis axes[4] = {ALL_FSDP};
    podsim_mesh_spec usual = {.axes = axes, .axis_count = 1}, spec;
    if (sizes.context > 1) axes[usual.axis_count++] = (podsim_mesh_axis){"context", sizes.context};
    if (sizes.tensor > 1) axes[usual.axis_count++] = (podsim_mesh_axis){"tensor", sizes.tensor};
    if (sizes.expert > 1) axes[usual.axis_count++] = (podsim_mesh_axis){"expert", sizes.expert};
    podsim_arena arena = {0};
    podsim_status status = podsim_mesh_spec_from_config(config, &usual, &arena, &spec, err);
    if (!status) status = podsim_machine_lay_out(machine, config, &spec, true, err);
    podsim_arena_release(arena);
    return status;
}

podsim_status podsim_transformer_lay_out(const podsim_config *config, podsim_machine *machine,
                                         podsim_error *err) {
    usual_axes sizes;
    PODSIM_TRY(choose_for_pod(config, machine->pod, &sizes, err));
    return lay_out(config, sizes, machine, err);
}

podsim_status podsim_transformer_create_machine(const podsim_config *config, podsim_machine **out,
                                                podsim_error *err) {
    usual_axes sizes;
    PODSIM_TRY(podsim_machine_create_with_mesh(
        config, &(podsim_mesh_spec){&ALL_FSDP, .axis_count = 1}, out, err));
    PODSIM_TRY(choose_for_pod(config, (*out)->pod, &sizes, err));
    if (config->mesh.axes || cores_of(sizes) == 1) return PODSIM_OK;
    podsim_machine_release_placement(*out);
    return lay_out(config, sizes, *out, err);
}
