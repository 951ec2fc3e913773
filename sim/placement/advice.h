/* Says when another packer or a power-of-two shape would pack better. */
#pragma once

#include "sim/machine/machine.h"

enum { PODSIM_MAX_ADVICE = 4 };

typedef struct {
    char sentences[PODSIM_MAX_ADVICE][256];
    int32_t count;
} podsim_advice;

/* Each piece of advice has been tried on the machine's pod. `config` is what made the machine. */
podsim_status podsim_machine_advise(const podsim_machine *machine, const podsim_config *config,
                                    podsim_advice *advice, podsim_error *err);

/* Warns if missing cores have made TensorFlow's packer spread replicas wider than their shape. */
void podsim_machine_warn_of_lost_shape(const podsim_machine *machine, const podsim_config *config);
