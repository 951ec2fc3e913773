/* The C API as a user's MPI program calls it. Every rank makes the whole of each tensor, hands over
 * its own rows, and checks them against plain arithmetic on the whole. */
#include "tests/support/check.h"

#include <math.h>

#include <podsim/mpi.h>

#include "tests/support/random.h"

static podsim_error err;
static int rank, ranks;

static struct {
    podsim_pod *pod;
    podsim_assignment *assignment;
    podsim_team *team;
    podsim_norm *norm;
    int32_t first, count; /* This rank's replicas. */
    int warnings;
} scene;

static void count_warning(void *context, const char *message) {
    assert_non_null(strstr(message, "is on core 0,0,0,0"));
    ++*(int *)context;
}

static podsim_status try_team(int32_t replicas, podsim_team_options options) {
    options.warn = count_warning;
    options.warn_context = &scene.warnings;
    assert_ok(podsim_pod_create_slice("v3-128", &scene.pod, &err));
    assert_ok(podsim_assignment_create(scene.pod, &(podsim_placement){.replicas = replicas},
                                       &scene.assignment, &err));
    return podsim_team_create(MPI_COMM_WORLD, scene.assignment, &options, &scene.team, &err);
}

static void make_team(int32_t replicas, podsim_team_options options) {
    assert_ok(try_team(replicas, options));
    scene.first = podsim_team_first_replica(scene.team);
    scene.count = podsim_team_replica_count(scene.team);
}

static void make_norm(int32_t replicas, int64_t channels, int32_t group_size) {
    podsim_norm_options options = podsim_norm_defaults(channels);
    options.group_size = group_size;
    make_team(replicas, (podsim_team_options){0});
    assert_ok(podsim_norm_create(scene.team, &options, &scene.norm, &err));
}

static int clear_scene(void **state) {
    (void)state;
    podsim_norm_destroy(scene.norm);
    podsim_team_destroy(scene.team);
    podsim_assignment_destroy(scene.assignment);
    podsim_pod_destroy(scene.pod);
    memset(&scene, 0, sizeof scene);
    return podsim_global_policy_set(NULL, &err) || podsim_device_policy_set(NULL, &err);
}

static int64_t rows_before(const int64_t *shares, int32_t replica) {
    int64_t rows = 0;
    for (int32_t r = 0; r < replica; r++) rows += shares ? shares[r] : 1;
    return rows;
}

/* This rank's part of a whole tensor. NULL shares give each replica one row. */
static podsim_tensor own_rows(podsim_dtype dtype, const void *whole, int64_t columns,
                              const int64_t *shares) {
    int64_t begin = rows_before(shares, scene.first);
    return (podsim_tensor){.dtype = dtype,
                           .rows = rows_before(shares, scene.first + scene.count) - begin,
                           .columns = columns,
                           .data = (const char *)whole +
                                   (size_t)(begin * columns) * podsim_dtype_bytes(dtype),
                           .replica_rows = shares ? shares + scene.first : NULL};
}

