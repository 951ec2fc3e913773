/* All that training carries from one step to the next. Replicas hold equal values, so a rank keeps
 * one copy for them all. */
#pragma once

#include "kernels/optimizer.h"
#include "replica/model/model.h"

/* The variables, or one optimizer slot of each: [logical core][model->value_count]. */
typedef struct {
    const podsim_model *model;
    char *values;
} podsim_shares;

typedef struct {
    podsim_shares variables, slots[PODSIM_MAX_SLOTS];
    int slot_count;
    int64_t optimizer_step; /* Updates made, so skipped steps do not count. */
    podsim_loss_scale loss_scale;
} podsim_state;

/* Zeroed. Check the arena afterwards. */
podsim_shares podsim_shares_allocate(const podsim_model *model, podsim_arena *arena);

void podsim_shares_copy(podsim_shares from, podsim_shares to);

/* Zeroed, but for Keras's first loss scale. Check the arena afterwards. */
podsim_state podsim_state_allocate(const podsim_model *model, int slot_count, podsim_arena *arena);
void podsim_state_copy(const podsim_state *from, podsim_state *to);
/* Collective. Every rank gets rank 0's. */
void podsim_state_broadcast(podsim_state *state, podsim_comm *comm);

void *podsim_shares_at(podsim_shares shares, int32_t logical_core, const podsim_variable *variable);

/* To and from a whole variable in the carrier. */
void podsim_shares_get(podsim_shares shares, const podsim_variable *variable, void *whole);
void podsim_shares_set(podsim_shares shares, const podsim_variable *variable, const void *whole);

/* A whole variable's starting value: Glorot's uniform draw for a kernel, as in Keras. It does not
 * depend on the pod. */
void podsim_variable_draw(const podsim_variable *variable, uint64_t seed, void *whole);
