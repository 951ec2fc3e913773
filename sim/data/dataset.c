#include "sim/data/dataset.h"

#include <inttypes.h>

#include "kernels/array.h"
#include "replica/labels.h"
#include "sim/data/source.h"
#include "sim/host/host.h"

enum {
    TILE = 2048,     /* Labels that are read at a time. */
    MEMORY_PARTS = 4 /* A dataset's part of the host's memory, unless data.memory says otherwise. */
};

static double stored_bytes(const podsim_data_info *info) {
    double features = (double)info->feature_count * (double)podsim_dtype_bytes(info->feature_type);
    double labels = (double)info->label_count * (double)podsim_dtype_bytes(info->label_type);
    return (double)info->examples * (features + labels);
}

static bool is_held_in_memory(const podsim_config *config, const podsim_data_info *info,
                              const podsim_comm *comm) {
    double most = config->data.memory;
    if (isnan(most)) most = podsim_host_memory_bytes() / MEMORY_PARTS;
    return stored_bytes(info) <= most * podsim_comm_host_share(comm);
}

double podsim_data_bytes(const podsim_config *config, const podsim_data_info *info,
                         const podsim_comm *comm) {
    double class_and_place_in_order = sizeof(int32_t) + sizeof(int64_t);
    double bytes = stored_bytes(info);
    /* What is too large to map takes none of a process's own memory, and fits the host's. */
    bool is_counted = is_held_in_memory(config, info, comm) && podsim_store_can_map(bytes);
    return (double)info->examples * class_and_place_in_order +
           (is_counted ? bytes / podsim_comm_ranks_on_host(comm) : 0);
}

static podsim_status check_finite(const podsim_store *store, podsim_error *err) {
    const podsim_array_facts *facts = &store->facts;
    if (facts->not_finite < 0) return PODSIM_OK;
    return PODSIM_REFUSE_ARRAY(
        err, store->array, "holds %s at %s; replace it or drop that example",
        facts->is_nan ? "NaN" : "an infinity",
        podsim_h5_shape_format_index(&store->array->info.shape, facts->not_finite).text);
}

static podsim_status describe(podsim_dataset *dataset, podsim_data_use use, podsim_error *err) {
    PODSIM_TRY(podsim_source_describe(dataset->config, use, dataset, err));
    dataset->example = PODSIM_NEW(&dataset->arena, double, dataset->info.feature_count);
    return dataset->example ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

static podsim_status load(podsim_dataset *dataset, podsim_comm *comm, podsim_data_use use,
                          podsim_error *err) {
    podsim_store *features = &dataset->feature_rows.store, *labels = &dataset->label_rows.store;
    PODSIM_TRY(podsim_host_agree(comm, describe(dataset, use, err), err));
    bool in_memory = is_held_in_memory(dataset->config, &dataset->info, comm);
    PODSIM_TRY(podsim_host_agree(
        comm, podsim_store_load(features, &dataset->features, comm, in_memory, 0, err), err));
    podsim_status status =
        podsim_store_load(labels, &dataset->labels, comm, in_memory, features->facts.hash, err);
    PODSIM_TRY(podsim_host_agree(comm, status ? status : check_finite(labels, err), err));
    dataset->hash = labels->facts.hash;
    int64_t needs_fetching = !features->values || !labels->values;
    podsim_comm_max(comm, &needs_fetching, 1);
    dataset->needs_fetching = needs_fetching;
    return PODSIM_OK;
}

podsim_status podsim_dataset_load(const podsim_config *config, podsim_comm *comm,
                                  podsim_data_use use, podsim_dataset *dataset, podsim_error *err) {
    *dataset = (podsim_dataset){.config = config};
    podsim_status status = load(dataset, comm, use, err);
    if (status) podsim_dataset_release(dataset);
    return status;
}

static void release_rows(podsim_data_rows *rows) {
    podsim_store_release(&rows->store);
    free(rows->fetched);
}

void podsim_dataset_release(podsim_dataset *dataset) {
    release_rows(&dataset->feature_rows);
    release_rows(&dataset->label_rows);
    podsim_arena_release(dataset->arena);
    *dataset = (podsim_dataset){0};
}

podsim_status podsim_dataset_check_features(const podsim_dataset *dataset, podsim_error *err) {
    return check_finite(&dataset->feature_rows.store, err);
}

podsim_status podsim_dataset_check_alike(const podsim_dataset *training,
                                         const podsim_dataset *evaluation, podsim_error *err) {
    podsim_h5_shape wanted = training->features.info.shape;
    const podsim_h5_shape *found = &evaluation->features.info.shape;
    wanted.dims[0] = found->dims[0];
    bool is_flattened = wanted.rank != found->rank &&
                        training->info.feature_count == evaluation->info.feature_count;
    if (is_flattened || podsim_h5_shape_equal(&wanted, found)) return PODSIM_OK;
    return PODSIM_REFUSE_ARRAY(
        err, &evaluation->features, "has shape %s; expected %s, like the training examples",
        podsim_h5_shape_format(found).text, podsim_h5_shape_format(&wanted).text);
}

static podsim_status read_classes(podsim_dataset *dataset, podsim_error *err) {
    const podsim_data_array *labels = &dataset->labels;
    dataset->classes = PODSIM_NEW(&dataset->arena, int32_t, dataset->info.examples);
    if (!dataset->classes) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t first = 0; first < dataset->info.examples; first += TILE) {
        double stored[TILE], tile[TILE];
        podsim_range rows = {first, PODSIM_MIN(first + TILE, dataset->info.examples)};
        PODSIM_TRY(podsim_store_read(&dataset->label_rows.store, rows, stored, err));
        podsim_array_load(PODSIM_FLOAT64, labels->info.dtype, podsim_range_length(rows), stored, 1,
                          0, tile);
        for (int64_t example = first; example < rows.end; example++) {
            if (podsim_label_check(tile[example - first], example, dataset->class_count, err)) {
                podsim_data_array_blame(labels, err);
                return err->status;
            }
            dataset->classes[example] = (int32_t)tile[example - first];
        }
    }
    return podsim_store_check_unchanged(&dataset->label_rows.store, err);
}

podsim_status podsim_dataset_fit_labels(podsim_dataset *dataset, const podsim_loss *loss,
                                        int64_t class_count, podsim_error *err) {
    int64_t count = dataset->info.label_count;
    bool takes_rows = loss->labels == PODSIM_LABELS_DENSE;
    dataset->label_kind = loss->labels;
    dataset->class_count = class_count;
    dataset->classes = NULL;
    if (takes_rows && count == class_count) return PODSIM_OK;
    if (count == 1) return read_classes(dataset, err);
    if (takes_rows)
        return PODSIM_REFUSE_ARRAY(err, &dataset->labels,
                                   "has %" PRId64 " labels an example, but the model has %" PRId64
                                   " outputs; give its last layer that many units",
                                   count, class_count);
    return PODSIM_REFUSE_ARRAY(err, &dataset->labels,
                               "has %" PRId64 " labels an example, but %s takes one class; for "
                               "rows, set model.loss to softmax_cross_entropy_with_logits",
                               count, loss->name);
}
