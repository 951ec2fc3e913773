#include "sim/data/arrival.h"

podsim_status podsim_arrival_find(const podsim_config *config, const podsim_machine *machine,
                                  podsim_warning_fn *warn, podsim_arrival *arrival,
                                  podsim_error *err) {
    const podsim_ints *on_core = &config->data.on_core;
    *arrival = (podsim_arrival){.rules.warn = warn, .on_one_core = on_core->count > 0};
    if (arrival->on_one_core)
        PODSIM_TRY(podsim_machine_find_core(machine, "data.on_core", on_core->items, on_core->count,
                                            &arrival->core, err));
    return podsim_device_policy_parse(config->device_policy, &arrival->rules.policy, err);
}
