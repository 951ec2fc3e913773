#include "sim/placement/diagnosis.h"

#include "sim/machine/mesh.h"
#include "sim/machine/settings.h"
#include "topology/device_mesh/mesh.h"
#include "topology/faults.h"
#include "topology/spelling.h"

enum {
    /* Above these, pricing other layouts or packings would slow the answer down notably. Above the
     * first, a mesh's better time is estimated. On 38 held-out transformer jobs, where either found
     * a loss, that differed from --layout best by 5% of the step in the median, and 16% at worst.
     */
    MOST_CORES_FOR_PRICED_LAYOUTS = 1 << 11,
    MOST_SEARCHED_CORES = 1 << 14,
    MOST_CORES_FOR_ALL_FAULTS = 1 << 15 /* The pod's cores, times its faults. */
};

static bool may_find_better(const podsim_job *job, const podsim_machine *machine) {
    return !job->ignores_placement && !podsim_job_is_to_be_searched(job, machine) &&
           podsim_pod_slice_cores(machine->pod) *
                   (podsim_machine_has_named_mesh(machine) ? 1 : machine->pod->spec.slices) <=
               MOST_SEARCHED_CORES;
}

bool podsim_job_may_have_findings(const podsim_job *job, const podsim_machine *machine) {
    return machine->pod->spec.fault_count || may_find_better(job, machine);
}

/* What the flag itself gives: a full search, and the step built anew for the placement found.
 * If the job cannot run there, as when the device policy forbids a copy, nothing is faster. */
static podsim_status price_searched(const podsim_job *job, const podsim_machine *machine,
                                    podsim_search search, double *seconds, podsim_error *err) {
    podsim_machine faster;
    podsim_job_step step = {0};
    search.least_gain = 0;
    PODSIM_TRY(podsim_machine_search(machine, job->config, &search, &faster, seconds, err));
    if (!faster.mesh) return PODSIM_OK;
    const podsim_status status = podsim_job_schedule(job, &faster, &step, err);
    *seconds = status ? INFINITY : podsim_schedule_time(step.schedule)->seconds;
    podsim_job_step_release(&step);
    podsim_machine_release_placement(&faster);
    return status == PODSIM_EINPUT ? PODSIM_OK : status;
}

static bool is_notable(const podsim_findings *findings, double better_seconds) {
    return findings->own.seconds > (1 + PODSIM_NOTABLE_LOSS) * better_seconds;
}

static podsim_status find_better(const podsim_job *job, const podsim_machine *machine,
                                 podsim_search search, podsim_findings *findings,
                                 podsim_error *err) {
    podsim_machine faster = {0};
    double seconds;
    search.least_gain = 1 - 1 / (1 + PODSIM_NOTABLE_LOSS);
    const bool estimates = podsim_machine_has_named_mesh(machine) &&
                           machine->pod->core_count > MOST_CORES_FOR_PRICED_LAYOUTS;
    PODSIM_TRY(estimates
                   ? podsim_mesh_estimate_best(machine->mesh, &search, &seconds, err)
                   : podsim_machine_search(machine, job->config, &search, &faster, &seconds, err));
    podsim_machine_release_placement(&faster);
    /* The quick search tries few layouts, and with faults it may miss the best by far. */
    if (is_notable(findings, seconds) && !estimates && machine->pod->spec.fault_count)
        PODSIM_TRY(price_searched(job, machine, search, &seconds, err));
    if (!is_notable(findings, seconds)) return PODSIM_OK;

    findings->better_seconds = seconds;
    findings->is_better_estimated = estimates;
    const podsim_assignment *placed = machine->assignment;
    if (podsim_machine_has_named_mesh(machine)) {
        PODSIM_APPEND_TEXT(findings->better_flags, "--layout best");
        return PODSIM_OK;
    }
    PODSIM_APPEND_TEXT(findings->better_flags, "--packer locality");
    /* Left to fill the pod, that packer might place another number of blocks. */
    const int32_t spare =
        machine->pod->core_count - placed->replica_count * placed->cores_per_replica;
    if (podsim_machine_is_given(machine) ||
        (machine->is_filled && placed->cores_per_replica > 1 && spare > 0))
        PODSIM_APPEND_TEXT(findings->better_flags, " --replicas %d", placed->replica_count);
    return PODSIM_OK;
}

/* The machine's mesh with its short axis as long as fits. */
static podsim_status lay_out_again(const podsim_machine *machine, podsim_machine *mended,
                                   podsim_error *err) {
    const podsim_mesh_shape *shape = &machine->mesh->shape;
    podsim_mesh_axis within[PODSIM_MAX_MESH_RANK], across[PODSIM_MAX_MESH_RANK];
    const int32_t rank = shape->within.rank;
    for (int32_t axis = 0; axis < rank; axis++) {
        within[axis] = (podsim_mesh_axis){shape->names[axis], shape->within.along[axis]};
        across[axis] = (podsim_mesh_axis){shape->names[axis], shape->across.along[axis]};
    }
    within[shape->short_axis].size = -1;
    PODSIM_TRY(podsim_mesh_create(mended->pod, &(podsim_mesh_spec){within, rank, across, rank},
                                  &mended->mesh, err));
    return podsim_assignment_create_from_mesh(mended->mesh, podsim_machine_replica_axis(machine),
                                              &mended->assignment, err);
}

