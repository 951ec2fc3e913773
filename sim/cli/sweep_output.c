#include "sim/cli/sweep_output.h"

#include <unistd.h>

#include "sim/hlo/job.h"
#include "sim/host/host.h"
#include "sim/text/affix.h"

static bool is_text(const char *path) {
    return podsim_path_ends_in(path, ".csv") || podsim_path_ends_in(path, ".json");
}

podsim_status podsim_sweep_output_claim(const podsim_call *call, podsim_sweep_output *output,
                                        podsim_error *err) {
    const char *path = podsim_call_option(call, "output");
    *output = (podsim_sweep_output){.call = call, .path = path};
    if (!path) return PODSIM_OK;
    snprintf(output->result_path, sizeof output->result_path, "%s%s", path,
             is_text(path) ? ".unfinished.h5" : "");
    if (is_text(path)) PODSIM_TRY(podsim_call_claim(call, path, &output->text, err));
    PODSIM_TRY(podsim_call_claim_result(call, output->result_path, &output->result, err));
    if (!podsim_call_option(call, "resume")) return PODSIM_OK;
    podsim_status status =
        podsim_result_open_kind(output->result_path, PODSIM_RESULT_SWEEP, &output->earlier, err);
    return podsim_host_agree(call->comm, status, err);
}

void podsim_sweep_output_release(podsim_sweep_output *output) {
    podsim_result_close(&output->earlier);
    podsim_output_release(output->text);
    podsim_output_release(output->result);
}

static podsim_status print_json(FILE *out, void *ranking, podsim_error *err) {
    return podsim_ranking_print_json(ranking, out, err);
}

static podsim_status print_csv(FILE *out, void *ranking, podsim_error *err) {
    return podsim_ranking_print_csv(ranking, out, err);
}

typedef struct {
    const podsim_config *config;
    const podsim_ranking *ranking;
} content;

static podsim_status write_content(podsim_h5_writer *writer, void *context, podsim_error *err) {
    const content *own = context;
    podsim_ranking_write(own->ranking, writer);
    return podsim_hlo_write(own->config, writer, err);
}

static podsim_status commit_result(const podsim_sweep_output *output, podsim_ranking *ranking,
                                   podsim_error *err) {
    const char *optional[PODSIM_MAX_SWEEP_COLUMNS];
    const podsim_commit commit = {.kind = PODSIM_RESULT_SWEEP,
                                  .complete = ranking->pending_count == 0,
                                  .config = output->call->config,
                                  .ranks = podsim_comm_size(output->call->comm),
                                  .content = write_content,
                                  .context = &(content){output->call->config, ranking},
                                  .earlier = output->earlier.file,
                                  .outdated = podsim_ranking_optional_datasets(optional)};
    return podsim_output_commit(output->result, &commit, err);
}

podsim_status podsim_sweep_output_commit(void *context, podsim_ranking *ranking,
                                         podsim_error *err) {
    const podsim_sweep_output *output = context;
    if (!output->text) return commit_result(output, ranking, err);
    if (ranking->pending_count || access(output->result_path, F_OK) == 0)
        PODSIM_TRY(commit_result(output, ranking, err));
    PODSIM_TRY(podsim_output_commit_text(
        output->text, podsim_path_ends_in(output->path, ".csv") ? print_csv : print_json, ranking,
        err));
    if (ranking->pending_count == 0) unlink(output->result_path);
    return PODSIM_OK;
}
