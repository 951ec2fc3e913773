#include "sim/transformer/transformer.h"

#include <podsim/precision.h>

#include "sim/transformer/step.h"
#include "sim/transformer/summary.h"

/* A larger batch than this trains a language model no faster. */
enum { LARGEST_USUAL_BATCH_TOKENS = 1 << 24 };
/* Beyond this the tensor axis costs more than the context axis does. */
enum { LARGEST_USUAL_TENSOR_AXIS = 8 };
/* With fewer rows than this for each expert, a core mostly waits for the experts' weights. */
enum { FEWEST_USUAL_TOKENS_AN_EXPERT = 2048 };
/* Rounding up to whole microbatches or meshes may waste one part in so many. */
enum { PARTS_TO_ONE_WASTED = 32 };
/* So many microbatches for each stage keep a pipeline's bubble to a fifth of the step. */
enum { MICROBATCHES_PER_STAGE = 4 };

bool podsim_config_has_transformer(const podsim_config *config) {
    return podsim_config_given(config, "workload.transformer") != NULL;
}

/* The smallest divisor of `whole` that is at least `least`, or else `whole`. */
static int64_t divisor_from(int64_t whole, int64_t least) {
    int64_t best = whole;
    for (int64_t small = 1; small * small <= whole; small++) {
        if (whole % small != 0) continue;
        if (small >= least) return small;
        if (whole / small >= least) best = whole / small;
    }
    return best;
}

/* Doubles the expert axis until each expert of a core has enough tokens. `shards` are the cores of
 * a slice that it shares with FSDP. */
static int32_t usual_expert_axis(const podsim_architecture *model, double tokens, int64_t shards) {
    int32_t size = 1;
    for (int32_t next = 2; model->experts > 0 && model->experts % next == 0; next *= 2) {
        bool has_enough = tokens * size * model->experts_per_token >=
                          (double)FEWEST_USUAL_TOKENS_AN_EXPERT * model->experts;
        if (has_enough || shards % next * PARTS_TO_ONE_WASTED > shards) break;
        size = next;
    }
    return size;
}

/* FSDP takes all the cores if each can have a sequence. Otherwise some cores share each one. */
podsim_status podsim_transformer_create_machine(const podsim_config *config, podsim_machine **out,
                                                podsim_error *err) {
    podsim_architecture model;
    podsim_mesh_axis axes[4] = {{"fsdp", -1}};
    podsim_mesh_spec mesh = {.axes = axes, .axis_count = 1};
    *out = NULL;
    PODSIM_TRY(podsim_architecture_resolve(&config->workload.transformer, &model, err));
    PODSIM_TRY(podsim_machine_create_with_mesh(config, &mesh, out, err));
    if (config->mesh.axes) return PODSIM_OK;

    int64_t batch = config->data.global_batch, cores = (*out)->assignment->cores_per_replica;
    if (config->data.per_replica_batch != PODSIM_UNSET)
        batch = config->data.per_replica_batch * cores;
    int64_t microbatches = PODSIM_MAX(config->workload.transformer.microbatches, 1);
    int64_t in_slice = cores / podsim_pod_slice_count((*out)->pod);
    int64_t most = batch == PODSIM_UNSET ? LARGEST_USUAL_BATCH_TOKENS / model.seq_len : batch;
    int32_t sharers = 1;
    if (config->data.per_replica_batch == PODSIM_UNSET)
        sharers = (int32_t)divisor_from(in_slice, podsim_ceil_div(cores * microbatches, most));

    double step_tokens =
        batch == PODSIM_UNSET ? PODSIM_USUAL_BATCH_TOKENS : (double)batch * model.seq_len;
    double tokens =
        fmax(step_tokens / (double)(cores * microbatches), (double)model.seq_len / sharers);
    int32_t expert = usual_expert_axis(&model, tokens, in_slice / sharers);
    if (sharers == 1 && expert == 1) return PODSIM_OK;

    int32_t tensor = LARGEST_USUAL_TENSOR_AXIS;
    while (sharers % tensor != 0 || model.heads % tensor != 0) tensor--;
    if (sharers > tensor) axes[mesh.axis_count++] = (podsim_mesh_axis){"context", sharers / tensor};
    if (tensor > 1) axes[mesh.axis_count++] = (podsim_mesh_axis){"tensor", tensor};
    if (expert > 1) axes[mesh.axis_count++] = (podsim_mesh_axis){"expert", expert};
    podsim_machine_destroy(*out);
    return podsim_machine_create_with_mesh(config, &mesh, out, err);
}

