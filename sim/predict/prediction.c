#include "sim/predict/prediction.h"

#include "sim/entries/emit.h"
#include "sim/hlo/job.h"
#include "sim/model/describe.h"
#include "sim/timing/record.h"
#include "sim/transformer/transformer.h"

bool podsim_config_has_workload(const podsim_config *config) {
    return config->workload.entries.items || config->workload.memory.items ||
           config->workload.hlo || podsim_config_has_transformer(config);
}

/* `stored` may be NULL. */
static podsim_status price(podsim_config *config, podsim_h5_file *stored, podsim_prediction *out,
                           podsim_error *err) {
    if (podsim_config_has_transformer(config))
        PODSIM_TRY(podsim_transformer_emit(config, out->machine, &out->workload, err));
    else if (!isnan(config->workload.total_tokens))
        return PODSIM_REFUSE(err, "workload.total_tokens",
                             "only a transformer counts tokens; give workload.transformer, or a "
                             "preset such as llama3-8b");
    else if (config->workload.hlo)
        PODSIM_TRY(podsim_hlo_emit(config, out->machine, &out->workload, err));
    else if (podsim_config_has_workload(config))
        PODSIM_TRY(podsim_entries_emit(config, out->machine, &out->workload, err));
    else
        PODSIM_TRY(podsim_training_workload(config, out->machine, stored, &out->workload, err));
    if (stored) PODSIM_TRY(podsim_workload_restore_algorithms(&out->workload, stored, err));
    return podsim_timeline_create(out->machine, &out->workload, config->collectives.algorithm,
                                  &out->timeline, err);
}

podsim_status podsim_prediction_make(podsim_config *config, podsim_prediction *out,
                                     podsim_error *err) {
    *out = (podsim_prediction){0};
    PODSIM_TRY(podsim_config_has_transformer(config)
                   ? podsim_transformer_create_machine(config, &out->machine, err)
               : config->workload.hlo ? podsim_hlo_create_machine(config, &out->machine, err)
                                      : podsim_machine_create(config, &out->machine, err));
    return price(config, NULL, out, err);
}

podsim_status podsim_prediction_restore(podsim_config *config, podsim_h5_file *file,
                                        podsim_prediction *out, podsim_error *err) {
    *out = (podsim_prediction){0};
    PODSIM_TRY(podsim_machine_read(file, &out->machine, err));
    config->assignment.replicas = out->machine->assignment->replica_count;
    return price(config, file, out, err);
}

void podsim_prediction_release(podsim_prediction *prediction) {
    podsim_timeline_destroy(prediction->timeline);
    podsim_workload_release(&prediction->workload);
    podsim_machine_destroy(prediction->machine);
    *prediction = (podsim_prediction){0};
}
