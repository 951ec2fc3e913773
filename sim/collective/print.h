/* Prints the prices of a collective as text, CSV or JSON. */
#pragma once

#include "sim/collective/pricing.h"

/* A summary for one size, a table for several. */
podsim_status podsim_pricing_print(const podsim_pricing *pricing, FILE *out, podsim_error *err);
/* A row for each size; or, comparing, for each size and algorithm. */
podsim_status podsim_pricing_print_csv(const podsim_pricing *pricing, FILE *out, podsim_error *err);
/* The figures of a single size lie at the top level, and those of several in "rows". */
podsim_status podsim_pricing_print_json(const podsim_pricing *pricing, FILE *out,
                                        podsim_error *err);
