/* What a layer keeps from its forward pass. The backward pass recomputes the rest. */
#pragma once

#include "sim/config/config.h"

/* Each is a set of podsim_activation, a bit for each. They share none, and one has the input. */
typedef struct {
    uint32_t saved, offloaded;
} podsim_remat;

static inline bool podsim_remat_keeps(podsim_remat remat, podsim_activation activation) {
    return (remat.saved | remat.offloaded) >> activation & 1;
}

/* Any policy but auto. */
podsim_remat podsim_remat_of_policy(podsim_remat_policy policy);
/* What the settings ask for; zeroed if they leave the choice open. */
podsim_status podsim_remat_of_settings(const podsim_transformer_config *settings, podsim_remat *out,
                                       podsim_error *err);
/* The policy that keeps just these; "custom" if there is none. */
const char *podsim_remat_name(podsim_remat remat);
/* "input q k v" */
podsim_label podsim_activations_describe(uint32_t activations);
