/* What a command says when its work stops early. */
#pragma once

#include "sim/train/loop.h"

/* On rank 0. Warns of a time limit, and fails for a signal. `progress` reads as in "after 3 of 8
 * points", and says how to go on. */
podsim_status podsim_ending_report(podsim_ending ending, const char *progress, podsim_error *err);
