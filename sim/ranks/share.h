/* Giving every rank what only rank 0 has read. */
#pragma once

#include "replica/comm.h"
#include "sim/text/file.h"

/* Collective. Rank 0's content is left as it is; the other ranks get a copy in their arenas. If its
 * bytes are NULL, so are theirs. */
podsim_status podsim_ranks_share(podsim_comm *comm, podsim_file_content *content,
                                 podsim_arena *arena, podsim_error *err);
