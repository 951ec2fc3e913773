/* Pods and placements for the tests of the topology layer. */
#pragma once

#include <jansson.h>

#include <podsim/mesh.h>

#include "tests/support/random.h"
#include "topology/assignment.h"

/* Of a slice by its name. */
podsim_pod_spec test_slice_spec(const char *slice);
/* A v4 pod of any shape, wiring and cores a chip. */
podsim_pod_spec test_pod_spec(int32_t x, int32_t y, int32_t z, int32_t cores, bool wraps);
/* The test fails if either is refused. */
podsim_pod *test_pod_create(const podsim_pod_spec *spec);
podsim_assignment *test_place(const podsim_pod *pod, podsim_placement placement);

/* Sides of up to `longest` chips, each axis wrapped or not. */
podsim_pod_spec test_pod_spec_draw(test_random *random, int32_t longest);
/* The spec with up to `most` faults of one kind, less any that the pod would refuse. */
podsim_pod *test_pod_with_faults(test_random *random, podsim_pod_spec spec, podsim_fault_kind kind,
                                 int32_t most);

/* Multiplies the sizes of axes[count] by the prime factors of `cores`, dealt at random. */
void test_deal_factors(test_random *random, int32_t cores, podsim_mesh_axis *axes, int32_t count);

/* Fails unless the cores are distinct and present. */
void test_assert_valid(const podsim_assignment *assignment);

/* The lines of placement.jsonl as a new array. */
json_t *test_recorded_cases(void);
/* The pod and the request of one, or the refusal of its mesh. */
podsim_status test_recorded_pod(const json_t *recorded, podsim_pod **pod, podsim_error *err);
podsim_placement test_recorded_placement(const json_t *recorded);
