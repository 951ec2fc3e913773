/* A quote for people and for scripts. */
#pragma once

#include "sim/quote/quote.h"

/* A summary for one size, a table for several. */
podsim_status podsim_quote_print(const podsim_quote *quote, FILE *out, podsim_error *err);
/* A row for each size; or, comparing, for each size and algorithm. */
podsim_status podsim_quote_print_csv(const podsim_quote *quote, FILE *out, podsim_error *err);
/* The figures of a single size lie at the top level, and those of several in "rows". */
podsim_status podsim_quote_print_json(const podsim_quote *quote, FILE *out, podsim_error *err);
