/* The ranks of a job, or one process with no MPI at all. These calls carry control and host data;
 * simulated values travel by plans. An MPI failure ends the job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <podsim/error.h>

typedef struct podsim_comm podsim_comm;

/* For a program's main. Starts MPI if a PMIx launcher started the process; returns all ranks. */
podsim_comm *podsim_comm_start(void);
/* Collective. Finalizes MPI if podsim_comm_start began it. */
void podsim_comm_finish(podsim_comm *comm);
/* This process alone. Static: it needs no release. */
podsim_comm *podsim_comm_alone(void);

int podsim_comm_rank(const podsim_comm *comm);
int podsim_comm_size(const podsim_comm *comm);
/* How many ranks share this host's memory. */
int podsim_comm_ranks_on_host(const podsim_comm *comm);
/* Their share of the job's ranks on this host: below 1 where each rank works alone. */
double podsim_comm_host_share(const podsim_comm *comm);
int podsim_comm_rank_on_host(const podsim_comm *comm); /* In the order of the ranks. */

/* Collective. Given each rank's own status, gives all the error of the lowest rank that failed. */
podsim_status podsim_comm_agree(podsim_comm *comm, podsim_status status, podsim_error *err);
/* Collective. Replaces each value by its maximum over the ranks. */
void podsim_comm_max(podsim_comm *comm, int64_t *values, int count);
/* Collective. Every rank gets the data of `root`. */
void podsim_comm_broadcast(podsim_comm *comm, int root, void *data, int64_t bytes);
/* Collective. Every rank gets the data of its host's first. */
void podsim_comm_broadcast_on_host(podsim_comm *comm, void *data, int bytes);

/* A blocking message between two different ranks. Both give the same size. */
void podsim_comm_send(podsim_comm *comm, int to, const void *data, int64_t bytes);
void podsim_comm_receive(podsim_comm *comm, int from, void *data, int64_t bytes);
/* Local. A rank whose message is waiting to be received, or -1. */
int podsim_comm_find_sender(podsim_comm *comm);