#define assert_within(got, want, tolerance)                                                        \
    do {                                                                                           \
        if (!(fabs((double)(got) - (want)) <= (tolerance)))                                        \
            stop_test("%s is %.17g, not %.17g", #got, (double)(got), (double)(want));              \
    } while (0)

/* ---- Batch norm ---- */

enum { MOST_ROWS = 16 };

typedef struct {
    double y[MOST_ROWS], dx[MOST_ROWS], dgamma, dbeta, mean_sum, variance_sum, groups;
} one_channel;

/* One device with rows [begin, end), a gamma of 2 and a beta of 3. */
static void normalize_plainly(const double *x, const double *dy, int64_t begin, int64_t end,
                              one_channel *out) {
    double n = (double)(end - begin), mean = 0, variance = 0, dy_sum = 0, dy_u_sum = 0;
    for (int64_t i = begin; i < end; i++) mean += x[i] / n;
    for (int64_t i = begin; i < end; i++) variance += (x[i] - mean) * (x[i] - mean) / n;
    double deviation = sqrt(variance + 0.001);
    for (int64_t i = begin; i < end; i++) {
        dy_sum += dy[i];
        dy_u_sum += dy[i] * (x[i] - mean) / deviation;
    }
    for (int64_t i = begin; i < end; i++) {
        double u = (x[i] - mean) / deviation;
        out->y[i] = 2 * u + 3;
        out->dx[i] = 2 / deviation * (dy[i] - dy_sum / n - u * dy_u_sum / n);
    }
    out->dgamma += dy_u_sum;
    out->dbeta += dy_sum;
    out->mean_sum += mean;
    out->variance_sum += variance;
    out->groups += n > 0;
}

static const struct norm_case {
    const char *name, *policy;
    double tolerance; /* A few roundings of the policy's type, on values below 10. */
    int32_t replicas, group_size;
    int64_t shares[6];
} norm_cases[] = {
    {"one row and three are one batch of four", "float64", 1e-13, 2, 2, {1, 3}},
    {"shares of 4, 0, 4, 0 are one batch of eight", "float64", 1e-13, 4, 4, {4, 0, 4, 0}},
    {"an empty group is left out of the moving statistics", "_infer", 1e-13, 4, 2, {0, 0, 4, 3}},
    {"no rows at all leave the moving statistics alone", "float64", 0, 4, 2, {0}},
    {"three groups of uneven shares", "float64", 1e-13, 6, 2, {2, 3, 1, 4, 3, 3}},
    {"float64 buffers under the float32 policy", "float32", 1e-5, 6, 3, {2, 3, 1, 4, 3, 3}},
};

static void batch_norm_equals_one_device(void **state) {
    const struct norm_case *c = *state;
    double x[MOST_ROWS], dy[MOST_ROWS], y[MOST_ROWS], dx[MOST_ROWS];
    test_random random = test_random_seeded(1);
    for (int i = 0; i < MOST_ROWS; i++) {
        x[i] = i + 1;
        dy[i] = test_random_real(&random, -1, 1);
    }
    one_channel want = {0};
    for (int32_t r = 0; r < c->replicas; r += c->group_size)
        normalize_plainly(x, dy, rows_before(c->shares, r),
                          rows_before(c->shares, r + c->group_size), &want);

    make_norm(c->replicas, 1, c->group_size);
    assert_ok(podsim_global_policy_set(c->policy, &err));
    podsim_tensor own_x = own_rows(PODSIM_FLOAT64, x, 1, c->shares);
    podsim_tensor own_dy = own_rows(PODSIM_FLOAT64, dy, 1, c->shares);
    double gamma = 2, beta = 3, mean = 5, variance = 7, dgamma, dbeta;
    const podsim_norm_variables variables = {&gamma, &beta, &mean, &variance};
    assert_ok(podsim_norm_forward(scene.norm, true, &variables, &own_x, y, &err));
    assert_ok(podsim_norm_backward(scene.norm, &own_x, &own_dy, dx, &dgamma, &dbeta, &err));

    for (int64_t i = 0, begin = rows_before(c->shares, scene.first); i < own_x.rows; i++) {
        assert_within(y[i], want.y[begin + i], c->tolerance);
        assert_within(dx[i], want.dx[begin + i], c->tolerance);
    }
    assert_within(dgamma, want.dgamma, c->tolerance);
    assert_within(dbeta, want.dbeta, c->tolerance);
    bool moves = want.groups > 0;
    assert_within(mean, moves ? 4.95 + 0.01 * want.mean_sum / want.groups : 5, c->tolerance);
    assert_within(variance, moves ? 6.93 + 0.01 * want.variance_sum / want.groups : 7,
                  c->tolerance);
}

static void inference_uses_the_moving_statistics_and_no_link(void **state) {
    (void)state;
    const float x[3][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}}; /* Two pixels a row. */
    float y[3][4], mean[] = {1, 2}, variance[] = {3.999f, 15.999f};
    make_norm(3, 2, 0);
    podsim_tensor own = own_rows(PODSIM_FLOAT32, x, 4, NULL);
    podsim_norm_variables variables = {.moving_mean = mean, .moving_variance = variance};
    assert_ok(podsim_norm_forward(scene.norm, false, &variables, &own, y, &err));
    for (int row = 0; row < scene.count; row++)
        for (int i = 0; i < 4; i++)
            assert_within(y[row][i], (x[scene.first + row][i] - mean[i % 2]) / (i % 2 ? 4 : 2),
                          1e-6);
    assert_true(mean[0] == 1 && podsim_team_get_usage(scene.team).seconds == 0);

    variables = (podsim_norm_variables){0};
    assert_refused(podsim_norm_forward(scene.norm, false, &variables, &own, y, &err),
                   "moving_mean");
    assert_refused(podsim_norm_backward(scene.norm, &own, &own, y, NULL, NULL, &err),
                   "call forward");
}

/* ---- Losses ---- */

static const char sparse[] = "sparse_softmax_cross_entropy_with_logits";

