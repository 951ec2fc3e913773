#include "sim/config/table.h"

static podsim_status check_map(const podsim_node *value, podsim_error *err) {
    if (value->kind == PODSIM_NODE_MAP) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "expected a map from keys to lists, such as {pod.slice: [v4-64, v4-128]}");
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(sweep.vary), .check = check_map, .is_inert = true,
     .help = "The keys that sweep varies, each with its list of values."},
    {PODSIM_KEY(sweep.mean_over), .is_inert = true, .flag = "mean-over", .metavar = "KEY",
     .help = "Make one row of the points that differ only in this varied key, such as seed, with "
             "their mean and standard deviation."},
    {PODSIM_KEY(sweep.keep), .is_path = true, .is_inert = true, .flag = "keep", .metavar = "DIR",
     .help = "Keep the result of each point in this folder, named after its settings."},
};

const podsim_section podsim_sweep_section = {"Sweep", PODSIM_SETTINGS(rows)};
