#include "sim/cli/hlo_source.h"

#include "sim/config/resolve.h"
#include "sim/hlo/job.h"
#include "sim/ranks/share.h"

static const char KEY[] = "workload.hlo";

podsim_status podsim_call_configure_hlo(podsim_call *call, podsim_error *err) {
    PODSIM_TRY(podsim_call_configure(call, NULL, err));
    podsim_status status =
        podsim_config_set_text(call->config, KEY, call->operands[0], "the module's name", err);
    return podsim_comm_agree(call->comm, status, err);
}

/* Collective. Gives the other ranks the module of rank 0. */
static podsim_status share(podsim_comm *comm, const char *path, podsim_hlo_module **module,
                           podsim_error *err) {
    podsim_arena arena = {0};
    podsim_file_content text = {0};
    if (*module) text = (podsim_file_content){(*module)->text, (*module)->text_bytes};
    podsim_status status = podsim_ranks_share(comm, &text, &arena, err);
    if (!status && !*module)
        status = podsim_hlo_read_bytes(path, text.bytes, text.length, module, err);
    podsim_arena_release(arena);
    return podsim_comm_agree(comm, status, err);
}

podsim_status podsim_call_load_hlo(podsim_call *call, podsim_h5_file *stored, podsim_error *err) {
    const podsim_workload_config *workload = &call->config->workload;
    if (!workload->hlo) return PODSIM_OK;
    podsim_hlo_module *module = NULL;
    podsim_status status = PODSIM_OK;
    if (stored && podsim_hlo_is_stored(stored) && podsim_config_is_from_file(call->config, KEY))
        status = podsim_hlo_read_stored(stored, workload->hlo, &module, err);
    else if (podsim_comm_rank(call->comm) == 0)
        status = podsim_hlo_read(workload->hlo, &module, err);
    status = podsim_comm_agree(call->comm, status, err);
    if (!status) status = share(call->comm, workload->hlo, &module, err);
    if (status) {
        podsim_hlo_destroy(module);
        return status;
    }
    status = podsim_hlo_program_create(module, &call->hlo, err);
    if (!status) status = podsim_hlo_default_slice(call->hlo, call->config, err);
    podsim_config_keep_hlo(call->config, call->hlo);
    return podsim_comm_agree(call->comm, status, err);
}
