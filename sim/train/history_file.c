/* A history as the datasets of a result. */
#include "kernels/array.h"
#include "sim/train/history.h"
#include "sim/train/names.h"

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
    int64_t samples = podsim_history_samples(history), steps[PODSIM_MOST_SAMPLES];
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

const char *const podsim_step_time_names[PODSIM_STEP_TIMES] = {
    "/steps/seconds", "/steps/compute_seconds", "/steps/communication_seconds"};

/* A short batch is padded, as in a compiled program, so every step takes the same time. */
void podsim_history_list_seconds(const podsim_history *history, size_t time, double seconds,
                                 double *column) {
    for (int64_t step = 0; step < history->count; step++)
        column[step] = step < history->inherited ? history->inherited_seconds[time][step] : seconds;
}

static void write_times(const podsim_history *history, const podsim_step_totals *step,
                        podsim_h5_writer *writer) {
    static const char *const descriptions[PODSIM_STEP_TIMES] = {
        "Simulated time of the step", "The part of it that a core at full speed computes",
        "The part of it that goes to collectives and copies"};
    const double seconds[] = {step->seconds, step->compute_seconds, step->communication_seconds};
    double *column = calloc((size_t)history->count + 1, sizeof *column);
    if (!column) podsim_h5_writer_out_of_memory(writer);
    for (size_t time = 0; column && time < PODSIM_STEP_TIMES; time++) {
        podsim_history_list_seconds(history, time, seconds[time], column);
        podsim_h5_write(writer, podsim_step_time_names[time], PODSIM_FLOAT64,
                        PODSIM_H5_SHAPE(history->count), column, "s", descriptions[time]);
    }
    free(column);
}

void podsim_history_write(const podsim_history *history, const podsim_step_totals *step,
                          podsim_h5_writer *writer) {
    for (const struct column *column = columns; column < columns + PODSIM_COUNT_OF(columns);
         column++)
        podsim_h5_write_column(writer, column->name, column->dtype,
                               (podsim_h5_column){(const char *)history->steps + column->offset,
                                                  history->count, sizeof *history->steps},
                               NULL, column->description);
    write_times(history, step, writer);
    write_digests(history, writer);
    if (history->layer_count) write_samples(history, writer);
}

/* The first rows of a dataset that must have this shape. */
static podsim_status read_first(podsim_h5_file *file, const char *name, podsim_dtype dtype,
                                podsim_h5_shape shape, int64_t rows, void *values,
                                podsim_error *err) {
    podsim_h5_info info;
    PODSIM_TRY(podsim_h5_describe(file, name, &info, err));
    if (podsim_h5_shape_equal(&info.shape, &shape) && rows <= shape.dims[0])
        return podsim_h5_read_rows(file, name, (podsim_range){0, rows}, dtype, values, err);
    return PODSIM_FAIL(err, PODSIM_EINPUT, "%s: '%s' has shape %s, which does not fit its steps",
                       podsim_h5_path(file), name, podsim_h5_shape_format(&info.shape).text);
}

/* The first history->count of the file's `total`. */
static podsim_status read_steps(podsim_history *history, podsim_h5_file *file, int64_t total,
                                podsim_error *err) {
    podsim_status status;
    char *room = calloc((size_t)history->count + 1, podsim_dtype_bytes(PODSIM_FLOAT64));
    PODSIM_CHECK(room ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    for (const struct column *column = columns; column < columns + PODSIM_COUNT_OF(columns);
         column++) {
        size_t bytes = podsim_dtype_bytes(column->dtype);
        PODSIM_CHECK(read_first(file, column->name, column->dtype, PODSIM_H5_SHAPE(total),
                                history->count, room, err));
        for (size_t step = 0; step < (size_t)history->count; step++)
            memcpy((char *)&history->steps[step] + column->offset, room + step * bytes, bytes);
    }
    status = read_first(file, "/steps/digests", PODSIM_UINT64,
                        PODSIM_H5_SHAPE(total, history->model->variable_count), history->count,
                        history->digests, err);
done:
    free(room);
    return status;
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
    history->count = steps;
    PODSIM_TRY(read_steps(history, file, steps, err));
    for (int32_t i = 0; i < history->layer_count; i++)
        PODSIM_TRY(read_samples(&history->layers[i], podsim_history_samples(history), file, err));
    return PODSIM_OK;
}

podsim_status podsim_history_inherit(podsim_history *history, podsim_h5_file *file, int64_t steps,
                                     podsim_error *err) {
    int64_t total;
    history->count = history->inherited = steps;
    PODSIM_TRY(podsim_h5_read_int(file, "/state/step", &total, err));
    PODSIM_TRY(read_steps(history, file, total, err));
    for (size_t time = 0; time < PODSIM_STEP_TIMES; time++) {
        double *seconds = history->inherited_seconds[time] =
            PODSIM_NEW(&history->arena, double, steps);
        if (!seconds) return PODSIM_OUT_OF_MEMORY(err);
        PODSIM_TRY(read_first(file, podsim_step_time_names[time], PODSIM_FLOAT64,
                              PODSIM_H5_SHAPE(total), steps, seconds, err));
    }
    for (int32_t i = 0; i < history->layer_count; i++) {
        const podsim_sampled_layer *sampled = &history->layers[i];
        int64_t count = podsim_history_samples(history) * sampled->groups * sampled->channels;
        podsim_array_fill(PODSIM_FLOAT64, count, NAN, sampled->mean);
        podsim_array_fill(PODSIM_FLOAT64, count, NAN, sampled->variance);
    }
    return PODSIM_OK;
}
