/* podsim-bench: times the public float32 kernels on one core, as kernel_peers.py times the peers.
 */
#include <argp.h>
#include <inttypes.h>
#include <math.h>

#include <podsim/internal/arena.h>
#include <podsim/internal/list.h>
#include <podsim/internal/names.h>
#include <podsim/kernels.h>

#include "kernels/random.h"
#include "sim/host/host.h"
#include "sim/text/units.h"

enum { EXIT_BAD_INPUT = 2, LEAST_RUNS = 3 };
static const double budget_seconds = 0.4, epsilon = 1e-3;
static const float pos_weight = 2;

typedef struct {
    int64_t rows, columns;
    const podsim_loss *loss;
    float *x, *soft; /* [rows][columns]; `soft` serves as dense labels, and as batch norm's dy. */
    int32_t *labels;
    float *gamma, *beta, *coefficients;
    podsim_moments *moments;
    double *sums;
    float *value, *gradient; /* Outputs, [rows][columns]. */
} problem;

static void run_memcpy(const problem *p) {
    memcpy(p->value, p->x, (size_t)(p->rows * p->columns) * sizeof *p->x);
}

static void run_l2_loss(const problem *p) {
    p->sums[0] = podsim_sum_squares(PODSIM_FLOAT32, p->rows * p->columns, p->x) / 2;
}

static void run_softmax(const problem *p) {
    podsim_softmax(PODSIM_FLOAT32, p->rows, p->columns, p->x, p->value);
}

static void run_log_softmax(const problem *p) {
    podsim_log_softmax(PODSIM_FLOAT32, p->rows, p->columns, p->x, p->value);
}

static void run_loss(const problem *p) {
    const podsim_loss_args args = {
        .rows = p->rows,
        .classes = p->columns,
        .logits = p->x,
        .labels = p->loss->labels == PODSIM_LABELS_SPARSE ? (void *)p->labels : p->soft,
        .label_dtype = PODSIM_INT32,
        .pos_weight = &pos_weight,
        .pos_weight_count = 1,
        .gradient_scale = 1,
        .losses = p->value,
        .gradient = p->gradient};
    p->sums[0] = p->loss->compute(PODSIM_FLOAT32, &args);
}

static void run_batch_norm(const problem *p) {
    const podsim_dtype f32 = PODSIM_FLOAT32;
    const podsim_batch_norm_params params = {p->columns, epsilon, p->gamma, p->beta};
    podsim_batch_norm_moments(f32, p->rows, p->columns, p->x, p->moments);
    podsim_batch_norm_prepare(f32, &params, p->moments, p->coefficients);
    podsim_batch_norm_normalize(f32, p->rows, p->columns, p->coefficients, p->x, p->value);
    podsim_batch_norm_sums(f32, p->rows, p->columns, p->coefficients, p->x, p->soft, p->sums);
    podsim_batch_norm_backward(f32, p->rows, p->columns, p->coefficients, p->sums, (double)p->rows,
                               p->x, p->soft, p->gradient);
}

enum { DEFAULT_SHAPES = 3 };
static const int32_t logit_shapes[DEFAULT_SHAPES][2] = {{128, 10}, {256, 1000}, {1024, 32000}};
static const int32_t batch_shapes[DEFAULT_SHAPES][2] = {{16, 128}, {6272, 64}, {100352, 256}};

static const struct op {
    const char *name;
    void (*run)(const problem *);
    const int32_t (*shapes)[2]; /* Timed when no case is given; or NULL. */
    const char *loss;
} ops[] = {
    {"l2_loss", run_l2_loss, logit_shapes, NULL},
    {"softmax", run_softmax, logit_shapes, NULL},
    {"log_softmax", run_log_softmax, logit_shapes, NULL},
    {"sigmoid_xent", run_loss, logit_shapes, "sigmoid_cross_entropy_with_logits"},
    {"weighted_xent", run_loss, logit_shapes, "weighted_cross_entropy_with_logits"},
    {"softmax_xent", run_loss, logit_shapes, "softmax_cross_entropy_with_logits"},
    {"sparse_xent", run_loss, logit_shapes, "sparse_softmax_cross_entropy_with_logits"},
    {"batch_norm", run_batch_norm, batch_shapes, NULL},
    {"memcpy", run_memcpy, NULL, NULL},
};

typedef struct {
    const struct op *op;
    int64_t rows, columns;
} bench_case;
typedef PODSIM_LIST(bench_case) case_list;

static void draw_inputs(const problem *p) {
    const int64_t count = p->rows * p->columns;
    podsim_random_normal(PODSIM_FLOAT32, (podsim_random){.stream = 0}, 0, count, 0, 1, p->x);
    podsim_random_uniform(PODSIM_FLOAT32, (podsim_random){.stream = 1}, 0, count, 0,
                          2 / (double)p->columns, p->soft);
    for (int64_t row = 0; row < p->rows; row++)
        p->labels[row] =
            (int32_t)podsim_random_below((podsim_random){.stream = 2}, (uint64_t)row, p->columns);
    for (int64_t column = 0; column < p->columns; column++) p->gamma[column] = 1;
}

