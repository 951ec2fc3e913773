/* The pass over a variable that every optimizer shares. */
#pragma once

#include "kernels/optimizer.h"
#include "kernels/simd/round.h"

/* Updates the slots, and returns what to add to the values. */
typedef vec rule_fn(const podsim_update *update, vec gradient, vec slots[PODSIM_MAX_SLOTS]);

INLINE podsim_update_result apply_rule(podsim_update u, int slot_count, rule_fn *rule) {
    const vec decay = vec_splat((real)u.weight_decay);
    vec_bits marks = {0};
    FOR_VECTORS (at, lanes, u.count) {
        vec values = vec_load(u.values, at, lanes), slots[PODSIM_MAX_SLOTS];
        vec gradient = vec_load(u.gradient, at, lanes) * (real)u.gradient_scale;
        for (int i = 0; i < slot_count; i++) slots[i] = vec_load(u.slots[i], at, lanes);
        values = vec_round(values + rule(&u, vec_fma(decay, values, gradient), slots), u.dtype);
        vec_store(u.new_values, at, lanes, values);
        marks |= vec_mark_not_finite(vec_pad(values, lanes));
        for (int i = 0; i < slot_count; i++) {
            vec_store(u.new_slots[i], at, lanes, slots[i]);
            marks |= vec_mark_not_finite(vec_pad(slots[i], lanes));
        }
    }
    return (podsim_update_result){!vec_any_marked(marks),
                                  podsim_sum_squares(CARRIER, u.count, u.new_values)};
}
