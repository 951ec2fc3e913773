/* Batch norm in groups of four, a loss, and the way back, on the 8 replicas of a v3-8 in
 * mixed_bfloat16. It prints the same on any number of ranks. */
#include <stdio.h>
#include <stdlib.h>

#include <podsim/mpi.h>

enum { REPLICAS = 8, BATCH = 16, CLASSES = 4, MOST_ROWS = REPLICAS * BATCH };

static podsim_error err;
static int rank;

/* Every rank gets the same error, so all leave together and one speaks. */
static void check(podsim_status status) {
    if (status == PODSIM_OK) return;
    if (rank == 0) fprintf(stderr, "error: %s\n", err.message);
    MPI_Finalize();
    exit(EXIT_FAILURE);
}

static void step(podsim_team *team, podsim_norm *norm) {
    static float features[MOST_ROWS][CLASSES], normalized[MOST_ROWS][CLASSES];
    static float slopes[MOST_ROWS][CLASSES], dx[MOST_ROWS][CLASSES];
    static int32_t classes[MOST_ROWS];
    int first = podsim_team_first_replica(team) * BATCH;
    int rows = podsim_team_replica_count(team) * BATCH;
    for (int row = 0; row < rows; row++) {
        classes[row] = (first + row) % CLASSES;
        for (int c = 0; c < CLASSES; c++)
            features[row][c] = (float)((first + row + 3 * c) % 7 + (c == classes[row] ? 5 : 0));
    }

    podsim_tensor x = {PODSIM_FLOAT32, rows, CLASSES, features, .name = "x"};
    podsim_tensor logits = {PODSIM_FLOAT32, rows, CLASSES, normalized, .name = "logits"};
    podsim_tensor labels = {PODSIM_INT32, rows, 1, classes, .name = "labels"};
    podsim_tensor dy = {PODSIM_FLOAT32, rows, CLASSES, slopes, .name = "dy"};
    float mean[CLASSES] = {0}, variance[CLASSES] = {1, 1, 1, 1}, dgamma[CLASSES];
    const podsim_norm_variables variables = {.moving_mean = mean, .moving_variance = variance};
    const podsim_cross_entropy loss = {"sparse_softmax_cross_entropy_with_logits", &logits, &labels,
                                       .gradient = slopes};
    double mean_loss;
    check(podsim_norm_forward(norm, true, &variables, &x, normalized, &err));
    check(podsim_team_cross_entropy(team, &loss, &mean_loss, &err));
    check(podsim_norm_backward(norm, &x, &dy, dx, dgamma, NULL, &err));

    podsim_team_usage usage = podsim_team_get_usage(team);
    if (rank == 0)
        printf("loss %.6f, dgamma[0] %.4f; %d all-reduces in %.1f us\n", mean_loss, dgamma[0],
               (int)usage.collectives, 1e6 * usage.seconds);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    podsim_pod *pod;
    podsim_assignment *assignment;
    podsim_team *team;
    podsim_norm *norm;
    podsim_norm_options options = podsim_norm_defaults(CLASSES);
    options.group_size = 4;
    check(podsim_global_policy_set("mixed_bfloat16", &err));
    check(podsim_pod_create_slice("v3-8", &pod, &err));
    check(podsim_assignment_create(pod, &(podsim_placement){.replicas = REPLICAS}, &assignment,
                                   &err));
    check(podsim_team_create(MPI_COMM_WORLD, assignment, NULL, &team, &err));
    check(podsim_norm_create(team, &options, &norm, &err));

    step(team, norm);

    podsim_norm_destroy(norm);
    podsim_team_destroy(team);
    podsim_assignment_destroy(assignment);
    podsim_pod_destroy(pod);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
