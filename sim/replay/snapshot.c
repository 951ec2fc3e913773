#include "sim/replay/snapshot.h"

#include "replica/training/probe.h"
#include "sim/train/names.h"

typedef struct {
    podsim_run *run;
    PODSIM_LIST(podsim_probe) probes;
    void *share, *whole;
    double *mean, *variance;
    int64_t *rows; /* [replica] */
    podsim_arena arena;
} snapshot;

/* Returns the description. */
static const char *name_tensor(podsim_probe probe, podsim_dataset_name *name) {
    if (probe.variable) {
        *name = podsim_variable_dataset("/gradients", probe.variable);
        return "[replica]: its gradient of the scaled loss before the all-reduce, without decay";
    }
    if (podsim_layer_is_implicit(probe.layer)) {
        snprintf(name->text, sizeof name->text, "/input");
        return "The batch, replica after replica";
    }
    bool is_output = probe.operand == PODSIM_Y;
    *name = podsim_layer_dataset("/layers", probe.layer, is_output ? "output" : "output_gradient");
    return is_output ? "The layer's output for each example, replica after replica"
                     : "The gradient of the scaled loss with respect to that output";
}

/* Here and below, the writer is NULL on every rank but 0. */
static void save_tensor(const snapshot *s, podsim_probe probe, podsim_h5_writer *writer) {
    const podsim_model *model = s->run->training.model;
    podsim_dataset_name name;
    const char *description = name_tensor(probe, &name);
    int32_t replicas = model->frame.replicas;
    int64_t rows = probe.variable ? replicas : s->run->latest.examples;
    if (writer)
        podsim_h5_declare(writer, name.text, model->frame.carrier,
                          podsim_dataset_shape(rows, podsim_probe_layout(probe).shape), NULL,
                          description);
    for (int32_t replica = 0; replica < replicas; replica++) {
        podsim_probe_fetch(s->run->trainer, probe, replica, s->share, s->whole);
        if (writer)
            podsim_h5_write_rows(writer, name.text, podsim_share(rows, replicas, replica),
                                 model->frame.carrier, s->whole);
    }
}

static void save_statistics(const snapshot *s, const podsim_sampled_layer *sampled,
                            podsim_h5_writer *writer) {
    podsim_probe_statistics(s->run->trainer, sampled->layer, s->run->history.scratch, s->mean,
                            s->variance);
    if (!writer) return;
    podsim_h5_shape shape = PODSIM_H5_SHAPE(sampled->groups, sampled->channels);
    podsim_h5_write(writer, podsim_layer_dataset("/layers", sampled->layer, "batch_mean").text,
                    PODSIM_FLOAT64, shape, s->mean, NULL, "[group][channel]: the batch mean");
    podsim_h5_write(writer, podsim_layer_dataset("/layers", sampled->layer, "batch_variance").text,
                    PODSIM_FLOAT64, shape, s->variance, NULL,
                    "[group][channel]: the batch variance");
}

static void save_reduced_gradients(const snapshot *s, podsim_h5_writer *writer) {
    const podsim_model *model = s->run->training.model;
    for (int32_t i = 0; i < model->trained_variable_count; i++) {
        const podsim_variable *variable = model->variables[i];
        podsim_probe_fetch(
            s->run->trainer,
            (podsim_probe){variable->layer, .variable = variable, .is_reduced = true}, 0, s->share,
            s->whole);
        if (!writer) continue;
        podsim_h5_write(writer, podsim_variable_dataset("/reduced_gradients", variable).text,
                        model->frame.carrier, podsim_dataset_shape(-1, variable->layout.shape),
                        s->whole, NULL,
                        "The gradient of the scaled loss after the all-reduce, without decay");
    }
}

static podsim_status save(podsim_h5_writer *writer, void *context, podsim_error *err) {
    const snapshot *s = context;
    const podsim_history *history = &s->run->history;
    (void)err;
    for (int64_t i = 0; i < s->probes.count; i++) save_tensor(s, s->probes.items[i], writer);
    for (int32_t i = 0; i < history->layer_count; i++)
        save_statistics(s, &history->layers[i], writer);
    save_reduced_gradients(s, writer);
    if (!writer) return PODSIM_OK;
    podsim_machine_write(s->run->machine, writer);
    podsim_h5_write_int(writer, "/step_index", s->run->latest.index, NULL,
                        "The step, counted from 0");
    podsim_h5_write_real(writer, "/loss_scale", s->run->latest.record.loss_scale, NULL,
                         "What every gradient here has been multiplied by");
    podsim_h5_write(writer, "/rows", PODSIM_INT64, PODSIM_H5_SHAPE(s->run->hosting.replicas),
                    s->rows, NULL, "[replica]: its examples in this step");
    return PODSIM_OK;
}

static void list_probes(snapshot *s) {
    const podsim_model *model = s->run->training.model;
    for (int32_t id = 0; id < model->loss->id; id++) {
        const podsim_layer *layer = model->layers.items[id];
        if (id > 0 && podsim_layer_is_implicit(layer)) continue;
        for (podsim_operand operand = PODSIM_Y; operand <= PODSIM_DY; operand++)
            if (layer->tensors[operand])
                PODSIM_APPEND(&s->probes, (podsim_probe){.layer = layer, .operand = operand});
    }
    for (int32_t i = 0; i < model->trained_variable_count; i++)
        PODSIM_APPEND(&s->probes, (podsim_probe){.layer = model->variables[i]->layer,
                                                 .variable = model->variables[i]});
}

static podsim_status allocate(snapshot *s, podsim_error *err) {
    const podsim_run *run = s->run;
    int64_t values = 0, statistics = 0;
    list_probes(s);
    for (int64_t i = 0; i < s->probes.count; i++)
        values = PODSIM_MAX(values, podsim_probe_room(s->probes.items[i]));
    for (int32_t i = 0; i < run->history.layer_count; i++)
        statistics =
            PODSIM_MAX(statistics, run->history.layers[i].groups * run->history.layers[i].channels);
    s->share = PODSIM_NEW(&s->arena, double, values);
    s->whole = PODSIM_NEW(&s->arena, double, values);
    s->mean = PODSIM_NEW(&s->arena, double, statistics);
    s->variance = PODSIM_NEW(&s->arena, double, statistics);
    s->rows = PODSIM_NEW(&s->arena, int64_t, run->hosting.replicas);
    if (!s->rows || s->arena.failed || s->probes.failed) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t replica = 0; replica < run->hosting.replicas; replica++)
        s->rows[replica] =
            podsim_range_length(podsim_share(run->latest.examples, run->hosting.replicas, replica));
    return PODSIM_OK;
}

podsim_status podsim_snapshot_save(podsim_run *run, podsim_output *output, podsim_error *err) {
    snapshot s = {.run = run};
    podsim_status status;
    PODSIM_CHECK(podsim_comm_agree(run->comm, allocate(&s, err), err));
    podsim_commit commit = {.kind = PODSIM_RESULT_SNAPSHOT,
                            .complete = true,
                            .config = run->config,
                            .derived = &run->training.workload.derived,
                            .ranks = podsim_comm_size(run->comm),
                            .content = save,
                            .context = &s};
    status = podsim_comm_agree(
        run->comm, output ? podsim_output_commit(output, &commit, err) : save(NULL, &s, err), err);
done:
    free(s.probes.items);
    podsim_arena_release(s.arena);
    return status;
}
