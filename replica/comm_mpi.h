/* The MPI side of a podsim_comm, for replica's own sources. */
#pragma once

#include <mpi.h>

#include <podsim/internal/integer.h>

#include "replica/comm.h"

struct podsim_comm {
    MPI_Comm mpi, host; /* All ranks, and those of this host. MPI_COMM_NULL when alone. */
    int rank, size, rank_on_host, ranks_on_host;
    int piece_bytes; /* MPI counts are ints, so longer data goes in pieces of this size. */
};

/* The length of the piece that starts `at` bytes into the data. */
static inline int podsim_comm_piece(const podsim_comm *comm, int64_t bytes, int64_t at) {
    return (int)PODSIM_MIN(bytes - at, comm->piece_bytes);
}

enum { PODSIM_TAG_HOST, PODSIM_TAG_PLAN };

/* Collective. Works on a duplicate of `mpi`, so podsim's messages never meet the caller's. */
podsim_comm podsim_comm_wrap(MPI_Comm mpi);
/* Collective. */
void podsim_comm_unwrap(podsim_comm *comm);
