#include "sim/model/describe.h"

#include "sim/model/emit.h"
#include "sim/timing/record.h"
#include "topology/packing.h"

enum { DEFAULT_REPLICA_BATCH = 16 };

int32_t podsim_training_group_size(const podsim_config *config, int32_t replicas) {
    return config->model.group_size > 0 ? config->model.group_size : replicas;
}

int64_t podsim_training_global_batch(const podsim_config *config, int32_t replicas) {
    const podsim_data_config *data = &config->data;
    return data->global_batch > 0 ? data->global_batch : data->per_replica_batch * replicas;
}

static podsim_status choose_batch(podsim_config *config, podsim_training *training,
                                  podsim_model_frame *frame, podsim_error *err) {
    podsim_data_config *data = &config->data;
    if (data->global_batch < 1 && data->per_replica_batch < 1)
        data->per_replica_batch = DEFAULT_REPLICA_BATCH;
    training->global_batch = podsim_training_global_batch(config, frame->replicas);
    frame->rows = podsim_ceil_div(training->global_batch, frame->replicas);
    frame->group_size = podsim_training_group_size(config, frame->replicas);
    return podsim_group_size_check(frame->group_size, frame->replicas, err);
}

static podsim_status choose_loss(const podsim_model_config *model, podsim_model_frame *frame,
                                 podsim_error *err) {
    PODSIM_TRY(podsim_loss_find(model->loss, &frame->loss, err));
    frame->label_smoothing = model->label_smoothing;
    frame->pos_weight = model->pos_weight.items;
    frame->pos_weight_count = model->pos_weight.count;
    if (frame->loss->takes_pos_weight && !frame->pos_weight_count)
        return PODSIM_REFUSE(err, "model.loss",
                             "%s needs model.pos_weight: one number, or one for each class",
                             model->loss);
    if (!frame->loss->takes_pos_weight && frame->pos_weight_count)
        return PODSIM_REFUSE(err, "model.pos_weight",
                             "%s has no such weight; remove it, or set model.loss to "
                             "weighted_cross_entropy_with_logits",
                             model->loss);
    return PODSIM_OK;
}

static podsim_status build_model(podsim_config *config, const podsim_assignment *assignment,
                                 podsim_training *training, podsim_error *err) {
    if (config->model.layers.count == 0)
        return PODSIM_REFUSE(err, "model.layers",
                             "there is nothing to train; list some, as in [{type: dense, units: "
                             "10}]. A workload is for predict and sweep");
    if ((config->model.init.group || config->model.init.partial) && !config->model.init.file)
        return PODSIM_REFUSE(err,
                             config->model.init.group ? "model.init.group" : "model.init.partial",
                             "there is no file to find it in; give model.init.file too");
    PODSIM_TRY(podsim_data_probe(config, PODSIM_DATA_TRAINING, &training->data, err));
    podsim_model_spec spec = {.frame = {.replicas = assignment->replica_count,
                                        .cores_per_replica = assignment->cores_per_replica,
                                        .seed = (uint64_t)config->seed},
                              .layers = {config->model.layers.items, config->model.layers.count},
                              .input = training->data.shape,
                              .input_type = training->data.feature_type};
    spec.frame.matmul_precision = config->precision.matmul == PODSIM_UNSET
                                      ? PODSIM_MATMUL_HIGHEST
                                      : (podsim_matmul_precision)config->precision.matmul;
    PODSIM_TRY(choose_batch(config, training, &spec.frame, err));
    PODSIM_TRY(choose_loss(&config->model, &spec.frame, err));
    PODSIM_TRY(podsim_floatx_set(config->precision.floatx, err));
    if (!config->precision.policy) config->precision.policy = config->precision.floatx;
    PODSIM_TRY(podsim_policy_parse(config->precision.policy, &spec.policy, err));
    return podsim_model_create(&spec, &training->model, err);
}

