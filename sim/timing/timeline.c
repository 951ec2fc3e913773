#include "sim/timing/timeline.h"

static podsim_status fill(podsim_timeline *timeline, const char *algorithm, podsim_error *err) {
    const podsim_pod *pod = timeline->machine->pod;
    const podsim_step *step = timeline->workload->step;
    PODSIM_TRY(podsim_schedule_create(timeline->machine->planner, step, algorithm,
                                      &timeline->schedule, err));
    timeline->spans = podsim_schedule_spans(timeline->schedule);
    timeline->link_bytes = calloc((size_t)pod->link_count + 1, sizeof *timeline->link_bytes);
    if (!timeline->link_bytes) return PODSIM_OUT_OF_MEMORY(err);
    podsim_schedule_add_link_bytes(timeline->schedule, PODSIM_NO_NODE, timeline->link_bytes);

    const podsim_step_time *time = podsim_schedule_time(timeline->schedule);
    double peak_flops = time->seconds * pod->spec.chip.peak_flops / pod->spec.chip.cores;
    timeline->totals = (podsim_step_totals){
        .seconds = time->seconds,
        .compute_seconds = time->compute_seconds,
        .communication_seconds = time->communication_seconds,
        .bubble_seconds = time->bubble_seconds,
        .waiting_seconds = time->waiting_seconds,
        .hidden_seconds = time->hidden_seconds,
        .slowest_core = time->slowest_core,
        .examples = timeline->workload->examples,
        .is_lower_bound = timeline->workload->is_lower_bound,
        .utilization = time->flops > 0 ? time->flops / peak_flops : 0,
        .hbm_bytes = podsim_machine_core_hbm_bytes(timeline->machine),
    };
    timeline->findings.own = (podsim_pace){time->seconds, timeline->workload->examples};
    return podsim_step_peak_memory(step, &timeline->totals.memory, err);
}

podsim_status podsim_timeline_create(const podsim_machine *machine, const podsim_workload *workload,
                                     const char *algorithm, podsim_timeline **out,
                                     podsim_error *err) {
    *out = NULL;
    podsim_timeline *timeline = malloc(sizeof *timeline);
    if (!timeline) return PODSIM_OUT_OF_MEMORY(err);
    *timeline = (podsim_timeline){.machine = machine, .workload = workload};

    podsim_status status = fill(timeline, algorithm, err);
    if (status)
        podsim_timeline_destroy(timeline);
    else
        *out = timeline;
    return status;
}

void podsim_timeline_destroy(podsim_timeline *timeline) {
    if (!timeline) return;
    podsim_schedule_destroy(timeline->schedule);
    free(timeline->link_bytes);
    free(timeline);
}
