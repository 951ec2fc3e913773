/* Finding a stored run's data where --data says that it is now. */
#pragma once

#include "sim/config/config.h"

/* Local. `moved` is a folder that has the data files under their recorded names, or the HDF5 file
 * of training data itself, or NULL. Points the config there, and refuses it if a file is missing.
 */
podsim_status podsim_replay_find_data(podsim_config *config, const char *moved, podsim_error *err);
