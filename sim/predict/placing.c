#include "sim/predict/placing.h"

#include "sim/placement/diagnosis.h"
#include "sim/predict/prediction.h"
#include "sim/transformer/transformer.h"
#include "sim/transformer/usual_mesh.h"

static podsim_status emit(const void *config, const podsim_machine *machine, podsim_workload *out,
                          podsim_error *err) {
    return podsim_workload_emit(config, machine, NULL, out, err);
}

static podsim_job job_of(const podsim_config *config) {
    const bool chooses_mesh = podsim_config_has_transformer(config) && !config->mesh.axes;
    return (podsim_job){config, emit, config, .algorithm = config->collectives.algorithm,
                        .lay_out = chooses_mesh ? podsim_transformer_lay_out : NULL};
}

podsim_status podsim_machine_place_for_step(podsim_machine *machine, const podsim_config *config,
                                            podsim_error *err) {
    const podsim_job job = job_of(config);
    return podsim_job_place(&job, machine, err);
}

podsim_status podsim_timeline_diagnose(podsim_timeline *timeline, const podsim_config *config,
                                       podsim_error *err) {
    const int64_t examples = timeline->totals.examples;
    const int32_t replicas = timeline->machine->assignment->replica_count;
    const double paid_for = (double)podsim_round_up(examples, replicas);
    if (paid_for > (1 + PODSIM_NOTABLE_LOSS) * (double)examples)
        timeline->findings.uneven_replicas = replicas;

    const podsim_job job = job_of(config);
    const podsim_search priced = {timeline->machine->planner, timeline->workload->step,
                                  job.algorithm, timeline->schedule, 0};
    return podsim_job_diagnose(&job, timeline->machine, &priced, &timeline->findings, err);
}
