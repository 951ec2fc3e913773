#include "sim/train/history.h"

#include "kernels/array.h"
#include "replica/layers/batch_norm.h"
#include "replica/training/probe.h"

/* Thousands of groups get fewer samples, since every commit writes them all. */
enum { MOST_SAMPLED_VALUES = 1 << 20 };

static podsim_sampled_layer sampled_layer(const podsim_layer *layer) {
    return (podsim_sampled_layer){layer, layer->frame->replicas / layer->spec.group_size,
                                  podsim_shape_columns(layer->input->shape), NULL, NULL};
}

static int64_t sample_values(const podsim_model *model) {
    int64_t values = 0;
    for (int64_t i = 0; i < model->layers.count; i++) {
        if (model->layers.items[i]->kind != &podsim_batch_norm_layer) continue;
        podsim_sampled_layer sampled = sampled_layer(model->layers.items[i]);
        values += 2 * sampled.groups * sampled.channels;
    }
    return values;
}

static int64_t most_samples(const podsim_model *model) {
    int64_t values = sample_values(model);
    int64_t fitting = MOST_SAMPLED_VALUES / PODSIM_MAX(values, 1);
    return PODSIM_MAX(PODSIM_MIN(fitting, PODSIM_MOST_SAMPLES), 2);
}

int64_t podsim_history_sample_stride(const podsim_history *history) {
    int64_t stride = 1;
    while (history->count > stride * history->most_samples) stride *= 2;
    return stride;
}

int64_t podsim_history_samples(const podsim_history *history) {
    return podsim_ceil_div(history->count, podsim_history_sample_stride(history));
}

podsim_status podsim_history_init(podsim_history *history, const podsim_model *model,
                                  podsim_comm *comm, int64_t steps, podsim_error *err) {
    *history = (podsim_history){.model = model, .comm = comm, .most_samples = most_samples(model)};
    podsim_arena *arena = &history->arena;
    int64_t kept = podsim_comm_rank(comm) == 0 ? steps : 0, widest = 0;
    history->steps = PODSIM_NEW(arena, podsim_step_record, kept);
    history->digests = PODSIM_NEW(arena, uint64_t, kept * model->variable_count);
    history->layers = PODSIM_NEW(arena, podsim_sampled_layer, model->layers.count);
    for (int32_t i = 0; history->layers && i < model->layers.count; i++) {
        if (model->layers.items[i]->kind != &podsim_batch_norm_layer) continue;
        podsim_sampled_layer sampled = sampled_layer(model->layers.items[i]);
        int64_t values =
            PODSIM_MIN(kept, history->most_samples) * sampled.groups * sampled.channels;
        sampled.mean = PODSIM_NEW(arena, double, values);
        sampled.variance = PODSIM_NEW(arena, double, values);
        history->layers[history->layer_count++] = sampled;
        widest = PODSIM_MAX(widest, sampled.channels);
    }
    history->scratch = PODSIM_NEW(arena, podsim_moments, widest);
    return arena->failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

void podsim_history_release(podsim_history *history) {
    podsim_arena_release(history->arena);
}

/* Each core's share is hashed with the one before as its seed. */
uint64_t podsim_variable_digest(podsim_shares shares, const podsim_variable *variable) {
    const podsim_model_frame *frame = &shares.model->frame;
    uint64_t hash = 0;
    for (int32_t core = 0; core < frame->cores_per_replica; core++)
        hash = podsim_array_hash(frame->carrier, variable->layout.count,
                                 podsim_shares_at(shares, core, variable), hash);
    return hash;
}

static void keep_even_samples(const podsim_sampled_layer *sampled, int64_t samples) {
    int64_t count = sampled->groups * sampled->channels;
    size_t bytes = (size_t)count * sizeof(double);
    for (int64_t kept = 1; 2 * kept < samples; kept++) {
        memcpy(sampled->mean + kept * count, sampled->mean + 2 * kept * count, bytes);
        memcpy(sampled->variance + kept * count, sampled->variance + 2 * kept * count, bytes);
    }
}

/* `sample` is -1 on a rank that keeps none. They are rounded as the file will hold them. */
static void take_sample(const podsim_history *history, const podsim_trainer *trainer,
                        const podsim_sampled_layer *sampled, int64_t sample) {
    int64_t count = sample < 0 ? 0 : sampled->groups * sampled->channels;
    double *mean = sampled->mean + sample * count, *variance = sampled->variance + sample * count;
    podsim_probe_statistics(trainer, sampled->layer, history->scratch, mean, variance);
    podsim_array_round(PODSIM_FLOAT64, history->model->frame.carrier, count, mean, mean);
    podsim_array_round(PODSIM_FLOAT64, history->model->frame.carrier, count, variance, variance);
}

void podsim_history_add(podsim_history *history, const podsim_trainer *trainer,
                        podsim_step_record record) {
    const podsim_model *model = history->model;
    int64_t old_stride = podsim_history_sample_stride(history);
    int64_t step = history->count++;
    int64_t stride = podsim_history_sample_stride(history);
    bool keeps = podsim_comm_rank(history->comm) == 0;
    for (int32_t i = 0; i < history->layer_count; i++) {
        const podsim_sampled_layer *sampled = &history->layers[i];
        if (keeps && stride > old_stride) keep_even_samples(sampled, history->most_samples);
        if (step % stride == 0) take_sample(history, trainer, sampled, keeps ? step / stride : -1);
    }
    if (!keeps) return;
    history->steps[step] = record;
    for (int32_t i = 0; i < model->variable_count; i++)
        history->digests[step * model->variable_count + i] =
            podsim_variable_digest(trainer->state.variables, model->variables[i]);
}
