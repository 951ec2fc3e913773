/* The names in each of this layer's tables, for settings, help and completion. */
#pragma once

#include <podsim/internal/names.h>

podsim_names podsim_floating_type_names(void);
podsim_names podsim_policy_names(void);
podsim_names podsim_isa_names(void);
podsim_names podsim_loss_names(void);
podsim_names podsim_optimizer_names(void);
