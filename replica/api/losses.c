#include "kernels/storage.h"
#include "replica/api/op_call.h"
#include "replica/labels.h"
#include "replica/ops/squares.h"

enum { LOGITS, LABELS };

podsim_status podsim_team_l2_loss(podsim_team *team, podsim_tensor *t, podsim_l2_loss *loss,
                                  podsim_error *err) {
    podsim_op_call op_call = {.team = team, .op = "l2_loss", .inputs = {t}};
    podsim_status status = podsim_op_call_open(&op_call, podsim_global_policy_get(), err);
    const void *values = NULL;
    podsim_dtype held = op_call.carrier;
    if (!status && podsim_dtype_is_floating(t->dtype)) {
        values = podsim_op_call_input(&op_call, 0);
    } else if (!status) {
        values = t->data;
        held = t->dtype;
    }
    podsim_squares *squares =
        PODSIM_NEW(&op_call.arena, podsim_squares, team->replicas.hosting.count);
    PODSIM_CHECK(podsim_op_call_agree(&op_call, status, podsim_device_policy_get(), NULL, 0, err));

    for (int32_t hosted = 0; hosted < team->replicas.hosting.count; hosted++)
        podsim_squares_add(&squares[hosted], held,
                           podsim_op_call_rows(&op_call, hosted) * t->columns,
                           podsim_op_call_share(&op_call, hosted, values, t->columns, held));
    podsim_payload payload = podsim_squares_payload(held, team->sums);
    const podsim_plan *plan;
    podsim_squares total;
    PODSIM_CHECK(podsim_team_plan(team, 0, payload, &plan, err));
    PODSIM_CHECK(podsim_squares_finish(&team->replicas, plan, payload, squares,
                                       t->name ? t->name : "t", &total, err));
    podsim_team_charge(team, plan, payload);
    *loss = payload.reduction == PODSIM_REDUCE_SUM
                ? (podsim_l2_loss){total.parts[0], total.parts[1], 0}
                : (podsim_l2_loss){(double)total.integer, 0, total.integer};
done:
    podsim_arena_release(op_call.arena);
    return status;
}

typedef struct {
    podsim_op_call op_call;
    const podsim_loss *loss;
    podsim_loss_args args; /* For all the rows of this rank. */
    int64_t terms;         /* The losses of one row. */
    podsim_output_buffer losses, gradient;
    double *sums; /* [hosted] */
} cross_entropy;

static podsim_status check_shapes(const cross_entropy *call, const podsim_cross_entropy *given,
                                  podsim_error *err) {
    const podsim_op_call *op_call = &call->op_call;
    const podsim_tensor *labels = given->labels;
    int64_t classes = given->logits->columns,
            weights = given->pos_weight ? given->pos_weight_count : 0;
    PODSIM_TRY(podsim_op_call_require_floating(op_call, LOGITS, err));
    if (classes < 1) return PODSIM_REFUSE_INPUT(op_call, LOGITS, err, "has no classes");
    if (call->loss->takes_pos_weight && podsim_pos_weight_check(weights, classes, err))
        return podsim_error_prefix(err, "%s: pos_weight ", op_call->op);
    bool is_sparse = call->loss->labels == PODSIM_LABELS_SPARSE;
    bool suits = is_sparse ? labels->dtype == PODSIM_INT32 || labels->dtype == PODSIM_INT64
                           : !podsim_dtype_is_complex(labels->dtype);
    int64_t columns = is_sparse ? 1 : classes;
    if (suits && labels->columns == columns) return PODSIM_OK;
    return PODSIM_REFUSE_INPUT(op_call, LABELS, err,
                               "has %" PRId64 " columns of %s; expected %" PRId64 " of %s",
                               labels->columns, podsim_dtype_name(labels->dtype), columns,
                               is_sparse ? "int32 or int64" : "a real type");
}

