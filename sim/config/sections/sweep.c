#include "sim/config/table.h"

static podsim_status check_map(const podsim_node *value, podsim_error *err) {
    if (value->kind == PODSIM_NODE_MAP) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "expected a map from keys to lists, such as {pod.slice: [v4-64, v4-128]}");
}

static podsim_names ranks(void) {
    static const char *const names[] = {"time", "cost"};
    return PODSIM_NAMES(names);
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(sweep.vary), .check = check_map, .is_inert = true,
     .help = "The keys to vary, each with its values: {pod.slice: [v4-128, v5p-128]}. --vary "
             "replaces a key's values, and --set fixes it."},
    {PODSIM_KEY(sweep.rank), .initial = "time", .choices = ranks, .is_inert = true, .flag = "rank",
     .metavar = "BY",
     .help = "What orders the points: the time of the same work, or its cost at chip.price."},
    {PODSIM_KEY(sweep.fold), .initial = "false", .is_inert = true,
     .help = "Of points that differ only in mesh and remat, list each mesh once, and drop those "
             "that cannot run or tie with a better one. --vary mesh=all sets this."},
    {PODSIM_KEY(sweep.mean_over), .is_inert = true, .flag = "mean-over", .metavar = "KEY",
     .help = "Make one row of the points that differ only in this varied key, such as seed, with "
             "their mean and standard deviation."},
    {PODSIM_KEY(sweep.keep), .is_path = true, .is_inert = true, .flag = "keep", .metavar = "DIR",
     .help = "Keep the result of each point in this folder, named after its settings."},
};

const podsim_section podsim_sweep_section = {"Sweep", PODSIM_SETTINGS(rows)};