static podsim_status check_chip(const podsim_transformer_job *job, podsim_error *err) {
    podsim_quantization type = job->matmul_type;
    if (podsim_quantization_speedup(job->chip, type) > 0) return PODSIM_OK;
    podsim_quantization other =
        type == PODSIM_QUANTIZED_FP8 ? PODSIM_QUANTIZED_INT8 : PODSIM_QUANTIZED_FP8;
    podsim_label usable = {"bfloat16"};
    if (podsim_quantization_speedup(job->chip, other) > 0)
        PODSIM_APPEND_TEXT(usable.text, " or %s",
                           podsim_names_at(podsim_matmul_type_names(), other));
    return PODSIM_REFUSE(err, "workload.transformer.matmul_type", "%s has no %s products; use %s",
                         job->chip->name, podsim_names_at(podsim_matmul_type_names(), type),
                         usable.text);
}

/* A transformer's types and optimizer have keys of their own, and a setting that did nothing would
 * mislead. */
static podsim_status check_settings(const podsim_config *config, podsim_error *err) {
    static const struct {
        const char *key, *instead;
    } unused[] = {
        {"optimizer.name", "optimizer is workload.transformer.optimizer"},
        {"model.group_size", "layers have no batch norm to share"},
        {"precision.matmul", "products take one pass, in workload.transformer.matmul_type"},
        {"collectives.wire_type", "tensors travel in the types that it computes in"}};
    for (size_t i = 0; i < PODSIM_COUNT_OF(unused); i++)
        if (podsim_config_given(config, unused[i].key) &&
            !podsim_config_is_from_file(config, unused[i].key))
            return PODSIM_REFUSE(err, unused[i].key, "a transformer's %s", unused[i].instead);
    podsim_policy policy = {.infers = true};
    if (config->precision.policy)
        PODSIM_TRY(podsim_policy_parse(config->precision.policy, &policy, err));
    if (policy.infers || policy.compute == PODSIM_BFLOAT16) return PODSIM_OK;
    return PODSIM_REFUSE(err, "precision.policy",
                         "a transformer computes in bfloat16, not under %s; its types are "
                         "workload.transformer.matmul_type and weight_type",
                         config->precision.policy);
}

typedef struct {
    bool fits;
    double rough_seconds;
} trial;

static podsim_status try_out(const podsim_transformer_job *job, trial *out, podsim_error *err) {
    podsim_workload workload;
    podsim_memory_use peak = {0};
    podsim_status status = podsim_transformer_build(job, &workload, &out->rough_seconds, err);
    if (!status) status = podsim_step_peak_memory(workload.step, &peak, err);
    podsim_workload_release(&workload);
    out->fits = podsim_memory_total(peak) <= job->chip->hbm_bytes / job->chip->cores;
    return status;
}

/* A count of at least `least` that divides the sequences. If none is near, as with a prime number
 * of them, one that needs a little padding. */
static int64_t microbatches_from(int64_t sequences, int64_t least) {
    int64_t exact = divisor_from(sequences, least);
    for (int64_t count = least; count < exact / 2; count++)
        if ((podsim_ceil_div(sequences, count) * count - sequences) * PARTS_TO_ONE_WASTED <=
            sequences)
            return count;
    return exact;
}

