#include "replica/comm_mpi.h"

#include "replica/launcher.h"
#include "replica/mca_defaults.h"

enum { PIECE_BYTES = 1 << 30 };

podsim_comm podsim_comm_wrap(MPI_Comm mpi) {
    podsim_comm comm = {.piece_bytes = PIECE_BYTES};
    /* A duplicate inherits the caller's handler, which may return errors. But a rank whose send
     * failed cannot tell the peer that waits for it, so the only safe answer is to end the job. */
    int code = MPI_Comm_dup(mpi, &comm.mpi);
    if (code != MPI_SUCCESS) MPI_Abort(mpi, code);
    MPI_Comm_set_errhandler(comm.mpi, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm.mpi, &comm.rank);
    MPI_Comm_size(comm.mpi, &comm.size);
    MPI_Comm_split_type(comm.mpi, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm.host);
    MPI_Comm_rank(comm.host, &comm.rank_on_host);
    MPI_Comm_size(comm.host, &comm.ranks_on_host);
    return comm;
}

void podsim_comm_unwrap(podsim_comm *comm) {
    MPI_Comm_free(&comm->host);
    MPI_Comm_free(&comm->mpi);
}

podsim_comm *podsim_comm_alone(void) {
    static podsim_comm alone = {MPI_COMM_NULL, MPI_COMM_NULL, .size = 1, .ranks_on_host = 1,
                                .piece_bytes = PIECE_BYTES};
    return &alone;
}

static podsim_comm world;

podsim_comm *podsim_comm_start(void) {
    if (!podsim_launcher_has_pmix()) return podsim_comm_alone();
    podsim_mca_defaults_offer();
    MPI_Init(NULL, NULL);
    world = podsim_comm_wrap(MPI_COMM_WORLD);
    return &world;
}

void podsim_comm_finish(podsim_comm *comm) {
    if (comm->mpi == MPI_COMM_NULL) return;
    podsim_comm_unwrap(comm);
    MPI_Finalize();
}

int podsim_comm_rank(const podsim_comm *comm) {
    return comm->rank;
}

int podsim_comm_size(const podsim_comm *comm) {
    return comm->size;
}

int podsim_comm_ranks_on_host(const podsim_comm *comm) {
    return comm->ranks_on_host;
}

double podsim_comm_host_share(const podsim_comm *comm) {
    return world.ranks_on_host ? (double)comm->ranks_on_host / world.ranks_on_host : 1;
}

int podsim_comm_rank_on_host(const podsim_comm *comm) {
    return comm->rank_on_host;
}

podsim_status podsim_comm_agree(podsim_comm *comm, podsim_status status, podsim_error *err) {
    int64_t from_last = status ? comm->size - comm->rank : 0;
    podsim_comm_max(comm, &from_last, 1);
    if (from_last == 0) return PODSIM_OK;
    podsim_comm_broadcast(comm, comm->size - (int)from_last, err, sizeof *err);
    return err->status;
}

void podsim_comm_max(podsim_comm *comm, int64_t *values, int count) {
    if (comm->size > 1) MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX, comm->mpi);
}

void podsim_comm_broadcast(podsim_comm *comm, int root, void *data, int64_t bytes) {
    for (int64_t at = 0; comm->size > 1 && at < bytes; at += comm->piece_bytes)
        MPI_Bcast((char *)data + at, podsim_comm_piece(comm, bytes, at), MPI_BYTE, root, comm->mpi);
}

void podsim_comm_broadcast_on_host(podsim_comm *comm, void *data, int bytes) {
    if (comm->ranks_on_host > 1) MPI_Bcast(data, bytes, MPI_BYTE, 0, comm->host);
}

void podsim_comm_send(podsim_comm *comm, int to, const void *data, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += comm->piece_bytes)
        MPI_Send((const char *)data + at, podsim_comm_piece(comm, bytes, at), MPI_BYTE, to,
                 PODSIM_TAG_HOST, comm->mpi);
}

void podsim_comm_receive(podsim_comm *comm, int from, void *data, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += comm->piece_bytes)
        MPI_Recv((char *)data + at, podsim_comm_piece(comm, bytes, at), MPI_BYTE, from,
                 PODSIM_TAG_HOST, comm->mpi, MPI_STATUS_IGNORE);
}

int podsim_comm_find_sender(podsim_comm *comm) {
    int is_waiting = 0;
    MPI_Status message;
    if (comm->size > 1)
        MPI_Iprobe(MPI_ANY_SOURCE, PODSIM_TAG_HOST, comm->mpi, &is_waiting, &message);
    return is_waiting ? message.MPI_SOURCE : -1;
}
