/* The real machine that a rank runs on. */
#pragma once

#include "replica/comm.h"

typedef struct {
    char text[128];
} podsim_host_name;

/* The processor's model, or its architecture where the system gives none. */
podsim_host_name podsim_host_cpu(void);

/* Physical memory, or the limit of the container or batch job if that is less. */
double podsim_host_memory_bytes(void);

/* Local. Refuses work that cannot fit, given what each rank takes, and what rank 0 takes besides.
 * `remedy` finishes the message, as in "use fewer rows". */
podsim_status podsim_host_check_memory(const podsim_comm *comm, double rank_bytes,
                                       double root_bytes, const char *remedy, podsim_error *err);

/* A clock that never goes back. */
double podsim_host_seconds(void);

/* Collective. As podsim_comm_agree, for work that every rank does alike. If it fails but not on
 * rank 0, as when a host lacks a file, the message says where. */
podsim_status podsim_host_agree(podsim_comm *comm, podsim_status status, podsim_error *err);

/* Collective. Puts all ranks on the instruction set of this name, or for NULL on the widest that
 * they all have. */
podsim_status podsim_host_agree_on_isa(podsim_comm *comm, const char *name, podsim_error *err);
