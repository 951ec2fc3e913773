/* From settings to the requests that the topology layer takes. */
#pragma once

#include "sim/machine/machine.h"

/* The faults of the pod settings, in the arena. Whether the pod has those parts is not checked. */
podsim_status podsim_faults_from_config(const podsim_pod_config *config, podsim_arena *arena,
                                        podsim_pod_spec *spec, podsim_error *err);

/* Reads x,y,z,core; or x,y,core if the pod is flat; or x,y,z,core,slice if it has several. */
podsim_status podsim_core_place_read(const podsim_pod_spec *spec, const char *setting,
                                     const int32_t *given, int32_t count,
                                     int32_t place[PODSIM_PLACE_FIELDS], podsim_error *err);

podsim_status podsim_placement_from_config(const podsim_config *config, podsim_placement *placement,
                                           podsim_error *err);
/* The same for as many replicas as the config's machine has, be their count given or not. */
podsim_status podsim_machine_placement(const podsim_machine *machine, const podsim_config *config,
                                       podsim_placement *placement, podsim_error *err);
