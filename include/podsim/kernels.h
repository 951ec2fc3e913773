/* Losses and batch norm on one core's arrays. Nothing here communicates or allocates.
 *
 * Arrays are dense and row-major, and need only their element's alignment. A `void *` holds values
 * of the call's `carrier`: PODSIM_FLOAT32 (float) or PODSIM_FLOAT64 (double). Any count of rows may
 * be 0. Results have the same bits on every instruction set, the payload of a NaN aside. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <podsim/api.h>
#include <podsim/dtype.h>
#include <podsim/error.h>

PODSIM_BEGIN_DECLS

/* ---- Instruction sets ---- */

/* A processor that has one set has all before it, so the minimum over ranks suits them all. */
typedef enum { PODSIM_ISA_BASELINE, PODSIM_ISA_AVX2, PODSIM_ISA_AVX512 } podsim_isa;

PODSIM_API const char *podsim_isa_name(podsim_isa isa);
/* baseline, avx2 or avx512. */
PODSIM_API podsim_status podsim_isa_parse(const char *name, podsim_isa *isa, podsim_error *err);
/* The widest set that this processor has. */
PODSIM_API podsim_isa podsim_isa_best(void);
/* The set that the process uses, at first the widest. */
PODSIM_API podsim_isa podsim_isa_get(void);
/* Refuses a set that the processor lacks. oneDNN keeps the set in use at its first product. */
PODSIM_API podsim_status podsim_isa_set(podsim_isa isa, podsim_error *err);

/* ---- Softmax ---- */

/* Along each row of x[rows][classes]. y may be x. */
PODSIM_API void podsim_softmax(podsim_dtype carrier, int64_t rows, int64_t classes, const void *x,
                               void *y);
PODSIM_API void podsim_log_softmax(podsim_dtype carrier, int64_t rows, int64_t classes,
                                   const void *x, void *y);

/* ---- L2 loss: half of these sums, once the replicas' parts have been added ---- */

/* Stands for an integer sum that has left the range of int64. Later sums keep it. */
#define PODSIM_INT64_OVERFLOW INT64_MIN

PODSIM_API double podsim_sum_squares(podsim_dtype carrier, int64_t count, const void *x);
/* x holds `count` (real, imaginary) pairs, and so does sum. Squares are not conjugated. */
PODSIM_API void podsim_sum_squares_complex(podsim_dtype carrier, int64_t count, const void *x,
                                           double sum[2]);
/* Exact, or PODSIM_INT64_OVERFLOW. x has any integer `dtype`. */
PODSIM_API int64_t podsim_sum_squares_integer(podsim_dtype dtype, int64_t count, const void *x);

/* ---- Cross-entropies ---- */

typedef enum {
    PODSIM_LABELS_DENSE, /* [rows][classes] in the carrier. */
    PODSIM_LABELS_SPARSE /* [rows] class numbers, which must be in range. */
} podsim_label_kind;

typedef struct {
    int64_t rows, classes;
    const void *logits; /* [rows][classes] */
    const void *labels;
    podsim_dtype label_dtype; /* Of sparse labels: PODSIM_INT32 or PODSIM_INT64. */
    const void *pos_weight;   /* [pos_weight_count], for a loss that takes it. */
    int64_t pos_weight_count; /* 1 or `classes`. */
    double gradient_scale;    /* 1 gives the gradient of the sum of the losses. */
    void *losses;             /* Out, or NULL: [rows][classes] if per element, else [rows]. */
    void *gradient;           /* Out, or NULL: [rows][classes]. May be `logits`. */
} podsim_loss_args;

/* Value and gradient in one pass. Returns the sum of the losses. */
typedef double podsim_loss_fn(podsim_dtype carrier, const podsim_loss_args *args);

typedef struct {
    const char *name; /* TensorFlow's, such as "sigmoid_cross_entropy_with_logits". */
    podsim_loss_fn *compute;
    podsim_label_kind labels;
    bool per_element; /* One loss for each logit, rather than for each row. */
    bool takes_pos_weight;
} podsim_loss;

