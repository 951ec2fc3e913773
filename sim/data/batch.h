/* From a dataset to the inputs of a step. */
#pragma once

#include "sim/data/dataset.h"

/* Some examples of a batch, in order. */
typedef struct {
    const int64_t *indices;
    int64_t count;
    int64_t first; /* The place of the first in its batch. */
    int64_t epoch;
} podsim_examples;

/* One replica's part of a batch, or one rank's. */
static inline podsim_examples podsim_examples_slice(podsim_examples examples, podsim_range rows) {
    return (podsim_examples){examples.indices + rows.begin, podsim_range_length(rows),
                             examples.first + rows.begin, examples.epoch};
}

/* Collective. Readies this rank's examples of a batch, for the two local calls below. An error is
 * left in dataset->failure. */
podsim_status podsim_dataset_fetch(podsim_dataset *dataset, podsim_comm *comm,
                                   podsim_examples examples);

/* Fills x[count][feature_count] in the carrier: channels last, with data.scale and data.offset
 * applied, and with data.augment too if `augments`. */
void podsim_dataset_gather_features(const podsim_dataset *dataset, podsim_examples examples,
                                    bool augments, podsim_dtype carrier, void *x);
/* Fills labels as the fitted loss takes them: int32 [count], or the carrier's [count][classes],
 * where a class becomes a one-hot row. */
void podsim_dataset_gather_labels(const podsim_dataset *dataset, podsim_examples examples,
                                  podsim_dtype carrier, void *labels);
