/* A comparison on standard output, for people and for scripts. */
#pragma once

#include "sim/diff/comparison.h"

/* Lists at most `limit` datasets of values, and as many of the machine. */
podsim_status podsim_comparison_print(const podsim_comparison *found, int64_t limit,
                                      podsim_error *err);
podsim_status podsim_comparison_print_json(const podsim_comparison *found, podsim_error *err);
