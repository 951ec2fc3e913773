/* What the environment says about the launcher that started this process. No call starts MPI. */
#pragma once

#include <stdbool.h>

#include <podsim/error.h>

/* Whether mpirun, `srun --mpi=pmix` or another launcher that Open MPI can join started it. */
bool podsim_launcher_has_pmix(void);
/* The rank that such a launcher gave it, or else 0. */
int podsim_launcher_rank(void);
/* Whether mpirun was given several programs, as in `mpirun A : B`, and this is one of them rather
 * than a command in a script. */
bool podsim_launcher_has_several_programs(void);

/* For a process that MPI finds alone. Fails if a launcher started it as one of several tasks, each
 * of which would do the whole job. *task is its number among them, or 0. */
podsim_status podsim_launcher_check_single(int *task, podsim_error *err);
