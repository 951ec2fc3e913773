#include "sim/train/history.h"

#include <xxhash.h>

#include "replica/training/probe.h"
#include "sim/train/names.h"

/* Thousands of groups get fewer samples, since every commit writes them all. */
enum { MOST_SAMPLES = 100, MOST_SAMPLED_VALUES = 1 << 20 };

static podsim_sampled_layer sampled_layer(const podsim_stage *stage) {
    podsim_shape shape = stage->input.shape;
    return (podsim_sampled_layer){stage, stage->frame->replicas / stage->spec.group_size,
                                  shape.dims[shape.rank - 1], NULL, NULL};
}

static int64_t sample_values(const podsim_model *model) {
    int64_t values = 0;
    for (int32_t i = 0; i < model->stage_count; i++) {
        if (!model->stages[i].kind->group_moments) continue;
        podsim_sampled_layer layer = sampled_layer(&model->stages[i]);
        values += 2 * layer.groups * layer.channels;
    }
    return values;
}

static int64_t sample_stride(const podsim_model *model, int64_t steps) {
    int64_t most = MOST_SAMPLED_VALUES / PODSIM_MAX(sample_values(model), 1), stride = 1;
    while (podsim_ceil_div(steps, stride) > PODSIM_MAX(PODSIM_MIN(most, MOST_SAMPLES), 2))
        stride *= 2;
    return stride;
}

double podsim_history_bytes(const podsim_model *model, int64_t steps) {
    double step_bytes =
        (double)(sizeof(podsim_step_record) + (size_t)model->variable_count * sizeof(uint64_t));
    return (double)steps * step_bytes +
           (double)podsim_ceil_div(steps, sample_stride(model, steps)) *
               (double)sample_values(model) * (double)sizeof(double);
}

