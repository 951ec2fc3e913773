#include "sim/transformer/summary.h"

#include "sim/timing/evidence.h"
#include "sim/transformer/tuning.h"
#include "topology/spelling.h"

static const char *matmul_type(const podsim_transformer_job *job) {
    return podsim_names_at(podsim_matmul_type_names(), job->matmul_type);
}

static const char *kernel(const podsim_transformer_job *job) {
    return podsim_names_at(podsim_attention_kernel_names(), job->attention);
}

static void note_remat(podsim_remat remat, podsim_workload *workload) {
    char kept[160] = "";
    if (remat.saved)
        PODSIM_APPEND_TEXT(kept, "%s in HBM", podsim_activations_describe(remat.saved).text);
    if (remat.offloaded)
        PODSIM_APPEND_TEXT(kept, "%s%s on the host", *kept ? ", and " : "",
                           podsim_activations_describe(remat.offloaded).text);
    podsim_workload_note(workload, "remat", "%s: a layer keeps %s", podsim_remat_name(remat), kept);
}

static void note_bubble(const podsim_transformer_job *job, podsim_workload *workload) {
    const int32_t stages = job->sharding.degrees[PODSIM_PARALLEL_STAGE];
    const int64_t enough = (int64_t)PODSIM_MICROBATCHES_PER_STAGE * stages;
    if (stages == 1 || job->microbatches >= enough) return;
    if (job->chooses_microbatches && job->sharding.sequences >= enough)
        return; /* Fewer are faster. */
    const int64_t batch = enough * podsim_sharding_size(&job->sharding, PODSIM_BATCH_AXES);
    char needs[128] = "";
    if (batch > job->sharding.global_batch)
        PODSIM_APPEND_TEXT(
            needs,
            ", which need data.global_batch=%lld, or more of the cores along tensor or context",
            (long long)batch);
    podsim_workload_note(workload, "pipeline",
                         "%d microbatch%s cannot keep %d stages busy; try %lld%s",
                         (int)job->microbatches, job->microbatches > 1 ? "es" : "", stages,
                         (long long)enough, needs);
}

static void add_notes(const podsim_transformer_job *job, podsim_workload *workload) {
    const podsim_architecture *model = &job->model;
    int64_t batch = job->sharding.global_batch;
    podsim_label experts = {""}, pieces = {""};
    if (model->experts)
        PODSIM_APPEND_TEXT(experts.text, ", %d of %d experts a token", model->experts_per_token,
                           model->experts);
    if (job->microbatches > 1)
        PODSIM_APPEND_TEXT(pieces.text, ", in %s microbatches",
                           podsim_format_count(job->microbatches).text);
    podsim_workload_note(workload, "model", "%s parameters, %d layer%s%s",
                         podsim_format_quantity(workload->parameters, PODSIM_UNIT_COUNT).text,
                         model->layers, podsim_plural(model->layers), experts.text);
    podsim_workload_note(workload, "batch", "%s sequence%s of %s tokens%s",
                         podsim_format_count(batch).text, podsim_plural(batch),
                         podsim_format_count(model->seq_len).text, pieces.text);
    note_bubble(job, workload);
    if (*job->sharding.padding)
        podsim_workload_note(workload, "padded", "%s", job->sharding.padding);
    podsim_workload_note(
        workload, "types",
        "%s products, bfloat16 activations and %s attention, %s weights and %s state",
        matmul_type(job), kernel(job), podsim_dtype_name(job->weight_type),
        podsim_names_at(podsim_optimizer_state_names(), job->optimizer));
    note_remat(job->remat, workload);
}

static json_t *activations_json(uint32_t activations) {
    json_t *names = json_array();
    for (size_t i = 0; i < PODSIM_ACTIVATIONS; i++)
        if (activations >> i & 1)
            json_array_append_new(names,
                                  json_string(podsim_names_at(podsim_activation_names(), i)));
    return names;
}

static json_t *facts_of(const podsim_transformer_job *job) {
    const char *padding = job->sharding.padding;
    return json_pack("{si sI ss so so ss s{ss ss ss} ss?}", "seq_len", job->model.seq_len,
                     "microbatches", (json_int_t)job->microbatches, "remat",
                     podsim_remat_name(job->remat), "saved", activations_json(job->remat.saved),
                     "offloaded", activations_json(job->remat.offloaded), "attention", kernel(job),
                     "types", "matmul", matmul_type(job), "activations", "bfloat16", "weights",
                     podsim_dtype_name(job->weight_type), "padded", *padding ? padding : NULL);
}

void podsim_transformer_summarize(const podsim_transformer_job *job, podsim_workload *workload) {
    bool has_stages = job->sharding.degrees[PODSIM_PARALLEL_STAGE] > 1;
    add_notes(job, workload);
    workload->facts = facts_of(job);
    podsim_workload_weigh_evidence(workload, job->machine->pod,
                                   has_stages ? "no measured step has pipeline stages" : NULL);
}