static podsim_status pack_again(const podsim_job *job, const podsim_machine *machine,
                                podsim_machine *mended, podsim_error *err) {
    if (podsim_machine_is_given(machine))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "no packer placed these replicas");
    podsim_placement placement;
    PODSIM_TRY(podsim_machine_placement(machine, job->config, &placement, err));
    placement.fill = machine->is_filled;
    PODSIM_TRY(podsim_assignment_create(mended->pod, &placement, &mended->assignment, err));
    return podsim_mesh_create_from_assignment(mended->assignment, &mended->mesh, err);
}

/* Places the job on another pod as the same settings would, and prices it there. */
static podsim_status price_anew(const podsim_job *job, const podsim_machine *machine,
                                podsim_pod *pod, podsim_planner *planner, podsim_pace *pace,
                                podsim_error *err) {
    podsim_status status;
    podsim_machine mended = {
        .pod = pod, .planner = planner, .layout = machine->layout, .is_filled = machine->is_filled};
    podsim_job_step step = {0};
    PODSIM_CHECK(job->lay_out                             ? job->lay_out(job->config, &mended, err)
                 : podsim_machine_has_named_mesh(machine) ? lay_out_again(machine, &mended, err)
                                                          : pack_again(job, machine, &mended, err));
    PODSIM_CHECK(podsim_job_place(job, &mended, err));
    PODSIM_CHECK(podsim_job_schedule(job, &mended, &step, err));
    *pace = (podsim_pace){podsim_schedule_time(step.schedule)->seconds, step.workload.examples};
done:
    podsim_job_step_release(&step);
    podsim_machine_release_placement(&mended);
    return status;
}

/* The step on the pod with only these faults. If the settings do not suit that pod, as when the
 * group size does not divide its replicas, the step stays on the cores that it has. */
static podsim_status price_with(const podsim_job *job, const podsim_machine *machine,
                                const podsim_search *priced, const podsim_fault *faults,
                                int32_t fault_count, podsim_pace *pace, podsim_error *err) {
    podsim_status status;
    podsim_pod_spec spec = machine->pod->spec;
    spec.faults = faults;
    spec.fault_count = fault_count;
    podsim_pod *pod;
    podsim_planner *planner = NULL;
    podsim_schedule *schedule = NULL;
    PODSIM_TRY(podsim_pod_create(&spec, &pod, err));
    PODSIM_CHECK(podsim_planner_create(pod, &planner, err));
    status = price_anew(job, machine, pod, planner, pace, err);
    if (status != PODSIM_EINPUT) goto done;
    PODSIM_CHECK(podsim_schedule_create(planner, priced->step, priced->algorithm, &schedule, err));
    pace->seconds = podsim_schedule_time(schedule)->seconds;
done:
    podsim_schedule_destroy(schedule);
    podsim_planner_destroy(planner);
    podsim_pod_destroy(pod);
    return status;
}

static podsim_status price_faults(const podsim_job *job, const podsim_machine *machine,
                                  const podsim_search *priced, podsim_findings *findings,
                                  podsim_error *err) {
    static const char *const nouns[PODSIM_FAULT_KINDS] = {
        "missing core", "slow core", "failed chip", "failed link", "slow link"};
    const podsim_fault *faults = machine->pod->spec.faults;
    const int32_t count = machine->pod->spec.fault_count;
    findings->healthy = findings->own;
    PODSIM_TRY(price_with(job, machine, priced, NULL, 0, &findings->healthy, err));
    if (count > PODSIM_MAX_PRICED_FAULTS ||
        (count > 1 && count * machine->pod->core_count > MOST_CORES_FOR_ALL_FAULTS))
        return PODSIM_OK;

    for (int32_t i = 0; i < count; i++) {
        podsim_fault_cost *cost = &findings->faults[i];
        PODSIM_APPEND_TEXT(cost->name, "%s %s", nouns[faults[i].kind],
                           podsim_spell_fault(&faults[i]).text);
        podsim_fault others[PODSIM_MAX_PRICED_FAULTS];
        for (int32_t other = 0; other < count - 1; other++)
            others[other] = faults[other + (other >= i)];
        cost->without = count == 1 ? findings->healthy : findings->own;
        /* A chip whose links have all failed cannot be mended alone: it would be cut off. */
        const podsim_status status =
            count == 1 ? PODSIM_OK
                       : price_with(job, machine, priced, others, count - 1, &cost->without, err);
        if (status && status != PODSIM_EINPUT) return status;
    }
    findings->fault_count = count;
    return PODSIM_OK;
}

podsim_status podsim_job_diagnose(const podsim_job *job, const podsim_machine *machine,
                                  const podsim_search *priced, podsim_findings *findings,
                                  podsim_error *err) {
    if (findings->own.seconds <= 0) return PODSIM_OK;
    if (may_find_better(job, machine))
        PODSIM_TRY(find_better(job, machine, *priced, findings, err));
    return machine->pod->spec.fault_count ? price_faults(job, machine, priced, findings, err)
                                          : PODSIM_OK;
}
