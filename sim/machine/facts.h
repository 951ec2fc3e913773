/* The first rows of a command's summary. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/text/table.h"

static inline void podsim_machine_add_facts(const podsim_machine *machine, podsim_table *facts) {
    podsim_table_fact(facts, "pod", "%s", podsim_machine_describe_pod(machine).text);
    podsim_table_fact(facts, "placement", "%s", podsim_machine_describe_assignment(machine).text);
}
