#include "sim/cli/from.h"

#include <inttypes.h>

#include "replica/payload.h"
#include "sim/machine/machine.h"
#include "sim/result/settings.h"
#include "sim/text/terminal.h"
#include "sim/train/schedule.h"

static podsim_status forget_default_type(podsim_config *config, const char *key, const char *stored,
                                         podsim_dtype usual, podsim_error *err) {
    if (!stored || strcmp(stored, podsim_dtype_name(usual)) != 0) return PODSIM_OK;
    return podsim_config_forget_file_value(config, key, err);
}

/* A new policy brings its own loss scale, and its own wire and sum types unless they were chosen.
 */
static podsim_status forget_precision(const podsim_config *before, podsim_config *config,
                                      podsim_error *err) {
    const char *old = before->precision.policy, *policy = config->precision.policy;
    if (!old || (policy && strcmp(policy, old) == 0)) return PODSIM_OK;
    podsim_policy earlier;
    podsim_payload usual;
    PODSIM_TRY(podsim_policy_parse(old, &earlier, err));
    PODSIM_TRY(
        podsim_payload_parse(podsim_dtype_carrier(earlier.compute), NULL, NULL, &usual, err));
    const podsim_collectives_config *types = &before->collectives;
    PODSIM_TRY(forget_default_type(config, "collectives.wire_type", types->wire_type,
                                   usual.wire_type, err));
    PODSIM_TRY(
        forget_default_type(config, "collectives.sum_type", types->sum_type, usual.sum_type, err));
    return podsim_config_forget_file_value(config, "precision.loss_scale", err);
}

/* A decay that would end before the added steps do is stretched over them. */
static podsim_status stretch_schedule(const podsim_config *before, podsim_config *config, bool warn,
                                      podsim_error *err) {
    const podsim_optimizer_config *optimizer = &config->optimizer;
    if (config->steps <= before->steps ||
        !podsim_config_is_from_file(config, "optimizer.decay_steps") ||
        !podsim_schedule_ends_before(optimizer, config->steps))
        return PODSIM_OK;
    if (warn)
        podsim_warn("the stored schedule decays to 0 by step %" PRId64
                    ", so it is stretched over all %" PRId64 " steps",
                    optimizer->warmup_steps + optimizer->decay_steps, config->steps);
    return podsim_config_forget_file_value(config, "optimizer.decay_steps", err);
}

podsim_status podsim_from_adjust_settings(const podsim_result *earlier, podsim_config *config,
                                          bool is_from_result, bool warn, podsim_error *err) {
    if (podsim_config_is_on_command_line(config, "model.init.file"))
        return PODSIM_REFUSE(err, "model.init.file",
                             "--from gives the starting values too; leave one of them out");
    PODSIM_TRY(podsim_config_set(config, "model.init", "null", "--from", err));
    if (!is_from_result) return PODSIM_OK;

    podsim_status status;
    podsim_config *before;
    PODSIM_CHECK(podsim_result_read_config(earlier, &before, err));
    if (podsim_machine_was_filled(earlier->file))
        PODSIM_CHECK(podsim_config_forget_file_value(config, "assignment.replicas", err));
    PODSIM_CHECK(forget_precision(before, config, err));
    status = stretch_schedule(before, config, warn, err);
done:
    podsim_config_destroy(before);
    return status;
}