/* The fewest that fit, or else one for each sequence. */
static podsim_status choose_microbatches(podsim_transformer_job *job, podsim_error *err) {
    int64_t sequences = job->sharding.sequences,
            stages = job->sharding.degrees[PODSIM_PARALLEL_STAGE];
    trial result = {.fits = false};
    for (int64_t least = stages > 1 ? MICROBATCHES_PER_STAGE * stages : 1; !result.fits;) {
        job->microbatches = microbatches_from(sequences, least);
        podsim_sharding_cut(&job->sharding, job->microbatches);
        if (job->microbatches >= sequences) break;
        PODSIM_TRY(try_out(job, &result, err));
        /* The next count to try is one that makes a microbatch smaller. */
        least = podsim_ceil_div(sequences, job->sharding.sequences / job->microbatches - 1);
    }
    return PODSIM_OK;
}

/* The fastest policy that fits. The host's memory is a last resort. If
 * none fits, the job keeps the one that it has. */
static podsim_status choose_remat(podsim_transformer_job *job, podsim_error *err) {
    podsim_transformer_job candidate = *job;
    double best_seconds = INFINITY;
    for (podsim_remat_policy policy = 0; policy < PODSIM_REMAT_AUTO; policy++) {
        candidate.remat = podsim_remat_of_policy(policy);
        bool has_one_in_hbm = best_seconds < INFINITY && !job->remat.offloaded;
        if (candidate.remat.offloaded && (has_one_in_hbm || job->chip->host_bandwidth <= 0)) break;
        trial result;
        PODSIM_TRY(try_out(&candidate, &result, err));
        if (!result.fits || result.rough_seconds >= best_seconds) continue;
        best_seconds = result.rough_seconds;
        job->remat = candidate.remat;
        if (policy == PODSIM_REMAT_NONE) break;
    }
    return PODSIM_OK;
}

/* The default of each such setting is its first choice. */
static uint32_t choice(int32_t setting) {
    return setting == PODSIM_UNSET ? 0 : (uint32_t)setting;
}

static podsim_status make_job(const podsim_config *config, const podsim_machine *machine,
                              podsim_transformer_job *job, podsim_error *err) {
    const podsim_transformer_config *settings = &config->workload.transformer;
    *job = (podsim_transformer_job){.attention = choice(settings->attention),
                                    .matmul_type = choice(settings->matmul_type),
                                    .weight_type = PODSIM_FLOAT32,
                                    .optimizer = choice(settings->optimizer),
                                    .stack = choice(settings->stack),
                                    .capacity_factor = settings->capacity_factor,
                                    .machine = machine,
                                    .chip = &machine->pod->spec.chip,
                                    .microbatches = settings->microbatches};
    PODSIM_TRY(check_settings(config, err));
    PODSIM_TRY(check_chip(job, err));
    if (settings->weight_type)
        PODSIM_TRY(podsim_dtype_parse_floating(settings->weight_type, &job->weight_type, err));
    job->weight_bytes = (double)podsim_dtype_bytes(job->weight_type);
    PODSIM_TRY(podsim_architecture_resolve(settings, &job->model, err));
    PODSIM_TRY(podsim_sharding_make(config, &job->model, machine->mesh, &job->sharding, err));
    PODSIM_TRY(podsim_remat_of_settings(settings, &job->remat, err));

    bool chooses_remat = !podsim_remat_keeps(job->remat, PODSIM_KEEPS_INPUT);
    if (chooses_remat) /* Start from the one that needs the least HBM. */
        job->remat = podsim_remat_of_policy(
            job->chip->host_bandwidth > 0 ? PODSIM_REMAT_OFFLOAD_INPUT : PODSIM_REMAT_FULL);
    if (job->microbatches == PODSIM_UNSET) PODSIM_TRY(choose_microbatches(job, err));
    podsim_sharding_note_batch(&job->sharding, job->microbatches);
    return chooses_remat ? choose_remat(job, err) : PODSIM_OK;
}

podsim_status podsim_transformer_emit(const podsim_config *config, const podsim_machine *machine,
                                      podsim_workload *out, podsim_error *err) {
    podsim_transformer_job job;
    double rough_seconds;
    *out = (podsim_workload){0};
    PODSIM_TRY(make_job(config, machine, &job, err));
    PODSIM_TRY(podsim_transformer_build(&job, out, &rough_seconds, err));
    out->total_tokens = config->workload.total_tokens;
    podsim_transformer_summarize(&job, out);
    return PODSIM_OK;
}
