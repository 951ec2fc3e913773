/* The steps of podsim_pod_create, in order. Each fills part of a pod whose spec has been checked
 * and whose arrays exist. */
#pragma once

#include "topology/pod.h"

/* For a pod of one slice. */

/* Sites and links, all healthy. */
void podsim_pod_wire(podsim_pod *pod);
/* `from_origin`, on a twisted pod. */
podsim_status podsim_pod_find_route_starts(podsim_pod *pod, podsim_error *err);
/* Speeds, neighbours and the counts of faults. */
podsim_status podsim_pod_apply_faults(podsim_pod *pod, podsim_error *err);
/* Tasks and ordinals, which only cores with a speed get. */
podsim_status podsim_pod_number_cores(podsim_pod *pod, podsim_error *err);
/* Refuses a pod with no core, or with two that no route joins. Fills nearest_reachable. */
podsim_status podsim_pod_check_connected(podsim_pod *pod, podsim_error *err);

/* Breadth first over working links. Sets hops[chip_count], which is -1 for a chip out of reach. */
podsim_status podsim_pod_flood(const podsim_pod *pod, int32_t start, int32_t *hops,
                               podsim_error *err);

/* For a pod of several. */

typedef struct {
    podsim_fault *items;
    int32_t count;
} podsim_fault_list;

/* [slice]: its faults in their order, as a pod of that slice alone has them. NULL without memory.
 */
podsim_fault_list *podsim_pod_faults_by_slice(podsim_pod *pod);
/* Fills the pod's counts and arrays from its `slices`. */
podsim_status podsim_pod_join_slices(podsim_pod *pod, podsim_error *err);
