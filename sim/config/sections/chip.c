#include "topology/chip.h"
#include "sim/config/table.h"

podsim_names podsim_truth_names(void) {
    static const char *const names[] = {"false", "true"};
    return PODSIM_NAMES(names);
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(chip.file), .is_path = true, .flag = "chip",
     .help = "A file of chip figures, which replace the generation's. It has the chip.* keys, "
             "without that prefix."},
    {PODSIM_KEY(chip.name), .help = "The generation, as slice names spell it: v5p. With a new "
                                    "name, the chip's shape, rates and links must all be given."},
    {PODSIM_KEY(chip.alias), .help = "A second spelling, such as v5litepod for v5e."},
    {PODSIM_KEY(chip.cores), PODSIM_BETWEEN(1, PODSIM_MAX_CORES_PER_CHIP),
     .help = "The devices on a chip, which share its arithmetic, HBM and links."},
    {PODSIM_KEY(chip.tensor_cores), PODSIM_BETWEEN(1, PODSIM_MAX_CORES_PER_CHIP),
     .help = "The TensorCores on a chip, which the number in a slice's name counts."},
    {PODSIM_KEY(chip.torus_rank), PODSIM_BETWEEN(2, PODSIM_AXES),
     .help = "Whether its pods have two dimensions or three."},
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
    {PODSIM_KEY(chip.mxu_side), PODSIM_BETWEEN(1, PODSIM_MAX_MXU_SIDE),
     .help = "The side of the matrix unit, to which products are padded."},
    {PODSIM_KEY(chip.link_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "One link in one direction, as the vendor gives it."},
    {PODSIM_KEY(chip.link_efficiency), PODSIM_FRACTION,
     .help = "The fraction of link_bandwidth that transfers achieve."},
    {PODSIM_KEY(chip.core_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "Between two cores of a chip, in one direction."},
    {PODSIM_KEY(chip.hop_latency), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The latency of one link."},
    {PODSIM_KEY(chip.launch_overhead), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The time to start a collective."},
    {PODSIM_KEY(chip.host_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "Between a chip and its host, in one direction."},
    {PODSIM_KEY(chip.dcn_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "A chip's share of the network between slices, in one direction. A host pools its "
             "chips' shares."},
    {PODSIM_KEY(chip.dcn_efficiency), PODSIM_FRACTION,
     .help = "The fraction of dcn_bandwidth that transfers achieve."},
    {PODSIM_KEY(chip.dcn_latency), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The latency from a chip to one in another slice."},
    {PODSIM_KEY(chip.measured), .choices = podsim_truth_names,
     .help = "Whether timings of real hardware back the link figures. It is always false "
             "once you change one of a built-in generation's."},
    {PODSIM_KEY(chip.price), PODSIM_AT_LEAST(0),
     .help = "The price of a chip for an hour. The built-in ones are in US dollars, on demand."},
    {PODSIM_KEY(chip.int8_speedup), PODSIM_AT_LEAST(0),
     .help = "The peak rate in int8 over that in bfloat16; 0 if the chip lacks the type."},
    {PODSIM_KEY(chip.fp8_speedup), PODSIM_AT_LEAST(0), .help = "The same for fp8."},
    {PODSIM_KEY(chip.mxu_efficiency), PODSIM_FRACTION,
     .help = "The fraction of the peak rate that a large matrix product reaches."},
    {PODSIM_KEY(chip.ragged_efficiency), PODSIM_FRACTION,
     .help = "A further factor on that for ragged products, as in a mixture of experts."},
    {PODSIM_KEY(chip.attention_efficiency), PODSIM_FRACTION,
     .help = "The fraction of the peak rate that an attention kernel reaches within its blocks."},
    {PODSIM_KEY(chip.hbm_efficiency), PODSIM_FRACTION,
     .help = "The fraction of the memory bandwidth that a large copy reaches."},
    {PODSIM_KEY(chip.kernel_overhead), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The time to start a kernel."},
    {PODSIM_KEY(chip.fill_bytes), .unit = PODSIM_UNIT_BYTES, PODSIM_AT_LEAST(0),
     .help = "The HBM traffic of a product that cannot overlap its arithmetic."},
    {PODSIM_KEY(chip.softmax_passes), PODSIM_AT_LEAST(0),
     .help = "The cost of flash attention's softmax, as extra MXU passes for each query-key pair."},
    {PODSIM_KEY(chip.score_bytes), .unit = PODSIM_UNIT_BYTES, PODSIM_AT_LEAST(0),
     .help = "The HBM traffic of dot_product attention for each query-key pair."},
    {PODSIM_KEY(chip.gather_overhead), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The time for each row of a gather or a scatter, besides its bytes."},
    {PODSIM_KEY(chip.activation_passes), PODSIM_AT_LEAST(0),
     .help = "How often a transformer's element-wise kernels move each product's activations."},
    {PODSIM_KEY(chip.weight_passes), PODSIM_AT_LEAST(0),
     .help = "How often casts and changes of layout move each product's weights."},
    {PODSIM_KEY(chip.collective_overlap), PODSIM_BETWEEN(0, 1),
     .help =
         "The fraction of a collective's time that can overlap compute, in transformers and HLO."},
    {PODSIM_KEY(chip.slice_lag), PODSIM_BETWEEN(0, 1),
     .help = "The fraction of a transformer's compute time lost in waiting for the slowest slice, "
             "for each doubling of the slices."},
    {PODSIM_KEY(chip.step_error), PODSIM_BETWEEN(0, PODSIM_MAX_STEP_ERROR),
     .help = "The relative error within which 4 in 5 measured steps were predicted. It sets a "
             "prediction's range."},
    {PODSIM_KEY(chip.measured_steps), PODSIM_AT_LEAST(0),
     .help = "How many measured training steps those figures were fitted to."},
};

const podsim_section podsim_chip_section = {"Chip", PODSIM_SETTINGS(rows)};
