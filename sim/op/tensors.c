#include "sim/op/tensors.h"

#include "kernels/array.h"
#include "kernels/storage.h"
#include "sim/op/work.h"
#include "sim/text/json.h"
#include "sim/text/terminal.h"

void podsim_op_blame(const podsim_op *op, const char *tensor, podsim_error *err) {
    podsim_error_prefix(err, "%s: '%s' ", podsim_h5_path_of(op->file, tensor), tensor);
}

podsim_status podsim_op_describe(podsim_op *op, const char *name, podsim_h5_info *info,
                                 podsim_error *err) {
    PODSIM_TRY(podsim_h5_describe(op->file, name, info, err));
    return info->is_text ? PODSIM_REFUSE_TENSOR(op, name, err, "holds text; expected numbers")
                         : PODSIM_OK;
}

static podsim_op_tensor make_tensor(podsim_op *op, const char *name, const podsim_h5_shape *shape,
                                    podsim_dtype dtype, int64_t piece_rows, int64_t rows_on_core) {
    podsim_op_tensor tensor = {.name = name,
                               .shape = *shape,
                               .row_count = podsim_h5_shape_row_count(shape),
                               .dtype = dtype,
                               .held = podsim_dtype_carrier(dtype)};
    tensor.values = podsim_arena_alloc(&op->arena, piece_rows * tensor.row_count,
                                       podsim_dtype_bytes(tensor.held));
    podsim_workload_hold(&op->workload, PODSIM_HOLDS_ACTIVATIONS,
                         (double)rows_on_core * (double)tensor.row_count *
                             (double)podsim_dtype_bytes(dtype));
    return tensor;
}

podsim_status podsim_op_input(podsim_op *op, const char *name, const podsim_h5_shape *shape,
                              podsim_dtype dtype, podsim_op_tensor *input, podsim_error *err) {
    podsim_h5_info info;
    PODSIM_TRY(podsim_op_describe(op, name, &info, err));
    if (!podsim_h5_shape_equal(&info.shape, shape))
        return PODSIM_REFUSE_TENSOR(
            op, name, err, "has shape %s; with '%s' of shape %s, expected %s",
            podsim_h5_shape_format(&info.shape).text, op->kind->first_input,
            podsim_h5_shape_format(&op->first.shape).text, podsim_h5_shape_format(shape).text);
    if (podsim_dtype_is_complex(info.dtype) && !podsim_dtype_is_complex(dtype))
        return PODSIM_REFUSE_TENSOR(op, name, err, "holds complex numbers; %s takes real ones",
                                    op->name);
    *input = make_tensor(op, name, shape, dtype, op->piece_rows, podsim_op_most_rows(op));
    return podsim_op_add_copies(op, input, err);
}

static void count_output(podsim_op *op, const podsim_h5_shape *shape, podsim_dtype dtype) {
    op->output_bytes += (double)podsim_h5_shape_count(shape) * (double)podsim_dtype_bytes(dtype);
}

podsim_op_tensor podsim_op_output(podsim_op *op, const char *name, const podsim_h5_shape *shape,
                                  podsim_dtype dtype) {
    count_output(op, shape, dtype);
    return make_tensor(op, name, shape, dtype, op->piece_rows, podsim_op_most_rows(op));
}

podsim_op_tensor podsim_op_group_output(podsim_op *op, const char *name,
                                        const podsim_h5_shape *shape, podsim_dtype dtype) {
    count_output(op, shape, dtype);
    return make_tensor(op, name, shape, dtype, 1, 1);
}

static podsim_op_piece piece_of(const podsim_op *op, int32_t replica, podsim_range rows) {
    int32_t hosted = podsim_hosting_find(&op->replicas.hosting, replica);
    return (podsim_op_piece){replica, rows, podsim_range_length(rows), hosted >= 0, hosted};
}

bool podsim_op_next_piece(const podsim_op *op, podsim_op_piece *piece) {
    const podsim_hosting *hosting = &op->replicas.hosting;
    int32_t end = op->writer ? hosting->replicas : hosting->first + hosting->count;
    for (int32_t replica = PODSIM_MAX(piece->replica, hosting->first); replica < end; replica++) {
        podsim_range rows = podsim_op_share(op, replica);
        rows.begin = PODSIM_MAX(rows.begin, piece->rows.end);
        if (rows.begin == rows.end) continue;
        /* Rows that hold no values may be any number, and need no room. */
        if (podsim_h5_shape_count(&op->first.shape) > 0)
            rows.end = PODSIM_MIN(rows.end, rows.begin + op->piece_rows);
        *piece = piece_of(op, replica, rows);
        return true;
    }
    return false;
}

podsim_op_piece podsim_op_group_piece(const podsim_op *op, int32_t group, int32_t group_size) {
    return piece_of(op, group * group_size, (podsim_range){group, group + 1});
}

