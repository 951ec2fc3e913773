#include "replica/training/probe.h"

#include "kernels/array.h"
#include "replica/model/glue.h"

podsim_probes podsim_probes_of(const podsim_model *model) {
    const podsim_stage *first = model->stages, *loss = first + model->stage_count - 1;
    podsim_probes probes = {0};
    PODSIM_APPEND(&probes, (podsim_probe){PODSIM_PROBE_INPUT, first, NULL});
    for (const podsim_stage *stage = first; stage < loss; stage++)
        PODSIM_APPEND(&probes, (podsim_probe){PODSIM_PROBE_OUTPUT, stage, NULL});
    PODSIM_APPEND(&probes, (podsim_probe){PODSIM_PROBE_LOSS, loss, NULL});
    for (const podsim_stage *next = loss; next > first && next->passes_gradient; next--) {
        PODSIM_APPEND(&probes, (podsim_probe){PODSIM_PROBE_OUTPUT_GRADIENT, next - 1, NULL});
        for (int i = 0; i < PODSIM_STAGE_VARIABLES; i++) {
            const podsim_variable *variable = &next[-1].variables[i];
            if (variable->name && variable->role != PODSIM_VARIABLE_MOVING)
                PODSIM_APPEND(&probes, (podsim_probe){PODSIM_PROBE_GRADIENT, next - 1, variable});
        }
    }
    for (int32_t i = 0; i < model->variable_count; i++)
        PODSIM_APPEND(&probes, (podsim_probe){PODSIM_PROBE_UPDATE, model->variables[i]->stage,
                                              model->variables[i]});
    return probes;
}

typedef struct {
    char text[192];
} probe_name;

/* As in "the gradient of dense1/kernel". */
static probe_name describe(podsim_probe probe) {
    static const char *const roles[] = {[PODSIM_PROBE_INPUT] = "the input of",
                                        [PODSIM_PROBE_OUTPUT] = "the output of",
                                        [PODSIM_PROBE_LOSS] = "the",
                                        [PODSIM_PROBE_OUTPUT_GRADIENT] =
                                            "the gradient of the output of",
                                        [PODSIM_PROBE_GRADIENT] = "the gradient of",
                                        [PODSIM_PROBE_UPDATE] = "the new value of"};
    bool is_batch = probe.kind == PODSIM_PROBE_INPUT && !podsim_stage_is_layer(probe.stage);
    probe_name name;
    snprintf(name.text, sizeof name.text, "%s %s%s%s", roles[probe.kind],
             is_batch ? "the model" : probe.stage->name, probe.variable ? "/" : "",
             probe.variable ? probe.variable->name : "");
    return name;
}

podsim_layout podsim_probe_layout(const podsim_model *model, podsim_probe probe) {
    if (probe.variable) return probe.variable->layout;
    return probe.kind == PODSIM_PROBE_INPUT ? model->input : probe.stage->output;
}

int64_t podsim_probe_room(const podsim_model *model, podsim_probe probe) {
    return podsim_size_mul(podsim_shape_count(podsim_probe_layout(model, probe).shape),
                           probe.variable ? 1 : model->frame.rows);
}

/* A hosted core's part of a tensor other than the loss. It may be made in `room`. */
static const void *share_of(podsim_trainer *trainer, podsim_probe probe, int32_t hosted,
                            void *room) {
    podsim_network *network = &trainer->network;
    const podsim_station *station = &network->stations[probe.stage - network->model->stages];
    const podsim_variable *variable = probe.variable;
    switch (probe.kind) {
    case PODSIM_PROBE_GRADIENT:
        podsim_network_gradient(
            network, hosted,
            (podsim_range){variable->offset, variable->offset + variable->layout.count}, NULL,
            room);
        return room;
    case PODSIM_PROBE_UPDATE:
        return podsim_shares_at(trainer->next.variables, network->cores[hosted].logical_core,
                                variable);
    case PODSIM_PROBE_INPUT: return podsim_network_array(network, station->x, hosted);
    case PODSIM_PROBE_OUTPUT: return podsim_network_array(network, station->y, hosted);
    default: return podsim_network_array(network, station->dy, hosted);
    }
}

static bool is_finite(podsim_trainer *trainer, podsim_probe probe, int32_t hosted, void *room) {
    const podsim_network *network = &trainer->network;
    if (probe.kind == PODSIM_PROBE_LOSS) {
        const double *metrics = podsim_network_array(network, network->metrics, hosted);
        return isfinite(metrics[PODSIM_METRIC_LOSS]);
    }
    int64_t count = podsim_probe_layout(network->model, probe).count;
    return podsim_array_is_finite(network->model->frame.carrier,
                                  probe.variable ? count : count * network->cores[hosted].rows,
                                  share_of(trainer, probe, hosted, room));
}

