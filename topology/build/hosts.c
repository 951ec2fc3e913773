/* Which host task drives each core, and its ordinal there. */
#include "topology/build/build.h"
#include "topology/chip.h"

static podsim_status number_as_listed(podsim_pod *pod, podsim_error *err) {
    const podsim_topology *topology = &pod->spec.topology;
    int32_t rank = topology->rank;
    pod->task_count = topology->task_count;
    pod->task_cores = PODSIM_NEW(&pod->arena, int32_t, pod->task_count);
    if (!pod->task_cores) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t device = 0; device < topology->task_count * topology->devices_per_task; device++) {
        const int32_t *at = &topology->device_coordinates[(ptrdiff_t)device * rank];
        int32_t core = podsim_pod_core_at_rank(pod, at, rank);
        int32_t task = device / topology->devices_per_task;
        if (core < 0)
            return PODSIM_REFUSE(err, "pod.topology_proto",
                                 "task %d lists the core %s, which lies outside the mesh shape %s",
                                 task, podsim_spell_coordinates(at, rank).text,
                                 podsim_spell_coordinates(topology->mesh_shape, rank).text);
        if (pod->cores[core].task >= 0)
            return PODSIM_REFUSE(
                err, "pod.topology_proto", "the core %s is listed twice, by task %d and by task %d",
                podsim_spell_coordinates(at, rank).text, pod->cores[core].task, task);
        pod->cores[core].task = task;
        pod->cores[core].ordinal = pod->task_cores[task]++;
    }
    return PODSIM_OK;
}

/* Tasks and ordinals both count with x fastest. A bare mesh shape has one task. */
static podsim_status number_by_blocks(podsim_pod *pod, podsim_error *err) {
    const podsim_pod_spec *spec = &pod->spec;
    bool has_one_host = spec->topology.rank || pod->chip_count <= spec->chip.single_host_chips;
    const int32_t *block = has_one_host ? spec->extent : spec->chip.host_shape;
    int32_t hosts[PODSIM_AXES];
    podsim_extent_cover(spec->extent, block, hosts);
    pod->task_count = (int32_t)podsim_extent_volume(hosts);
    pod->task_cores = PODSIM_NEW(&pod->arena, int32_t, pod->task_count);
    if (!pod->task_cores) return PODSIM_OUT_OF_MEMORY(err);
    int32_t *devices = calloc((size_t)pod->task_count, sizeof *devices);
    if (!devices) return PODSIM_OUT_OF_MEMORY(err);
    podsim_core *core = pod->cores;
    for (int32_t chip = 0; chip < pod->chip_count; chip++) {
        const int32_t *at = pod->sites[chip].at;
        const int32_t host[] = {at[0] / block[0], at[1] / block[1], at[2] / block[2]};
        const int32_t task = podsim_extent_cell(hosts, host);
        pod->task_cores[task] += spec->chip.cores;
        for (int32_t i = 0; i < spec->chip.cores; i++, core++)
            if (core->speed > 0) *core = (podsim_core){task, devices[task]++, core->speed};
    }
    free(devices);
    return PODSIM_OK;
}

podsim_status podsim_pod_number_cores(podsim_pod *pod, podsim_error *err) {
    PODSIM_TRY(pod->spec.topology.device_coordinates ? number_as_listed(pod, err)
                                                     : number_by_blocks(pod, err));
    for (podsim_core *core = pod->cores; core < pod->cores + pod->core_count; core++)
        if (core->task < 0 || core->speed == 0) {
            *core = (podsim_core){.task = -1, .ordinal = -1};
            pod->missing_core_count++;
        }
    return PODSIM_OK;
}
