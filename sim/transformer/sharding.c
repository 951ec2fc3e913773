#include "sim/transformer/sharding.h"

#include "sim/text/nearest.h"
#include "topology/factors.h"

const char *const podsim_parallelism_names[PODSIM_PARALLELISMS] = {"data",    "stage",  "fsdp",
                                                                   "context", "tensor", "expert"};

int32_t podsim_sharding_size(const podsim_sharding *sharding, uint32_t axes) {
    int32_t size = 1;
    for (int axis = 0; axis < PODSIM_PARALLELISMS; axis++)
        if (axes >> axis & 1) size *= sharding->degrees[axis];
    return size;
}

static podsim_status read_degrees(const podsim_mesh *mesh, int32_t *degrees, podsim_error *err) {
    int32_t count = 0;
    const podsim_mesh_axis *axes = podsim_mesh_axes(mesh, &count);
    int known = 0;
    for (int32_t i = 0; i < count; i++)
        if (axes[i].size > 1 &&
            podsim_names_choose(PODSIM_NAMES(podsim_parallelism_names), "axis for a transformer",
                                axes[i].name, &known, err))
            return podsim_error_blame(err, "mesh.axes");
    for (int axis = 0; axis < PODSIM_PARALLELISMS; axis++)
        degrees[axis] = podsim_mesh_axis_size(mesh, podsim_parallelism_names[axis]);
    return PODSIM_OK;
}

/* "4 or 8": the divisors of `whole` on either side of a degree that is none. */
static podsim_label nearest_divisors(int32_t whole, int32_t degree) {
    podsim_label label = {""};
    PODSIM_APPEND_TEXT(label.text, "%d", (int)podsim_divisor_up_to(whole, degree));
    if (degree < whole)
        PODSIM_APPEND_TEXT(label.text, " or %d", (int)podsim_divisor_from(whole, degree));
    return label;
}

/* Pads as XLA does, and says so. */
static void divide(podsim_sharding *sharding, int32_t *size, const char *what,
                   podsim_parallelism axis) {
    int32_t whole = *size, degree = sharding->degrees[axis];
    *size = (int32_t)podsim_ceil_div(whole, degree);
    if (whole % degree != 0)
        PODSIM_APPEND_TEXT(sharding->padding, "%s%s from %d to %d (%s=%s would divide it)",
                           *sharding->padding ? "; " : "", what, whole, *size * degree,
                           podsim_parallelism_names[axis], nearest_divisors(whole, degree).text);
}

static podsim_status divide_model(podsim_sharding *sharding, podsim_error *err) {
    podsim_architecture *local = &sharding->local;
    int32_t stages = sharding->degrees[PODSIM_PARALLEL_STAGE];
    int32_t tensor = sharding->degrees[PODSIM_PARALLEL_TENSOR];
    int32_t expert = sharding->degrees[PODSIM_PARALLEL_EXPERT];
    if (stages > local->layers)
        return PODSIM_REFUSE(err, "mesh.axes",
                             "stage=%d is more than the model's %d layers; use at most stage=%d",
                             stages, local->layers, local->layers);
    if (expert > 1 && !local->experts)
        return PODSIM_REFUSE(err, "mesh.axes",
                             "expert=%d, but the model has no experts; give those cores to fsdp",
                             expert);
    if (local->experts % expert != 0)
        return PODSIM_REFUSE(err, "mesh.axes",
                             "expert=%d does not divide the model's %d experts; use expert=%s",
                             expert, local->experts, nearest_divisors(local->experts, expert).text);

    local->experts /= expert;
    divide(sharding, &local->heads, "heads", PODSIM_PARALLEL_TENSOR);
    /* With more cores than key and value heads, several cores compute the same head. */
    local->kv_heads = (int32_t)podsim_ceil_div(local->kv_heads, tensor);
    local->vocab = (int32_t)podsim_ceil_div(local->vocab, tensor);
    divide(sharding, &local->mlp_dim, "mlp_dim", PODSIM_PARALLEL_TENSOR);
    divide(sharding, &local->expert_mlp_dim, "expert_mlp_dim", PODSIM_PARALLEL_TENSOR);
    divide(sharding, &local->seq_len, "seq_len", PODSIM_PARALLEL_CONTEXT);
    return PODSIM_OK;
}

static podsim_status divide_batch(podsim_sharding *sharding, const podsim_config *config,
                                  int32_t seq_len, podsim_error *err) {
    int64_t shards = podsim_sharding_size(sharding, PODSIM_BATCH_AXES);
    int64_t microbatches = PODSIM_MAX(config->workload.transformer.microbatches, 1);
    int64_t least = shards * microbatches, batch = config->data.global_batch;
    const char *key = "data.global_batch";
    if (config->data.per_replica_batch != PODSIM_UNSET) {
        batch = config->data.per_replica_batch * shards;
        key = "data.per_replica_batch";
    } else if (batch == PODSIM_UNSET) {
        int64_t tokens = least * seq_len;
        batch = PODSIM_MAX((PODSIM_USUAL_BATCH_TOKENS + tokens / 2) / tokens, 1) * least;
    }
    if (!podsim_batch_feeds(batch, shards, microbatches))
        return PODSIM_REFUSE(
            err, key,
            "a batch of %s sequences is too small: data x fsdp x expert%s is %s; use a batch of "
            "%s, or %s",
            podsim_format_count(batch).text, microbatches > 1 ? " x microbatches" : "",
            podsim_format_count(least).text, podsim_format_exact((double)least).text,
            batch >= shards ? "fewer microbatches"
                            : "give more of the cores to tensor, context or stage");

    sharding->global_batch = batch;
    podsim_sharding_cut(sharding, microbatches);
    return PODSIM_OK;
}

void podsim_sharding_cut(podsim_sharding *sharding, int64_t microbatches) {
    int64_t pieces = podsim_sharding_size(sharding, PODSIM_BATCH_AXES) * microbatches;
    sharding->sequences = podsim_ceil_div(sharding->global_batch, pieces) * microbatches;
}

void podsim_sharding_note_batch(podsim_sharding *sharding, int64_t microbatches) {
    int64_t batch = sharding->global_batch,
            shards = podsim_sharding_size(sharding, PODSIM_BATCH_AXES);
    int64_t pieces = shards * microbatches, padded = sharding->sequences * shards;
    if (padded == batch) return;
    PODSIM_APPEND_TEXT(sharding->padding, "%sthe batch from %s to %s (%s would need none)",
                       *sharding->padding ? "; " : "", podsim_format_count(batch).text,
                       podsim_format_count(padded).text,
                       podsim_format_count(batch < pieces ? padded : batch / pieces * pieces).text);
}

podsim_status podsim_sharding_make(const podsim_config *config, const podsim_architecture *model,
                                   const podsim_mesh *mesh, podsim_sharding *out,
                                   podsim_error *err) {
    *out = (podsim_sharding){.local = *model};
    PODSIM_TRY(read_degrees(mesh, out->degrees, err));
    PODSIM_TRY(divide_model(out, err));
    return divide_batch(out, config, model->seq_len, err);
}
