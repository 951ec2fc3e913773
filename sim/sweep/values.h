/* The values that a sweep gives one setting, as people write them:
 *
 *   ring,torus          2x2x1x1,1x4x1x1          [2,2,1,1],[1,4,1,1]          x,y;all;none
 *   1..8                0..1:0.25                1MiB..1GiB:x4 */
#pragma once

#include <podsim/internal/fail.h>
#include <podsim/internal/list.h>

#include "sim/config/node.h"
#include "sim/text/units.h"

enum { PODSIM_MAX_SWEEP_POINTS = 100000 };

/* The nodes' contents live in an arena. */
typedef PODSIM_LIST(podsim_node) podsim_values;

/* Appends what `written` stands for, with its ranges spelled out. It is a list, or a scalar whose
 * values are separated by semicolons if it has any outside brackets, and otherwise by commas.
 * `unit` is the setting's, which tells bytes from billions in 1B..8B; with none, any will do. */
podsim_status podsim_values_expand(podsim_values *values, const podsim_node *written,
                                   podsim_unit unit, podsim_arena *arena, podsim_error *err);

/* Appends a scalar that errors will cite as written at `place`. The text is borrowed; NULL stands
 * for a failed allocation. */
void podsim_values_add(podsim_values *values, const podsim_node *place, const char *text);
