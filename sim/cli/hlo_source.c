#include "sim/cli/hlo_source.h"

#include "sim/config/resolve.h"
#include "sim/hlo/job.h"

static const char KEY[] = "workload.hlo";

podsim_status podsim_call_configure_hlo(podsim_call *call, podsim_error *err) {
    static const podsim_source operand = {.name = "the module's name"};
    PODSIM_TRY(podsim_call_configure(call, NULL, err));
    const podsim_node path = {PODSIM_NODE_SCALAR, .is_quoted = true, .text = call->operands[0],
                              .source = &operand};
    podsim_node *kept = podsim_arena_copy(podsim_config_arena(call->config), &path, 1, sizeof path);
    podsim_status status =
        kept ? podsim_config_set_node(call->config, KEY, kept, err) : PODSIM_OUT_OF_MEMORY(err);
    return podsim_comm_agree(call->comm, status, err);
}

/* Collective. Gives the other ranks the module of rank 0. */
static podsim_status share(podsim_comm *comm, const char *path, podsim_hlo_module **module,
                           podsim_error *err) {
    if (podsim_comm_size(comm) == 1) return PODSIM_OK;
    int64_t length = *module ? (int64_t)(*module)->text_bytes : 0;
    podsim_comm_max(comm, &length, 1);
    char *copy = *module ? NULL : malloc((size_t)length), *text = *module ? (*module)->text : copy;
    podsim_status status =
        podsim_comm_agree(comm, text ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err), err);
    if (!status) podsim_comm_broadcast(comm, 0, text, length);
    if (!status && copy) status = podsim_hlo_read_bytes(path, copy, (size_t)length, module, err);
    free(copy);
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
