#include "sim/predict/prediction.h"

#include "sim/entries/emit.h"
#include "sim/hlo/job.h"
#include "sim/model/describe.h"
#include "sim/predict/outlook.h"
#include "sim/predict/placing.h"
#include "sim/timing/record.h"
#include "sim/transformer/transformer.h"
#include "sim/transformer/usual_mesh.h"

bool podsim_config_has_workload(const podsim_config *config) {
    return config->workload.entries.items || config->workload.memory.items ||
           config->workload.hlo || podsim_config_has_transformer(config);
}

/* Refuses a flag that would do nothing. A file may hold such a setting for other commands. */
static podsim_status check_types(const podsim_config *config, podsim_error *err) {
    static const char *const keys[] = {"precision.policy", "collectives.wire_type"};
    for (size_t i = 0; i < PODSIM_COUNT_OF(keys); i++)
        if (podsim_config_is_on_command_line(config, keys[i]))
            return PODSIM_REFUSE(err, keys[i],
                                 "an HLO module states its own types; change them in the program");
    return PODSIM_OK;
}

podsim_status podsim_workload_emit(const podsim_config *config, const podsim_machine *machine,
                                   podsim_h5_file *stored, podsim_workload *out,
                                   podsim_error *err) {
    const podsim_workload_config *workload = &config->workload;
    if (!workload->hlo && (workload->loops.count || workload->custom_calls.count))
        return PODSIM_REFUSE(err,
                             workload->loops.count ? "workload.loops" : "workload.custom_calls",
                             "this is about an HLO module; give workload.hlo, or leave it out");
    if (podsim_config_has_transformer(config))
        return podsim_transformer_emit(config, machine, out, err);
    if (!isnan(config->workload.total_tokens))
        return PODSIM_REFUSE(err, "workload.total_tokens",
                             "only a transformer counts tokens; give workload.transformer, or a "
                             "preset such as llama3-8b");
    if (config->workload.hlo) {
        PODSIM_TRY(check_types(config, err));
        return podsim_hlo_emit(config, machine, out, err);
    }
    if (podsim_config_has_workload(config)) return podsim_entries_emit(config, machine, out, err);
    return podsim_training_workload(config, machine, stored, out, err);
}

podsim_status podsim_workload_create_machine(const podsim_config *config, podsim_machine **out,
                                             podsim_error *err) {
    PODSIM_TRY(podsim_config_has_transformer(config)
                   ? podsim_transformer_create_machine(config, out, err)
               : config->workload.hlo ? podsim_hlo_create_machine(config, out, err)
                                      : podsim_machine_create(config, out, err));
    return podsim_machine_place_for_step(*out, config, err);
}

/* `stored` may be NULL. */
static podsim_status price(const podsim_config *config, podsim_h5_file *stored,
                           podsim_prediction *out, podsim_error *err) {
    PODSIM_TRY(podsim_workload_emit(config, out->machine, stored, &out->workload, err));
    podsim_machine_derive_settings(out->machine, &out->workload.derived);
    return podsim_timeline_restore(out->machine, &out->workload, config->collectives.algorithm,
                                   stored, &out->timeline, err);
}

podsim_status podsim_prediction_make(const podsim_config *config, podsim_prediction *out,
                                     podsim_error *err) {
    *out = (podsim_prediction){.config = config};
    PODSIM_TRY(podsim_workload_create_machine(config, &out->machine, err));
    return price(config, NULL, out, err);
}

podsim_status podsim_prediction_restore(const podsim_config *config, podsim_h5_file *file,
                                        podsim_prediction *out, podsim_error *err) {
    *out = (podsim_prediction){.config = config};
    PODSIM_TRY(podsim_machine_read(file, &out->machine, err));
    return price(config, file, out, err);
}

void podsim_prediction_release(podsim_prediction *prediction) {
    podsim_timeline_destroy(prediction->timeline);
    podsim_workload_release(&prediction->workload);
    podsim_machine_destroy(prediction->machine);
    *prediction = (podsim_prediction){0};
}

static podsim_status write_content(podsim_h5_writer *writer, void *context, podsim_error *err) {
    const podsim_prediction *prediction = context;
    podsim_machine_write(prediction->machine, writer);
    podsim_timeline_write(prediction->timeline, writer);
    if (prediction->workload.tokens > 0) podsim_outlook_write(prediction->timeline, writer);
    return podsim_hlo_write(prediction->config, writer, err);
}

podsim_status podsim_prediction_commit(podsim_prediction *prediction, podsim_output *output,
                                       podsim_error *err) {
    const podsim_commit commit = {.kind = PODSIM_RESULT_PREDICT,
                                  .complete = true,
                                  .config = prediction->config,
                                  .derived = &prediction->workload.derived,
                                  .ranks = 1,
                                  .content = write_content,
                                  .context = prediction};
    return podsim_output_commit(output, &commit, err);
}
