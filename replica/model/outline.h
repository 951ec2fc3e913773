/* A configuration's layers as a flat list, with repeats and nesting written out. */
#pragma once

#include "replica/model/model.h"

enum { PODSIM_MODEL_INPUT = -1 };

typedef struct {
    podsim_layer layer; /* Has its kind, spec, number, key, name and types. */
    /* The earlier entries whose outputs it takes, or PODSIM_MODEL_INPUT. */
    int32_t input, addend;
} podsim_outline_entry;

typedef PODSIM_LIST(podsim_outline_entry) podsim_outline;

/* Also sets the model's carrier and scales_loss. The keys live in the model's arena. Free the
 * outline's items even after a failure. */
podsim_status podsim_model_outline(podsim_model *model, const podsim_model_spec *spec,
                                   podsim_outline *outline, podsim_error *err);
