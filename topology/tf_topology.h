/* TensorFlow's descriptions of a slice: mesh shapes and TopologyProto. */
#pragma once

#include <podsim/pod.h>

/* Refuses a bad rank or mesh shape, and a list of devices that could not lie in that shape. */
podsim_status podsim_topology_check(const podsim_topology *topology, podsim_error *err);
