/* docs/compute.md explains the model, and docs/validation.md sets it beside measured kernels. */
#include <podsim/compute.h>

#include <math.h>

#include <podsim/internal/dtypes.h>
#include <podsim/internal/integer.h>

/* The lanes of a vector register, to which a head is padded in memory. */
static const int64_t LANES = 128;
/* Tuned attention kernels take keys in blocks of this many, and compute whole blocks. */
static const double SPLASH_BLOCK = 2048, FLASH_BLOCK = 1024;
/* Outside its blocks, an attention kernel spends as long on a query as moving its q, k, v and
 * result so many times would take: it lays them out, and keeps a maximum and a sum in every lane.
 */
static const double QUERY_PASSES = 4;

/* A backward kernel's time for a score, in forward ones. Forward there are two products. Backward,
 * splash makes five with less vector work for each, flash seven likewise, and stored scores need
 * four. */
static const double backward_cost[] = {[PODSIM_ATTENTION_SPLASH] = 2.3,
                                       [PODSIM_ATTENTION_FLASH] = 3.3,
                                       [PODSIM_ATTENTION_FLASH_UNMASKED] = 3.3,
                                       [PODSIM_ATTENTION_DOT_PRODUCT] = 2};
/* The same for what passes through HBM: gradients are read and written beside the values. */
static const double BACKWARD_TRAFFIC = 1.5;

static double or_one(double figure) {
    return figure > 0 ? figure : 1;
}

static double padded(int64_t length, int64_t side) {
    return (double)podsim_round_up(length, side);
}

static double peak_flops_per_s(const podsim_chip *chip) {
    return chip->peak_flops / chip->cores;
}

static double hbm_seconds(const podsim_chip *chip, double bytes) {
    return bytes / (chip->hbm_bandwidth / chip->cores * or_one(chip->hbm_efficiency));
}

double podsim_quantization_speedup(const podsim_chip *chip, podsim_quantization quantization) {
    if (quantization == PODSIM_UNQUANTIZED) return 1;
    return quantization == PODSIM_QUANTIZED_INT8 ? chip->int8_speedup : chip->fp8_speedup;
}

/* The MXU multiplies 16-bit numbers. A wider significand is cut into n pieces of bfloat16's 8 bits,
 * and n (n + 1) / 2 of their products reach the bits that are kept. */
int32_t podsim_matmul_passes(podsim_dtype dtype, podsim_matmul_precision precision) {
    int32_t pieces = dtype == PODSIM_FLOAT64 ? 7 : 1;
    if (dtype == PODSIM_FLOAT32 && precision != PODSIM_MATMUL_DEFAULT)
        pieces = precision == PODSIM_MATMUL_HIGH ? 2 : 3;
    return pieces * (pieces + 1) / 2;
}

static double product_count(const podsim_compute *work) {
    return or_one((double)work->batch);
}

static double product_bytes(const podsim_compute *work) {
    double m = (double)work->product[0], n = (double)work->product[1], k = (double)work->product[2];
    double value_bytes = (double)podsim_dtypes[work->dtype].bytes;
    double operand_bytes = work->quantization == PODSIM_UNQUANTIZED ? value_bytes : 1;
    return product_count(work) * ((m + n) * k * operand_bytes + m * n * value_bytes);
}

/* Of the MXU at its peak. A ragged group starts and ends within tiles, which are then computed for
 * both of the groups that share them. */
static double product_flops(const podsim_chip *chip, const podsim_compute *work) {
    int64_t side = chip->mxu_side, m = work->product[0];
    double rows = work->is_ragged ? (double)(m + 2 * side) : padded(m, side);
    return 2 * product_count(work) * rows * padded(work->product[1], side) *
           padded(work->product[2], side);
}

static podsim_compute_time price_arithmetic(const podsim_chip *chip, const podsim_compute *work) {
    double flops_per_s = peak_flops_per_s(chip) * or_one(chip->mxu_efficiency) *
                         (work->is_ragged ? or_one(chip->ragged_efficiency) : 1) *
                         or_one(podsim_quantization_speedup(chip, work->quantization)) /
                         podsim_matmul_passes(work->dtype, work->precision);
    double mxu = (work->flops + product_flops(chip, work)) / flops_per_s;
    double hbm = hbm_seconds(chip, work->bytes > 0 ? work->bytes : product_bytes(work));
    double fill =
        work->product[0] > 0 ? fmin(fmin(mxu, hbm), hbm_seconds(chip, chip->fill_bytes)) : 0;
    return (podsim_compute_time){fmax(mxu, hbm) + fill, hbm > mxu ? hbm + fill : 0};
}

