#include "kernels/names.h"
#include "replica/device.h"
#include "sim/config/table.h"

static const podsim_setting rows[] = {
    {PODSIM_KEY(precision.policy), .flag = "policy", .metavar = "POLICY",
     .choices = podsim_policy_names,
     .help = "The types in which layers compute and keep their variables. By default floatx."},
    {PODSIM_KEY(precision.floatx), .initial = "float32", .choices = podsim_floating_type_names,
     .help = "The default floating type."},
    {PODSIM_KEY(precision.loss_scale), PODSIM_POSITIVE,
     PODSIM_ALIASES({"dynamic", PODSIM_LOSS_SCALE_DYNAMIC}, {"none", 1}),
     .help = "What the loss is multiplied by, and the gradients divided by. By default dynamic "
             "under mixed_float16, and otherwise none."},
    {PODSIM_KEY(device_policy), .initial = "silent", .flag = "device-policy", .metavar = "POLICY",
     .choices = podsim_device_policy_names,
     .help = "What an op does with an input that is on another core."},
};

const podsim_section podsim_precision_section = {"Policies", PODSIM_SETTINGS(rows)};
