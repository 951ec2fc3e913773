/* The devices of a module, and those that each of its collectives joins. A device's id is its
 * position in the device mesh. */
#pragma once

#include "sim/hlo/read/id_lists.h"

/* Groups of one are left out. A permute's groups are its pairs, of a source and a target. */
typedef struct {
    podsim_hlo_id_lists lists;
    int32_t size; /* Of the largest; 1 if there is none. */
} podsim_hlo_groups;

typedef struct {
    int32_t replicas, partitions;
    PODSIM_LIST(podsim_hlo_groups) groups; /* Collectives that spell theirs alike share one. */
} podsim_hlo_devices;

/* For each instruction that names groups or pairs, sets its entry of group_ids to their place in
 * out->groups. Release *out whatever this returns. */
podsim_status podsim_hlo_devices_find(const podsim_hlo_module *module, podsim_hlo_devices *out,
                                      int32_t *group_ids, podsim_error *err);
void podsim_hlo_devices_release(podsim_hlo_devices *devices);
