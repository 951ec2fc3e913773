/* The step of a configuration, tried on other placements and other pods. All calls are local. */
#pragma once

#include "sim/timing/timeline.h"

/* Moves the cores of the config's machine to where its step is fastest, if the settings ask for
 * that: with the locality packer, or the best layout. */
podsim_status podsim_machine_place_for_step(podsim_machine *machine, const podsim_config *config,
                                            podsim_error *err);

/* Fills the findings of the config's timeline. */
podsim_status podsim_timeline_diagnose(podsim_timeline *timeline, const podsim_config *config,
                                       podsim_error *err);
