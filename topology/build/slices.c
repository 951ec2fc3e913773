/* A pod of several slices, from pods of one. */
#include <podsim/internal/fail.h>

#include "topology/build/build.h"

podsim_fault_list *podsim_pod_faults_by_slice(podsim_pod *pod) {
    const podsim_pod_spec *spec = &pod->spec;
    podsim_fault_list *lists = PODSIM_NEW(&pod->arena, podsim_fault_list, spec->slices);
    podsim_fault *room = PODSIM_NEW(&pod->arena, podsim_fault, spec->fault_count);
    if (!lists || !room) return NULL;
    for (int32_t i = 0; i < spec->fault_count; i++) lists[spec->faults[i].slice].count++;
    for (podsim_fault_list *list = lists; list < lists + spec->slices; list++) {
        list->items = room;
        room += list->count;
        list->count = 0;
    }
    for (int32_t i = 0; i < spec->fault_count; i++) {
        podsim_fault_list *list = &lists[spec->faults[i].slice];
        list->items[list->count] = spec->faults[i];
        list->items[list->count++].slice = 0;
    }
    return lists;
}

/* An id within a slice as one of the pod. -1 stays. */
static int32_t shifted(int32_t id, int32_t first) {
    return id < 0 ? id : first + id;
}

static void copy_slice(podsim_pod *pod, int32_t slice) {
    const podsim_pod *own = pod->slices[slice];
    const int32_t first_chip = slice * own->chip_count, first_link = slice * own->link_count;
    const int32_t first_core = slice * own->core_count, first_task = slice * own->task_count;
    for (int32_t chip = 0; chip < own->chip_count; chip++) {
        podsim_site *site = &pod->sites[first_chip + chip];
        *site = own->sites[chip];
        for (int port = 0; port < PODSIM_PORTS; port++) {
            site->links[port] = shifted(site->links[port], first_link);
            site->neighbors[port] = shifted(site->neighbors[port], first_chip);
        }
    }
    for (int32_t id = 0; id < own->link_count; id++) {
        podsim_link *link = &pod->links[first_link + id];
        *link = own->links[id];
        link->source += first_chip;
        link->target += first_chip;
    }
    for (int32_t core = 0; core < own->core_count; core++) {
        pod->cores[first_core + core] = own->cores[core];
        pod->cores[first_core + core].task = shifted(own->cores[core].task, first_task);
    }
    memcpy(&pod->task_cores[first_task], own->task_cores,
           (size_t)own->task_count * sizeof *own->task_cores);
    pod->missing_core_count += own->missing_core_count;
    pod->failed_link_count += own->failed_link_count;
    pod->has_slow_links |= own->has_slow_links;
}

podsim_status podsim_pod_join_slices(podsim_pod *pod, podsim_error *err) {
    const podsim_pod *first = pod->slices[0];
    pod->link_count = pod->spec.slices * first->link_count;
    pod->task_count = pod->spec.slices * first->task_count;
    pod->from_origin = first->from_origin;
    pod->task_cores = PODSIM_NEW(&pod->arena, int32_t, pod->task_count);
    if (!pod->task_cores) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t slice = 0; slice < pod->spec.slices; slice++) copy_slice(pod, slice);
    return PODSIM_OK;
}
