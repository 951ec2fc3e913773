/* Optimizers, with Keras's update rules. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <podsim/dtype.h>
#include <podsim/error.h>

enum { PODSIM_MAX_SLOTS = 2 };

/* One step for `count` values of a variable. Arrays hold the carrier; each new one may be the old
 * one. The rule sees gradient * gradient_scale + weight_decay * value. */
typedef struct {
    double learning_rate, momentum, beta_1, beta_2, epsilon, trust; /* A rule reads its own. */
    int64_t step;                                                   /* 1 for the first update. */
    double gradient_scale, weight_decay;
    /* Of the whole variable and its whole gradient, if the rule uses norms; 0 but for a kernel. */
    double value_norm, gradient_norm;
    podsim_dtype dtype; /* New values are rounded to this type; slots keep the carrier's. */
    int64_t count;
    const void *gradient, *values, *slots[PODSIM_MAX_SLOTS];
    void *new_values, *new_slots[PODSIM_MAX_SLOTS];
} podsim_update;

typedef struct {
    bool finite;        /* Every new value and slot is. */
    double sum_squares; /* The bits of podsim_sum_squares on the new values. */
} podsim_update_result;

typedef podsim_update_result podsim_optimizer_fn(podsim_dtype carrier, const podsim_update *update);

typedef struct {
    const char *name;
    podsim_optimizer_fn *update;
    int slot_count; /* Slots have the shape of their variable, and start at zero. */
    const char *slot_names[PODSIM_MAX_SLOTS];
    bool uses_norms;
} podsim_optimizer;

podsim_status podsim_optimizer_find(const char *name, const podsim_optimizer **optimizer,
                                    podsim_error *err);

/* A new optimizer is a file in simd/optimizers/ and a row here: its name, which is also the
 * kernel's before "_update", the count and names of its slots, and whether it uses norms. */
#define PODSIM_OPTIMIZERS(X)                                                                       \
    X(sgd, 0, {NULL}, false)                                                                       \
    X(momentum, 1, {"velocity"}, false)                                                            \
    X(adam, 2, {"m", "v"}, false)                                                                  \
    X(lars, 1, {"velocity"}, true)

#define PODSIM_DECLARE_OPTIMIZER(name, ...) podsim_optimizer_fn podsim_##name##_update;
PODSIM_OPTIMIZERS(PODSIM_DECLARE_OPTIMIZER)
