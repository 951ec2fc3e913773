/* What the sigmoid family shares: a loss for each element, built on the logistic function. */
#pragma once

#include "kernels/simd/columns.h"
#include "kernels/simd/elementary.h"
#include "kernels/simd/total.h"

typedef struct {
    vec sigmoid;  /* 1 / (1 + exp(-x)) */
    vec log_term; /* log(1 + exp(-|x|)) */
} logistic;

/* Both from one exponential, which cannot overflow. */
INLINE logistic logistic_of(vec x) {
    vec power = vec_exp_nonpositive(-vec_abs(x));
    return (logistic){vec_select(x < 0, power, vec_splat(1)) / (1 + power), vec_log1p_unit(power)};
}

typedef struct {
    vec loss, slope;
} element_loss;

typedef element_loss element_fn(vec x, vec z, vec pos_weight);

/* Elements [start, start + count), with a weight for each or, if that is NULL, one for all. */
INLINE double over_run(const podsim_loss_args *args, int64_t start, int64_t count,
                       const real *weights, real weight, element_fn *op) {
    total sum = {0};
    FOR_VECTORS (place, lanes, count) {
        const int64_t at = start + place;
        element_loss each = op(vec_load(args->logits, at, lanes), vec_load(args->labels, at, lanes),
                               weights ? vec_load(weights, place, lanes) : vec_splat(weight));
        if (args->losses) vec_store(args->losses, at, lanes, each.loss);
        if (args->gradient)
            vec_store(args->gradient, at, lanes, each.slope * (real)args->gradient_scale);
        total_add(&sum, place, vec_pad(each.loss, lanes));
    }
    return total_value(sum);
}

/* Runs `op` on every element. Returns the sum of the losses. */
INLINE double over_elements(podsim_loss_args args, bool weighted, element_fn *op) {
    const lines all = lines_of(args.rows, args.classes);
    if (!weighted || args.pos_weight_count == 1)
        return over_run(&args, 0, all.count, NULL, weighted ? *(const real *)args.pos_weight : 1,
                        op);
    real room[LINE_CAPACITY];
    const real *weights = lines_repeat(all, args.pos_weight, room);
    double sum = 0;
    for (int64_t start = 0; start < all.count; start += all.length)
        sum += over_run(&args, start, PODSIM_MIN(all.length, all.count - start), weights, 1, op);
    return sum;
}
