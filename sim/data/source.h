/* Finding and describing the two arrays that a configuration names. For this folder only. */
#pragma once

#include "sim/data/dataset.h"

/* Fills the dataset's info, and its arrays but for their values. */
podsim_status podsim_source_describe(const podsim_config *config, podsim_data_use use,
                                     podsim_dataset *dataset, podsim_error *err);
/* Fills the values of an array that lies in a file. */
podsim_status podsim_data_array_read(const podsim_data_array *array, podsim_error *err);

/* Bad input in an array. The message starts with "train.h5: 'y' ", or with an IDX file's path. */
#define PODSIM_REFUSE_ARRAY(err, array, ...)                                                       \
    (podsim_error_set(err, PODSIM_EINPUT, "", __VA_ARGS__), podsim_data_array_blame(array, err),   \
     PODSIM_EINPUT)
void podsim_data_array_blame(const podsim_data_array *array, podsim_error *err);
