#include "kernels/names.h"
#include "sim/config/table.h"

static const podsim_setting rows[] = {
    {PODSIM_KEY(steps), .initial = "100", PODSIM_BETWEEN(0, 100000000), .flag = "steps",
     .help = "Training steps. With 0 the model is only evaluated."},
    {PODSIM_KEY(seed), .initial = "0", PODSIM_AT_LEAST(0), .flag = "seed",
     .help = "Seeds every random draw: starting values, shuffling, synthetic data and the random "
             "packer."},
    {PODSIM_KEY(eval.every), PODSIM_AT_LEAST(1), .is_inert = true,
     .help = "Also evaluate after every so many steps. By default only at the end."},
    {PODSIM_KEY(eval.batch_statistics), .initial = "false", .is_inert = true,
     .help = "Also evaluate with each batch's own statistics in place of the moving ones."},
    {PODSIM_KEY(instruction_set), .is_inert = true, .choices = podsim_isa_names,
     .help = "The host's vector instructions to use. By default the widest that all ranks have."},
    {PODSIM_KEY(output.max_time), .unit = PODSIM_UNIT_SECONDS, PODSIM_POSITIVE, .is_inert = true,
     .flag = "max-time", .metavar = "TIME",
     .help = "Save and stop within this wall time, so that the run can be resumed."},
    {PODSIM_KEY(output.commit_interval), .initial = "2s", .unit = PODSIM_UNIT_SECONDS,
     PODSIM_AT_LEAST(0), .is_inert = true,
     .help = "The wall time between saves of the result. It grows if saving is slow."},
};

const podsim_section podsim_run_section = {"Run", PODSIM_SETTINGS(rows)};
