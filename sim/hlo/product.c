#include "sim/hlo/product.h"

#include <math.h>

#include <podsim/internal/integer.h>

#include "sim/hlo/patterns.h"
#include "sim/hlo/read/scan.h"
#include "topology/factors.h"

enum { MOST_SPATIAL_DIMS = 10, MOST_SIDE = INT32_MAX };

typedef struct {
    const podsim_hlo_module *module;
    const podsim_hlo_instruction *instruction;
    const podsim_hlo_array *left, *right, *result;
    podsim_error *err;
} operation;

static podsim_hlo_scanner scan_attribute(const operation *op, podsim_hlo_key key) {
    return (podsim_hlo_scanner){op->module, podsim_hlo_get(op->module, op->instruction, key).at,
                                op->err};
}

/* The dimensions of an array that an attribute lists. */
typedef struct {
    double size; /* Their product. */
    bool has_first;
} listed_dims;

static podsim_status scan_dims(const operation *op, const podsim_hlo_array *array,
                               podsim_hlo_key key, listed_dims *out) {
    podsim_hlo_scanner s = scan_attribute(op, key);
    int64_t listed[PODSIM_HLO_MAX_RANK];
    int count = 0;
    if (s.at) PODSIM_TRY(podsim_hlo_scan_integers(&s, "{}", array->rank - 1, listed, &count));
    for (*out = (listed_dims){.size = 1}; count--;) {
        out->size *= (double)podsim_hlo_dim(op->module, array, listed[count]);
        out->has_first |= listed[count] == 0;
    }
    if (out->size <= array->elements) return PODSIM_OK;
    return PODSIM_HLO_REFUSE(op->module, s.at, op->err, "a dimension is listed twice");
}

/* Takes the zeros out of a ragged dot that was made dense. The groups divide its rows, or, in the
 * gradient of the weights, what it sums over. */
static void restore_ragged(const operation *op, listed_dims batch, listed_dims summed,
                           podsim_hlo_product *out) {
    if (!podsim_hlo_ragged_rows(op->module, podsim_hlo_operand(op->module, op->instruction, 0)))
        return;
    double groups = (double)podsim_hlo_dim(op->module, op->left, 0);
    if (summed.has_first) {
        out->batch *= groups;
        out->m /= groups;
    } else if (!batch.has_first) {
        return;
    }
    out->k /= groups;
    out->flops /= groups;
    out->is_ragged = groups > 1;
}

static podsim_status find_dot(const operation *op, podsim_hlo_product *out) {
    listed_dims batch, summed, groups;
    PODSIM_TRY(scan_dims(op, op->left, PODSIM_HLO_lhs_batch_dims, &batch));
    PODSIM_TRY(scan_dims(op, op->left, PODSIM_HLO_lhs_contracting_dims, &summed));
    PODSIM_TRY(scan_dims(op, op->right, PODSIM_HLO_rhs_group_dims, &groups));
    double rows = op->left->elements / summed.size;
    out->is_ragged = groups.size > 1;
    out->batch = batch.size * groups.size;
    out->m = rows / out->batch;
    out->k = summed.size;
    out->n = podsim_hlo_is_ragged(op->instruction) ? op->right->elements / (out->batch * out->k)
                                                   : op->result->elements / rows;
    out->flops = 2 * op->left->elements * out->n;
    restore_ragged(op, batch, summed, out);
    return PODSIM_OK;
}

/* One spatial dimension of a convolution. */
typedef struct {
    int64_t inputs, window, outputs;
    int64_t stride, low_padding, input_dilation, window_dilation;
} spatial_dim;

static int64_t modulo(int64_t a, int64_t b) {
    return (a % b + b) % b;
}

/* The pairs of an output and a window position that meet a real input. For one window position,
 * those outputs are a range, thinned to every `period`th by the input's dilation. */
static double count_taps(spatial_dim d) {
    int64_t factor, divisor = podsim_extended_gcd(d.stride, d.input_dilation, &factor);
    int64_t period = PODSIM_MAX(d.input_dilation / divisor, 1),
            last_input = (d.inputs - 1) * d.input_dilation;
    double taps = 0;
    for (int64_t position = 0; position < d.window; position++) {
        int64_t lead =
            d.low_padding - position * d.window_dilation; /* Output o meets o*stride - lead. */
        if (lead % divisor || last_input + lead < 0) continue;
        int64_t first = lead > 0 ? podsim_ceil_div(lead, d.stride) : 0;
        int64_t last = PODSIM_MIN((last_input + lead) / d.stride, d.outputs - 1);
        first += modulo(modulo(lead / divisor, period) * factor - first, period);
        int64_t count = first <= last ? (last - first) / period + 1 : 0;
        taps += (double)count;
    }
    return taps;
}

/* A window's field, such as stride=2x2 or pad=0_1x0_1, which fills one member of each dimension. */
static podsim_status scan_window_field(const operation *op, const char *key, size_t offset,
                                       spatial_dim *dims, int count) {
    podsim_hlo_text window = podsim_hlo_get(op->module, op->instruction, PODSIM_HLO_window);
    podsim_hlo_scanner s = {op->module, podsim_hlo_field(window, key).at, op->err};
    bool is_padding = offset == offsetof(spatial_dim, low_padding);
    for (int i = 0; i < count; i++) {
        int64_t *value = (int64_t *)((char *)&dims[i] + offset), high_padding;
        *value = !is_padding;
        if (!s.at) continue;
        if (i > 0) PODSIM_TRY(podsim_hlo_expect(&s, 'x'));
        PODSIM_TRY(podsim_hlo_scan_integer(&s, is_padding ? -MOST_SIDE : 1, MOST_SIDE, value));
        if (is_padding && podsim_hlo_accept(&s, '_'))
            PODSIM_TRY(podsim_hlo_scan_integer(&s, -MOST_SIDE, MOST_SIDE, &high_padding));
    }
    return PODSIM_OK;
}

