#include "sim/cli/claim.h"

#include <podsim/internal/list.h>

#include "sim/config/table.h"
#include "sim/text/affix.h"

static podsim_status claim(const podsim_call *call, const char *path, podsim_output **out,
                           podsim_error *err) {
    PODSIM_LIST(const char *) inputs = {0};
    for (char **operand = call->operands + (call->command->subjects != NULL); *operand; operand++)
        PODSIM_APPEND(&inputs, *operand);
    PODSIM_APPEND(&inputs, podsim_call_option(call, "input"));
    PODSIM_APPEND(&inputs, podsim_call_option(call, "from"));
    const char *named;
    for (int i = 0; (named = podsim_call_option_at(call, "dataset", i)); i++)
        if (strchr(named, '=')) PODSIM_APPEND(&inputs, strchr(named, '=') + 1);
    const podsim_setting *row;
    for (size_t i = 0; call->config && (row = podsim_setting_at(i)); i++)
        if (row->is_path) PODSIM_APPEND(&inputs, podsim_config_path(call->config, row));

    const podsim_output_spec spec = {.path = path,
                                     .force = podsim_call_option(call, "force") != NULL,
                                     .resume = podsim_call_option(call, "resume") != NULL,
                                     .inputs = inputs.items,
                                     .input_count = (size_t)inputs.count};
    podsim_status status =
        inputs.failed ? PODSIM_OUT_OF_MEMORY(err) : podsim_output_claim(&spec, out, err);
    free(inputs.items);
    return status;
}

podsim_status podsim_call_claim(const podsim_call *call, const char *path, podsim_output **out,
                                podsim_error *err) {
    *out = NULL;
    bool claims = path && podsim_comm_rank(call->comm) == 0;
    return podsim_comm_agree(call->comm, claims ? claim(call, path, out, err) : PODSIM_OK, err);
}

podsim_status podsim_call_claim_result(const podsim_call *call, const char *path,
                                       podsim_output **out, podsim_error *err) {
    static const struct {
        const char *ending, *advice;
    } texts[] = {{".html", "`podsim report` makes a page of it"},
                 {".htm", "`podsim report` makes a page of it"},
                 {".json", "--json prints JSON"},
                 {".csv", "`podsim inspect --table NAME --csv` prints its tables"}};
    *out = NULL;
    for (size_t i = 0; path && !podsim_call_option(call, "resume") && i < PODSIM_COUNT_OF(texts);
         i++)
        if (podsim_path_ends_in(path, texts[i].ending))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "--output %s: the result is an HDF5 file, so name it .h5; %s", path,
                               texts[i].advice);
    return podsim_call_claim(call, path, out, err);
}
