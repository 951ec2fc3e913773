#include "kernels/names.h"
#include "replica/layers/spec.h"
#include "sim/config/table.h"

#define LAYER(field) PODSIM_FIELD(podsim_layer_spec, field)

static podsim_names initializers(void) {
    static const char *const names[] = {
        [PODSIM_INITIALIZE_ONES] = "ones", [PODSIM_INITIALIZE_ZEROS] = "zeros"};
    return PODSIM_NAMES(names);
}

static const podsim_record_table layers;

static const podsim_setting layer_rows[] = {
    {LAYER(type), .is_required = true, .choices = podsim_layer_type_names,
     .help = "The kind of layer."},
    {LAYER(name), .help = "Names its variables in results. By default the type and a number."},
    {LAYER(policy), .choices = podsim_policy_names,
     .help = "Replaces precision.policy for this layer, and for those that it holds."},
    {LAYER(repeat), PODSIM_BETWEEN(1, PODSIM_MAX_LAYERS),
     .help = "Repeats the layer, with separate variables each time. Its name, and those "
             "within it, gain _1, _2 and so on."},
    {LAYER(layers), .is_required = true, .records = &layers,
     .help = "The layers that it holds, in order."},
    {LAYER(shortcut), .records = &layers,
     .help = "The layers of the other branch. By default that is the input itself."},
    {LAYER(units), .is_required = true, PODSIM_AT_LEAST(1), .help = "Output features."},
    {LAYER(filters), .is_required = true, PODSIM_AT_LEAST(1), .help = "Output channels."},
    {LAYER(kernel_size), .is_required = true, PODSIM_AT_LEAST(1),
     .help = "The side of the square kernel."},
    {LAYER(pool_size), .initial = "2", PODSIM_AT_LEAST(1),
     .help = "The side of the square window."},
    {LAYER(stride), PODSIM_AT_LEAST(1),
     .help = "The step between windows. By default 1, or a pool's size."},
    {LAYER(padding), .initial = "valid", PODSIM_AT_LEAST(0),
     PODSIM_ALIASES({"valid", PODSIM_PADDING_VALID}, {"same", PODSIM_PADDING_SAME}),
     .help = "Pixels to add on every side. With same, the output has ceil(input / stride) "
             "positions a side."},
    {LAYER(use_bias), .initial = "true", .help = "Add a bias."},
    {LAYER(momentum), .initial = "0.99", PODSIM_BETWEEN(0, 1),
     .help = "The decay of the moving statistics."},
    {LAYER(epsilon), .initial = "0.001", PODSIM_AT_LEAST(0), .help = "Added to the variance."},
    {LAYER(center), .initial = "true", .help = "Add beta."},
    {LAYER(scale), .initial = "true", .help = "Multiply by gamma."},
    {LAYER(gamma_initializer), .initial = "ones", .choices = initializers,
     .help = "With zeros at the end of a residual branch, the block starts as the identity."},
    {LAYER(bessel), .initial = "false",
     .help = "Update the moving variance with the unbiased estimate."},
    {LAYER(axis), .initial = "-1", PODSIM_BETWEEN(-4, 4),
     .help = "The channel axis. Axis 0 is the batch, and -1 is the last."},
    {LAYER(group_size), PODSIM_AT_LEAST(1), .help = "Replaces model.group_size for this layer."},
    {LAYER(rate), .is_required = true, PODSIM_BELOW_ONE,
     .help = "The fraction of the values that training sets to zero."},
};

static bool layer_takes(const void *record, const char *key) {
    const podsim_layer_type *type = podsim_layer_types;
    while (strcmp(type->name, ((const podsim_layer_spec *)record)->type) != 0) type++;
    return podsim_key_is_among(key, "name policy repeat") || podsim_key_is_among(key, type->keys);
}

static const podsim_record_table layers = {
    .noun = "layer",
    .settings = PODSIM_SETTINGS(layer_rows),
    .record_bytes = sizeof(podsim_layer_spec),
    .max_count = PODSIM_MAX_LAYERS,
    .takes = layer_takes,
};

static const podsim_setting rows[] = {
    {PODSIM_KEY(model.layers), .records = &layers, .help = "The layers, from input to logits."},
    {PODSIM_KEY(model.loss), .initial = "sparse_softmax_cross_entropy_with_logits",
     .choices = podsim_loss_names, .help = "The loss, which is averaged over the global batch."},
    {PODSIM_KEY(model.pos_weight), PODSIM_AT_LEAST(0),
     .help = "The weight of positive labels in the weighted cross-entropy: one number, or one for "
             "each class."},
    {PODSIM_KEY(model.label_smoothing), .initial = "0", PODSIM_BETWEEN(0, 1),
     .help = "The fraction of each label that is spread evenly over the classes, in the evaluation "
             "too."},
    {PODSIM_KEY(model.weight_decay), .initial = "0", PODSIM_AT_LEAST(0),
     .help = "Adds this times the l2_loss of every kernel to the loss."},
    {PODSIM_KEY(model.group_size), .initial = "all", PODSIM_AT_LEAST(1), PODSIM_ALIASES({"all", 0}),
     .flag = "group-size", .metavar = "G",
     .help = "How many consecutive replicas share batch-norm statistics."},
    {PODSIM_KEY(model.init.file), .is_path = true,
     .help = "An HDF5 file of starting values, such as a result. By default they are drawn from "
             "the seed."},
    {PODSIM_KEY(model.init.group),
     .help = "Its group that holds LAYER/VARIABLE. By default /variables, or else /init."},
    {PODSIM_KEY(model.init.partial), .initial = "false",
     .help = "Initialize as usual any variables that the file lacks or holds in another shape."},
};

const podsim_section podsim_model_section = {"Model", PODSIM_SETTINGS(rows)};
