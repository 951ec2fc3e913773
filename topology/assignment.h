/* What an assignment holds, for the library's own use. */
#pragma once

#include <podsim/assignment.h>

#include "topology/pod.h"

/* Stands for the packer of an assignment that the caller gave. */
#define PODSIM_GIVEN_ASSIGNMENT "given"

struct podsim_assignment {
    const podsim_pod *pod;
    const char *packer; /* Its name, which outlives the assignment. */
    int32_t replica_count, cores_per_replica;
    int32_t rank;       /* Of its coordinates: 3 or 4. */
    int32_t *cores;     /* [replica][logical core] core ids, all distinct and present. */
    podsim_arena arena; /* Holds the assignment and its array. */
};

/* Gives a draft its counts, and cores that are left to fill. */
podsim_status podsim_assignment_reserve(podsim_assignment *assignment, int32_t replicas,
                                        int32_t cores_per_replica, podsim_error *err);
/* Moves a draft into its own arena if `status` says that it was filled, and releases it if not. */
podsim_status podsim_assignment_finish(podsim_assignment *draft, podsim_status status,
                                       podsim_assignment **out, podsim_error *err);