PODSIM_API extern const podsim_loss podsim_losses[];
PODSIM_API extern const size_t podsim_loss_count;
PODSIM_API podsim_status podsim_loss_find(const char *name, const podsim_loss **loss,
                                          podsim_error *err);

/* The first row whose sparse label is outside [0, classes), or -1. */
PODSIM_API int64_t podsim_labels_first_invalid(podsim_dtype label_dtype, int64_t rows,
                                               int64_t classes, const void *labels);
/* Right predictions, out of as many as there are losses. A row is right if its first largest logit
 * is at its label (or first largest label); an element, if logit > 0 agrees with label > 1/2. */
PODSIM_API int64_t podsim_loss_count_correct(const podsim_loss *loss, podsim_dtype carrier,
                                             const podsim_loss_args *args);

/* ---- Batch norm on x[rows][channels], in the pieces that lie between its collectives ----
 *
 * Forward:  moments, (merge over the group), prepare, normalize; update the moving statistics.
 * Backward: sums, (add over the group), backward.
 * Below, u = (x - mean) / sqrt(variance + epsilon). */

/* The variance is m2 / count. With a count of 0 the others are 0. */
typedef struct {
    double count, mean, m2;
} podsim_moments;

/* `coefficients` is an opaque array of this many carrier values for each channel. */
enum { PODSIM_BATCH_NORM_COEFFICIENTS = 5 };

typedef struct {
    int64_t channels;
    double epsilon;
    const void *gamma, *beta; /* [channels]; NULL stands for ones, and for zeros. */
} podsim_batch_norm_params;

PODSIM_API void podsim_batch_norm_moments(podsim_dtype carrier, int64_t rows, int64_t channels,
                                          const void *x, podsim_moments *moments);
/* out[i] describes the values behind a[i] and b[i] together. out may be a or b. */
PODSIM_API void podsim_moments_merge(int64_t count, const podsim_moments *a,
                                     const podsim_moments *b, podsim_moments *out);

/* Fill `coefficients`, for training and for inference. Once serves a whole group. */
PODSIM_API void podsim_batch_norm_prepare(podsim_dtype carrier,
                                          const podsim_batch_norm_params *params,
                                          const podsim_moments *moments, void *coefficients);
PODSIM_API void podsim_batch_norm_prepare_inference(podsim_dtype carrier,
                                                    const podsim_batch_norm_params *params,
                                                    const void *moving_mean,
                                                    const void *moving_variance,
                                                    void *coefficients);

/* y = gamma * u + beta. y may be x. */
PODSIM_API void podsim_batch_norm_normalize(podsim_dtype carrier, int64_t rows, int64_t channels,
                                            const void *coefficients, const void *x, void *y);

/* sums[2][channels]: of dy, then of dy * u. Over all replicas they are dbeta and dgamma. */
PODSIM_API void podsim_batch_norm_sums(podsim_dtype carrier, int64_t rows, int64_t channels,
                                       const void *coefficients, const void *x, const void *dy,
                                       double *sums);
/* `sums` are those of the whole group, which has `group_rows` rows. dx may be x or dy. */
PODSIM_API void podsim_batch_norm_backward(podsim_dtype carrier, int64_t rows, int64_t channels,
                                           const void *coefficients, const double *sums,
                                           double group_rows, const void *x, const void *dy,
                                           void *dx);
PODSIM_API void podsim_batch_norm_backward_inference(podsim_dtype carrier, int64_t rows,
                                                     int64_t channels, const void *coefficients,
                                                     const void *dy, void *dx);

/* Adds one group's statistics to totals[3][channels], which start at zero: its mean, its variance
 * (times n / (n - 1) if `bessel` and n > 1), and 1. A group with no rows adds nothing. */
PODSIM_API void podsim_batch_norm_tally(int64_t channels, const podsim_moments *moments,
                                        bool bessel, double *totals);
/* moving = momentum * moving + (1 - momentum) * the average over the tallied groups, if any. */
PODSIM_API void podsim_batch_norm_update_moving(podsim_dtype carrier, int64_t channels,
                                                const double *totals, double momentum,
                                                void *moving_mean, void *moving_variance);

PODSIM_END_DECLS