static void round_values(const podsim_op_tensor *tensor, int64_t rows, void *values) {
    if (tensor->dtype != tensor->held)
        podsim_array_round(tensor->held, tensor->dtype, rows * tensor->row_count, values, values);
}

void podsim_op_read(podsim_op *op, const podsim_op_tensor *input, podsim_range rows, void *values) {
    if (op->failure.status) return;
    podsim_h5_read_rows(op->file, input->name, rows, input->held, values, &op->failure);
    round_values(input, podsim_range_length(rows), values);
}

typedef struct {
    char text[64];
} dataset_path;

static dataset_path path_of(const char *name) {
    dataset_path path;
    snprintf(path.text, sizeof path.text, "/%s", name);
    return path;
}

static void list_output(podsim_op *op, const char *name, podsim_dtype dtype,
                        const podsim_h5_shape *shape) {
    json_t *dims = json_array();
    for (int axis = 0; axis < shape->rank; axis++)
        json_array_append_new(dims, json_integer(shape->dims[axis]));
    json_object_set_new(op->outputs, name,
                        json_pack("{ss so}", "dtype", podsim_dtype_name(dtype), "shape", dims));
}

/* Rank 0's. In float16 an overflow on the way also shows as NaN, which elsewhere has other causes,
 * such as a group without rows. */
static bool has_overflowed(const podsim_op *op, podsim_dtype held, int64_t count,
                           const void *values) {
    if (!podsim_dtype_is_floating(held) || podsim_array_is_finite(held, count, values))
        return false;
    if (op->policy.compute == PODSIM_FLOAT16 || op->sums.wire_type == PODSIM_FLOAT16) return true;
    for (int64_t i = 0; i < count; i++)
        if (isinf(podsim_value_at(held, values, i))) return true;
    return false;
}

static void warn_of_overflow(podsim_op *op, const char *name, podsim_dtype held, int64_t count,
                             const void *values) {
    if (op->has_overflowed || !has_overflowed(op, held, count, values)) return;
    op->has_overflowed = true;
    bool is_narrowed =
        op->policy.compute != PODSIM_FLOAT16 &&
        (op->sums.wire_type == PODSIM_FLOAT16 || op->sums.sum_type == PODSIM_FLOAT16);
    podsim_warn(
        "'%s' is not finite: unless an input was not, it overflows under the %s policy%s; use "
        "a wider type, or scale the inputs down",
        name, op->policy.name, is_narrowed ? " with float16 collectives" : "");
}

void podsim_op_declare(podsim_op *op, const podsim_op_tensor *output, const char *description) {
    if (!op->writer) return;
    podsim_h5_declare(op->writer, path_of(output->name).text, output->dtype, output->shape, NULL,
                      description);
    list_output(op, output->name, output->dtype, &output->shape);
}

void podsim_op_deliver(podsim_op *op, const podsim_op_piece *piece,
                       const podsim_op_tensor *output) {
    int64_t bytes = piece->count * output->row_count * (int64_t)podsim_dtype_bytes(output->held);
    if (piece->is_hosted) round_values(output, piece->count, output->values);
    podsim_hosting_bring_to_root(&op->replicas.hosting, piece->replica, output->values, bytes,
                                 output->values);
    if (!op->writer) return;
    warn_of_overflow(op, output->name, output->held, piece->count * output->row_count,
                     output->values);
    podsim_h5_write_rows(op->writer, path_of(output->name).text, piece->rows, output->held,
                         output->values);
}

void podsim_op_write(podsim_op *op, const char *name, podsim_dtype dtype, podsim_h5_shape shape,
                     const void *values, const char *description) {
    if (!op->writer) return;
    podsim_h5_write(op->writer, path_of(name).text, dtype, shape, values, NULL, description);
    list_output(op, name, dtype, &shape);
    warn_of_overflow(op, name, dtype, podsim_h5_shape_count(&shape), values);
}

void podsim_op_write_scalar(podsim_op *op, const char *name, podsim_dtype dtype, double value,
                            const char *description) {
    if (!op->writer) return;
    podsim_array_round(PODSIM_FLOAT64, dtype, 1, &value, &value);
    podsim_h5_write_as(op->writer, path_of(name).text, PODSIM_FLOAT64, dtype, PODSIM_H5_SCALAR,
                       &value, NULL, description);
    list_output(op, name, dtype, &PODSIM_H5_SCALAR);
    podsim_op_show(op, name, podsim_json_number(value));
    warn_of_overflow(op, name, PODSIM_FLOAT64, 1, &value);
}

void podsim_op_show(podsim_op *op, const char *name, json_t *value) {
    json_object_set_new(json_object_get(op->outputs, name), "value", value);
}
