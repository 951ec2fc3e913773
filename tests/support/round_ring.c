#include "tests/support/round_ring.h"

#include "tests/support/placement.h"

podsim_pod *round_ring_create(podsim_fault fault) {
    podsim_pod_spec spec = test_slice_spec("v5e:8x1");
    spec.wrap[0] = true;
    spec.chip.link_bandwidth = 1e9;
    spec.chip.link_efficiency = 1;
    spec.chip.hop_latency = 1e-6;
    spec.chip.launch_overhead = 1e-5;
    spec.faults = &fault;
    spec.fault_count = fault.speed > 0;
    return test_pod_create(&spec);
}

podsim_step *round_ring_step(int32_t stages) {
    podsim_error err;
    podsim_step *step;
    int32_t cores[RING_CHIPS] = {0, 1, 2, 3, 4, 5, 6, 7};
    assert_ok(podsim_step_create(cores, RING_CHIPS, &step, &err));
    podsim_step_add_groups(step, &(podsim_groups){.count = 1, .size = RING_CHIPS, .cores = cores},
                           "round the ring");
    for (int32_t stage = 0; stage < stages; stage++)
        podsim_step_add_class(step, &cores[(ptrdiff_t)stage * (RING_CHIPS / stages)],
                              RING_CHIPS / stages);
    return step;
}
