/* The last steps in a config's life. A command reads it and overrides it, resolves it once, and
 * from then on passes it as a constant. What only the machine or the data can decide is returned by
 * the code that finds it, and joins the copy that a result stores. All calls are local. */
#pragma once

#include <podsim/compute.h>
#include <podsim/precision.h>

#include "sim/config/config.h"

/* Replaces chip.file and assignment.file by what they hold, and fills in the defaults that follow
 * from other settings. Claim the output first, since that needs the names of those files. A second
 * call changes nothing. */
podsim_status podsim_config_resolve(podsim_config *config, podsim_error *err);

/* Before resolving: borrows the module of workload.hlo, so that it is read only once. */
void podsim_config_keep_hlo(podsim_config *config, const struct podsim_hlo_program *program);

/* Whether it gives a slice or a topology, so that no default slice applies. */
bool podsim_config_has_pod(const podsim_config *config);

/* precision.policy, or else the policy of precision.floatx. If the input's type is not floating it
 * is replaced by floatx, which is what `_infer` then takes. */
podsim_status podsim_config_find_policy(const podsim_config *config, podsim_dtype *input,
                                        podsim_policy *policy, podsim_error *err);

/* precision.matmul, or else `usual`. */
podsim_matmul_precision podsim_config_matmul_precision(const podsim_config *config,
                                                       podsim_matmul_precision usual);

/* What the settings come to on so many replicas. The second needs a resolved config of a model. */
int32_t podsim_config_group_size(const podsim_config *config, int32_t replicas);
int64_t podsim_config_global_batch(const podsim_config *config, int32_t replicas);

/* Values for settings that a config may leave open. What is zero is not known. */
typedef struct {
    char slice[160];
    int32_t replicas;
    int32_t data_rank, data_shape[8];
    const char *policy, *wire_type, *sum_type; /* Static strings. */
    double loss_scale;
} podsim_derived_settings;

/* A copy in which the settings that were open have their derived values. *out is NULL on failure.
 */
podsim_status podsim_config_complete(const podsim_config *config,
                                     const podsim_derived_settings *derived, podsim_config **out,
                                     podsim_error *err);
/* The YAML that a result stores: the config completed, so that it gives the same result anywhere,
 * and without the settings of this job alone, such as its time limit. `derived` may be NULL. The
 * caller frees *out. */
podsim_status podsim_config_write_stored(const podsim_config *config,
                                         const podsim_derived_settings *derived, char **out,
                                         podsim_error *err);
/* A hash of all values but the paths, which may differ between hosts. */
podsim_status podsim_config_hash(const podsim_config *config, uint64_t *hash, podsim_error *err);

/* Ends the resolving of a config that continues a stored one. It takes the `derived` values, unless
 * NULL, and the stored spelling of any setting that says the same, and its learning-rate schedule
 * keeps the stored length unless given. */
podsim_status podsim_config_inherit(podsim_config *config, const podsim_config *stored,
                                    const podsim_derived_settings *derived, podsim_error *err);
