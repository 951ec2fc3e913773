/* What a step asks of the axes of a mesh, whatever its layout. */
#pragma once

#include <podsim/search.h>

#include "topology/device_mesh/mesh.h"
#include "topology/search/estimate.h"

/* Transfers of one op whose cores differ along the same axes. */
typedef struct {
    uint32_t axes; /* A bit for each axis of the demand. */
    podsim_collective_op op;
    double runs, bytes; /* Summed over the step. */
    double seconds, exposed_seconds;
    podsim_footprint first; /* Of one group on the first placement. */
} podsim_flow;

enum { PODSIM_MAX_FLOWS = 64 };

typedef struct {
    /* The mesh of one healthy slice. An axis is cut in two wherever groups span only a part of it,
     * as those of an HLO program do on a mesh of one axis. That changes no position's number. */
    podsim_mesh_sizes sizes;
    int32_t flow_count; /* Any that find no room are left out. */
    podsim_flow flows[PODSIM_MAX_FLOWS];
} podsim_mesh_demand;

podsim_status podsim_mesh_demand_find(const podsim_mesh *mesh, const podsim_search *search,
                                      podsim_mesh_demand *demand, podsim_error *err);
