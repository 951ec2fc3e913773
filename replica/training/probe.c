#include "replica/training/probe.h"

#include "kernels/array.h"
#include "replica/layers/batch_norm.h"

int64_t podsim_probe_room(podsim_probe probe) {
    return podsim_size_mul(podsim_shape_count(podsim_probe_layout(probe).shape),
                           probe.variable ? 1 : probe.layer->frame->rows);
}

/* A hosted core's part of the tensor. It may be made in `room`. */
static const void *share_of(const podsim_trainer *trainer, podsim_probe probe, int32_t hosted,
                            void *room) {
    const podsim_network *network = &trainer->network;
    const podsim_variable *variable = probe.variable;
    if (!variable)
        return podsim_network_array(
            network, network->instances[probe.layer->id].arrays[probe.operand], hosted);
    if (probe.is_reduced)
        return podsim_trainer_reduced_gradient(trainer, network->cores[hosted].logical_core,
                                               variable);
    podsim_network_gradient(network, hosted, podsim_variable_range(variable), NULL, room);
    return room;
}

void podsim_probe_fetch(const podsim_trainer *trainer, podsim_probe probe, int32_t replica,
                        void *share, void *whole) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    const podsim_model_frame *frame = &trainer->model->frame;
    podsim_layout layout = podsim_probe_layout(probe);
    podsim_range rows = podsim_share(trainer->network.batch.examples, hosting->replicas, replica);
    podsim_split split =
        podsim_layout_split(frame, layout, probe.variable ? 1 : podsim_range_length(rows));
    int64_t count = split.rows * split.width;
    int32_t cores = layout.sharding == PODSIM_WHOLE ? 1 : hosting->cores_per_replica;
    for (int32_t core = 0; core < cores; core++) {
        int32_t slot = replica * hosting->cores_per_replica + core;
        int32_t hosted = podsim_hosting_find(hosting, slot);
        const void *data = hosted < 0 ? NULL : share_of(trainer, probe, hosted, share);
        data = podsim_hosting_bring_to_root(hosting, slot, data,
                                            count * (int64_t)split.element_bytes, share);
        if (podsim_comm_rank(hosting->comm) != 0) continue;
        if (layout.sharding == PODSIM_PARTIAL_SUM && core > 0)
            podsim_array_add(frame->carrier, count, whole, data, whole);
        else
            podsim_split_put(split, core, data, whole);
    }
}

void podsim_probe_statistics(const podsim_trainer *trainer, const podsim_layer *layer,
                             podsim_moments *scratch, double *mean, double *variance) {
    const podsim_hosting *hosting = trainer->spec.hosting;
    const podsim_layer_instance *instance = &trainer->network.instances[layer->id];
    podsim_split split = podsim_layout_split(layer->frame, *layer->input, 1);
    for (int32_t group = 0; group < hosting->replicas / layer->spec.group_size; group++)
        for (int32_t core = 0; core < hosting->cores_per_replica; core++) {
            int32_t slot = group * layer->spec.group_size * hosting->cores_per_replica + core;
            int32_t hosted = podsim_hosting_find(hosting, slot);
            const podsim_moments *moments =
                hosted < 0 ? NULL : podsim_batch_norm_group_moments(instance, hosted);
            moments = podsim_hosting_bring_to_root(hosting, slot, moments,
                                                   split.width * (int64_t)sizeof *moments, scratch);
            if (podsim_comm_rank(hosting->comm) != 0 || !moments) continue;
            int64_t first = core * split.width;
            for (int64_t i = 0; i < split.width && first + i < split.columns; i++) {
                int64_t at = group * split.columns + first + i;
                mean[at] = moments[i].count > 0 ? moments[i].mean : (double)NAN;
                variance[at] = moments[i].m2 / moments[i].count;
            }
        }
}
