/* Finding and describing the two arrays that a configuration names. For this folder only. */
#pragma once

#include "sim/data/dataset.h"

/* Fills the dataset's info, and describes its two arrays. */
podsim_status podsim_source_describe(const podsim_config *config, podsim_data_use use,
                                     podsim_dataset *dataset, podsim_error *err);
