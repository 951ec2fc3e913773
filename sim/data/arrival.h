/* Where the inputs of a run or of an op arrive, and whether they may be copied from there. */
#pragma once

#include "replica/device.h"
#include "sim/machine/machine.h"

typedef struct {
    podsim_device_rules rules;
    bool on_one_core; /* If not, each replica has its own share already. */
    int32_t core;
} podsim_arrival;

/* Local. From data.on_core and device_policy. `warn` may be NULL. */
podsim_status podsim_arrival_find(const podsim_config *config, const podsim_machine *machine,
                                  podsim_warning_fn *warn, podsim_arrival *arrival,
                                  podsim_error *err);

/* /copies of a result: the shares that left that core for their replicas. */
void podsim_copy_count_write(podsim_copy_count copies, podsim_h5_writer *writer);
podsim_status podsim_copy_count_read(podsim_h5_file *file, podsim_copy_count *copies,
                                     podsim_error *err);
