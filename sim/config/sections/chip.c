#include "topology/chip.h"
#include "sim/config/table.h"

/* A boolean that may also be left unset. */
static podsim_names truth_names(void) {
    static const char *const names[] = {"false", "true"};
    return PODSIM_NAMES(names);
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(chip.file), .is_path = true, .flag = "chip",
     .help = "A file of chip figures, which replace the generation's. It has the chip.* keys, "
             "without that prefix."},
    {PODSIM_KEY(chip.name),
     .help = "What slices of this chip are called. A new generation must give every figure of one "
             "slice."},
    {PODSIM_KEY(chip.alias), .help = "Another name for it in slices' names."},
    {PODSIM_KEY(chip.cores), PODSIM_BETWEEN(1, PODSIM_MAX_CORES_PER_CHIP),
     .help = "The devices on a chip, which share its arithmetic, HBM and links."},
    {PODSIM_KEY(chip.tensor_cores), PODSIM_BETWEEN(1, PODSIM_MAX_CORES_PER_CHIP),
     .help = "The TensorCores on a chip, which the number in a slice's name counts."},
    {PODSIM_KEY(chip.torus_rank), PODSIM_BETWEEN(2, PODSIM_AXES),
     .help = "The axes of the generation's pods."},
    {PODSIM_KEY(chip.pod_shape), PODSIM_BETWEEN(1, PODSIM_MAX_SIDE),
     .help = "The full pod, in chips."},
    {PODSIM_KEY(chip.host_shape), PODSIM_BETWEEN(1, PODSIM_MAX_SIDE),
     .help = "The block of chips that one host task drives."},
    {PODSIM_KEY(chip.single_host_chips), PODSIM_BETWEEN(0, PODSIM_MAX_CORES),
     .help = "A slice of at most this many chips has one host task, whatever the host shape. A new "
             "generation may leave it out."},
    {PODSIM_KEY(chip.wrap_rule), .choices = podsim_wrap_rule_names,
     .help = "Which axes of a slice wrap: those as long as the full pod's, all if it is made of "
             "4x4x4 cubes, all, or none."},
    {PODSIM_KEY(chip.slices), .help = "The shapes that have a name, smallest first: 2x2 4x4 4x8."},
    {PODSIM_KEY(chip.peak_flops), .unit = PODSIM_UNIT_FLOPS_PER_SECOND, PODSIM_POSITIVE,
     .help = "The whole chip's peak rate in bfloat16."},
    {PODSIM_KEY(chip.hbm_bytes), .unit = PODSIM_UNIT_BYTES, PODSIM_POSITIVE,
     .help = "The whole chip's memory."},
    {PODSIM_KEY(chip.hbm_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "The whole chip's memory bandwidth."},
    {PODSIM_KEY(chip.mxu_side), PODSIM_BETWEEN(1, 65536),
     .help = "The side of the matrix unit, to which products are padded."},
    {PODSIM_KEY(chip.link_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "One link in one direction, as the vendor gives it."},
    {PODSIM_KEY(chip.link_efficiency), PODSIM_FRACTION,
     .help = "The part of a link's bandwidth that payload gets."},
    {PODSIM_KEY(chip.core_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "Between two cores of a chip, in one direction."},
    {PODSIM_KEY(chip.hop_latency), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The time to cross one link, payload excluded."},
    {PODSIM_KEY(chip.launch_overhead), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The time to start a collective."},
    {PODSIM_KEY(chip.host_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "Between a chip and its host, in one direction."},
    {PODSIM_KEY(chip.dcn_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "A chip's share of the network between slices, in one direction. A host pools its "
             "chips' shares."},
    {PODSIM_KEY(chip.dcn_efficiency), PODSIM_FRACTION,
     .help = "The part of that network's bandwidth that payload gets."},
    {PODSIM_KEY(chip.dcn_latency), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The time from a chip to one in another slice, payload excluded."},
    {PODSIM_KEY(chip.measured), .choices = truth_names,
     .help = "Whether timings of real hardware back the link figures. By default the generation's "
             "answer, or false once one of those figures is changed."},
};

const podsim_section podsim_chip_section = {"Chip", PODSIM_SETTINGS(rows)};
