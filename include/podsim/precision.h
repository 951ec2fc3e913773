/* Precision policies, as in Keras: the types in which a layer computes and keeps its variables. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <podsim/api.h>
#include <podsim/dtype.h>
#include <podsim/error.h>

PODSIM_BEGIN_DECLS

typedef struct {
    const char *name; /* Lives as long as the program. */
    podsim_dtype compute, variable;
    bool infers;      /* `_infer`: the types mean nothing until podsim_policy_resolve. */
    bool scales_loss; /* Dynamic loss scaling is on by default. */
} podsim_policy;

/* float16, bfloat16, float32, float64, mixed_float16, mixed_bfloat16 or _infer. */
PODSIM_API podsim_status podsim_policy_parse(const char *name, podsim_policy *policy,
                                             podsim_error *err);
/* The policy of a layer whose first input has type `input`. Only `_infer` changes: to the policy
 * named after that type, or after floatx if the type is not floating. */
PODSIM_API podsim_policy podsim_policy_resolve(podsim_policy policy, podsim_dtype input);

/* The process-wide policy; any thread may get or set it. It follows floatx until it is set, and
 * again once it is set to NULL. */
PODSIM_API podsim_policy podsim_global_policy_get(void);
PODSIM_API podsim_status podsim_global_policy_set(const char *name, podsim_error *err);

/* The process-wide default floating type, at first float32. */
PODSIM_API podsim_dtype podsim_floatx_get(void);
PODSIM_API podsim_status podsim_floatx_set(const char *name, podsim_error *err);

/* Dynamic loss scaling: multiply the loss by `scale`, and divide the gradients by it. */
typedef struct {
    double scale;
    int64_t good_steps;   /* In a row, since the scale last changed. */
    int64_t growth_steps; /* This many good steps double the scale. */
} podsim_loss_scale;

/* Keras's defaults: a scale of 2^15 that doubles after 2000 good steps. */
PODSIM_API podsim_loss_scale podsim_loss_scale_initial(void);
/* Call once a step. Gradients that are not finite halve the scale, though never below 1, and the
 * caller skips that step's update. */
PODSIM_API void podsim_loss_scale_update(podsim_loss_scale *state, bool gradients_finite);

PODSIM_END_DECLS
