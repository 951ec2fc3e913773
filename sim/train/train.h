/* Training for its outcome alone. */
#pragma once

#include "sim/config/config.h"

/* Local. Trains in this process, with no file, and gives the evaluation in inference mode. */
podsim_status podsim_train(podsim_config *config, double *loss, double *accuracy,
                           podsim_error *err);
