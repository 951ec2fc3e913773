#include "sim/placement/job.h"

#include "sim/machine/mesh.h"
#include "sim/machine/settings.h"

podsim_status podsim_job_schedule(const podsim_job *job, const podsim_machine *machine,
                                  podsim_job_step *out, podsim_error *err) {
    *out = (podsim_job_step){0};
    PODSIM_TRY(job->emit(job->context, machine, &out->workload, err));
    PODSIM_TRY(podsim_schedule_create(machine->planner, out->workload.step, job->algorithm,
                                      &out->schedule, err));
    out->search =
        (podsim_search){machine->planner, out->workload.step, job->algorithm, out->schedule, 0};
    return PODSIM_OK;
}

void podsim_job_step_release(podsim_job_step *step) {
    podsim_schedule_destroy(step->schedule);
    podsim_workload_release(&step->workload);
}

bool podsim_job_is_to_be_searched(const podsim_job *job, const podsim_machine *machine) {
    if (job->ignores_placement) return false;
    if (podsim_machine_has_named_mesh(machine)) return machine->layout == PODSIM_LAYOUT_BEST;
    return strcmp(machine->assignment->packer, "locality") == 0 &&
           machine->assignment->replica_count > 0;
}

static podsim_status search_layouts(const podsim_machine *machine, const podsim_search *search,
                                    podsim_machine *faster, double *seconds, podsim_error *err) {
    PODSIM_TRY(podsim_mesh_create_best(machine->mesh, search, &faster->mesh, seconds, err));
    if (!faster->mesh) return PODSIM_OK;
    return podsim_assignment_create_from_mesh(faster->mesh, podsim_machine_replica_axis(machine),
                                              &faster->assignment, err);
}

static podsim_status search_packings(const podsim_machine *machine, const podsim_config *config,
                                     const podsim_search *search, podsim_machine *faster,
                                     double *seconds, podsim_error *err) {
    podsim_placement placement;
    PODSIM_TRY(podsim_machine_placement(machine, config, &placement, err));
    PODSIM_TRY(podsim_assignment_create_best(machine->assignment, &placement, search,
                                             &faster->assignment, seconds, err));
    if (!faster->assignment) return PODSIM_OK;
    return podsim_mesh_create_from_assignment(faster->assignment, &faster->mesh, err);
}

podsim_status podsim_machine_search(const podsim_machine *machine, const podsim_config *config,
                                    const podsim_search *search, podsim_machine *faster,
                                    double *seconds, podsim_error *err) {
    *faster = *machine;
    faster->mesh = NULL;
    faster->assignment = NULL;
    const podsim_status status =
        podsim_machine_has_named_mesh(machine)
            ? search_layouts(machine, search, faster, seconds, err)
            : search_packings(machine, config, search, faster, seconds, err);
    if (status) podsim_machine_release_placement(faster);
    return status;
}

podsim_status podsim_job_search(const podsim_job *job, const podsim_machine *machine,
                                podsim_machine *faster, podsim_error *err) {
    *faster = (podsim_machine){0};
    if (!podsim_job_is_to_be_searched(job, machine)) return PODSIM_OK;
    podsim_job_step first;
    double seconds;
    podsim_status status = podsim_job_schedule(job, machine, &first, err);
    if (!status)
        status = podsim_machine_search(machine, job->config, &first.search, faster, &seconds, err);
    podsim_job_step_release(&first);
    return status;
}

podsim_status podsim_job_place(const podsim_job *job, podsim_machine *machine, podsim_error *err) {
    podsim_machine faster;
    PODSIM_TRY(podsim_job_search(job, machine, &faster, err));
    if (!faster.mesh) return PODSIM_OK;
    podsim_machine_release_placement(machine);
    *machine = faster;
    return PODSIM_OK;
}
