#include "sim/train/train.h"

#include "sim/train/run.h"

podsim_status podsim_train(podsim_config *config, double *loss, double *accuracy,
                           podsim_error *err) {
    podsim_status status;
    podsim_run *run;
    PODSIM_CHECK(podsim_run_create(config, podsim_comm_alone(),
                                   &(podsim_run_options){.quiet = true}, &run, err));
    while (run->history.count < config->steps)
        PODSIM_CHECK(podsim_run_step(run, &(int64_t){0}, err));
    podsim_run_evaluate(run, NULL, NULL);
    *loss = run->evaluations[PODSIM_MODE_INFERENCE].loss;
    *accuracy = run->evaluations[PODSIM_MODE_INFERENCE].accuracy;
done:
    podsim_run_destroy(run);
    return status;
}