/* The sizes of an array's dimensions, by their labels: its two letters, then its digits. */
static podsim_status scan_labels(const operation *op, podsim_hlo_scanner *s, const char *letters,
                                 const podsim_hlo_array *array, int64_t *sizes) {
    int spatial = op->left->rank - 2;
    bool fits =
        s->at && array->rank == op->left->rank && spatial >= 0 && spatial <= MOST_SPATIAL_DIMS;
    for (int i = 0; fits && i < array->rank; i++, s->at++) {
        char label = *s->at;
        int place = label == letters[0]   ? 0
                    : label == letters[1] ? 1
                    : label >= '0'        ? label - '0' + 2
                                          : -1;
        fits = place >= 0 && place < array->rank && !sizes[place] &&
               podsim_hlo_dim(op->module, array, i) <= MOST_SIDE;
        if (fits) sizes[place] = podsim_hlo_dim(op->module, array, i);
    }
    if (!fits)
        return PODSIM_HLO_REFUSE(op->module, op->instruction->name.at, op->err,
                                 "dim_labels must name each dimension of the convolution once, as "
                                 "in b01f_01io->b01f, and none may be longer than %d",
                                 MOST_SIDE);
    s->at += strspn(s->at, "_->");
    return PODSIM_OK;
}

/* TPUs write every product as a convolution, and dress its further dimensions up as space. */
static void add_spatial_dim(podsim_hlo_product *out, spatial_dim d) {
    double taps = count_taps(d), outputs = (double)d.outputs;
    out->flops *= taps;
    if (d.inputs == 1) {
        out->n *= taps;
    } else if (d.window == d.outputs && taps == outputs) {
        out->batch *= taps;
    } else {
        out->m *= fmin(taps, outputs);
        out->k *= fmax(taps / outputs, 1);
    }
}

static podsim_status find_convolution(const operation *op, int64_t *side_budget,
                                      podsim_hlo_product *out) {
    int64_t input[2 + MOST_SPATIAL_DIMS] = {0}, kernel[2 + MOST_SPATIAL_DIMS] = {0},
                      result[2 + MOST_SPATIAL_DIMS] = {0};
    podsim_hlo_scanner labels = scan_attribute(op, PODSIM_HLO_dim_labels);
    PODSIM_TRY(scan_labels(op, &labels, "bf", op->left, input));
    PODSIM_TRY(scan_labels(op, &labels, "io", op->right, kernel));
    PODSIM_TRY(scan_labels(op, &labels, "bf", op->result, result));
    spatial_dim dims[MOST_SPATIAL_DIMS];
    int count = op->left->rank - 2;
    PODSIM_TRY(scan_window_field(op, "stride", offsetof(spatial_dim, stride), dims, count));
    PODSIM_TRY(scan_window_field(op, "pad", offsetof(spatial_dim, low_padding), dims, count));
    PODSIM_TRY(
        scan_window_field(op, "lhs_dilate", offsetof(spatial_dim, input_dilation), dims, count));
    PODSIM_TRY(
        scan_window_field(op, "rhs_dilate", offsetof(spatial_dim, window_dilation), dims, count));

    out->batch = 1;
    out->m = (double)result[0];
    out->n = (double)result[1];
    out->k = (double)kernel[0];
    out->flops = 2 * out->m * out->n * out->k;
    for (int i = 0; i < count; i++) {
        dims[i].inputs = input[2 + i];
        dims[i].window = kernel[2 + i];
        dims[i].outputs = result[2 + i];
        if ((*side_budget -= dims[i].window) < 0)
            return PODSIM_HLO_REFUSE(op->module, op->instruction->name.at, op->err,
                                     "the windows of the convolutions are longer in all than "
                                     "podsim's limit");
        add_spatial_dim(out, dims[i]);
    }
    return PODSIM_OK;
}

static void find_types(const operation *op, podsim_hlo_product *out) {
    int32_t left_parts = 1 + op->left->is_complex, right_parts = 1 + op->right->is_complex;
    int32_t left_bits = op->left->bits / left_parts, right_bits = op->right->bits / right_parts;
    out->bits = PODSIM_MAX(left_bits, right_bits);
    out->is_floating = (left_bits > right_bits ? op->left : op->right)->is_floating;
    out->real_products = left_parts * right_parts;
}

podsim_status podsim_hlo_product_find(const podsim_hlo_module *module,
                                      const podsim_hlo_instruction *instruction,
                                      int64_t *side_budget, podsim_hlo_product *out,
                                      podsim_error *err) {
    const podsim_hlo_instruction *left = podsim_hlo_operand(module, instruction, 0),
                                 *right = podsim_hlo_operand(module, instruction, 1);
    *out = (podsim_hlo_product){0};
    if (left->shape.array_count != 1 || right->shape.array_count != 1 ||
        instruction->shape.array_count != 1)
        return PODSIM_HLO_REFUSE(module, instruction->name.at, err,
                                 "a %.*s takes and gives arrays, not tuples",
                                 PODSIM_HLO_SHOW(instruction->word));
    const operation op = {module,
                          instruction,
                          podsim_hlo_arrays(module, left),
                          podsim_hlo_arrays(module, right),
                          podsim_hlo_arrays(module, instruction),
                          err};
    find_types(&op, out);
    if (op.left->elements == 0 || op.right->elements == 0 || op.result->elements == 0)
        return PODSIM_OK;
    return instruction->opcode.kind == PODSIM_HLO_DOT ? find_dot(&op, out)
                                                      : find_convolution(&op, side_budget, out);
}
