#include "sim/config/table.h"

static const podsim_setting rows[] = {
    {PODSIM_KEY(op.input_group),
     .help = "The group of the input file that holds the tensors. By default its root."},
    {PODSIM_KEY(op.training), .initial = "true",
     .help = "For batch_norm: use the batch's statistics, and update the moving ones."},
    {PODSIM_KEY(op.momentum), .initial = "0.99", PODSIM_BETWEEN(0, 1),
     .help = "The decay of the moving statistics."},
    {PODSIM_KEY(op.epsilon), .initial = "0.001", PODSIM_AT_LEAST(0),
     .help = "Added to the variance."},
    {PODSIM_KEY(op.axis), .initial = "-1", PODSIM_BETWEEN(-4, 4),
     .help = "The channel axis. Axis 0 is the batch, and -1 is the last."},
    {PODSIM_KEY(op.center), .initial = "true", .help = "Add beta."},
    {PODSIM_KEY(op.scale), .initial = "true", .help = "Multiply by gamma."},
    {PODSIM_KEY(op.bessel), .initial = "false",
     .help = "Update the moving variance with the unbiased estimate."},
};

const podsim_section podsim_op_section = {"Op", PODSIM_SETTINGS(rows)};