static void the_mean_loss_divides_by_the_examples_present(void **state) {
    (void)state;
    const int64_t shares[] = {3, 3, 2, 2};
    const int32_t classes[10] = {0};
    float logits[10][2], losses[10], gradient[10][2];
    for (int i = 0; i < 10; i++) logits[i][0] = 0, logits[i][1] = (float)log(M_E - 1);
    make_team(4, (podsim_team_options){0});
    podsim_tensor x = own_rows(PODSIM_FLOAT32, logits, 2, shares);
    podsim_tensor labels = own_rows(PODSIM_INT32, classes, 1, shares);
    podsim_cross_entropy args = {sparse, &x, &labels, .losses = losses, .gradient = gradient};
    double mean;
    assert_ok(podsim_team_cross_entropy(scene.team, &args, &mean, &err));
    assert_within(mean, 1, 1e-6);
    for (int i = 0; i < x.rows; i++) {
        assert_within(losses[i], 1, 1e-6);
        assert_within(gradient[i][0], 1 / M_E - 1, 1e-6);
    }
}

static void a_bad_label_on_one_rank_fails_all(void **state) {
    (void)state;
    const float logits[3][2] = {{0}};
    const int64_t classes[] = {1, 2, 0};
    make_team(3, (podsim_team_options){0});
    podsim_tensor x = own_rows(PODSIM_FLOAT32, logits, 2, NULL);
    podsim_tensor labels = own_rows(PODSIM_INT64, classes, 1, NULL);
    podsim_cross_entropy args = {.name = sparse, .logits = &x, .labels = &labels};
    double mean;
    assert_refused(podsim_team_cross_entropy(scene.team, &args, &mean, &err),
                   "label 2 for example 1");
}

static void a_weighted_loss_rounds_to_the_policy(void **state) {
    (void)state;
    const uint16_t logits[2][2] = {{0x3f80, 0}, {0x3f80, 0}}; /* 1 and 0 in bfloat16. */
    const uint8_t hot[2][2] = {{1, 0}, {1, 0}};
    uint16_t gradient[2][2];
    make_team(2, (podsim_team_options){0});
    assert_ok(podsim_global_policy_set("mixed_bfloat16", &err));
    podsim_tensor x = own_rows(PODSIM_BFLOAT16, logits, 2, NULL);
    podsim_tensor labels = own_rows(PODSIM_UINT8, hot, 2, NULL);
    podsim_cross_entropy args = {"weighted_cross_entropy_with_logits",
                                 &x,
                                 &labels,
                                 (double[]){3, 5},
                                 2,
                                 .gradient = gradient};
    double mean;
    assert_ok(podsim_team_cross_entropy(scene.team, &args, &mean, &err));
    assert_within(mean, (3 * log1p(exp(-1)) + log(2)) / 2, 1e-6);
    for (int row = 0; row < x.rows; row++) {
        assert_int_equal(gradient[row][0], 0xbf4f); /* -3 * sigmoid(-1) is 206.5 / 256. */
        assert_int_equal(gradient[row][1], 0x3f00);
    }
    args.pos_weight_count = 3;
    assert_refused(podsim_team_cross_entropy(scene.team, &args, &mean, &err), "pos_weight has 3");
}

static void l2_loss_takes_every_kind_of_number(void **state) {
    (void)state;
    const float pairs[3][2] = {{1, 2}, {3, 4}, {257, 0}};
    const int64_t odd[] = {3000000001, 2, 0}, huge[] = {3000000000, 0, 3000000000};
    podsim_l2_loss loss;
    make_team(3, (podsim_team_options){0});
    assert_ok(podsim_global_policy_set("bfloat16", &err));
    podsim_tensor t = own_rows(PODSIM_FLOAT32, pairs, 2, NULL);
    assert_ok(podsim_team_l2_loss(scene.team, &t, &loss, &err));
    assert_true(loss.real == (30 + 256 * 256) / 2.0);
    t = own_rows(PODSIM_COMPLEX64, pairs, 1, NULL);
    assert_ok(podsim_team_l2_loss(scene.team, &t, &loss, &err));
    assert_true(loss.real == (257 * 257 - 10) / 2.0 && loss.imaginary == 14);
    t = own_rows(PODSIM_INT64, odd, 1, NULL);
    assert_ok(podsim_team_l2_loss(scene.team, &t, &loss, &err));
    assert_int_equal(loss.integer, 4500000003000000002);
    t = own_rows(PODSIM_INT64, huge, 1, NULL);
    assert_refused(podsim_team_l2_loss(scene.team, &t, &loss, &err), "overflows");
}

/* ---- All-reduce ---- */

