#include "replica/launcher.h"

#include <errno.h>
#include <stdlib.h>

#include <podsim/internal/fail.h>
#include <podsim/internal/integer.h>

/* The variables in which launchers give the number of tasks, and each its own number. */
static const struct {
    const char *count, *task;
} task_variables[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
    {"PMI_SIZE", "PMI_RANK"},      /* MPICH, Intel MPI, Flux, `srun --mpi=pmi2` */
    {"MPI_LOCALNRANKS", "PMI_ID"}, /* MPICH's `mpiexec -pmi-port` */
    {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"},
    {"PALS_LOCAL_SIZE", "PALS_RANKID"},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}, /* Not SLURM_NTASKS, which a batch script has too. */
};

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

bool podsim_launcher_has_pmix(void) {
    return getenv("PMIX_RANK") != NULL;
}

int podsim_launcher_rank(void) {
    return number_in("PMIX_RANK");
}

bool podsim_launcher_has_several_programs(void) {
    const char *command = getenv("OMPI_COMMAND");
    return number_in("OMPI_NUM_APP_CTX") > 1 && command &&
           strcmp(basename(command), program_invocation_short_name) == 0;
}

podsim_status podsim_launcher_check_single(int *task, podsim_error *err) {
    *task = 0;
    for (size_t i = 0; i < PODSIM_COUNT_OF(task_variables); i++) {
        const char *count = task_variables[i].count, *own = task_variables[i].task;
        if (number_in(count) == 1) break; /* The rows after it are launchers of launchers. */
        *task = number_in(own);
        const char *sign = number_in(count) > 1 ? count : *task > 0 ? own : NULL;
        if (sign)
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "a launcher started several tasks (%s=%d) that Open MPI cannot "
                               "join, so each would do the whole job; use 'srun --mpi=pmix' or "
                               "Open MPI's mpirun, or for separate jobs unset %s and %s",
                               sign, number_in(sign), count, own);
    }
    return PODSIM_OK;
}
