/* The lists of ids in replica_groups and source_target_pairs, however they are spelt. */
#pragma once

#include "sim/hlo/read/module.h"

/* Starts zeroed. No lists at all means everyone. */
typedef struct {
    PODSIM_LIST(int32_t) ids;
    PODSIM_LIST(int32_t) sizes; /* Of each list, in turn. */
} podsim_hlo_id_lists;

/* Release *out whatever this returns. */
podsim_status podsim_hlo_id_lists_parse(const podsim_hlo_module *module, podsim_hlo_text text,
                                        podsim_hlo_id_lists *out, podsim_error *err);
void podsim_hlo_id_lists_release(podsim_hlo_id_lists *lists);
