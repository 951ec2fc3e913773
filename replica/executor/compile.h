/* Turns a plan into this rank's program. */
#pragma once

#include "replica/executor/program.h"

/* Local. Release the program even if this fails. */
podsim_status podsim_program_compile(podsim_program *program, const podsim_hosting *hosting,
                                     const podsim_plan *plan, int64_t count, podsim_error *err);
