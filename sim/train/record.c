/* A run as a result file, and back. */
#include <inttypes.h>

#include "sim/data/arrival.h"
#include "sim/timing/record.h"
#include "sim/train/checkpoint.h"
#include "sim/train/origin.h"

static void write_data(const podsim_run *run, podsim_h5_writer *writer) {
    const char *paths[2];
    for (int use = 0; use < run->dataset_count; use++)
        paths[use] = podsim_dataset_title(&run->datasets[use]);
    podsim_h5_write_strings(writer, "/data/paths",
                            (podsim_names){paths, (size_t)run->dataset_count, sizeof *paths},
                            "Where the features came from: for training, then any for evaluation");
    podsim_h5_write_column(writer, "/data/hash", PODSIM_UINT64,
                           PODSIM_H5_COLUMN(run->datasets, run->dataset_count, hash), NULL,
                           "XXH3 hash of the features and labels of each");
    podsim_h5_write_column(writer, "/data/examples", PODSIM_INT64,
                           PODSIM_H5_COLUMN(run->datasets, run->dataset_count, info.examples), NULL,
                           "The examples in each");
}

static void write_evaluations(const podsim_run *run, podsim_h5_writer *writer) {
    const podsim_evaluation *results = run->evaluations;
    podsim_h5_write_int(writer, "/eval/examples",
                        run->datasets[run->dataset_count - 1].info.examples, NULL,
                        "The examples evaluated");
    podsim_h5_write_real(writer, "/eval/loss", results[PODSIM_MODE_INFERENCE].loss, NULL,
                         "Mean loss in inference mode, without weight decay");
    podsim_h5_write_real(writer, "/eval/accuracy", results[PODSIM_MODE_INFERENCE].accuracy, NULL,
                         "The fraction predicted right in inference mode");
    if (run->evaluation_count < 2) return;
    podsim_h5_write_real(writer, "/eval/batch_statistics/loss",
                         results[PODSIM_MODE_BATCH_STATISTICS].loss, NULL,
                         "Mean loss when batch norm uses each batch's own statistics");
    podsim_h5_write_real(writer, "/eval/batch_statistics/accuracy",
                         results[PODSIM_MODE_BATCH_STATISTICS].accuracy, NULL,
                         "The fraction predicted right with each batch's own statistics");
}

void podsim_run_write(const podsim_run *run, podsim_h5_writer *writer) {
    podsim_machine_write(run->machine, writer);
    podsim_timeline_write(run->timeline, writer);
    podsim_history_write(&run->history, &run->timeline->totals, writer);
    podsim_checkpoint_write(&run->trainer->state, run->trainer->optimizer, "", writer);
    podsim_origin_write(run, writer);
    if (run->loaded.values) {
        podsim_checkpoint_part part = podsim_checkpoint_variables(run->loaded, "/init");
        podsim_checkpoint_write_part(&part, "The variable as model.init gave it", writer);
    }
    podsim_h5_write_int(writer, "/state/step", run->history.count, NULL, "Steps taken");
    podsim_h5_write_int(writer, "/state/data_position", run->position, NULL,
                        "Examples taken, over all epochs");
    podsim_copy_count_write(run->copies, writer);
    write_data(run, writer);
    podsim_curve_write(&run->curve, writer);
    if (run->evaluation_count) write_evaluations(run, writer);
}

podsim_status podsim_run_check_data(const podsim_run *run, podsim_h5_file *stored,
                                    podsim_error *err) {
    uint64_t hashes[2];
    PODSIM_TRY(podsim_h5_read(stored, "/data/hash", PODSIM_UINT64,
                              PODSIM_H5_SHAPE(run->dataset_count), hashes, err));
    for (int use = 0; use < run->dataset_count; use++)
        if (hashes[use] != run->datasets[use].hash)
            return PODSIM_FAIL(
                err, PODSIM_EFAILED,
                "%s: the %s data has changed since %s was written: its hash is %016" PRIx64
                ", not %016" PRIx64 "; use the same data, or start a new run",
                podsim_dataset_title(&run->datasets[use]), use ? "evaluation" : "training",
                podsim_h5_path(stored), run->datasets[use].hash, hashes[use]);
    return PODSIM_OK;
}

podsim_status podsim_run_read_place(podsim_run *run, podsim_h5_file *stored, const char *group,
                                    int64_t *steps, podsim_error *err) {
    PODSIM_TRY(podsim_h5_read_int(stored, podsim_dataset_in(group, "/step").text, steps, err));
    PODSIM_TRY(podsim_h5_read_int(stored, podsim_dataset_in(group, "/data_position").text,
                                  &run->position, err));
    if (*steps < 0 || run->position < 0 || run->position > INT64_MAX / 2)
        return PODSIM_FAIL(err, PODSIM_EIO, "%s: %s is not that of any run", podsim_h5_path(stored),
                           group);
    if (*steps > run->config->steps)
        return PODSIM_REFUSE(err, "steps",
                             "%s has already taken %" PRId64 " steps; ask for at least as many",
                             podsim_h5_path(stored), *steps);
    return PODSIM_OK;
}

podsim_status podsim_run_restore(podsim_run *run, podsim_h5_file *stored, podsim_error *err) {
    int64_t steps;
    PODSIM_TRY(podsim_run_read_place(run, stored, "/state", &steps, err));
    PODSIM_TRY(podsim_copy_count_read(stored, &run->copies, err));
    PODSIM_TRY(podsim_history_read(&run->history, stored, steps, err));
    run->curve.count = 0;
    PODSIM_TRY(podsim_curve_read(&run->curve, stored, err));
    if (podsim_curve_at(&run->curve, steps)) run->curve_step = steps;
    return podsim_checkpoint_read(&run->trainer->state, run->trainer->optimizer, "", stored, err);
}
