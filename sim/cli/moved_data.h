/* Finding a stored run's data where the user says that it is now. */
#pragma once

#include "sim/config/config.h"

/* Local. `moved` is a folder that has the data files under their recorded names, or the HDF5 file
 * of training data itself, or NULL. Points the config there, and refuses it if a file is missing.
 */
podsim_status podsim_moved_data_find(podsim_config *config, const char *moved, podsim_error *err);
/* Local. For each data file that is gone, takes the path that a later run's config gives. */
podsim_status podsim_moved_data_follow(podsim_config *config, const podsim_config *later,
                                       podsim_error *err);
