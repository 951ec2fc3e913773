/* The input is a serialized TopologyProto. Replicas must land on distinct cores of any pod that is
 * accepted. */
#include "tests/fuzz/fuzz.h"

#include <podsim/assignment.h>

#include "tests/fuzz/pods.h"

static void try_packer(const podsim_pod *pod, const char *packer) {
    const podsim_placement placement = {.packer = packer, .fill = true};
    podsim_assignment *assignment;
    podsim_error err;
    if (podsim_assignment_create(pod, &placement, &assignment, &err)) return;
    bool is_taken[MAX_FUZZED_CORES] = {false};
    for (int32_t replica = 0; replica < podsim_assignment_replica_count(assignment); replica++) {
        int32_t core = podsim_assignment_core(assignment, replica, 0);
        fuzz_require(core >= 0 && core < podsim_pod_core_count(pod) && !is_taken[core]);
        fuzz_require(podsim_assignment_host_task(assignment, replica, 0) >= 0);
        is_taken[core] = true;
    }
    podsim_assignment_destroy(assignment);
}

static void try_topology(const podsim_topology *topology) {
    podsim_pod_spec spec;
    podsim_error err;
    if (podsim_pod_spec_from_topology(topology, NULL, &spec, &err)) return;
    podsim_pod *pod = fuzz_create_pod(&spec);
    if (!pod) return;
    try_packer(pod, "tensorflow");
    try_packer(pod, "locality");
    podsim_pod_destroy(pod);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    podsim_topology *topology;
    podsim_error err;
    if (podsim_topology_parse(data, size, &topology, &err)) return 0;
    try_topology(topology);
    podsim_topology_destroy(topology);
    return 0;
}
