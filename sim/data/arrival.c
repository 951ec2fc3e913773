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

void podsim_copy_count_write(podsim_copy_count copies, podsim_h5_writer *writer) {
    podsim_h5_write_int(writer, "/copies/count", copies.count, NULL,
                        "Shares of inputs that were copied from data.on_core to their replica");
    podsim_h5_write_int(writer, "/copies/bytes", copies.bytes, "B", "The size of those copies");
}

podsim_status podsim_copy_count_read(podsim_h5_file *file, podsim_copy_count *copies,
                                     podsim_error *err) {
    PODSIM_TRY(podsim_h5_read_int(file, "/copies/count", &copies->count, err));
    return podsim_h5_read_int(file, "/copies/bytes", &copies->bytes, err);
}