static podsim_status prepare_arguments(cross_entropy *call, const podsim_cross_entropy *given,
                                       podsim_error *err) {
    podsim_op_call *op_call = &call->op_call;
    PODSIM_TRY(podsim_loss_find(given->name ? given->name : "", &call->loss, err));
    if (!given->logits || !given->labels)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: give both logits and labels", op_call->op);
    PODSIM_TRY(podsim_op_call_open(op_call, podsim_global_policy_get(), err));
    PODSIM_TRY(check_shapes(call, given, err));

    int64_t rows = given->logits->rows, classes = given->logits->columns;
    bool is_sparse = call->loss->labels == PODSIM_LABELS_SPARSE;
    call->args = (podsim_loss_args){
        .rows = rows,
        .classes = classes,
        .logits = podsim_op_call_input(op_call, LOGITS),
        .labels = is_sparse ? given->labels->data : podsim_op_call_input(op_call, LABELS),
        .label_dtype = is_sparse ? given->labels->dtype : op_call->carrier,
        .pos_weight_count = given->pos_weight_count,
        .gradient_scale = 1};
    if (call->loss->takes_pos_weight)
        call->args.pos_weight = podsim_op_call_load(
            op_call, PODSIM_FLOAT64, given->pos_weight_count, given->pos_weight, op_call->compute);
    call->terms = call->loss->per_element ? classes : 1;
    call->losses = podsim_op_call_output(op_call, rows * call->terms, given->losses);
    call->gradient = podsim_op_call_output(op_call, rows * classes, given->gradient);
    call->sums = PODSIM_NEW(&op_call->arena, double, op_call->team->replicas.hosting.count);
    return PODSIM_OK;
}

/* Examples are numbered through all replicas. */
static podsim_status check_classes(const cross_entropy *call, podsim_error *err) {
    const podsim_loss_args *args = &call->args;
    int64_t row =
        podsim_labels_first_invalid(args->label_dtype, args->rows, args->classes, args->labels);
    if (row < 0) return PODSIM_OK;
    podsim_label_check((double)podsim_label_at(args->label_dtype, args->labels, row),
                       call->op_call.rows_before + row, args->classes, err);
    podsim_op_call_blame(&call->op_call, LABELS, err);
    return PODSIM_EINPUT;
}

static double compute_share(const cross_entropy *call, int32_t hosted) {
    const podsim_op_call *op_call = &call->op_call;
    podsim_dtype carrier = op_call->carrier;
    podsim_loss_args args = call->args;
    args.rows = podsim_op_call_rows(op_call, hosted);
    args.logits = podsim_op_call_share(op_call, hosted, args.logits, args.classes, carrier);
    args.labels = podsim_op_call_share(op_call, hosted, args.labels,
                                       op_call->inputs[LABELS]->columns, args.label_dtype);
    args.losses = podsim_op_call_share(op_call, hosted, call->losses.values, call->terms, carrier);
    args.gradient =
        podsim_op_call_share(op_call, hosted, call->gradient.values, args.classes, carrier);
    return call->loss->compute(carrier, &args);
}

static podsim_status compute(cross_entropy *call, double *mean, podsim_error *err) {
    podsim_team *team = call->op_call.team;
    if (call->loss->labels == PODSIM_LABELS_SPARSE)
        PODSIM_TRY(podsim_comm_agree(&team->comm, check_classes(call, err), err));
    for (int32_t hosted = 0; hosted < team->replicas.hosting.count; hosted++)
        call->sums[hosted] = compute_share(call, hosted);
    podsim_op_call_store(&call->op_call, call->losses);
    podsim_op_call_store(&call->op_call, call->gradient);

    podsim_payload payload = team->sums;
    const podsim_plan *plan;
    double sum;
    payload.count = 1;
    PODSIM_TRY(podsim_team_plan(team, 0, payload, &plan, err));
    PODSIM_TRY(podsim_replica_set_total(&team->replicas, plan, payload, call->sums, sizeof sum,
                                        &sum, err));
    podsim_team_charge(team, plan, payload);
    *mean = sum / ((double)call->op_call.all_rows * (double)call->terms);
    return PODSIM_OK;
}

podsim_status podsim_team_cross_entropy(podsim_team *team, const podsim_cross_entropy *args,
                                        double *mean, podsim_error *err) {
    cross_entropy call = {
        .op_call = {.team = team, .op = args->name, .inputs = {args->logits, args->labels}}};
    podsim_status status = prepare_arguments(&call, args, err);
    const podsim_term loss = {"the loss", status ? 0 : call.loss - podsim_losses};
    status = podsim_op_call_agree(&call.op_call, status, podsim_device_policy_get(), &loss, 1, err);
    if (!status) status = compute(&call, mean, err);
    podsim_arena_release(call.op_call.arena);
    return status;
}