static podsim_status problem_create(bench_case c, podsim_arena *arena, problem *p,
                                    podsim_error *err) {
    const int64_t count = c.rows * c.columns;
    *p = (problem){.rows = c.rows,
                   .columns = c.columns,
                   .x = PODSIM_NEW(arena, float, count),
                   .soft = PODSIM_NEW(arena, float, count),
                   .labels = PODSIM_NEW(arena, int32_t, c.rows),
                   .gamma = PODSIM_NEW(arena, float, c.columns),
                   .beta = PODSIM_NEW(arena, float, c.columns),
                   .coefficients =
                       PODSIM_NEW(arena, float, (PODSIM_BATCH_NORM_COEFFICIENTS * c.columns)),
                   .moments = PODSIM_NEW(arena, podsim_moments, c.columns),
                   .sums = PODSIM_NEW(arena, double, 2 * c.columns),
                   .value = PODSIM_NEW(arena, float, count),
                   .gradient = PODSIM_NEW(arena, float, count)};
    if (arena->failed) return PODSIM_OUT_OF_MEMORY(err);
    draw_inputs(p);
    return c.op->loss ? podsim_loss_find(c.op->loss, &p->loss, err) : PODSIM_OK;
}

static double best_seconds(const struct op *op, const problem *p) {
    op->run(p);
    double best = INFINITY, deadline = podsim_host_seconds() + budget_seconds;
    for (int runs = 0; runs < LEAST_RUNS || podsim_host_seconds() < deadline; runs++) {
        double start = podsim_host_seconds();
        op->run(p);
        best = fmin(best, podsim_host_seconds() - start);
    }
    return best;
}

static podsim_status time_case(bench_case c, podsim_error *err) {
    podsim_arena arena = {0};
    problem p;
    podsim_status status = problem_create(c, &arena, &p, err);
    if (!status) {
        printf("{\"peer\": \"podsim\", \"case\": \"%s:%" PRId64 ":%" PRId64
               "\", \"seconds\": %.4g}\n",
               c.op->name, c.rows, c.columns, best_seconds(c.op, &p));
        fflush(stdout);
    }
    podsim_arena_release(arena);
    return status;
}

static podsim_status parse_extent(const char *text, int64_t *extent, podsim_error *err) {
    PODSIM_TRY(podsim_parse_integer(text, PODSIM_UNIT_NONE, extent, err));
    if (*extent < 1 || *extent > INT32_MAX)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s is not from 1 to %d", text, INT32_MAX);
    return PODSIM_OK;
}

static podsim_status parse_case(const char *text, bench_case *c, podsim_error *err) {
    char name[32], rows[32], columns[32];
    int index, used = 0;
    if (sscanf(text, "%31[^:]:%31[^:]:%31[^:]%n", name, rows, columns, &used) != 3 || text[used])
        return PODSIM_FAIL(err, PODSIM_EINPUT, "expected OP:ROWS:COLUMNS, as in softmax:256:1000");
    PODSIM_TRY(
        podsim_names_find(PODSIM_ROW_NAMES(ops, PODSIM_COUNT_OF(ops)), "op", name, &index, err));
    c->op = &ops[index];
    PODSIM_TRY(parse_extent(rows, &c->rows, err));
    return parse_extent(columns, &c->columns, err);
}

static void add_default_cases(case_list *cases) {
    for (const struct op *op = ops; op < ops + PODSIM_COUNT_OF(ops); op++)
        for (int i = 0; op->shapes && i < DEFAULT_SHAPES; i++)
            PODSIM_APPEND(cases, (bench_case){op, op->shapes[i][0], op->shapes[i][1]});
}

static podsim_status add_case(const char *text, case_list *cases, podsim_error *err) {
    bench_case c;
    PODSIM_TRY(parse_case(text, &c, err));
    PODSIM_APPEND(cases, c);
    return PODSIM_OK;
}

static podsim_status force_isa(const char *name, podsim_error *err) {
    podsim_isa isa;
    PODSIM_TRY(podsim_isa_parse(name, &isa, err));
    return podsim_isa_set(isa, err);
}

static error_t take_option(int key, char *value, struct argp_state *state) {
    podsim_error err;
    if (key != 'c' && key != 'i') return ARGP_ERR_UNKNOWN;
    if (key == 'c' ? add_case(value, state->input, &err) : force_isa(value, &err))
        argp_failure(state, EXIT_BAD_INPUT, 0, "error: %s: %s", value, err.message);
    return 0;
}

int main(int argc, char **argv) {
    static const struct argp_option options[] = {
        {"case", 'c', "OP:ROWS:COLUMNS", 0, "Time this case; repeatable", 0},
        {"instruction-set", 'i', "SET", 0, "baseline, avx2 or avx512; by default the widest", 0},
        {0}};
    static const struct argp parser = {
        options, take_option,
        .doc = "Prints a JSON line for each case, with the best seconds a call on one core.\v"
               "OP is l2_loss, softmax or log_softmax (value); sigmoid_xent, weighted_xent, "
               "softmax_xent, sparse_xent or batch_norm (value and gradient); or memcpy. Without "
               "--case, each op runs on three shapes."};
    case_list cases = {0};
    argp_err_exit_status = EXIT_BAD_INPUT;
    argp_parse(&parser, argc, argv, 0, NULL, &cases);
    if (cases.count == 0) add_default_cases(&cases);

    podsim_error err;
    podsim_status status = cases.failed ? PODSIM_OUT_OF_MEMORY(&err) : PODSIM_OK;
    for (int64_t i = 0; i < cases.count && !status; i++) status = time_case(cases.items[i], &err);
    if (status) fprintf(stderr, "podsim-bench: error: %s\n", err.message);
    free(cases.items);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
