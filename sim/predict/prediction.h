/* One step of a configuration, priced without values. All calls are local. */
#pragma once

#include "sim/result/output.h"
#include "sim/timing/timeline.h"

typedef struct {
    podsim_machine *machine;
    podsim_workload workload;
    podsim_timeline *timeline;   /* Points to the two above, so do not move a prediction. */
    const podsim_config *config; /* Borrowed. */
} podsim_prediction;

/* Whether the step is written as figures, and so cannot be trained. */
bool podsim_config_has_workload(const podsim_config *config);

/* The machine for the config's step, placed as the settings ask. Destroy *out whatever this
 * returns. */
podsim_status podsim_workload_create_machine(const podsim_config *config, podsim_machine **out,
                                             podsim_error *err);
/* The config's step on a machine, from whichever front end it names. `stored` is the result that
 * the machine came from, or NULL. Release *out whatever this returns. */
podsim_status podsim_workload_emit(const podsim_config *config, const podsim_machine *machine,
                                   podsim_h5_file *stored, podsim_workload *out, podsim_error *err);

/* Prices the `workload` section if there is one, and otherwise the model, as `run` does. The config
 * has been resolved. Release *out whatever this returns. */
podsim_status podsim_prediction_make(const podsim_config *config, podsim_prediction *out,
                                     podsim_error *err);
/* The same on the machine, and with the algorithms, that a result of this very config holds. */
podsim_status podsim_prediction_restore(const podsim_config *config, podsim_h5_file *file,
                                        podsim_prediction *out, podsim_error *err);
void podsim_prediction_release(podsim_prediction *prediction); /* Accepts a zeroed one. */

/* Stores it as a result, with the config that it was made from. */
podsim_status podsim_prediction_commit(podsim_prediction *prediction, podsim_output *output,
                                       podsim_error *err);
