#include "sim/data/source.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "replica/model/model.h"
#include "sim/data/transform.h"

enum { IMAGES_RANK = 4, MAX_USUAL_CHANNELS = 4 };

static bool names_files(const podsim_data_files *files) {
    return files->file || files->images || files->labels;
}

static bool is_synthetic(const podsim_data_config *data) {
    return data->synthetic.examples > 0 || data->synthetic.shape.items ||
           data->synthetic.classes > 0;
}

bool podsim_data_has_evaluation(const podsim_config *config) {
    return names_files(&config->data.eval);
}

static const podsim_data_files *files_for(const podsim_config *config, podsim_data_use use) {
    bool separate = use == PODSIM_DATA_EVALUATION && podsim_data_has_evaluation(config);
    return separate ? &config->data.eval : &config->data.train;
}

/* A dataset that holds examples of this shape. */
static podsim_status stack_examples(int64_t examples, const podsim_ints *shape, const char *setting,
                                    podsim_h5_shape *out, podsim_error *err) {
    if (shape->count < 1 || shape->count > PODSIM_MAX_EXAMPLE_RANK)
        return PODSIM_REFUSE(err, setting, "has %d axes; an example has from 1 to %d", shape->count,
                             PODSIM_MAX_EXAMPLE_RANK);
    *out = (podsim_h5_shape){shape->count + 1, {examples}};
    for (int32_t axis = 0; axis < shape->count; axis++) out->dims[axis + 1] = shape->items[axis];
    if (podsim_h5_shape_row_count(out) > PODSIM_MAX_TENSOR_ELEMENTS)
        return PODSIM_REFUSE(err, setting, "an example may have at most %d values",
                             PODSIM_MAX_TENSOR_ELEMENTS);
    return PODSIM_OK;
}

static podsim_status describe_synthetic(const podsim_config *config, podsim_dataset *dataset,
                                        podsim_error *err) {
    const podsim_data_config *data = &config->data;
    bool has_shape = data->synthetic.shape.items;
    if (data->synthetic.examples < 1 || data->synthetic.classes < 1 ||
        !(has_shape || data->shape.items))
        return PODSIM_REFUSE(err, "data.synthetic",
                             "needs examples, shape and classes, as in {examples: 4096, shape: "
                             "[784], classes: 10}");
    dataset->features = (podsim_data_array){.kind = PODSIM_ARRAY_SYNTHETIC_FEATURES,
                                            .classes = data->synthetic.classes,
                                            .seed = (uint64_t)config->seed,
                                            .info.dtype = PODSIM_INT8};
    dataset->labels = dataset->features;
    dataset->labels.kind = PODSIM_ARRAY_SYNTHETIC_LABELS;
    dataset->labels.info =
        (podsim_h5_info){PODSIM_H5_SHAPE(data->synthetic.examples), .dtype = PODSIM_INT32};
    return stack_examples(
        data->synthetic.examples, has_shape ? &data->synthetic.shape : &data->shape,
        has_shape ? "data.synthetic.shape" : "data.shape", &dataset->features.info.shape, err);
}

static podsim_status describe_array(podsim_data_array *array, podsim_error *err) {
    const podsim_h5_info *info = &array->info;
    PODSIM_TRY(podsim_data_array_describe(array, err));
    if (info->is_text || podsim_dtype_is_complex(info->dtype))
        return PODSIM_REFUSE_ARRAY(err, array, "holds %s; expected real numbers",
                                   info->is_text ? "text" : "complex numbers");
    if (info->shape.rank == 0 || podsim_h5_shape_count(&info->shape) == 0)
        return PODSIM_REFUSE_ARRAY(err, array, "has shape %s; expected a row for each example",
                                   podsim_h5_shape_format(&info->shape).text);
    return PODSIM_OK;
}

/* `path` is the setting SECTION.NAME. */
static podsim_status require_file(const char *path, const char *section, const char *name,
                                  podsim_error *err) {
    if (access(path, F_OK) == 0) return PODSIM_OK;
    const char *cause = strerror(errno);
    char key[sizeof err->setting];
    snprintf(key, sizeof key, "%s.%s", section, name);
    return PODSIM_REFUSE(err, key, "%s: %s; say where it is with %s=PATH", path, cause, key);
}

static podsim_data_array whole_file(const char *path) {
    return (podsim_data_array){
        .kind = podsim_h5_has_arrays(path) ? PODSIM_ARRAY_SOLE : PODSIM_ARRAY_IDX, .path = path};
}

