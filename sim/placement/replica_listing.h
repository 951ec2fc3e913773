/* What `podsim assign` says of replicas. */
#pragma once

#include "sim/machine/core_table.h"
#include "sim/placement/advice.h"
#include "sim/text/table.h"
#include "topology/packing.h"

typedef struct {
    const podsim_machine *machine;
    int32_t group_size; /* 0 for all replicas. */
    podsim_packing packing;
    podsim_advice advice;
    podsim_core_table cores;
} podsim_replica_listing;

/* *out lives in the arena, and borrows the machine. */
podsim_status podsim_replicas_measure(const podsim_machine *machine, const podsim_config *config,
                                      podsim_arena *arena, podsim_replica_listing *out,
                                      podsim_error *err);

/* The pod, the placement, how well it is packed, and any advice. */
podsim_status podsim_replicas_print_summary(const podsim_replica_listing *placed, FILE *out,
                                            podsim_error *err);
/* A row for each core. */
podsim_status podsim_replicas_print_cores(const podsim_replica_listing *placed,
                                          podsim_table_style style, FILE *out, podsim_error *err);
/* Both, and the mesh if it has named axes. */
podsim_status podsim_replicas_print_json(const podsim_replica_listing *placed, FILE *out,
                                         podsim_error *err);
