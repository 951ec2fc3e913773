/* Adds up transfers that run at the same time, and says how long the busiest resource takes.
 *
 * Bytes between chips load the links of their route, which the cores of a chip share. Bytes within
 * a chip load only their sender, which passes them on at the chip's core_bandwidth. Bytes
 * between slices load the host links and network ports at both ends, and no link. */
#pragma once

#include "topology/route.h"

typedef struct {
    int32_t from, to;
} podsim_core_pair;

typedef struct {
    const podsim_pod *pod;
    podsim_router *router;
    double *resource_bytes;        /* [resource] */
    double *core_bytes;            /* [core]: sent within its chip. */
    int32_t *chip_of;              /* [core]: spares a division for each transfer. */
    int32_t *chips;                /* [core count]: scratch. */
    int32_t *subgroup, *edge_hops; /* [core count]: scratch for the caller. */
    int32_t *tally;                /* [chip]: scratch, left zeroed. */

    /* The first transfers within slices since the last drain. Following a few short routes again is
     * quicker than looking at every link. A long one counts as too many. */
    podsim_core_pair *transfers;
    int64_t transfer_count, transfer_capacity;

    /* The slices that carry a load. On a pod of one, that is always listed. */
    int32_t *loaded_slices, loaded_count;
    bool *is_loaded;   /* [slice] */
    bool has_dcn_load; /* Since the last drain. */
} podsim_meter;

/* The arrays come from the arena. Release it even on failure. */
podsim_status podsim_meter_init(podsim_meter *meter, const podsim_pod *pod, podsim_arena *arena,
                                podsim_error *err);
void podsim_meter_release(podsim_meter *meter);

/* podsim_meter_add on a pod of several slices. */
int32_t podsim_meter_add_on_slices(podsim_meter *meter, int32_t from_core, int32_t to_core,
                                   double bytes);

/* podsim_meter_add for two cores of a slice that is listed as loaded. */
static inline int32_t podsim_meter_add_within(podsim_meter *meter, int32_t from_core,
                                              int32_t to_core, double bytes) {
    int32_t from = meter->chip_of[from_core], to = meter->chip_of[to_core];
    if (meter->transfer_count++ < meter->transfer_capacity)
        meter->transfers[meter->transfer_count - 1] = (podsim_core_pair){from_core, to_core};
    if (from == to) {
        if (from_core != to_core) meter->core_bytes[from_core] += bytes;
        return 0;
    }
    int32_t hops = podsim_router_send(meter->router, from, to, bytes, meter->resource_bytes);
    if (hops > PODSIM_LONGEST_EXACT_HOPS) meter->transfer_count += meter->transfer_capacity;
    return hops;
}

/* Adds one transfer. Returns its hops, of which one between slices has none. */
static inline int32_t podsim_meter_add(podsim_meter *meter, int32_t from_core, int32_t to_core,
                                       double bytes) {
    return meter->pod->spec.slices > 1
               ? podsim_meter_add_on_slices(meter, from_core, to_core, bytes)
               : podsim_meter_add_within(meter, from_core, to_core, bytes);
}

/* The latency of the slowest transfer since the last drain, given the most hops of any. */
double podsim_meter_latency(const podsim_meter *meter, int32_t most_hops);

/* Adds a transfer from each of these distinct cores to each other. Returns the most hops. */
int32_t podsim_meter_add_all_pairs(podsim_meter *meter, const int32_t *cores, int32_t count,
                                   double bytes);

/* The chip of each core, valid until the next call. */
const int32_t *podsim_meter_chips(podsim_meter *meter, const int32_t *cores, int32_t count);

static inline bool podsim_meter_is_empty(const podsim_meter *meter) {
    return meter->transfer_count == 0 && !meter->has_dcn_load;
}

double podsim_meter_busiest_link_bytes(const podsim_meter *meter);

/* Returns the seconds that the busiest resource or core needs, and clears the meter. Adds the bytes
 * to totals[resource], unless that is NULL. Takes time in proportion to the loaded slices. */
double podsim_meter_drain(podsim_meter *meter, double *totals);