/* With the examples' shape in it, a stored config can be priced where its data is not. */
static podsim_status record_shape(podsim_config *config, podsim_shape shape, podsim_error *err) {
    if (config->data.shape.items || config->data.synthetic.shape.items) return PODSIM_OK;
    config->data.shape.count = shape.rank;
    config->data.shape.items =
        podsim_arena_copy(podsim_config_arena(config), shape.dims, shape.rank, sizeof *shape.dims);
    return config->data.shape.items ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

static podsim_status choose_update(podsim_config *config, const podsim_model *model,
                                   podsim_tasks_spec *spec, podsim_error *err) {
    podsim_optimizer_config *optimizer = &config->optimizer;
    podsim_collectives_config *collectives = &config->collectives;
    PODSIM_TRY(podsim_optimizer_find(optimizer->name, &spec->optimizer, err));
    if (isnan(optimizer->learning_rate))
        optimizer->learning_rate = strcmp(optimizer->name, "adam") == 0 ? 0.001 : 0.01;
    if (optimizer->decay != PODSIM_DECAY_NONE && optimizer->decay_steps < 1)
        optimizer->decay_steps = PODSIM_MAX(config->steps - optimizer->warmup_steps, 1);
    if (isnan(config->precision.loss_scale))
        config->precision.loss_scale = model->scales_loss ? PODSIM_LOSS_SCALE_DYNAMIC : 1;

    const char *carrier = podsim_dtype_name(model->frame.carrier);
    if (!collectives->wire_type) collectives->wire_type = carrier;
    if (!collectives->sum_type) collectives->sum_type = carrier;
    PODSIM_TRY(podsim_dtype_parse_floating(collectives->wire_type, &spec->wire_type, err));
    return podsim_dtype_parse_floating(collectives->sum_type, &spec->sum_type, err);
}

static podsim_status admit_inputs(const podsim_config *config, const podsim_machine *machine,
                                  podsim_warning_fn *warn, const podsim_training *training,
                                  podsim_tasks_spec *spec, podsim_error *err) {
    const podsim_model *model = training->model;
    bool sparse = model->frame.loss->labels == PODSIM_LABELS_SPARSE;
    podsim_tensor *features = &spec->inputs[0], *labels = &spec->inputs[1];
    *features = (podsim_tensor){.name = "features",
                                .dtype = model->frame.carrier,
                                .rows = training->global_batch,
                                .columns = model->input.count,
                                .on_one_core = config->data.on_core.count > 0};
    if (features->on_one_core)
        PODSIM_TRY(podsim_machine_find_core(machine, "data.on_core", config->data.on_core.items,
                                            config->data.on_core.count, &features->core, err));
    *labels = *features;
    labels->name = "labels";
    labels->dtype = sparse ? PODSIM_INT32 : features->dtype;
    labels->columns = sparse ? 1 : podsim_model_classes(model);

    podsim_layer *const *first = model->layers.items;
    while (podsim_layer_is_implicit(*first)) first++;
    podsim_device_rules rules = {.warn = warn};
    PODSIM_TRY(podsim_device_policy_parse(config->device_policy, &rules.policy, err));
    PODSIM_TRY(podsim_device_admit(&rules, machine->assignment, (*first)->name, features, err));
    return podsim_device_admit(&rules, machine->assignment, model->frame.loss->name, labels, err);
}

/* A run whose gradients went in one all-reduce keeps that order of sums. Release 1.0.0 had no
 * buckets, whatever the model's size. */
static podsim_status keep_single_bucket(podsim_h5_file *stored, podsim_tasks_spec *spec,
                                        podsim_error *err) {
    podsim_arena arena = {0};
    podsim_entries entries;
    podsim_status status = podsim_entries_read(stored, &arena, &entries, err);
    for (int64_t i = 0; !status && i < entries.count; i++)
        if (strcmp(entries.items[i].name, "gradients") == 0) spec->bucket_bytes = INFINITY;
    free(entries.items);
    podsim_arena_release(arena);
    return status;
}

podsim_status podsim_training_describe(podsim_config *config, const podsim_machine *machine,
                                       podsim_h5_file *stored, podsim_warning_fn *warn,
                                       podsim_training *training, podsim_error *err) {
    podsim_tasks_spec spec = {.assignment = machine->assignment,
                              .bucket_bytes = config->collectives.bucket_size};
    *training = (podsim_training){0};
    PODSIM_TRY(build_model(config, machine->assignment, training, err));
    PODSIM_TRY(record_shape(config, training->data.shape, err));
    PODSIM_TRY(choose_update(config, training->model, &spec, err));
    PODSIM_TRY(admit_inputs(config, machine, warn, training, &spec, err));
    if (stored) PODSIM_TRY(keep_single_bucket(stored, &spec, err));
    PODSIM_TRY(podsim_tasks_create(training->model, &spec, &training->tasks, err));
    PODSIM_TRY(podsim_workload_init(&training->workload, machine->assignment, err));
    training->workload.examples = training->global_batch;
    return podsim_tasks_emit(training->tasks, &training->workload, err);
}

void podsim_training_release(podsim_training *training) {
    podsim_workload_release(&training->workload);
    podsim_tasks_destroy(training->tasks);
    podsim_model_destroy(training->model);
}

podsim_status podsim_training_workload(podsim_config *config, const podsim_machine *machine,
                                       podsim_h5_file *stored, podsim_workload *workload,
                                       podsim_error *err) {
    podsim_training training;
    podsim_status status = podsim_training_describe(config, machine, stored, NULL, &training, err);
    *workload = training.workload;
    training.workload = (podsim_workload){0};
    podsim_training_release(&training);
    return status;
}