static podsim_status describe_files(const podsim_data_files *files, const char *section,
                                    podsim_dataset *dataset, podsim_error *err) {
    podsim_data_array *features = &dataset->features, *labels = &dataset->labels;
    if (files->file) {
        PODSIM_TRY(require_file(files->file, section, "file", err));
        *features =
            (podsim_data_array){.kind = PODSIM_ARRAY_NAMED, .path = files->file, .name = files->x};
        *labels =
            (podsim_data_array){.kind = PODSIM_ARRAY_NAMED, .path = files->file, .name = files->y};
    } else if (files->images && files->labels) {
        PODSIM_TRY(require_file(files->images, section, "images", err));
        PODSIM_TRY(require_file(files->labels, section, "labels", err));
        *features = whole_file(files->images);
        *labels = whole_file(files->labels);
    } else {
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%s.images and %s.labels go together; give both",
                           section, section);
    }
    PODSIM_TRY(describe_array(features, err));
    PODSIM_TRY(describe_array(labels, err));
    if (labels->info.shape.dims[0] != features->info.shape.dims[0])
        return PODSIM_REFUSE_ARRAY(
            err, labels,
            "has shape %s, but there are %" PRId64 " examples; expected a row for each",
            podsim_h5_shape_format(&labels->info.shape).text, features->info.shape.dims[0]);
    return PODSIM_OK;
}

/* `shape` has an axis of examples, as below. */
static bool looks_channels_first(const podsim_h5_shape *shape) {
    return shape->rank == IMAGES_RANK && shape->dims[1] <= MAX_USUAL_CHANNELS &&
           shape->dims[IMAGES_RANK - 1] > shape->dims[1];
}

static bool looks_channels_last(const podsim_h5_shape *shape) {
    for (int axis = 1; axis < shape->rank - 1; axis++)
        if (shape->dims[axis] <= MAX_USUAL_CHANNELS) return false;
    return shape->dims[shape->rank - 1] <= MAX_USUAL_CHANNELS;
}

static podsim_status require_layout(const podsim_data_array *features, const podsim_h5_shape *shape,
                                    podsim_error *err) {
    const podsim_h5_shape *stored = &features->info.shape;
    bool would_mix_channels =
        shape->rank == IMAGES_RANK && looks_channels_first(stored) && stored->dims[1] > 1;
    if (!would_mix_channels && !looks_channels_first(shape)) return PODSIM_OK;
    const podsim_h5_shape *odd = would_mix_channels ? stored : shape;
    return PODSIM_REFUSE_ARRAY(err, features,
                               "has images of shape [%" PRId64 ", %" PRId64 ", %" PRId64
                               "], whose channels may be the first axis or the last; set "
                               "data.layout to channels_first or channels_last",
                               odd->dims[1], odd->dims[2], odd->dims[3]);
}

/* Makes `shape` the model's, and gives the planes of a stored example. The order of data.shape is
 * read from that setting alone, so that the model is the same where the file is absent. */
static podsim_status move_channels_last(const podsim_data_config *data,
                                        const podsim_data_array *features, podsim_h5_shape *shape,
                                        int64_t *planes, podsim_error *err) {
    const podsim_h5_shape *stored = &features->info.shape;
    const bool stored_as_images = stored->rank >= IMAGES_RANK;
    const int last = shape->rank - 1;
    if (stored_as_images) *planes = stored->dims[1];
    if (shape->rank < IMAGES_RANK) return PODSIM_OK;
    if (!data->shape.items || !looks_channels_last(shape)) {
        int64_t channels = shape->dims[1];
        memmove(&shape->dims[1], &shape->dims[2], (size_t)(last - 1) * sizeof *shape->dims);
        shape->dims[last] = channels;
    }
    if (!stored_as_images) *planes = shape->dims[last];
    if (*planes == shape->dims[last]) return PODSIM_OK;
    (void)PODSIM_REFUSE_ARRAY(err, features,
                              "has %" PRId64 " channels, but data.shape reads as %" PRId64
                              "; leave it out to take the file's axes",
                              *planes, shape->dims[last]);
    return podsim_error_blame(err, "data.shape");
}

static podsim_shape example_shape(const podsim_h5_shape *shape) {
    podsim_shape example = {.rank = shape->rank - 1};
    for (int axis = 1; axis < shape->rank; axis++)
        example.dims[axis - 1] = (int32_t)shape->dims[axis];
    return example;
}

static podsim_status check_count(const podsim_config *config, const podsim_data_array *features,
                                 int64_t wanted, podsim_error *err) {
    int64_t count = podsim_h5_shape_row_count(&features->info.shape);
    if (count == wanted) return PODSIM_OK;
    (void)PODSIM_REFUSE_ARRAY(err, features,
                              "has %" PRId64 " values an example, but the model takes %" PRId64,
                              count, wanted);
    return podsim_error_blame(err, podsim_config_given(config, "data.shape") ? "data.shape" : "");
}

static void note_arrays(podsim_dataset *dataset) {
    podsim_data_info *info = &dataset->info;
    info->examples = dataset->features.info.shape.dims[0];
    info->label_count = podsim_h5_shape_row_count(&dataset->labels.info.shape);
    info->feature_type = dataset->features.info.dtype;
    info->label_type = dataset->labels.info.dtype;
}