/* The keys that the mask leaves a query, on average. */
static double visible_keys(const podsim_attention *attention) {
    double length = (double)attention->seq_len, window = (double)attention->window;
    return window > 0 && window < length ? window * (1 - window / (2 * length)) : length / 2;
}

/* Those whose scores the kernel computes. Each edge of the mask costs half a block. */
static double computed_keys(const podsim_attention *attention) {
    double length = (double)attention->seq_len;
    if (attention->kernel != PODSIM_ATTENTION_SPLASH && attention->kernel != PODSIM_ATTENTION_FLASH)
        return length;
    double block = attention->kernel == PODSIM_ATTENTION_SPLASH ? SPLASH_BLOCK : FLASH_BLOCK;
    double causal = fmin(length, (length + block) / 2);
    return attention->window > 0 ? fmin(causal, visible_keys(attention) + block) : causal;
}

static podsim_compute_time price_attention(const podsim_chip *chip,
                                           const podsim_attention *attention) {
    int64_t side = chip->mxu_side;
    double scores = attention->queries * computed_keys(attention);
    double width = padded(attention->head_dim, side) + padded(attention->v_head_dim, side);
    double passes = width / (double)side / or_one(chip->attention_efficiency);
    double bytes =
        attention->queries * QUERY_PASSES * 4 *
        (double)(PODSIM_MAX(attention->head_dim, LANES) + PODSIM_MAX(attention->v_head_dim, LANES));
    if (attention->kernel == PODSIM_ATTENTION_DOT_PRODUCT)
        bytes = scores * chip->score_bytes;
    else if (attention->kernel != PODSIM_ATTENTION_SPLASH)
        passes += chip->softmax_passes;

    double mxu = scores * passes * 2 * (double)side / peak_flops_per_s(chip);
    double hbm = hbm_seconds(chip, bytes);
    if (attention->is_backward) {
        mxu *= backward_cost[attention->kernel];
        hbm *= BACKWARD_TRAFFIC;
    }
    return (podsim_compute_time){mxu + hbm, hbm};
}

static podsim_compute_time price(const podsim_chip *chip, const podsim_compute *work) {
    podsim_compute_time time = price_arithmetic(chip, work);
    if (work->attention.queries > 0) {
        podsim_compute_time attention = price_attention(chip, &work->attention);
        time.seconds += attention.seconds;
        time.hbm_seconds += attention.hbm_seconds;
    }
    time.seconds += work->gathered_rows * chip->gather_overhead;
    time.hbm_seconds += work->gathered_rows * chip->gather_overhead;
    if (time.seconds > 0) time.seconds += chip->kernel_overhead;
    time.seconds += work->seconds;
    return time;
}

podsim_compute_time podsim_compute_price(const podsim_chip *chip, const podsim_compute *work) {
    if (work->efficiency <= 0) return price(chip, work);
    const podsim_chip roofline = {.cores = chip->cores,
                                  .peak_flops = chip->peak_flops * work->efficiency,
                                  .hbm_bandwidth = chip->hbm_bandwidth,
                                  .mxu_side = chip->mxu_side,
                                  .int8_speedup = chip->int8_speedup,
                                  .fp8_speedup = chip->fp8_speedup};
    return price(&roofline, work);
}

double podsim_compute_flops(const podsim_compute *work) {
    const podsim_attention *attention = &work->attention;
    double product = 2 * product_count(work);
    for (size_t i = 0; i < PODSIM_COUNT_OF(work->product); i++) product *= (double)work->product[i];
    double scores = attention->queries * visible_keys(attention) * (attention->is_backward ? 2 : 1);
    double score_flops = 2 * ((double)attention->head_dim + attention->v_head_dim);
    return work->is_overhead ? 0 : work->flops + product + scores * score_flops;
}