podsim_status podsim_probe_divergence(podsim_trainer *trainer, podsim_error *err) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    const podsim_model *model = trainer->spec.model;
    podsim_probes probes = podsim_probes_of(model);
    void *room = calloc((size_t)model->trained_count + 1, sizeof(double));
    podsim_status status = podsim_comm_agree(
        hosting->comm, room && !probes.failed ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err), err);
    /* Minus (probe * replicas + replica), so that the maximum over the ranks is the first. */
    int64_t first = INT64_MIN;
    for (int64_t i = 0; !status && first == INT64_MIN && i < probes.count; i++)
        for (int32_t hosted = 0; first == INT64_MIN && hosted < hosting->count; hosted++)
            if (!is_finite(trainer, probes.items[i], hosted, room))
                first = -(i * hosting->replicas + podsim_hosting_replica(hosting, hosted));
    podsim_comm_max(hosting->comm, &first, 1);
    if (!status && first == INT64_MIN)
        status = PODSIM_FAIL(err, PODSIM_EFAILED,
                             "the total loss or an optimizer slot is not finite on replica 0");
    else if (!status)
        status = PODSIM_FAIL(err, PODSIM_EFAILED, "%s is not finite on replica %d",
                             describe(probes.items[-first / hosting->replicas]).text,
                             (int)(-first % hosting->replicas));
    free(room);
    free(probes.items);
    return status;
}

/* Brings what a slot's host has to rank 0, which gets it back at `data` or in `room`. */
static const void *bring(const podsim_hosting *hosting, int32_t slot, const void *data,
                         int64_t bytes, void *room) {
    int host = podsim_hosting_rank(hosting, slot), rank = podsim_comm_rank(hosting->comm);
    if (host == 0) return data;
    if (rank == host) podsim_comm_send(hosting->comm, 0, data, bytes);
    if (rank == 0) podsim_comm_receive(hosting->comm, host, room, bytes);
    return room;
}

static bool hosts(const podsim_hosting *hosting, int32_t slot) {
    return slot >= hosting->first && slot < hosting->first + hosting->count;
}

void podsim_probe_fetch(podsim_trainer *trainer, podsim_probe probe, int32_t replica, int64_t rows,
                        void *share, void *whole) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    const podsim_model *model = trainer->spec.model;
    podsim_layout layout = podsim_probe_layout(model, probe);
    podsim_split split = podsim_layout_split(&model->frame, layout, probe.variable ? 1 : rows);
    for (int32_t core = 0; core < (layout.is_split ? hosting->cores_per_replica : 1); core++) {
        int32_t slot = replica * hosting->cores_per_replica + core;
        const void *data =
            hosts(hosting, slot) ? share_of(trainer, probe, slot - hosting->first, share) : NULL;
        data = bring(hosting, slot, data, split.rows * split.width * (int64_t)split.element_bytes,
                     share);
        if (podsim_comm_rank(hosting->comm) == 0) podsim_split_put(split, core, data, whole);
    }
}

void podsim_probe_reduced_gradient(const podsim_trainer *trainer, const podsim_variable *variable,
                                   void *whole) {
    const podsim_model_frame *frame = &trainer->spec.model->frame;
    podsim_split split = podsim_layout_split(frame, variable->layout, 1);
    for (int32_t core = 0; core < (variable->layout.is_split ? frame->cores_per_replica : 1);
         core++) {
        const char *gradients = podsim_trainer_reduced_gradients(trainer, core);
        podsim_split_put(split, core, gradients + (size_t)variable->offset * split.element_bytes,
                         whole);
    }
}

void podsim_probe_statistics(const podsim_trainer *trainer, const podsim_stage *stage,
                             podsim_moments *scratch, double *mean, double *variance) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    const podsim_station *station = &trainer->network.stations[stage - trainer->spec.model->stages];
    podsim_split split = podsim_layout_split(stage->frame, stage->input, 1);
    for (int32_t group = 0; group < hosting->replicas / stage->spec.group_size; group++)
        for (int32_t core = 0; core < hosting->cores_per_replica; core++) {
            int32_t slot = group * stage->spec.group_size * hosting->cores_per_replica + core;
            const podsim_moments *moments =
                hosts(hosting, slot) ? stage->kind->group_moments(station, slot - hosting->first)
                                     : NULL;
            moments =
                bring(hosting, slot, moments, split.width * (int64_t)sizeof *moments, scratch);
            if (podsim_comm_rank(hosting->comm) != 0 || !moments) continue;
            int64_t first = core * split.width;
            for (int64_t i = 0; i < split.width && first + i < split.columns; i++) {
                int64_t at = group * split.columns + first + i;
                mean[at] = moments[i].count > 0 ? moments[i].mean : (double)NAN;
                variance[at] = moments[i].m2 / moments[i].count;
            }
        }
}
