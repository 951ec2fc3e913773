/* The inside of a team, for this folder only. */
#pragma once

#include <podsim/mpi.h>

#include "replica/comm_mpi.h"
#include "replica/device.h"
#include "replica/ops/replicas.h"

struct podsim_team {
    podsim_comm comm;
    podsim_replica_set replicas;
    podsim_planner *planner;
    podsim_team_options options; /* Its strings are in the arena. */
    podsim_payload sums;         /* The types for losses and gradients. */
    podsim_team_usage usage;
    double *link_bytes;
    podsim_copy *copies;   /* [replica] */
    int64_t *replica_rows; /* [replica], of the call under way. */
    podsim_arena arena;
};

/* A value that a collective call needs to be the same on every rank. */
typedef struct {
    const char *name;
    int64_t value;
} podsim_term;

enum { PODSIM_MAX_TERMS = 16 };

static inline int64_t podsim_term_of_real(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Collective. Gives every rank the first failure; or else refuses the first term that differs. */
podsim_status podsim_team_agree(podsim_team *team, podsim_status status, const podsim_term *terms,
                                size_t count, podsim_error *err);

/* Collective. An all-reduce over groups of consecutive replicas. */
podsim_status podsim_team_plan(podsim_team *team, int32_t group_size, podsim_payload payload,
                               const podsim_plan **plan, podsim_error *err);
/* Adds one run of a plan to the usage. */
void podsim_team_charge(podsim_team *team, const podsim_plan *plan, podsim_payload payload);
/* Local. Adds the copies that deal a tensor of all replicas' rows. */
podsim_status podsim_team_charge_copies(podsim_team *team, const podsim_tensor *whole,
                                        podsim_error *err);
