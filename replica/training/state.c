#include "replica/training/state.h"

#include "kernels/array.h"

static size_t share_bytes(const podsim_model *model) {
    int64_t bytes = model->value_count * (int64_t)podsim_dtype_bytes(model->frame.carrier);
    return (size_t)podsim_round_up(bytes, PODSIM_CACHE_LINE_BYTES);
}

podsim_shares podsim_shares_allocate(const podsim_model *model, podsim_arena *arena) {
    return (podsim_shares){
        model, podsim_arena_alloc(arena, model->frame.cores_per_replica, share_bytes(model))};
}

static int64_t all_bytes(podsim_shares shares) {
    return shares.model->frame.cores_per_replica * (int64_t)share_bytes(shares.model);
}

void podsim_shares_copy(podsim_shares from, podsim_shares to) {
    memcpy(to.values, from.values, (size_t)all_bytes(from));
}

podsim_state podsim_state_allocate(const podsim_model *model, int slot_count, podsim_arena *arena) {
    podsim_state state = {.variables = podsim_shares_allocate(model, arena),
                          .slot_count = slot_count,
                          .loss_scale = podsim_loss_scale_initial()};
    for (int slot = 0; slot < slot_count; slot++)
        state.slots[slot] = podsim_shares_allocate(model, arena);
    return state;
}

void podsim_state_copy(const podsim_state *from, podsim_state *to) {
    podsim_shares_copy(from->variables, to->variables);
    for (int slot = 0; slot < from->slot_count; slot++)
        podsim_shares_copy(from->slots[slot], to->slots[slot]);
    to->optimizer_step = from->optimizer_step;
    to->loss_scale = from->loss_scale;
}

void podsim_state_broadcast(podsim_state *state, podsim_comm *comm) {
    int64_t bytes = all_bytes(state->variables);
    podsim_comm_broadcast(comm, 0, state->variables.values, bytes);
    for (int slot = 0; slot < state->slot_count; slot++)
        podsim_comm_broadcast(comm, 0, state->slots[slot].values, bytes);
    podsim_comm_broadcast(comm, 0, &state->optimizer_step, sizeof state->optimizer_step);
    podsim_comm_broadcast(comm, 0, &state->loss_scale, sizeof state->loss_scale);
}

void *podsim_shares_at(podsim_shares shares, int32_t logical_core,
                       const podsim_variable *variable) {
    return shares.values + (size_t)logical_core * share_bytes(shares.model) +
           (size_t)variable->offset * podsim_dtype_bytes(shares.model->frame.carrier);
}

void podsim_shares_get(podsim_shares shares, const podsim_variable *variable, void *whole) {
    const podsim_model_frame *frame = &shares.model->frame;
    for (int32_t core = 0; core < frame->cores_per_replica; core++)
        podsim_split_put(podsim_layout_split(frame, variable->layout, 1), core,
                         podsim_shares_at(shares, core, variable), whole);
}

void podsim_shares_set(podsim_shares shares, const podsim_variable *variable, const void *whole) {
    const podsim_model_frame *frame = &shares.model->frame;
    for (int32_t core = 0; core < frame->cores_per_replica; core++)
        podsim_split_take(podsim_layout_split(frame, variable->layout, 1), core, whole,
                          podsim_shares_at(shares, core, variable));
}

void podsim_variable_draw(const podsim_variable *variable, uint64_t seed, void *whole) {
    podsim_dtype carrier = variable->layer->frame->carrier;
    int64_t count = podsim_shape_count(variable->layout.shape);
    podsim_random random = podsim_layer_random(variable->layer, seed);
    if (variable->role == PODSIM_VARIABLE_KERNEL)
        podsim_random_uniform(carrier, random, 0, count, -variable->initial, variable->initial,
                              whole);
    else
        podsim_array_fill(carrier, count, variable->initial, whole);
    podsim_array_round(carrier, variable->dtype, count, whole, whole);
}
