#include "sim/collective/placing.h"

#include "sim/placement/diagnosis.h"

typedef struct {
    const podsim_pricing *pricing;
    const podsim_collective *collective;
} question;

static podsim_status emit(const void *context, const podsim_machine *machine, podsim_workload *out,
                          podsim_error *err) {
    const question *asked = context;
    podsim_status status;
    podsim_groups groups;
    PODSIM_TRY(podsim_grouping_apply(&asked->pricing->grouping, machine, &groups, err));
    PODSIM_REQUIRE(!asked->collective->targets || groups.size == asked->pricing->groups.size, err,
                   PODSIM_EINPUT, "the pairs are for groups of another size");
    PODSIM_CHECK(podsim_step_create(groups.cores, 1, &out->step, err));
    out->examples = 1;
    const podsim_step_node node = {.kind = PODSIM_STEP_COLLECTIVE,
                                   .collective = *asked->collective,
                                   .groups = podsim_step_add_groups(out->step, &groups, "")};
    podsim_step_add(out->step, &node, "");
done:
    podsim_groups_release(&groups);
    return status;
}

static podsim_job job_of(const question *asked) {
    return (podsim_job){.config = asked->pricing->config,
                        .emit = emit,
                        .context = asked,
                        .algorithm = asked->collective->algorithm,
                        .ignores_placement =
                            asked->pricing->grouping.kind == PODSIM_GROUP_ALONG_POD};
}

podsim_status podsim_pricing_find_groups(const podsim_pricing *pricing,
                                         const podsim_collective *collective, podsim_groups *groups,
                                         podsim_error *err) {
    question asked = {pricing, collective};
    const podsim_job job = job_of(&asked);
    *groups = (podsim_groups){0};
    podsim_machine faster;
    podsim_status status = podsim_job_search(&job, pricing->machine, &faster, err);
    if (faster.mesh) status = podsim_grouping_apply(&pricing->grouping, &faster, groups, err);
    podsim_machine_release_placement(&faster);
    return status;
}

podsim_status podsim_pricing_diagnose(podsim_pricing *pricing, const podsim_collective *collective,
                                      double seconds, podsim_error *err) {
    question asked = {pricing, collective};
    const podsim_job job = job_of(&asked);
    if (!podsim_job_may_have_findings(&job, pricing->machine)) return PODSIM_OK;
    podsim_job_step step;
    podsim_status status = podsim_job_schedule(&job, pricing->machine, &step, err);
    pricing->findings.own = (podsim_pace){seconds, 1};
    if (!status)
        status = podsim_job_diagnose(&job, pricing->machine, &step.search, &pricing->findings, err);
    podsim_job_step_release(&step);
    return status;
}
