#include "kernels/names.h"
#include "sim/config/table.h"
#include "topology/collective/algorithms/registry.h"

static const podsim_setting rows[] = {
    {PODSIM_KEY(collectives.algorithm), .initial = "auto", .flag = "algorithm", .metavar = "NAME",
     .choices = podsim_algorithm_choices,
     .help = "The algorithm of the collectives; auto takes the fastest for each. In a step, ops "
             "that the named algorithm lacks fall back to auto."},
    {PODSIM_KEY(collectives.wire_type), .flag = "wire-type", .metavar = "TYPE",
     .choices = podsim_floating_type_names,
     .help = "The type to which a partial sum is rounded at every hop. By default float32, or "
             "float64 for float64 data."},
    {PODSIM_KEY(collectives.sum_type), .flag = "sum-type", .metavar = "TYPE",
     .choices = podsim_floating_type_names,
     .help = "The type in which a core adds. By default float32, or float64 for float64 data."},
    {PODSIM_KEY(collectives.bucket_size), .initial = "25 MiB", .unit = PODSIM_UNIT_BYTES,
     PODSIM_AT_LEAST(0),
     .help = "During the backward pass, an all-reduce of gradients starts whenever this much is "
             "ready on a core."},
};

const podsim_section podsim_collectives_section = {"Collectives", PODSIM_SETTINGS(rows)};
