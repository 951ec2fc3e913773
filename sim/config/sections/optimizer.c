#include "kernels/names.h"
#include "sim/config/table.h"

static podsim_names decays(void) {
    static const char *const names[] = {[PODSIM_DECAY_NONE] = "none",
                                        [PODSIM_DECAY_COSINE] = "cosine",
                                        [PODSIM_DECAY_LINEAR] = "linear",
                                        [PODSIM_DECAY_EXPONENTIAL] = "exponential",
                                        [PODSIM_DECAY_POLYNOMIAL] = "polynomial"};
    return PODSIM_NAMES(names);
}

static const podsim_setting rows[] = {
    {PODSIM_KEY(optimizer.name), .initial = "sgd", .choices = podsim_optimizer_names,
     .help = "The update rule, as in Keras; lars is that of You et al. (2017)."},
    {PODSIM_KEY(optimizer.learning_rate), PODSIM_AT_LEAST(0),
     .help = "The peak rate. By default 0.01, or 0.001 for adam."},
    {PODSIM_KEY(optimizer.momentum), .initial = "0.9", PODSIM_BETWEEN(0, 1),
     .help = "For momentum and lars: the decay of the velocity."},
    {PODSIM_KEY(optimizer.trust), .initial = "0.001", PODSIM_POSITIVE,
     .help =
         "For lars: a kernel's rate is multiplied by trust * |w| / (|g| + weight_decay * |w|)."},
    {PODSIM_KEY(optimizer.beta_1), .initial = "0.9", PODSIM_BELOW_ONE,
     .help = "For adam: the decay of the gradient's mean."},
    {PODSIM_KEY(optimizer.beta_2), .initial = "0.999", PODSIM_BELOW_ONE,
     .help = "For adam: the decay of its mean square."},
    {PODSIM_KEY(optimizer.epsilon), .initial = "1e-7", PODSIM_POSITIVE,
     .help = "For adam: added to the root of the uncorrected mean square."},
    {PODSIM_KEY(optimizer.warmup_steps), .initial = "0", PODSIM_AT_LEAST(0),
     .help = "The rate rises linearly to its peak over this many steps."},
    {PODSIM_KEY(optimizer.decay), .initial = "none", .choices = decays,
     .help = "How the rate falls after that."},
    {PODSIM_KEY(optimizer.decay_steps), PODSIM_AT_LEAST(1),
     .help = "The length of the decay. By default the steps that follow the warm-up."},
    {PODSIM_KEY(optimizer.decay_rate), .initial = "0.1", PODSIM_FRACTION,
     .help = "For exponential decay: the factor by which the rate falls over decay_steps."},
    {PODSIM_KEY(optimizer.decay_power), .initial = "2", PODSIM_POSITIVE,
     .help = "For polynomial decay: the exponent."},
};

const podsim_section podsim_optimizer_section = {"Optimizer", PODSIM_SETTINGS(rows)};
