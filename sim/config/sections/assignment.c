#include "sim/config/table.h"
#include "topology/packer/packer.h"

static const podsim_setting rows[] = {
    {PODSIM_KEY(assignment.replicas), PODSIM_AT_LEAST(0), .flag = "replicas",
     .help = "How many replicas to place. By default as many as fit; in assign, one."},
    {PODSIM_KEY(assignment.computation_shape), .flag = "computation-shape",
     .metavar = "X,Y,Z,CORES",
     .help = "The block of cores that one replica spans; by default one core. On a 2-D slice, "
             "three entries select TensorFlow 1's rules."},
    {PODSIM_KEY(assignment.computation_stride), .flag = "computation-stride",
     .metavar = "X,Y,Z,CORES",
     .help = "The distance between a replica's cores along each axis; by default 1."},
    {PODSIM_KEY(assignment.order), .initial = "auto", .choices = podsim_device_order_names,
     .flag = "order", .metavar = "ORDER", .help = "TensorFlow's device order mode."},
    {PODSIM_KEY(assignment.packer), .initial = "tensorflow", .choices = podsim_packer_names,
     .flag = "packer", .metavar = "PACKER", .help = "How replicas are placed."},
    {PODSIM_KEY(assignment.core_assignment), .rank = 3, .alternatives = "assignment.file",
     .help = "Your own placement, as coordinates by replica and logical core."},
    {PODSIM_KEY(assignment.file), .is_path = true, .flag = "core-assignment",
     .help = "Your own core_assignment in a file: a JSON or YAML list, the output of assign "
             "--json, or a result."},
};

const podsim_section podsim_assignment_section = {"Assignment", PODSIM_SETTINGS(rows)};
