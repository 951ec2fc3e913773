#include "sim/predict/prediction.h"

#include "sim/predict/scale.h"
#include "sim/timing/record.h"
#include "sim/train/describe.h"

bool podsim_config_has_workload(const podsim_config *config) {
    return config->workload.entries.items || config->workload.memory.items;
}

/* `stored` may be NULL. */
static podsim_status price(podsim_config *config, podsim_h5_file *stored, podsim_prediction *out,
                           podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_workload workload = {0};
    if (podsim_config_has_workload(config))
        PODSIM_CHECK(podsim_workload_scale(config, out->machine, &workload, err));
    else
        PODSIM_CHECK(podsim_training_workload(config, out->machine, &workload, err));
    if (stored) PODSIM_CHECK(podsim_workload_restore_algorithms(&workload, stored, err));
    PODSIM_CHECK(podsim_timeline_create(out->machine, &workload, config->collectives.algorithm,
                                        &out->timeline, err));
done:
    podsim_workload_release(&workload);
    return status;
}

podsim_status podsim_prediction_make(podsim_config *config, podsim_prediction *out,
                                     podsim_error *err) {
    *out = (podsim_prediction){0};
    PODSIM_TRY(podsim_machine_create(config, &out->machine, err));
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
    podsim_machine_destroy(prediction->machine);
    *prediction = (podsim_prediction){0};
}
