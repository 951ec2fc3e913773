/* What an assignment holds, for the library's own use. */
#pragma once

#include <podsim/assignment.h>

#include "topology/pod.h"

struct podsim_assignment {
    const podsim_pod *pod;
    const char *packer; /* Its name, which is static; "given" for the caller's own. */
    int32_t replica_count, cores_per_replica;
    int32_t rank;       /* Of its coordinates: 3 or 4. */
    int32_t *cores;     /* [replica][logical core] core ids, all distinct and present. */
    podsim_arena arena; /* Holds the assignment and its array. */
};