podsim_status podsim_history_init(podsim_history *history, const podsim_model *model,
                                  podsim_comm *comm, int64_t steps, podsim_error *err) {
    *history = (podsim_history){
        .model = model, .comm = comm, .sample_stride = sample_stride(model, steps)};
    podsim_arena *arena = &history->arena;
    int64_t kept = podsim_comm_rank(comm) == 0 ? steps : 0, widest = 0;
    history->steps = PODSIM_NEW(arena, podsim_step_record, kept);
    history->digests = PODSIM_NEW(arena, uint64_t, kept * model->variable_count);
    history->layers = PODSIM_NEW(arena, podsim_sampled_layer, model->stage_count);
    for (int32_t i = 0; history->layers && i < model->stage_count; i++) {
        if (!model->stages[i].kind->group_moments) continue;
        podsim_sampled_layer layer = sampled_layer(&model->stages[i]);
        int64_t values =
            podsim_ceil_div(kept, history->sample_stride) * layer.groups * layer.channels;
        layer.mean = PODSIM_NEW(arena, double, values);
        layer.variance = PODSIM_NEW(arena, double, values);
        history->layers[history->layer_count++] = layer;
        widest = PODSIM_MAX(widest, layer.channels);
    }
    history->scratch = PODSIM_NEW(arena, podsim_moments, widest);
    return arena->failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

void podsim_history_release(podsim_history *history) {
    podsim_arena_release(history->arena);
}

/* Each core's share is hashed with the one before as its seed. */
static uint64_t digest(podsim_shares shares, const podsim_variable *variable) {
    const podsim_model_frame *frame = &shares.model->frame;
    uint64_t hash = 0;
    for (int32_t core = 0; core < frame->cores_per_replica; core++)
        hash = XXH3_64bits_withSeed(
            podsim_shares_at(shares, core, variable),
            (size_t)variable->layout.count * podsim_dtype_bytes(frame->carrier), hash);
    return hash;
}

void podsim_history_add(podsim_history *history, const podsim_trainer *trainer,
                        podsim_step_record record) {
    const podsim_model *model = history->model;
    int64_t step = history->count++;
    bool keeps = podsim_comm_rank(history->comm) == 0;
    for (int32_t i = 0; step % history->sample_stride == 0 && i < history->layer_count; i++) {
        const podsim_sampled_layer *layer = &history->layers[i];
        int64_t at = keeps ? step / history->sample_stride * layer->groups * layer->channels : 0;
        podsim_probe_statistics(trainer, layer->stage, history->scratch, layer->mean + at,
                                layer->variance + at);
    }
    if (!keeps) return;
    history->steps[step] = record;
    for (int32_t i = 0; i < model->variable_count; i++)
        history->digests[step * model->variable_count + i] =
            digest(trainer->state.variables, model->variables[i]);
}

#define COLUMN(field, dtype, description)                                                          \
    { "/steps/" #field, offsetof(podsim_step_record, field), dtype, description }

static const struct column {
    const char *name;
    size_t offset;
    podsim_dtype dtype;
    const char *description;
} columns[] = {
    COLUMN(loss, PODSIM_FLOAT64, "Mean loss of the batch before the update, with weight decay"),
    COLUMN(learning_rate, PODSIM_FLOAT64, "The learning rate of the step"),
    COLUMN(loss_scale, PODSIM_FLOAT64, "What the loss was multiplied by for its gradient"),
    COLUMN(skipped, PODSIM_UINT8, "1 where a gradient overflowed and the update was left out"),
};

static void write_digests(const podsim_history *history, podsim_h5_writer *writer) {
    const podsim_model *model = history->model;
    podsim_arena arena = {0};
    podsim_dataset_name *texts = PODSIM_NEW(&arena, podsim_dataset_name, model->variable_count);
    const char **names = PODSIM_NEW(&arena, const char *, model->variable_count);
    if (texts && names) {
        for (int32_t i = 0; i < model->variable_count; i++) {
            texts[i] = podsim_variable_dataset("", model->variables[i]);
            names[i] = texts[i].text;
        }
        podsim_h5_write_strings(writer, "/steps/digest_names",
                                (podsim_names){names, (size_t)model->variable_count, sizeof *names},
                                "The variable of each column of /steps/digests");
    } else {
        podsim_h5_writer_out_of_memory(writer);
    }
    podsim_arena_release(arena);
    podsim_h5_write(writer, "/steps/digests", PODSIM_UINT64,
                    PODSIM_H5_SHAPE(history->count, model->variable_count), history->digests, NULL,
                    "[step][variable]: XXH3 hash of the variable after the step");
}

static void write_samples(const podsim_history *history, podsim_h5_writer *writer) {
    int64_t samples = podsim_ceil_div(history->count, history->sample_stride), steps[MOST_SAMPLES];
    for (int64_t i = 0; i < samples; i++) steps[i] = i * history->sample_stride;
    podsim_h5_write(writer, "/batch_norm/steps", PODSIM_INT64, PODSIM_H5_SHAPE(samples), steps,
                    NULL, "The steps whose batch statistics are kept, counted from 0");
    for (int32_t i = 0; i < history->layer_count; i++) {
        const podsim_sampled_layer *layer = &history->layers[i];
        podsim_h5_shape shape = PODSIM_H5_SHAPE(samples, layer->groups, layer->channels);
        podsim_dtype stored = history->model->frame.carrier;
        podsim_h5_write_as(
            writer, podsim_stage_dataset("/batch_norm", layer->stage, "mean").text, PODSIM_FLOAT64,
            stored, shape, layer->mean, NULL,
            "[sample][group][channel]: the batch mean; NaN for a group with no rows");
        podsim_h5_write_as(
            writer, podsim_stage_dataset("/batch_norm", layer->stage, "variance").text,
            PODSIM_FLOAT64, stored, shape, layer->variance, NULL,
            "[sample][group][channel]: the batch variance, without Bessel's correction");
    }
}

void podsim_history_write(const podsim_history *history, const podsim_step_totals *step,
                          podsim_h5_writer *writer) {
    for (const struct column *column = columns; column < columns + PODSIM_COUNT_OF(columns);
         column++)
        podsim_h5_write_column(writer, column->name, column->dtype,
                               (podsim_h5_column){(const char *)history->steps + column->offset,
                                                  history->count, sizeof *history->steps},
                               NULL, column->description);
    /* A short batch is padded, as in a compiled program, so every step takes the same time. */
    podsim_h5_write_column(writer, "/steps/seconds", PODSIM_FLOAT64,
                           (podsim_h5_column){&step->seconds, history->count, 0}, "s",
                           "Simulated time of the step");
    podsim_h5_write_column(writer, "/steps/compute_seconds", PODSIM_FLOAT64,
                           (podsim_h5_column){&step->compute_seconds, history->count, 0}, "s",
                           "The part of it that a core at full speed computes");
    podsim_h5_write_column(writer, "/steps/communication_seconds", PODSIM_FLOAT64,
                           (podsim_h5_column){&step->communication_seconds, history->count, 0}, "s",
                           "The part of it that goes to collectives and copies");
    write_digests(history, writer);
    if (history->layer_count) write_samples(history, writer);
}

static podsim_status read_column(podsim_history *history, podsim_h5_file *file,
                                 const struct column *column, char *room, podsim_error *err) {
    size_t bytes = podsim_dtype_bytes(column->dtype);
    PODSIM_TRY(podsim_h5_read(file, column->name, column->dtype, PODSIM_H5_SHAPE(history->count),
                              room, err));
    for (size_t step = 0; step < (size_t)history->count; step++)
        memcpy((char *)&history->steps[step] + column->offset, room + step * bytes, bytes);
    return PODSIM_OK;
}

/* The stored run may have been meant to have another length, so the sparser sampling is kept. */
static podsim_status read_samples(podsim_history *history, podsim_h5_file *file,
                                  podsim_arena *arena, podsim_error *err) {
    podsim_h5_array steps;
    PODSIM_TRY(podsim_h5_load(file, "/batch_norm/steps", PODSIM_INT64, 1, arena, &steps, err));
    while (podsim_ceil_div(history->count, history->sample_stride) > PODSIM_MAX(steps.count, 1))
        history->sample_stride *= 2;
    for (int32_t i = 0; i < 2 * history->layer_count; i++) {
        const podsim_sampled_layer *layer = &history->layers[i / 2];
        int64_t count = layer->groups * layer->channels;
        double *kept = i % 2 ? layer->variance : layer->mean;
        double *stored = PODSIM_NEW(arena, double, podsim_size_mul(steps.count, count));
        if (!stored) return PODSIM_OUT_OF_MEMORY(err);
        PODSIM_TRY(podsim_h5_read(
            file,
            podsim_stage_dataset("/batch_norm", layer->stage, i % 2 ? "variance" : "mean").text,
            PODSIM_FLOAT64, PODSIM_H5_SHAPE(steps.count, layer->groups, layer->channels), stored,
            err));
        for (int64_t sample = 0; sample < steps.count; sample++) {
            int64_t step = ((const int64_t *)steps.values)[sample];
            if (step >= 0 && step < history->count && step % history->sample_stride == 0)
                memcpy(kept + step / history->sample_stride * count, stored + sample * count,
                       (size_t)count * sizeof *kept);
        }
    }
    return PODSIM_OK;
}

podsim_status podsim_history_read(podsim_history *history, podsim_h5_file *file, int64_t steps,
                                  podsim_error *err) {
    podsim_status status;
    podsim_arena arena = {0};
    char *room = podsim_arena_alloc(&arena, steps, sizeof(double));
    history->count = steps;
    PODSIM_CHECK(room ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    for (size_t i = 0; i < PODSIM_COUNT_OF(columns); i++)
        PODSIM_CHECK(read_column(history, file, &columns[i], room, err));
    PODSIM_CHECK(podsim_h5_read(file, "/steps/digests", PODSIM_UINT64,
                                PODSIM_H5_SHAPE(steps, history->model->variable_count),
                                history->digests, err));
    if (history->layer_count) status = read_samples(history, file, &arena, err);
done:
    podsim_arena_release(arena);
    return status;
}
