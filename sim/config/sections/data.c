#include "sim/config/table.h"

#define TRAINING(field) .key = "data." #field, PODSIM_FIELD_AT(podsim_config, data.train.field)

static podsim_names layouts(void) {
    static const char *const names[] = {
        [PODSIM_CHANNELS_LAST] = "channels_last", [PODSIM_CHANNELS_FIRST] = "channels_first"};
    return PODSIM_NAMES(names);
}

static const podsim_setting rows[] = {
    {TRAINING(file), .is_path = true, .alternatives = "data.images data.labels data.synthetic",
     .help = "An HDF5 or .npz file of training examples."},
    {TRAINING(x), .initial = "x", .help = "Its dataset of features, one example a row."},
    {TRAINING(y), .initial = "y", .help = "Its dataset of labels."},
    {TRAINING(images), .is_path = true, .alternatives = "data.synthetic",
     .help = "A .npy or IDX file of training features. IDX may be gzipped."},
    {TRAINING(labels), .is_path = true, .alternatives = "data.synthetic",
     .help = "The file of their labels."},
    {PODSIM_KEY(data.synthetic.examples), PODSIM_AT_LEAST(1),
     .help = "Train on this many random examples, clustered by class."},
    {PODSIM_KEY(data.synthetic.shape), PODSIM_AT_LEAST(1), .help = "The shape of one of them."},
    {PODSIM_KEY(data.synthetic.classes), PODSIM_AT_LEAST(1), .help = "How many classes they have."},
    {PODSIM_KEY(data.eval.file), .is_path = true,
     .alternatives = "data.eval.images data.eval.labels",
     .help = "An HDF5 or .npz file to evaluate on. By default the training data is used."},
    {PODSIM_KEY(data.eval.x), .initial = "x", .help = "Its dataset of features."},
    {PODSIM_KEY(data.eval.y), .initial = "y", .help = "Its dataset of labels."},
    {PODSIM_KEY(data.eval.images), .is_path = true, .help = "A .npy or IDX file to evaluate on."},
    {PODSIM_KEY(data.eval.labels), .is_path = true, .help = "The file of its labels."},
    {PODSIM_KEY(data.shape), PODSIM_AT_LEAST(1),
     .help = "Gives each example this shape. With it, predict needs no data file. With "
             "channels_first write [channels, height, width]; but if only the last axis is at most "
             "4 long, as in [32, 32, 3], that is taken for the channels."},
    {PODSIM_KEY(data.layout), .initial = "channels_last", .choices = layouts,
     .help = "The order of an image's axes in the file. It must be given if the first is at most 4 "
             "long and the last is longer."},
    {PODSIM_KEY(data.scale), .initial = "1",
     .help = "Multiplies every feature: one number, or one for each channel."},
    {PODSIM_KEY(data.offset), .initial = "0",
     .help = "Added after data.scale: one number, or one for each channel."},
    {PODSIM_KEY(data.augment.flip), .initial = "false",
     .help = "Mirror each training image from left to right in half of the epochs."},
    {PODSIM_KEY(data.augment.crop), .initial = "0", PODSIM_AT_LEAST(0),
     .help = "Pad each training image by this many zeros a side, and take a random crop of its "
             "own size."},
    {PODSIM_KEY(data.memory), .unit = PODSIM_UNIT_BYTES, PODSIM_AT_LEAST(0), .is_inert = true,
     .help = "Training or evaluation data of up to this size is held in memory, once a host. More "
             "is read from disk as needed. By default a quarter of the host's memory."},
    {PODSIM_KEY(data.per_replica_batch), PODSIM_BETWEEN(1, INT32_MAX),
     .alternatives = "data.global_batch",
     .help = "The examples that one replica takes in a step. By default 16, or 1 for "
             "workload.entries."},
    {PODSIM_KEY(data.global_batch), PODSIM_BETWEEN(1, INT32_MAX),
     .help = "The examples of a step over all replicas, which stays fixed as the pod changes."},
    {PODSIM_KEY(data.shuffle), .initial = "false",
     .help = "Take each epoch in a new order, drawn from the seed."},
    {PODSIM_KEY(data.on_core), PODSIM_AT_LEAST(0),
     .help = "Batches arrive on the core at these coordinates, and device_policy applies. By "
             "default each share arrives on its replica."},
};

const podsim_section podsim_data_section = {"Data", PODSIM_SETTINGS(rows)};
