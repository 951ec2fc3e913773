/* A map written on one line without braces, as flags take it: "data=4,tensor=8". */
#pragma once

#include "sim/config/node.h"

/* Makes a map in the arena from such a scalar, or from a list of its pairs. Any other node is
 * copied as it is. */
podsim_status podsim_pairs_parse(const podsim_node *written, podsim_arena *arena, podsim_node *out,
                                 podsim_error *err);
