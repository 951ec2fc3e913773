/* Pods with groups on them, for tests of collectives. */
#pragma once

#include <podsim/collective.h>

#include "tests/support/random.h"

typedef struct {
    podsim_pod *pod;
    podsim_groups groups;
    podsim_planner *planner;
} test_scene;

/* A mesh, a torus or a twisted torus with one to three cores a chip, at times with faults or in
 * several slices. Its groups of at most `largest_group` cores span axes, or are runs of cores, or
 * are scattered. They may be unequal. */
test_scene test_scene_draw(test_random *random, int32_t largest_group);
/* Groups that span some axes of a pod. */
test_scene test_scene_along(const podsim_pod_spec *spec, const bool spans[PODSIM_COORDINATES]);
/* One group of all its cores. */
test_scene test_scene_whole(const podsim_pod_spec *spec);
void test_scene_release(test_scene scene);

/* On the fastest plan. */
double test_scene_seconds(const test_scene *scene, podsim_collective_op op, double bytes);
/* The plan of one row of the table of algorithms; NULL if that does not do the op. */
const podsim_plan *test_scene_plan(const test_scene *scene, podsim_collective collective,
                                   size_t algorithm);
