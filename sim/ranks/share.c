#include "sim/ranks/share.h"

#include <podsim/internal/fail.h>

podsim_status podsim_ranks_share(podsim_comm *comm, podsim_file_content *content,
                                 podsim_arena *arena, podsim_error *err) {
    int64_t length = content->bytes ? (int64_t)content->length : -1;
    podsim_comm_broadcast(comm, 0, &length, sizeof length);
    if (length < 0) return PODSIM_OK;
    if (podsim_comm_rank(comm) != 0)
        *content = (podsim_file_content){PODSIM_NEW(arena, char, length + 1), (size_t)length};
    PODSIM_TRY(
        podsim_comm_agree(comm, content->bytes ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err), err));
    podsim_comm_broadcast(comm, 0, content->bytes, length);
    return PODSIM_OK;
}
