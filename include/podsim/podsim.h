/* All of podsim's C API that needs no MPI. <podsim/mpi.h> has the rest, and includes this. */
#pragma once

#include <podsim/assignment.h>
#include <podsim/collective.h>
#include <podsim/compute.h>
#include <podsim/device.h>
#include <podsim/dtype.h>
#include <podsim/error.h>
#include <podsim/kernels.h>
#include <podsim/mesh.h>
#include <podsim/pod.h>
#include <podsim/precision.h>
#include <podsim/search.h>
#include <podsim/step.h>
