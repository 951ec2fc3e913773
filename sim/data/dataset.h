/* The examples that a configuration names: HDF5, NumPy, IDX or synthetic. Calls are local unless
 * they say otherwise. */
#pragma once

#include <podsim/kernels.h>

#include "replica/layers/shape.h"
#include "sim/config/config.h"
#include "sim/data/store.h"

typedef enum { PODSIM_DATA_TRAINING, PODSIM_DATA_EVALUATION } podsim_data_use;

typedef struct {
    int64_t examples;
    podsim_shape shape;         /* Of one example, after data.layout and data.shape. */
    podsim_shape shape_setting; /* The data.shape that gives it without a file; rank 0 if none. */
    int32_t planes;             /* Of an example as stored: its channels if they are first, or 1. */
    int64_t feature_count;      /* The product of that shape. */
    int64_t label_count;        /* Of one example: 1 for a class, more for a row. */
    podsim_dtype feature_type;  /* As stored. */
    podsim_dtype label_type;
} podsim_data_info;

/* Whether data.eval names data. If not, the training data serves for evaluation too. */
bool podsim_data_has_evaluation(const podsim_config *config);

/* Reads only the files' headers. If data.shape is set and there is no file to read, it gives 0
 * examples of that shape, in float32 with a class each. */
podsim_status podsim_data_probe(const podsim_config *config, podsim_data_use use,
                                podsim_data_info *info, podsim_error *err);
/* The memory that loading takes, for each of a host's ranks. */
double podsim_data_bytes(const podsim_config *config, const podsim_data_info *info,
                         const podsim_comm *comm);

/* The rows of one array, and room for those of a batch if they must be fetched. */
typedef struct {
    podsim_store store;
    char *fetched;
    int64_t capacity; /* In rows. */
    int64_t first;    /* The place in the batch of the first. */
} podsim_data_rows;

/* It points into itself, so it cannot be moved. */
typedef struct {
    const podsim_config *config; /* Borrowed. */
    podsim_data_info info;
    podsim_data_array features, labels;
    podsim_data_rows feature_rows, label_rows;
    bool needs_fetching;  /* On some rank. */
    uint64_t hash;        /* Of the stored shapes, types and values; not of the paths. */
    podsim_error failure; /* Of the first fetch that failed, on every rank. */
    void *example;        /* Room for one, in any carrier. */

    /* podsim_dataset_fit_labels sets these. */
    podsim_label_kind label_kind;
    int64_t class_count;
    int32_t *classes; /* [examples]; NULL if the labels are rows. */
    podsim_arena arena;
} podsim_dataset;

/* Collective. Refuses labels that are not finite. On failure there is nothing to release. */
podsim_status podsim_dataset_load(const podsim_config *config, podsim_comm *comm,
                                  podsim_data_use use, podsim_dataset *dataset, podsim_error *err);
void podsim_dataset_release(podsim_dataset *dataset); /* Accepts a zeroed one. */

/* Names the first feature that is not finite. */
podsim_status podsim_dataset_check_features(const podsim_dataset *dataset, podsim_error *err);
/* Refuses evaluation examples that are stored in another shape than the training ones, such as
 * with their channels first. Another rank with as many values will do. */
podsim_status podsim_dataset_check_alike(const podsim_dataset *training,
                                         const podsim_dataset *evaluation, podsim_error *err);
/* Readies the labels for a loss over so many classes, or names the first that does not suit. */
podsim_status podsim_dataset_fit_labels(podsim_dataset *dataset, const podsim_loss *loss,
                                        int64_t class_count, podsim_error *err);