/* Evaluation examples are read as the training ones are, even if only one of the two is flat. */
static podsim_status shape_like_training(const podsim_config *config, podsim_dataset *dataset,
                                         podsim_error *err) {
    PODSIM_TRY(podsim_data_probe(config, PODSIM_DATA_TRAINING, &dataset->info, err));
    note_arrays(dataset);
    return check_count(config, &dataset->features, dataset->info.feature_count, err);
}

static podsim_status shape_examples(const podsim_config *config, podsim_dataset *dataset,
                                    podsim_error *err) {
    const podsim_data_config *data = &config->data;
    const podsim_data_array *features = &dataset->features;
    podsim_h5_shape shape = features->info.shape;
    int64_t count = podsim_h5_shape_row_count(&shape);
    if (shape.rank == 1) shape = PODSIM_H5_SHAPE(shape.dims[0], 1);
    if (data->shape.items)
        PODSIM_TRY(stack_examples(shape.dims[0], &data->shape, "data.shape", &shape, err));
    PODSIM_TRY(check_count(config, features, podsim_h5_shape_row_count(&shape), err));
    if (shape.rank - 1 > PODSIM_MAX_EXAMPLE_RANK || count > PODSIM_MAX_TENSOR_ELEMENTS)
        return PODSIM_REFUSE_ARRAY(err, features,
                                   "has shape %s; an example may have %d values on %d axes, which "
                                   "data.shape can rearrange",
                                   podsim_h5_shape_format(&shape).text, PODSIM_MAX_TENSOR_ELEMENTS,
                                   PODSIM_MAX_EXAMPLE_RANK);
    int64_t planes = 1;
    const bool would_be_misread = data->layout == PODSIM_CHANNELS_FIRST && !data->shape.items &&
                                  shape.rank >= IMAGES_RANK && looks_channels_last(&shape);
    const podsim_shape setting = would_be_misread ? (podsim_shape){0} : example_shape(&shape);
    if (data->layout == PODSIM_CHANNELS_FIRST)
        PODSIM_TRY(move_channels_last(data, features, &shape, &planes, err));
    else if (features->path && !podsim_config_given(config, "data.layout"))
        PODSIM_TRY(require_layout(features, &shape, err));
    podsim_data_info *info = &dataset->info;
    *info = (podsim_data_info){.shape = example_shape(&shape),
                               .shape_setting = setting,
                               .planes = (int32_t)planes,
                               .feature_count = count};
    note_arrays(dataset);
    return podsim_transform_check(data, info, err);
}

/* Every stored config spells out these keys' defaults, so only another value shows that the user
 * set one. */
static podsim_status check_evaluation_names(const podsim_data_files *eval, podsim_error *err) {
    bool names_x = strcmp(eval->x, "x") != 0;
    if (names_files(eval) || (!names_x && strcmp(eval->y, "y") == 0)) return PODSIM_OK;
    return PODSIM_REFUSE(err, names_x ? "data.eval.x" : "data.eval.y",
                         "there is no file to find '%s' in; give data.eval.file too, even if it is "
                         "data.file",
                         names_x ? eval->x : eval->y);
}

podsim_status podsim_source_describe(const podsim_config *config, podsim_data_use use,
                                     podsim_dataset *dataset, podsim_error *err) {
    const podsim_data_config *data = &config->data;
    const podsim_data_files *files = files_for(config, use);
    PODSIM_TRY(check_evaluation_names(&data->eval, err));
    if (names_files(files))
        PODSIM_TRY(
            describe_files(files, files == &data->eval ? "data.eval" : "data", dataset, err));
    else if (is_synthetic(data))
        PODSIM_TRY(describe_synthetic(config, dataset, err));
    else
        return PODSIM_REFUSE(err, "data",
                             "names no examples; give data.file (HDF5 or .npz), data.images and "
                             "data.labels (IDX or .npy), or data.synthetic");
    return (files == &data->eval ? shape_like_training : shape_examples)(config, dataset, err);
}

podsim_status podsim_data_probe(const podsim_config *config, podsim_data_use use,
                                podsim_data_info *info, podsim_error *err) {
    const podsim_data_config *data = &config->data;
    const podsim_data_files *files = files_for(config, use);
    const char *path = files->file ? files->file : files->images;
    podsim_dataset dataset = {.features.info.dtype = PODSIM_FLOAT32,
                              .labels.info = {PODSIM_H5_SHAPE(0), .dtype = PODSIM_INT32}};
    if (data->shape.items && (path ? access(path, F_OK) != 0 : !is_synthetic(data))) {
        podsim_h5_shape *shape = &dataset.features.info.shape;
        PODSIM_TRY(stack_examples(0, &data->shape, "data.shape", shape, err));
        *shape = PODSIM_H5_SHAPE(0, podsim_h5_shape_row_count(shape));
        PODSIM_TRY(shape_examples(config, &dataset, err));
    } else {
        PODSIM_TRY(podsim_source_describe(config, use, &dataset, err));
    }
    *info = dataset.info;
    return PODSIM_OK;
}