static void every_replica_gets_the_bits_of_the_plan(void **state) {
    (void)state;
    const float x[3][3] = {{1e8f, 1e8f, 1e8f}, {1, 1, 1}, {-1e8f, -1e8f, -1e8f}};
    float sums[3][3], first[3];
    make_team(3, (podsim_team_options){.algorithm = "ring"});
    podsim_tensor own = own_rows(PODSIM_FLOAT32, x, 3, NULL);
    assert_ok(podsim_team_all_reduce(scene.team, 0, &own, sums, &err));
    if (rank == 0) memcpy(first, sums[0], sizeof first);
    MPI_Bcast(first, 3, MPI_FLOAT, 0, MPI_COMM_WORLD);
    /* Each column starts at another replica, and only one order keeps the 1. */
    assert_true(first[0] + first[1] + first[2] == 1);
    for (int row = 0; row < scene.count; row++) assert_memory_equal(sums[row], first, sizeof first);
}

/* A price is a fixed part for each call, plus a part in proportion to the bytes. */
static void assert_priced_as_rings(podsim_team_usage usage, int32_t group_size, double bytes) {
    const podsim_collective ring = {.op = PODSIM_ALL_REDUCE, .algorithm = "ring"};
    podsim_planner *planner;
    podsim_groups groups;
    const podsim_plan *plan;
    double link_bytes[256] = {0}, calls = (double)usage.collectives;
    int32_t links;
    podsim_pod_links(scene.pod, &links);
    assert_in_range(links, 1, PODSIM_COUNT_OF(link_bytes));
    assert_ok(podsim_planner_create(scene.pod, &planner, &err));
    assert_ok(podsim_groups_over_replicas(scene.assignment, group_size, &groups, &err));
    assert_ok(podsim_planner_plan(planner, &groups, &ring, &plan, &err));
    podsim_plan_add_link_bytes(plan, bytes, link_bytes);
    for (int32_t link = 0; link < links; link++)
        assert_within(usage.link_bytes[link], link_bytes[link], 1e-9);
    assert_within(usage.seconds, calls * podsim_plan_seconds(plan, bytes / calls), 1e-15);
    podsim_groups_release(&groups);
    podsim_planner_destroy(planner);
}

static void sums_in_groups_are_right_and_priced_at_every_size(void **state) {
    (void)state;
    enum { REPLICAS = 6, SIZES = 20 }; /* More sizes than the team keeps executors for. */
    double x[REPLICAS * SIZES], sums[REPLICAS * SIZES], wire_bytes = 0;
    for (int i = 0; i < REPLICAS * SIZES; i++) x[i] = i;
    make_team(REPLICAS, (podsim_team_options){.algorithm = "ring"});
    for (int call = 0; call < 2 * SIZES; call++) {
        int columns = call % SIZES;
        podsim_tensor own = own_rows(PODSIM_FLOAT64, x, columns, NULL);
        assert_ok(podsim_team_all_reduce(scene.team, 3, &own, sums, &err));
        for (int i = 0; i < scene.count * columns; i++) {
            int middle = (scene.first + i / columns) / 3 * 3 + 1;
            assert_true(sums[i] == 3 * x[middle * columns + i % columns]);
        }
        wire_bytes += 8 * columns;
    }
    podsim_team_usage usage = podsim_team_get_usage(scene.team);
    assert_int_equal(usage.collectives, 2 * SIZES);
    assert_priced_as_rings(usage, 3, wire_bytes);
}

/* ---- Device policy ---- */

static const struct device_case {
    const char *name;
    bool copies_floats, copies_int32;
    int warnings;
} device_cases[] = {{"silent", true, true, 0},
                    {"warn", true, true, 2},
                    {"explicit", false, false, 0},
                    {"silent_for_int32", false, true, 0}};

static void the_device_policy_decides(void **state) {
    const struct device_case *c = *state;
    const int32_t zeros[4][2] = {{0}};
    podsim_l2_loss loss;
    make_team(4, (podsim_team_options){0});
    assert_ok(podsim_device_policy_set(c->name, &err));
    int64_t copies = 0;
    for (int is_int = 0; is_int < 2; is_int++) {
        podsim_tensor t = own_rows(is_int ? PODSIM_INT32 : PODSIM_FLOAT32, zeros, 2, NULL);
        t.name = "batch";
        t.on_one_core = true;
        for (int repeat = 0; repeat < 2; repeat++) {
            if (is_int ? c->copies_int32 : c->copies_floats) {
                assert_ok(podsim_team_l2_loss(scene.team, &t, &loss, &err));
                copies += 3;
            } else {
                assert_refused(podsim_team_l2_loss(scene.team, &t, &loss, &err),
                               "l2_loss runs on core 0,0,0,1, but its input 'batch'");
            }
        }
        double before = podsim_team_get_usage(scene.team).seconds;
        assert_ok(podsim_team_copy(scene.team, &t, &err));
        assert_true(podsim_team_get_usage(scene.team).seconds > before);
        assert_ok(podsim_team_l2_loss(scene.team, &t, &loss, &err));
        copies += 3;
    }
    assert_int_equal(podsim_team_get_usage(scene.team).copies.count, copies);
    assert_int_equal(podsim_team_get_usage(scene.team).copies.bytes, 8 * copies);
    assert_int_equal(scene.warnings, c->warnings);
}

