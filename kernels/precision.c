#include <podsim/precision.h>

#include <float.h>
#include <stdatomic.h>

#include "kernels/names.h"

/* The policy named after a floating type sits at that type's index. */
static const podsim_policy policies[] = {
    [PODSIM_FLOAT16] = {"float16", PODSIM_FLOAT16, PODSIM_FLOAT16, false, false},
    [PODSIM_BFLOAT16] = {"bfloat16", PODSIM_BFLOAT16, PODSIM_BFLOAT16, false, false},
    [PODSIM_FLOAT32] = {"float32", PODSIM_FLOAT32, PODSIM_FLOAT32, false, false},
    [PODSIM_FLOAT64] = {"float64", PODSIM_FLOAT64, PODSIM_FLOAT64, false, false},
    {"mixed_float16", PODSIM_FLOAT16, PODSIM_FLOAT32, .scales_loss = true},
    {"mixed_bfloat16", PODSIM_BFLOAT16, PODSIM_FLOAT32, false, false},
    {"_infer", PODSIM_FLOAT32, PODSIM_FLOAT32, .infers = true},
};

enum { FOLLOWS_FLOATX = -1 };
static atomic_int global_policy = FOLLOWS_FLOATX;
static _Atomic podsim_dtype floatx = PODSIM_FLOAT32;

podsim_names podsim_policy_names(void) {
    return PODSIM_ROW_NAMES(policies, PODSIM_COUNT_OF(policies));
}

static podsim_status find_policy(const char *name, int *index, podsim_error *err) {
    return podsim_names_find(podsim_policy_names(), "precision policy", name, index, err);
}

podsim_status podsim_policy_parse(const char *name, podsim_policy *policy, podsim_error *err) {
    int index;
    PODSIM_TRY(find_policy(name, &index, err));
    *policy = policies[index];
    return PODSIM_OK;
}

podsim_policy podsim_policy_resolve(podsim_policy policy, podsim_dtype input) {
    if (!policy.infers) return policy;
    return policies[podsim_dtype_is_floating(input) ? input : podsim_floatx_get()];
}

podsim_policy podsim_global_policy_get(void) {
    int index = global_policy;
    return policies[index == FOLLOWS_FLOATX ? (int)podsim_floatx_get() : index];
}

podsim_status podsim_global_policy_set(const char *name, podsim_error *err) {
    int index = FOLLOWS_FLOATX;
    if (name) PODSIM_TRY(find_policy(name, &index, err));
    global_policy = index;
    return PODSIM_OK;
}

podsim_dtype podsim_floatx_get(void) {
    return floatx;
}

podsim_status podsim_floatx_set(const char *name, podsim_error *err) {
    podsim_dtype dtype;
    PODSIM_TRY(podsim_dtype_parse_floating(name, &dtype, err));
    floatx = dtype;
    return PODSIM_OK;
}

podsim_loss_scale podsim_loss_scale_initial(void) {
    return (podsim_loss_scale){.scale = 0x1p15, .growth_steps = 2000};
}

void podsim_loss_scale_update(podsim_loss_scale *state, bool gradients_finite) {
    if (!gradients_finite) {
        state->scale = PODSIM_MAX(state->scale / 2, 1);
        state->good_steps = 0;
    } else if (++state->good_steps >= state->growth_steps) {
        if (state->scale * 2 <= FLT_MAX) state->scale *= 2;
        state->good_steps = 0;
    }
}
