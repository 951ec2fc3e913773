/* How long one core takes over a piece of work. Every front end of a step uses this one model,
 * whose figures are the chip's. */
#pragma once

#include <podsim/dtype.h>
#include <podsim/pod.h>

PODSIM_BEGIN_DECLS

/* How the MXU multiplies float32 operands, as in jax.lax.Precision. */
typedef enum {
    PODSIM_MATMUL_DEFAULT, /* Rounded to bfloat16: one pass. */
    PODSIM_MATMUL_HIGH,    /* Two pieces of bfloat16 each: three passes. */
    PODSIM_MATMUL_HIGHEST  /* Exactly: six passes. */
} podsim_matmul_precision;

/* The 8-bit type in which a product is made. A chip that lacks it takes bfloat16's time. */
typedef enum {
    PODSIM_UNQUANTIZED,
    PODSIM_QUANTIZED_INT8,
    PODSIM_QUANTIZED_FP8
} podsim_quantization;

typedef enum {
    PODSIM_ATTENTION_SPLASH,         /* Skips masked blocks; one fused kernel goes backward. */
    PODSIM_ATTENTION_FLASH,          /* Skips masked blocks; two kernels go backward. */
    PODSIM_ATTENTION_FLASH_UNMASKED, /* The same, but computes every block. */
    PODSIM_ATTENTION_DOT_PRODUCT     /* Computes every score, and passes them through HBM. */
} podsim_attention_kernel;

/* Causal attention, forward or backward. */
typedef struct {
    double queries; /* Tokens times heads. */
    int64_t seq_len;
    int64_t window; /* The most keys that a query sees; 0 for no limit. */
    int32_t head_dim, v_head_dim;
    podsim_attention_kernel kernel;
    bool is_backward;
} podsim_attention;

/* What one core does in one kernel. Zero the fields that do not apply. */
typedef struct {
    double flops; /* On the MXU, besides those of the product and the attention. */
    /* Read from and written to HBM. With a product, 0 stands for its operands and its result. */
    double bytes;
    /* m, n and k of a matrix product, before padding to the MXU. A convolution is the product
     * [images x output pixels, output channels, window x input channels], with its own `bytes`. */
    int64_t product[3];
    int64_t batch;  /* So many such products, as of heads or experts; 0 stands for 1. */
    bool is_ragged; /* Their rows are m only on average, as in jax.lax.ragged_dot. */
    podsim_attention attention;
    double gathered_rows; /* Moved one by one to or from computed places, as by a gather. */

    podsim_dtype dtype; /* Of the operands in HBM. */
    podsim_matmul_precision precision;
    podsim_quantization quantization;
    bool is_overhead; /* Its FLOPs take time but are not useful, as those of recomputation. */

    /* 0 for the chip's calibrated figures. Otherwise the work is priced by a plain roofline, with
     * this part of the peak arithmetic rate and all of HBM's. */
    double efficiency;
    double seconds; /* A fixed duration, which is added. */
} podsim_compute;

typedef struct {
    double seconds;
    double hbm_seconds; /* The part of that which the rate of HBM sets. */
} podsim_compute_time;

PODSIM_API podsim_compute_time podsim_compute_price(const podsim_chip *chip,
                                                    const podsim_compute *work);
/* Those that do useful work: padding, masked scores and overhead are left out. */
PODSIM_API double podsim_compute_flops(const podsim_compute *work);

/* The passes through the MXU that a product of such operands takes. */
PODSIM_API int32_t podsim_matmul_passes(podsim_dtype dtype, podsim_matmul_precision precision);
/* The chip's rate in that type over its rate in bfloat16; 0 if it lacks the type. */
PODSIM_API double podsim_quantization_speedup(const podsim_chip *chip,
                                              podsim_quantization quantization);

PODSIM_END_DECLS
