#include "sim/config/table.h"

#define TRAINING(field) .key = "data." #field, PODSIM_FIELD_AT(podsim_config, data.train.field)

static podsim_names layouts(void) {
    static const char *const names[] = {
        [PODSIM_CHANNELS_LAST] = "channels_last", [PODSIM_CHANNELS_FIRST] = "channels_first"};
    return PODSIM_NAMES(names);
}

static const podsim_setting rows[] = {
    {TRAINING(file), .is_path = true, .alternatives = "data.images data.labels data.synthetic",
     .help = "An HDF5 file of training examples."},
    {TRAINING(x), .initial = "x", .help = "Its dataset of features, one example a row."},
    {TRAINING(y), .initial = "y", .help = "Its dataset of labels."},
    {TRAINING(images), .is_path = true, .alternatives = "data.synthetic",
     .help = "An IDX file of training features, which may be gzipped."},
    {TRAINING(labels), .is_path = true, .alternatives = "data.synthetic",
     .help = "The IDX file of their labels."},
    {PODSIM_KEY(data.synthetic.examples), PODSIM_AT_LEAST(1),
     .help = "Train on this many learnable examples, made from the seed."},
    {PODSIM_KEY(data.synthetic.shape), PODSIM_AT_LEAST(1), .help = "The shape of one of them."},
    {PODSIM_KEY(data.synthetic.classes), PODSIM_AT_LEAST(1), .help = "How many classes they have."},
    {PODSIM_KEY(data.eval.file), .is_path = true,
     .alternatives = "data.eval.images data.eval.labels",
     .help = "An HDF5 file to evaluate on. By default the training data is used."},
    {PODSIM_KEY(data.eval.x), .initial = "x", .help = "Its dataset of features."},
    {PODSIM_KEY(data.eval.y), .initial = "y", .help = "Its dataset of labels."},
    {PODSIM_KEY(data.eval.images), .is_path = true, .help = "An IDX file to evaluate on."},
    {PODSIM_KEY(data.eval.labels), .is_path = true, .help = "The IDX file of its labels."},
    {PODSIM_KEY(data.shape), PODSIM_AT_LEAST(1),
     .help = "Gives each example this shape. With it, predict needs no data file."},
    {PODSIM_KEY(data.layout), .initial = "channels_last", .choices = layouts,
     .help = "How images lie in the file. It must be given if an image's first axis is at most 4 "
             "and its last is longer."},
    {PODSIM_KEY(data.scale), .initial = "1", .help = "Multiplies every feature."},
    {PODSIM_KEY(data.offset), .initial = "0", .help = "Is added to every feature after that."},
    {PODSIM_KEY(data.per_replica_batch), PODSIM_BETWEEN(1, INT32_MAX),
     .alternatives = "data.global_batch", .help = "The examples that one replica takes in a step."},
    {PODSIM_KEY(data.global_batch), PODSIM_BETWEEN(1, INT32_MAX),
     .help = "The examples of a step over all replicas, which stays fixed as the pod changes."},
    {PODSIM_KEY(data.shuffle), .initial = "false",
     .help = "Take each epoch in a new order, drawn from the seed."},
    {PODSIM_KEY(data.on_core), PODSIM_AT_LEAST(0),
     .help = "Batches arrive on the core at these coordinates, and device_policy applies. By "
             "default each share arrives on its replica."},
};

const podsim_section podsim_data_section = {"Data", PODSIM_SETTINGS(rows)};
