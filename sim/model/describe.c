#include "sim/model/describe.h"

#include "sim/data/arrival.h"
#include "sim/data/dataset.h"
#include "sim/model/emit.h"
#include "sim/timing/record.h"
#include "topology/packing.h"

static podsim_status choose_batch(const podsim_config *config, podsim_training *training,
                                  podsim_model_frame *frame, podsim_error *err) {
    training->workload.examples = podsim_config_global_batch(config, frame->replicas);
    frame->rows = podsim_ceil_div(training->workload.examples, frame->replicas);
    frame->group_size = podsim_config_group_size(config, frame->replicas);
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

static void derive_shape(podsim_shape shape, podsim_derived_settings *derived) {
    _Static_assert(sizeof shape.dims <= sizeof derived->data_shape, "a shape must fit");
    derived->data_rank = shape.rank;
    memcpy(derived->data_shape, shape.dims, sizeof shape.dims);
}

static podsim_status build_model(const podsim_config *config, const podsim_assignment *assignment,
                                 podsim_training *training, podsim_error *err) {
    if (config->model.layers.count == 0)
        return PODSIM_REFUSE(err, "model.layers",
                             "there is nothing to train; list some, as in [{type: dense, units: "
                             "10}]. A workload is for predict and sweep");
    if ((config->model.init.group || config->model.init.partial) && !config->model.init.file)
        return PODSIM_REFUSE(err,
                             config->model.init.group ? "model.init.group" : "model.init.partial",
                             "there is no file to find it in; give model.init.file too");
    podsim_data_info data;
    PODSIM_TRY(podsim_data_probe(config, PODSIM_DATA_TRAINING, &data, err));
    derive_shape(data.shape_setting, &training->workload.derived);
    podsim_model_spec spec = {.frame = {.replicas = assignment->replica_count,
                                        .cores_per_replica = assignment->cores_per_replica,
                                        .seed = (uint64_t)config->seed},
                              .layers = {config->model.layers.items, config->model.layers.count},
                              .input = data.shape,
                              .input_type = data.feature_type};
    spec.frame.matmul_precision = podsim_config_matmul_precision(config, PODSIM_MATMUL_HIGHEST);
    PODSIM_TRY(choose_batch(config, training, &spec.frame, err));
    PODSIM_TRY(choose_loss(&config->model, &spec.frame, err));
    PODSIM_TRY(podsim_config_find_policy(config, &spec.input_type, &spec.policy, err));
    training->workload.derived.policy = spec.policy.name;
    return podsim_model_create(&spec, &training->model, err);
}

static podsim_status choose_update(const podsim_config *config, podsim_training *training,
                                   podsim_tasks_spec *spec, podsim_error *err) {
    const podsim_collectives_config *collectives = &config->collectives;
    podsim_derived_settings *derived = &training->workload.derived;
    PODSIM_TRY(podsim_optimizer_find(config->optimizer.name, &spec->optimizer, err));
    derived->loss_scale = config->precision.loss_scale;
    if (isnan(derived->loss_scale))
        derived->loss_scale = training->model->scales_loss ? PODSIM_LOSS_SCALE_DYNAMIC : 1;

    PODSIM_TRY(podsim_payload_parse(training->model->frame.carrier, collectives->wire_type,
                                    collectives->sum_type, &spec->gradients, err));
    derived->wire_type = podsim_dtype_name(spec->gradients.wire_type);
    derived->sum_type = podsim_dtype_name(spec->gradients.sum_type);
    return PODSIM_OK;
}

static podsim_status admit_inputs(const podsim_config *config, const podsim_machine *machine,
                                  podsim_warning_fn *warn, const podsim_training *training,
                                  podsim_tasks_spec *spec, podsim_error *err) {
    const podsim_model *model = training->model;
    bool sparse = model->frame.loss->labels == PODSIM_LABELS_SPARSE;
    podsim_arrival arrival;
    PODSIM_TRY(podsim_arrival_find(config, machine, warn, &arrival, err));
    podsim_tensor *features = &spec->inputs[0], *labels = &spec->inputs[1];
    *features = (podsim_tensor){.name = "features",
                                .dtype = model->frame.carrier,
                                .rows = training->workload.examples,
                                .columns = model->input.count,
                                .on_one_core = arrival.on_one_core,
                                .core = arrival.core};
    *labels = *features;
    labels->name = "labels";
    labels->dtype = sparse ? PODSIM_INT32 : features->dtype;
    labels->columns = sparse ? 1 : podsim_model_classes(model);

    podsim_layer *const *first = model->layers.items;
    while (podsim_layer_is_implicit(*first)) first++;
    PODSIM_TRY(
        podsim_device_admit(&arrival.rules, machine->assignment, (*first)->name, features, err));
    return podsim_device_admit(&arrival.rules, machine->assignment, model->frame.loss->name, labels,
                               err);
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

podsim_status podsim_training_describe(const podsim_config *config, const podsim_machine *machine,
                                       podsim_h5_file *stored, podsim_warning_fn *warn,
                                       podsim_training *training, podsim_error *err) {
    podsim_tasks_spec spec = {.assignment = machine->assignment,
                              .bucket_bytes = config->collectives.bucket_size};
    *training = (podsim_training){0};
    PODSIM_TRY(podsim_workload_init(&training->workload, machine->assignment, err));
    PODSIM_TRY(build_model(config, machine->assignment, training, err));
    podsim_machine_derive_settings(machine, &training->workload.derived);
    PODSIM_TRY(choose_update(config, training, &spec, err));
    PODSIM_TRY(admit_inputs(config, machine, warn, training, &spec, err));
    if (stored) PODSIM_TRY(keep_single_bucket(stored, &spec, err));
    PODSIM_TRY(podsim_tasks_create(training->model, &spec, &training->tasks, err));
    return podsim_tasks_emit(training->tasks, &training->workload, err);
}

void podsim_training_release(podsim_training *training) {
    podsim_workload_release(&training->workload);
    podsim_tasks_destroy(training->tasks);
    podsim_model_destroy(training->model);
}

podsim_status podsim_training_workload(const podsim_config *config, const podsim_machine *machine,
                                       podsim_h5_file *stored, podsim_workload *workload,
                                       podsim_error *err) {
    podsim_training training;
    podsim_status status = podsim_training_describe(config, machine, stored, NULL, &training, err);
    *workload = training.workload;
    training.workload = (podsim_workload){0};
    podsim_training_release(&training);
    return status;
}
