/* What `podsim collective` computes: the price of one op on some groups, at each of some sizes. */
#pragma once

#include <podsim/collective.h>

#include "sim/collective/grouping.h"
#include "sim/collective/sizes.h"
#include "sim/timing/summary.h"

/* One algorithm at one size. */
typedef struct {
    const char *algorithm;
    podsim_cost cost;
    double seconds;
    double busiest_link_bytes; /* The most on any link. */
    double total_link_bytes;
    int32_t busiest_count;
    podsim_link_load busiest[PODSIM_BUSIEST_LINKS]; /* Longest busy first; none is idle. */

    double dcn_bytes;             /* All that goes from slice to slice. */
    podsim_link_load busiest_dcn; /* Of the network ports and host links, if there is any. */
    bool is_limited_by_dcn;
} podsim_algorithm_price;

typedef struct {
    int64_t bytes;
    double lower_bound_seconds;
    const char *doubt; /* Why no measurement backs the time; or NULL if some does. */
    podsim_algorithm_price chosen;
    podsim_algorithm_price
        *algorithms; /* [algorithm_count], in the order of the table of algorithms. */
} podsim_pricing_row;

typedef struct {
    /* Inputs. */
    const podsim_machine *machine;
    const podsim_config *config; /* What made the machine. */
    podsim_grouping grouping;
    podsim_groups groups; /* On the machine. A search may find faster ones for a size. */
    podsim_machine_text groups_origin; /* "along x,y" */
    podsim_collective collective;      /* Its size is each row's. */
    bool compares;                     /* Price every algorithm that does the op, besides. */

    /* Outputs. */
    int32_t algorithm_count;
    int64_t row_count;
    podsim_pricing_row *rows;
    const podsim_pricing_row *largest;
    podsim_findings findings; /* At the largest size. */
    podsim_arena arena;
} podsim_pricing;

/* Local. Fills the outputs. Release the arena afterwards, even on failure. */
podsim_status podsim_pricing_compute(podsim_pricing *pricing, const podsim_sizes *sizes,
                                     podsim_error *err);

/* The buffer over the time; 0 if it takes none. */
double podsim_pricing_bytes_per_s(const podsim_pricing_row *row,
                                  const podsim_algorithm_price *priced);
/* Turns that into bus bandwidth as NCCL defines it, which does not depend on the group's size. */
double podsim_pricing_bus_factor(const podsim_pricing *pricing);

static inline const char *podsim_pricing_evidence(const podsim_pricing_row *row) {
    return row->doubt ? "unmeasured" : "calibrated";
}
