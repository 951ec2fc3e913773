/* What a group of `podsim collective` is, on whichever machine. */
#pragma once

#include "sim/machine/machine.h"

typedef struct {
    enum {
        PODSIM_GROUP_ACROSS_REPLICAS,
        PODSIM_GROUP_WITHIN_REPLICAS,
        PODSIM_GROUP_OVER_MESH,
        PODSIM_GROUP_ALONG_POD
    } kind;
    int32_t group_size;             /* Across replicas; 0 for all. */
    podsim_mesh_selection over;     /* Over the mesh. */
    bool spans[PODSIM_COORDINATES]; /* Along the pod. */
} podsim_grouping;

static inline podsim_status podsim_grouping_apply(const podsim_grouping *grouping,
                                                  const podsim_machine *machine,
                                                  podsim_groups *groups, podsim_error *err) {
    switch (grouping->kind) {
    case PODSIM_GROUP_ACROSS_REPLICAS:
        return podsim_groups_over_replicas(machine->assignment, grouping->group_size, groups, err);
    case PODSIM_GROUP_WITHIN_REPLICAS:
        return podsim_groups_over_cores(machine->assignment, groups, err);
    case PODSIM_GROUP_OVER_MESH:
        return podsim_groups_over_mesh(machine->mesh, &grouping->over, groups, err);
    default: return podsim_groups_over_axes(machine->pod, grouping->spans, groups, err);
    }
}
