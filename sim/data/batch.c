#include "sim/data/batch.h"

#include <assert.h>

#include "kernels/array.h"
#include "sim/data/transform.h"
#include "sim/host/host.h"

/* The end of the run of consecutive examples that starts at `begin`. */
static int64_t end_of_run(podsim_examples examples, int64_t begin) {
    int64_t end = begin + 1;
    while (end < examples.count && examples.indices[end] == examples.indices[end - 1] + 1) end++;
    return end;
}

static podsim_status fetch_rows(podsim_data_rows *rows, podsim_examples examples,
                                podsim_error *err) {
    if (rows->store.values) return PODSIM_OK;
    int64_t row_bytes = podsim_data_array_row_bytes(rows->store.array);
    if (rows->capacity < examples.count) {
        free(rows->fetched);
        rows->fetched = calloc((size_t)examples.count, (size_t)row_bytes);
        rows->capacity = rows->fetched ? examples.count : 0;
        if (!rows->fetched) return PODSIM_OUT_OF_MEMORY(err);
    }
    rows->first = examples.first;
    podsim_status status = PODSIM_OK;
    for (int64_t begin = 0, end = 0; begin < examples.count && !status; begin = end) {
        end = end_of_run(examples, begin);
        podsim_range run = {examples.indices[begin], examples.indices[end - 1] + 1};
        status = podsim_store_read(&rows->store, run, rows->fetched + begin * row_bytes, err);
    }
    PODSIM_TRY(podsim_store_check_unchanged(&rows->store, err)); /* Which explains a failure. */
    return status;
}

podsim_status podsim_dataset_fetch(podsim_dataset *dataset, podsim_comm *comm,
                                   podsim_examples examples) {
    if (!dataset->needs_fetching) return PODSIM_OK;
    podsim_error *err = &dataset->failure;
    if (err->status) return err->status;
    podsim_status status = fetch_rows(&dataset->feature_rows, examples, err);
    if (!status && !dataset->classes) status = fetch_rows(&dataset->label_rows, examples, err);
    if (status) status = err->status = PODSIM_EIO;
    return podsim_host_agree(comm, status, err);
}

static const char *row_of(const podsim_data_rows *rows, podsim_examples examples, int64_t i) {
    int64_t row_bytes = podsim_data_array_row_bytes(rows->store.array);
    if (rows->store.values) return rows->store.values + examples.indices[i] * row_bytes;
    int64_t place = examples.first + i - rows->first;
    assert(place >= 0 && place < rows->capacity);
    return rows->fetched + place * row_bytes;
}

/* Converts each run of consecutive examples in one call. */
static void gather_rows(const podsim_data_rows *rows, podsim_examples examples, double scale,
                        double offset, podsim_dtype carrier, char *out) {
    const podsim_h5_info *info = &rows->store.array->info;
    int64_t width = podsim_h5_shape_row_count(&info->shape);
    size_t row_bytes = (size_t)width * podsim_dtype_bytes(carrier);
    for (int64_t begin = 0, end = 0; begin < examples.count; begin = end) {
        end = end_of_run(examples, begin);
        podsim_array_load(carrier, info->dtype, (end - begin) * width,
                          row_of(rows, examples, begin), scale, offset,
                          out + (size_t)begin * row_bytes);
    }
}

void podsim_dataset_gather_features(const podsim_dataset *dataset, podsim_examples examples,
                                    bool augments, podsim_dtype carrier, void *x) {
    podsim_transform transform = podsim_transform_of(dataset, augments);
    if (podsim_transform_is_uniform(&transform)) {
        gather_rows(&dataset->feature_rows, examples, transform.unit * transform.scale.items[0],
                    transform.offset.items[0], carrier, x);
        return;
    }
    int64_t count = dataset->info.feature_count;
    for (int64_t i = 0; i < examples.count; i++) {
        podsim_array_load(carrier, dataset->info.feature_type, count,
                          row_of(&dataset->feature_rows, examples, i), 1, 0, dataset->example);
        podsim_transform_apply(&transform, examples.epoch, examples.indices[i], carrier,
                               dataset->example,
                               (char *)x + (size_t)(i * count) * podsim_dtype_bytes(carrier));
    }
}

void podsim_dataset_gather_labels(const podsim_dataset *dataset, podsim_examples examples,
                                  podsim_dtype carrier, void *labels) {
    if (!dataset->classes) gather_rows(&dataset->label_rows, examples, 1, 0, carrier, labels);
    for (int64_t i = 0; dataset->classes && i < examples.count; i++) {
        int32_t label = dataset->classes[examples.indices[i]];
        if (dataset->label_kind == PODSIM_LABELS_DENSE)
            podsim_array_one_hot(carrier, dataset->class_count, i, label, 0, 1, labels);
        else
            ((int32_t *)labels)[i] = label;
    }
}
