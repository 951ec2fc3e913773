#include "sim/config/table.h"

static podsim_status check_map(const podsim_node *value, podsim_error *err) {
    if (value->kind == PODSIM_NODE_MAP) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "expected a map from keys to lists, such as {pod.slice: [v4-64, v4-128]}");
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(sweep.vary), .check = check_map, .is_inert = true,
     .help = "The keys that sweep varies, each with its list of values."},
};

const podsim_section podsim_sweep_section = {"Sweep", PODSIM_SETTINGS(rows)};
