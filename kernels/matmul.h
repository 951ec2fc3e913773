/* Matrix products on one thread, accumulated in the carrier. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <podsim/dtype.h>

/* c[rows][columns] = a[rows][depth] times b[depth][columns]. Any extent may be 0. */
typedef struct {
    int64_t rows, columns, depth;
    const void *a, *b;
    void *c;           /* Overlaps neither. */
    bool a_transposed; /* a is stored as [depth][rows]. */
    bool b_transposed; /* b is stored as [columns][depth]. */
    bool accumulate;   /* Add to what c holds. */
} podsim_product;

enum { PODSIM_LEAST_ONEDNN_EXTENT = 128 };

/* A float32 product with no extent below that goes through oneDNN, and its bits depend on its shape
 * and on the instruction set. */
void podsim_matmul(podsim_dtype carrier, const podsim_product *product);
/* The same without oneDNN, and so with the same bits on every instruction set. */
void podsim_matmul_direct(podsim_dtype carrier, const podsim_product *product);

/* A dense layer's weight gradient g[inputs][outputs] = transpose(x) times dy, not yet computed. */
typedef struct {
    int64_t rows, inputs, outputs;
    const void *x;      /* [rows][inputs] */
    const void *dy;     /* [rows][outputs] */
    podsim_dtype dtype; /* Each element of g is rounded to this floating type. */
} podsim_weight_gradient;

/* out[i - begin] = addend[i - begin] + g[i] for the flat elements begin <= i < end, so that
 * replicas' gradients can be summed in cache. `addend` may be NULL, or `out`. An element is a chain
 * of fused multiply-adds over the rows in order, so its bits depend neither on the range nor on the
 * instruction set. Ranges of whole rows of g are the fastest. */
void podsim_weight_gradient_range(podsim_dtype carrier, const podsim_weight_gradient *gradient,
                                  int64_t begin, int64_t end, const void *addend, void *out);
