#include "kernels/names.h"
#include "replica/device.h"
#include "sim/config/table.h"

static podsim_names matmul_precisions(void) {
    static const char *const names[] = {"default", "high", "highest"};
    return PODSIM_NAMES(names);
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(precision.policy), .flag = "policy", .metavar = "POLICY",
     .choices = podsim_policy_names,
     .help = "The types in which layers compute and keep their variables. By default floatx."},
    {PODSIM_KEY(precision.floatx), .initial = "float32", .choices = podsim_floating_type_names,
     .help = "The default floating type."},
    {PODSIM_KEY(precision.matmul), .flag = "matmul-precision", .metavar = "PRECISION",
     .choices = matmul_precisions,
     .help = "How float32 operands are multiplied, as in jax.lax.Precision: rounded to bfloat16 in "
             "one pass through the MXU, in three passes, or exactly in six. By default one pass "
             "for a workload, as on a TPU, and highest for a model's layers."},
    {PODSIM_KEY(precision.loss_scale), PODSIM_POSITIVE,
     PODSIM_ALIASES({"dynamic", PODSIM_LOSS_SCALE_DYNAMIC}, {"none", 1}),
     .help = "What the loss is multiplied by, and the gradients divided by. By default dynamic "
             "under mixed_float16, and otherwise none."},
    {PODSIM_KEY(device_policy), .initial = "silent", .flag = "device-policy", .metavar = "POLICY",
     .choices = podsim_device_policy_names,
     .help = "What an op does with an input that is on another core."},
};

const podsim_section podsim_precision_section = {"Policies", PODSIM_SETTINGS(rows)};
