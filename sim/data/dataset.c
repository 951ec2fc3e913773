#include "sim/data/dataset.h"

#include <inttypes.h>

#include <xxhash.h>

#include "kernels/array.h"
#include "replica/ops/labels.h"
#include "sim/data/source.h"
#include "sim/data/synthetic.h"

enum { TILE = 2048 }; /* Values that are widened at a time, to be checked. */

static const void *value_at(const podsim_data_array *array, int64_t offset) {
    return (const char *)array->values + (size_t)offset * podsim_dtype_bytes(array->info.dtype);
}

static podsim_status check_finite(const podsim_data_array *array, podsim_error *err) {
    if (!podsim_dtype_is_floating(array->info.dtype)) return PODSIM_OK;
    const podsim_h5_shape *shape = &array->info.shape;
    int64_t total = podsim_h5_shape_count(shape);
    for (int64_t at = 0; at < total; at += TILE) {
        double tile[TILE];
        int64_t count = PODSIM_MIN(TILE, total - at), bad = 0;
        podsim_array_load(PODSIM_FLOAT64, array->info.dtype, count, value_at(array, at), 1, 0,
                          tile);
        if (podsim_array_is_finite(PODSIM_FLOAT64, count, tile)) continue;
        while (isfinite(tile[bad])) bad++;
        return PODSIM_REFUSE_ARRAY(err, array, "holds %s at %s; replace it or drop that example",
                                   isnan(tile[bad]) ? "NaN" : "an infinity",
                                   podsim_h5_shape_format_index(shape, at + bad).text);
    }
    return PODSIM_OK;
}

static uint64_t hash_array(const podsim_data_array *array, uint64_t seed) {
    const podsim_h5_shape *shape = &array->info.shape;
    const char *type = podsim_dtype_name(array->info.dtype);
    size_t bytes = (size_t)podsim_h5_shape_count(shape) * podsim_dtype_bytes(array->info.dtype);
    seed = XXH3_64bits_withSeed(type, strlen(type), seed);
    seed = XXH3_64bits_withSeed(shape->dims, (size_t)shape->rank * sizeof *shape->dims, seed);
    return XXH3_64bits_withSeed(array->values, bytes, seed);
}

static podsim_status load_array(podsim_dataset *dataset, podsim_data_array *array,
                                podsim_error *err) {
    array->values = podsim_arena_alloc(&dataset->arena, podsim_h5_shape_count(&array->info.shape),
                                       podsim_dtype_bytes(array->info.dtype));
    if (!array->values)
        return PODSIM_REFUSE_ARRAY(err, array,
                                   "does not fit in memory: the data needs %s; use less of it",
                                   podsim_format_bytes(podsim_data_bytes(&dataset->info)).text);
    return array->path ? podsim_data_array_read(array, err) : PODSIM_OK;
}

static podsim_status fill(const podsim_config *config, podsim_dataset *dataset, podsim_error *err) {
    PODSIM_TRY(load_array(dataset, &dataset->features, err));
    PODSIM_TRY(load_array(dataset, &dataset->labels, err));
    PODSIM_TRY(check_finite(&dataset->labels, err));
    if (!dataset->features.path) {
        PODSIM_TRY(podsim_synthetic_fill(&dataset->info, config->data.synthetic.classes,
                                         (uint64_t)config->seed, dataset->features.values,
                                         dataset->labels.values, err));
        dataset->scale *= PODSIM_SYNTHETIC_UNIT;
    }
    dataset->hash = hash_array(&dataset->labels, hash_array(&dataset->features, 0));
    return PODSIM_OK;
}

podsim_status podsim_dataset_load(const podsim_config *config, podsim_data_use use,
                                  podsim_dataset *dataset, podsim_error *err) {
    *dataset = (podsim_dataset){.scale = config->data.scale, .offset = config->data.offset};
    PODSIM_TRY(podsim_source_describe(config, use, dataset, err));
    podsim_status status = fill(config, dataset, err);
    if (status) podsim_dataset_release(dataset);
    return status;
}