/* ---- Mistakes ---- */

static void a_mistake_on_the_last_rank_reaches_all(void **state) {
    (void)state;
    const float x[8][2] = {{0}};
    float sums[8][2];
    make_team(8, (podsim_team_options){0});
    const podsim_tensor good = own_rows(PODSIM_FLOAT32, x, 2, NULL);
    const char *const words[] = {"no data",          "one row for each",
                                 "floating",         "which the pod lacks",
                                 "impossible shape", "disagree about a tensor's columns"};
    podsim_tensor bad[] = {good, good, good, good, good, good};
    bad[0].data = NULL;
    bad[1].rows--;
    bad[2].dtype = PODSIM_INT32;
    bad[3].on_one_core = true, bad[3].core = 128;
    bad[4].columns = INT64_MAX;
    bad[5].columns = 1;
    for (size_t i = 0; i < PODSIM_COUNT_OF(bad) - (ranks == 1); i++) {
        podsim_tensor own = rank == ranks - 1 ? bad[i] : good;
        assert_refused(podsim_team_all_reduce(scene.team, 0, &own, sums, &err), words[i]);
    }
    podsim_tensor own = good;
    assert_refused(podsim_team_all_reduce(scene.team, 0, rank ? &own : NULL, sums, &err), "NULL");
    assert_refused(podsim_team_all_reduce(scene.team, 3, &own, sums, &err), "does not divide");
    assert_ok(podsim_team_all_reduce(scene.team, 0, &own, sums, &err));
}

static void a_misspelt_algorithm_makes_no_team(void **state) {
    (void)state;
    assert_refused(try_team(2, (podsim_team_options){.algorithm = rank ? "ring" : "rign"}), "rign");
    assert_null(scene.team);
}

/* Sees the library's sends, through MPI's profiling interface. */
static int sends, sends_that_could_fail_unseen;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    sends++;
    sends_that_could_fail_unseen += handler != MPI_ERRORS_ARE_FATAL;
    MPI_Errhandler_free(&handler);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

static void a_failed_send_is_fatal_even_if_the_caller_has_errors_returned(void **state) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    sends = 0;
    every_replica_gets_the_bits_of_the_plan(state);
    assert_true(sends > 0 || ranks == 1 || scene.count == 0);
    assert_int_equal(sends_that_could_fail_unseen, 0);
    assert_int_not_equal(MPI_Send(NULL, 0, MPI_BYTE, ranks, 0, MPI_COMM_WORLD), MPI_SUCCESS);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

#define scene_test(function) cmocka_unit_test_teardown(function, clear_scene)

int main(int argc, char **argv) {
    enum { NORMS = PODSIM_COUNT_OF(norm_cases), POLICIES = PODSIM_COUNT_OF(device_cases) };
    struct CMUnitTest tests[] = {
        [NORMS + POLICIES] = scene_test(inference_uses_the_moving_statistics_and_no_link),
        scene_test(the_mean_loss_divides_by_the_examples_present),
        scene_test(a_bad_label_on_one_rank_fails_all),
        scene_test(a_weighted_loss_rounds_to_the_policy),
        scene_test(l2_loss_takes_every_kind_of_number),
        scene_test(every_replica_gets_the_bits_of_the_plan),
        scene_test(sums_in_groups_are_right_and_priced_at_every_size),
        scene_test(a_mistake_on_the_last_rank_reaches_all),
        scene_test(a_failed_send_is_fatal_even_if_the_caller_has_errors_returned),
        scene_test(a_misspelt_algorithm_makes_no_team)};
    table_cases(tests, norm_cases, batch_norm_equals_one_device);
    table_cases(tests + NORMS, device_cases, the_device_policy_decides);
    for (int i = 0; i < NORMS + POLICIES; i++) tests[i].teardown_func = clear_scene;

    setenv("CMOCKA_TEST_ABORT", "1",
           1); /* A rank that went on alone would leave the rest waiting. */
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failed;
}
