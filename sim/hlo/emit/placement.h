/* A module's devices on a machine's cores, and its collectives' groups as those of a step. */
#pragma once

#include <podsim/internal/arena.h>

#include "sim/hlo/program.h"
#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

/* Groups of one size. A collective has several of these only if its groups are unequal. */
typedef struct podsim_hlo_step_groups {
    int32_t id, size;
    const int32_t *targets; /* Of a permute, whose one group is all the cores. */
    struct podsim_hlo_step_groups *next;
} podsim_hlo_step_groups;

typedef struct {
    const podsim_hlo_program *program;
    const podsim_machine *machine;
    podsim_step *step;
    int32_t copies;                /* Of the module's devices: one, or one on each slice. */
    int32_t *positions;            /* [copy][device] in the mesh. */
    podsim_hlo_step_groups **made; /* For each of the program's groups, and then across slices. */
    podsim_arena arena;
} podsim_hlo_placement;

/* Release out->arena whatever this returns. */
podsim_status podsim_hlo_place(const podsim_hlo_program *program, const podsim_machine *machine,
                               podsim_step *step, podsim_hlo_placement *out, podsim_error *err);

/* `groups` is among the program's, or negative for the same device of every slice. Gives NULL if
 * nothing moves, or if the arena has failed. */
const podsim_hlo_step_groups *podsim_hlo_place_groups(podsim_hlo_placement *placement,
                                                      int32_t groups, bool are_pairs);
