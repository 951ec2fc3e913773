/* One all-reduce of argv[1] bytes a rank, for SimGrid to simulate. */
#include <stdlib.h>

#include <mpi.h>

int main(int argc, char **argv) {
    /* SimGrid runs all ranks in one process, where they share these: only the time matters. */
    static float *sent, *received;
    MPI_Init(&argc, &argv);
    const size_t bytes = strtoull(argv[1], NULL, 10);
    if (!sent) {
        sent = malloc(bytes);
        received = malloc(bytes);
    }
    MPI_Allreduce(sent, received, (int)(bytes / sizeof *sent), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
