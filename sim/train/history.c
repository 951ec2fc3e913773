#include "sim/train/history.h"

#include "kernels/array.h"
#include "replica/layers/batch_norm.h"
#include "replica/training/probe.h"
#include "sim/train/names.h"

/* Thousands of groups get fewer samples, since every commit writes them all. */
enum { MOST_SAMPLES = 100, MOST_SAMPLED_VALUES = 1 << 20 };

static podsim_sampled_layer sampled_layer(const podsim_layer *layer) {
    podsim_shape shape = layer->input->shape;
    return (podsim_sampled_layer){layer, layer->frame->replicas / layer->spec.group_size,
                                  shape.dims[shape.rank - 1], NULL, NULL};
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
    int64_t fitting = MOST_SAMPLED_VALUES / PODSIM_MAX(sample_values(model), 1);
    return PODSIM_MAX(PODSIM_MIN(fitting, MOST_SAMPLES), 2);
}

int64_t podsim_history_sample_stride(const podsim_history *history) {
    int64_t stride = 1;
    while (history->count > stride * history->most_samples) stride *= 2;
    return stride;
}

int64_t podsim_history_samples(const podsim_history *history) {
    return podsim_ceil_div(history->count, podsim_history_sample_stride(history));
}

double podsim_history_bytes(const podsim_model *model, int64_t steps) {
    double step_bytes =
        (double)(sizeof(podsim_step_record) + (size_t)model->variable_count * sizeof(uint64_t));
    return (double)steps * step_bytes +
           (double)most_samples(model) * (double)sample_values(model) * (double)sizeof(double);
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
    int64_t samples = podsim_history_samples(history), steps[MOST_SAMPLES];
    for (int64_t i = 0; i < samples; i++) steps[i] = i * podsim_history_sample_stride(history);
    podsim_h5_write(writer, "/batch_norm/steps", PODSIM_INT64, PODSIM_H5_SHAPE(samples), steps,
                    NULL, "The steps whose batch statistics are kept, counted from 0");
    for (int32_t i = 0; i < history->layer_count; i++) {
        const podsim_sampled_layer *sampled = &history->layers[i];
        podsim_h5_shape shape = PODSIM_H5_SHAPE(samples, sampled->groups, sampled->channels);
        podsim_dtype stored = history->model->frame.carrier;
        podsim_h5_write_as(
            writer, podsim_layer_dataset("/batch_norm", sampled->layer, "mean").text,
            PODSIM_FLOAT64, stored, shape, sampled->mean, NULL,
            "[sample][group][channel]: the batch mean; NaN for a group with no rows");
        podsim_h5_write_as(
            writer, podsim_layer_dataset("/batch_norm", sampled->layer, "variance").text,
            PODSIM_FLOAT64, stored, shape, sampled->variance, NULL,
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

static podsim_status read_samples(const podsim_sampled_layer *sampled, int64_t samples,
                                  podsim_h5_file *file, podsim_error *err) {
    podsim_h5_shape shape = PODSIM_H5_SHAPE(samples, sampled->groups, sampled->channels);
    PODSIM_TRY(podsim_h5_read(file,
                              podsim_layer_dataset("/batch_norm", sampled->layer, "mean").text,
                              PODSIM_FLOAT64, shape, sampled->mean, err));
    return podsim_h5_read(file,
                          podsim_layer_dataset("/batch_norm", sampled->layer, "variance").text,
                          PODSIM_FLOAT64, shape, sampled->variance, err);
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
    for (int32_t i = 0; i < history->layer_count; i++)
        PODSIM_CHECK(read_samples(&history->layers[i], podsim_history_samples(history), file, err));
done:
    podsim_arena_release(arena);
    return status;
}
