#include "sim/transformer/transformer.h"

#include <podsim/precision.h>

#include "sim/transformer/step.h"
#include "sim/transformer/summary.h"
#include "sim/transformer/tuning.h"

bool podsim_config_has_transformer(const podsim_config *config) {
    return podsim_config_given(config, "workload.transformer") != NULL;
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
        if (podsim_config_is_on_command_line(config, unused[i].key))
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
                                    .microbatches = settings->microbatches,
                                    .chooses_microbatches = settings->microbatches == PODSIM_UNSET};
    PODSIM_TRY(check_settings(config, err));
    PODSIM_TRY(check_chip(job, err));
    if (settings->weight_type)
        PODSIM_TRY(podsim_dtype_parse_floating(settings->weight_type, &job->weight_type, err));
    job->weight_bytes = (double)podsim_dtype_bytes(job->weight_type);
    PODSIM_TRY(podsim_architecture_resolve(settings, &job->model, err));
    PODSIM_TRY(podsim_sharding_make(config, &job->model, machine->mesh, &job->sharding, err));
    PODSIM_TRY(podsim_remat_of_settings(settings, &job->remat, err));
    PODSIM_TRY(podsim_transformer_tune(job, config->collectives.algorithm, err));
    podsim_sharding_note_batch(&job->sharding, job->microbatches);
    return PODSIM_OK;
}

podsim_status podsim_transformer_emit(const podsim_config *config, const podsim_machine *machine,
                                      podsim_workload *out, podsim_error *err) {
    podsim_transformer_job job;
    *out = (podsim_workload){0};
    PODSIM_TRY(make_job(config, machine, &job, err));
    PODSIM_TRY(podsim_transformer_build(&job, out, err));
    out->total_tokens = config->workload.total_tokens;
    podsim_transformer_summarize(&job, out);
    return PODSIM_OK;
}
