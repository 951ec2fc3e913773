#include "sim/inspect/view.h"

#include "replica/layers/spec.h"
#include "sim/config/resolve.h"
#include "sim/result/settings.h"
#include "sim/text/affix.h"

podsim_subject podsim_dataset_subject(const char *name) {
    static const char *const machine_prefixes[] = {
        "/pod/",         "/assignment/",   "/mesh/",          "/workload/",
        "/notes/",       "/findings/",     "/links/",         "/timeline/",
        "/collectives/", "/plans/",        "/step/",          "/memory/",
        "/copies/",      "/steps/seconds", "/steps/compute_", "/steps/communication_"};
    for (size_t i = 0; i < PODSIM_COUNT_OF(machine_prefixes); i++)
        if (podsim_starts_with(name, machine_prefixes[i])) return PODSIM_ABOUT_MACHINE;
    return podsim_starts_with(name, "/host/") ? PODSIM_ABOUT_HOST : PODSIM_ABOUT_VALUES;
}

podsim_status podsim_view_load_column(podsim_view *view, const char *name, int64_t count,
                                      const double **values, podsim_error *err) {
    double *column = PODSIM_NEW(&view->result.arena, double, count);
    if (!column) return PODSIM_OUT_OF_MEMORY(err);
    *values = column;
    return podsim_h5_read(view->result.file, name, PODSIM_FLOAT64, PODSIM_H5_SHAPE(count), column,
                          err);
}

podsim_status podsim_view_load_digests(podsim_view *view, podsim_digests *out, podsim_error *err) {
    podsim_result *result = &view->result;
    PODSIM_TRY(podsim_h5_load_strings(result->file, "/steps/digest_names", &result->arena,
                                      &out->names, err));
    podsim_h5_shape shape = PODSIM_H5_SHAPE(view->step_count, out->names.count);
    uint64_t *values = PODSIM_NEW(&result->arena, uint64_t, podsim_h5_shape_count(&shape));
    if (!values) return PODSIM_OUT_OF_MEMORY(err);
    out->values = values;
    return podsim_h5_read(result->file, "/steps/digests", PODSIM_UINT64, shape, values, err);
}

/* A size below 1 stands for the model's. */
static void add_group_size(podsim_view *view, int32_t size) {
    int32_t replicas = view->machine->assignment->replica_count;
    if (size < 1) size = podsim_config_group_size(view->config, replicas);
    size = PODSIM_MIN(size, replicas);
    for (int64_t i = 0; i < view->group_sizes.count; i++)
        if (view->group_sizes.items[i] == size) return;
    PODSIM_APPEND(&view->group_sizes, size);
}

static void add_group_sizes(podsim_view *view, podsim_layer_specs layers) {
    for (int32_t i = 0; i < layers.count; i++) {
        const podsim_layer_spec *layer = &layers.items[i];
        if (strcmp(layer->type, "batch_norm") == 0) add_group_size(view, layer->group_size);
        add_group_sizes(view, layer->layers);
        add_group_sizes(view, layer->shortcut);
    }
}

static podsim_status list_group_sizes(podsim_view *view, podsim_error *err) {
    const podsim_model_config *model = &view->config->model;
    if (view->result.kind != PODSIM_RESULT_OP)
        add_group_sizes(view, (podsim_layer_specs){model->layers.items, model->layers.count});
    if (view->group_sizes.count == 0) add_group_size(view, 0);
    return view->group_sizes.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

static podsim_status read_machine(podsim_view *view, podsim_error *err) {
    PODSIM_TRY(podsim_machine_read(view->result.file, &view->machine, err));
    PODSIM_TRY(list_group_sizes(view, err));
    view->has_step = podsim_h5_has(view->result.file, "/step");
    if (!view->has_step) return PODSIM_OK;
    return podsim_step_summary_read(view->result.file, view->machine, &view->step, err);
}

static podsim_status read_optional_text(podsim_view *view, const char *name, const char **text,
                                        podsim_error *err) {
    return podsim_h5_load_optional_string(view->result.file, name, &view->result.arena, text, err);
}

static podsim_status read_steps(podsim_view *view, podsim_error *err) {
    podsim_h5_array losses;
    PODSIM_TRY(podsim_h5_load(view->result.file, "/steps/loss", PODSIM_FLOAT64, 1,
                              &view->result.arena, &losses, err));
    view->step_count = losses.count;
    view->losses = losses.values;
    PODSIM_TRY(read_optional_text(view, "/state/divergence", &view->divergence, err));
    PODSIM_TRY(read_optional_text(view, "/from/file", &view->from_path, err));
    PODSIM_TRY(podsim_h5_read_optional(view->result.file, "/from/step", &view->from_step, err));
    PODSIM_TRY(read_optional_text(view, "/host/stopped_by", &view->stopped_by, err));
    return podsim_view_load_column(view, "/steps/seconds", losses.count, &view->seconds, err);
}

podsim_status podsim_view_open(const char *path, podsim_view *view, podsim_error *err) {
    *view = (podsim_view){.wall_seconds = NAN};
    PODSIM_TRY(podsim_result_open(path, &view->result, err));
    PODSIM_TRY(podsim_h5_verify(view->result.file, err));
    PODSIM_TRY(podsim_result_read_config(&view->result, &view->config, err));
    PODSIM_TRY(
        podsim_h5_read_optional(view->result.file, "/host/wall_seconds", &view->wall_seconds, err));
    if (view->result.kind == PODSIM_RESULT_SWEEP)
        return podsim_ranking_read(view->result.file, &view->ranking, err);
    PODSIM_TRY(read_machine(view, err));
    if (view->result.kind == PODSIM_RESULT_OP)
        return podsim_h5_load_string(view->result.file, "/op/name", &view->result.arena, &view->op,
                                     err);
    return view->result.kind == PODSIM_RESULT_RUN ? read_steps(view, err) : PODSIM_OK;
}

void podsim_view_close(podsim_view *view) {
    free(view->group_sizes.items);
    podsim_ranking_release(&view->ranking);
    podsim_machine_destroy(view->machine);
    podsim_config_destroy(view->config);
    podsim_result_close(&view->result);
}

double podsim_view_simulated_seconds(const podsim_view *view) {
    if (view->result.kind != PODSIM_RESULT_RUN) return view->step.totals.seconds;
    double total = 0;
    for (int64_t step = 0; step < view->step_count; step++) total += view->seconds[step];
    return total;
}

podsim_loss_bucket podsim_view_loss_bucket(const podsim_view *view, int64_t buckets,
                                           int64_t index) {
    podsim_loss_bucket bucket = {podsim_share(view->step_count, buckets, index), NAN, NAN, NAN};
    double sum = 0, count = 0;
    for (int64_t step = bucket.steps.begin; step < bucket.steps.end; step++) {
        double loss = view->losses[step];
        if (!isfinite(loss)) continue;
        bucket.low = fmin(bucket.low, loss);
        bucket.high = fmax(bucket.high, loss);
        sum += loss;
        count++;
    }
    if (count > 0) bucket.mean = sum / count;
    return bucket;
}