void podsim_dataset_release(podsim_dataset *dataset) {
    podsim_arena_release(dataset->arena);
    *dataset = (podsim_dataset){0};
}

podsim_status podsim_dataset_check_features(const podsim_dataset *dataset, podsim_error *err) {
    return check_finite(&dataset->features, err);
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
    for (int64_t example = 0; example < dataset->info.examples; example++) {
        double label;
        podsim_array_load(PODSIM_FLOAT64, labels->info.dtype, 1, value_at(labels, example), 1, 0,
                          &label);
        if (podsim_label_check(label, example, dataset->class_count, err)) {
            podsim_data_array_blame(labels, err);
            return err->status;
        }
        dataset->classes[example] = (int32_t)label;
    }
    return PODSIM_OK;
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

/* Converts each run of consecutive examples in one call. */
static void gather_rows(const podsim_data_array *array, podsim_examples examples, double scale,
                        double offset, podsim_dtype carrier, char *out) {
    int64_t width = podsim_h5_shape_row_count(&array->info.shape);
    size_t row_bytes = (size_t)width * podsim_dtype_bytes(carrier);
    const int64_t *indices = examples.indices;
    for (int64_t begin = 0, end = 1; begin < examples.count; begin = end++) {
        while (end < examples.count && indices[end] == indices[end - 1] + 1) end++;
        podsim_array_load(carrier, array->info.dtype, (end - begin) * width,
                          value_at(array, indices[begin] * width), scale, offset,
                          out + (size_t)begin * row_bytes);
    }
}

/* Converts an example that is stored a channel at a time, and puts its channels last. */
static void interleave(const podsim_dataset *dataset, int64_t example, podsim_dtype carrier,
                       char *out) {
    const podsim_data_array *array = &dataset->features;
    int64_t planes = dataset->info.planes, pixels = dataset->info.feature_count / planes;
    size_t bytes = podsim_dtype_bytes(carrier);
    for (int64_t plane = 0; plane < planes; plane++)
        for (int64_t at = 0; at < pixels; at += TILE) {
            double tile[TILE];
            int64_t count = PODSIM_MIN(TILE, pixels - at);
            podsim_array_load(carrier, array->info.dtype, count,
                              value_at(array, (example * planes + plane) * pixels + at),
                              dataset->scale, dataset->offset, tile);
            for (int64_t i = 0; i < count; i++)
                memcpy(out + (size_t)((at + i) * planes + plane) * bytes,
                       (char *)tile + (size_t)i * bytes, bytes);
        }
}

void podsim_dataset_gather_features(const podsim_dataset *dataset, podsim_examples examples,
                                    podsim_dtype carrier, void *x) {
    if (dataset->info.planes == 1) {
        gather_rows(&dataset->features, examples, dataset->scale, dataset->offset, carrier, x);
        return;
    }
    size_t row_bytes = (size_t)dataset->info.feature_count * podsim_dtype_bytes(carrier);
    for (int64_t i = 0; i < examples.count; i++)
        interleave(dataset, examples.indices[i], carrier, (char *)x + (size_t)i * row_bytes);
}

static void gather_one_hot(const podsim_dataset *dataset, podsim_examples examples,
                           podsim_dtype carrier, char *out) {
    podsim_array_fill(carrier, examples.count * dataset->class_count, 0, out);
    for (int64_t i = 0; i < examples.count; i++) {
        int64_t hot = i * dataset->class_count + dataset->classes[examples.indices[i]];
        podsim_array_fill(carrier, 1, 1, out + (size_t)hot * podsim_dtype_bytes(carrier));
    }
}

void podsim_dataset_gather_labels(const podsim_dataset *dataset, podsim_examples examples,
                                  podsim_dtype carrier, void *labels) {
    if (!dataset->classes)
        gather_rows(&dataset->labels, examples, 1, 0, carrier, labels);
    else if (dataset->label_kind == PODSIM_LABELS_DENSE)
        gather_one_hot(dataset, examples, carrier, labels);
    else
        for (int64_t i = 0; i < examples.count; i++)
            ((int32_t *)labels)[i] = dataset->classes[examples.indices[i]];
}
