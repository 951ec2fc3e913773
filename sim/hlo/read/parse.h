/* The grammar of HLO text. */
#pragma once

#include "sim/hlo/read/module.h"

/* Fills a module that has only its path and its text. `start` is just past the word HloModule. */
podsim_status podsim_hlo_parse(podsim_hlo_module *module, const char *start, podsim_error *err);
