#include "sim/train/schedule.h"

#include <math.h>

double podsim_learning_rate(const podsim_optimizer_config *optimizer, int64_t step) {
    double peak = optimizer->learning_rate;
    if (step < optimizer->warmup_steps)
        return peak * (double)(step + 1) / (double)optimizer->warmup_steps;
    double done = (double)(step - optimizer->warmup_steps) / (double)optimizer->decay_steps;
    switch (optimizer->decay) {
    case PODSIM_DECAY_COSINE: return peak * (1 + cos(M_PI * fmin(done, 1))) / 2;
    case PODSIM_DECAY_LINEAR: return peak * (1 - fmin(done, 1));
    case PODSIM_DECAY_POLYNOMIAL: return peak * pow(1 - fmin(done, 1), optimizer->decay_power);
    case PODSIM_DECAY_EXPONENTIAL: return peak * pow(optimizer->decay_rate, done);
    default: return peak;
    }
}

bool podsim_schedule_ends_before(const podsim_optimizer_config *optimizer, int64_t steps) {
    return optimizer->learning_rate != 0 && podsim_learning_rate(optimizer, steps - 1) == 0;
}
