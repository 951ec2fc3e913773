#include "sim/config/table.h"

static const podsim_setting rows[] = {
    {PODSIM_KEY(chip.file), .is_path = true, .flag = "chip",
     .help = "A file of chip figures, which replace the generation's. It has the keys below, "
             "without 'chip.'."},
    {PODSIM_KEY(chip.link_bandwidth), .unit = PODSIM_UNIT_BYTES_PER_SECOND, PODSIM_POSITIVE,
     .help = "One link in one direction, as the vendor gives it."},
    {PODSIM_KEY(chip.link_efficiency), PODSIM_FRACTION,
     .help = "The part of a link's bandwidth that payload gets."},
    {PODSIM_KEY(chip.hop_latency), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The time to cross one link, payload excluded."},
    {PODSIM_KEY(chip.launch_overhead), .unit = PODSIM_UNIT_SECONDS, PODSIM_AT_LEAST(0),
     .help = "The time to start a collective."},
};

const podsim_section podsim_chip_section = {"Chip", PODSIM_SETTINGS(rows)};
