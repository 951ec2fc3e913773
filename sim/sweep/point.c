#include "sim/sweep/point.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

#include <podsim/internal/text.h>
#include <xxhash.h>

#include "sim/predict/placing.h"
#include "sim/predict/prediction.h"
#include "sim/replay/continuation.h"
#include "sim/train/stored.h"

enum { MAX_NAME_BYTES = 160 }; /* Leaves room, within NAME_MAX, for the suffixes of a commit. */

podsim_point_path podsim_point_result_path(const podsim_sweep_grid *grid, int64_t index) {
    podsim_point_path path = {""};
    char *name = grid->base->sweep.keep ? podsim_sweep_grid_name(grid, index) : NULL;
    if (!name) return path;
    uint64_t hash = XXH3_64bits(name, strlen(name));
    bool is_altered = strlen(name) > MAX_NAME_BYTES;
    for (char *letter = name; *letter; letter++) {
        if (isalnum((unsigned char)*letter) || strchr("=,._+-", *letter)) continue;
        *letter = '_';
        is_altered = true;
    }
    PODSIM_APPEND_TEXT(path.text, "%s/%.*s", grid->base->sweep.keep, MAX_NAME_BYTES, name);
    if (is_altered) PODSIM_APPEND_TEXT(path.text, "-%016" PRIx64, hash);
    PODSIM_APPEND_TEXT(path.text, ".h5");
    free(name);
    return path;
}

typedef struct {
    const podsim_sweep_spec *spec;
    podsim_point *point;
    podsim_config *config;
    podsim_point_path path;
    bool is_kept; /* By the sweep that is being resumed. */
} evaluation;

/* *out is NULL if no result is kept. */
static podsim_status claim(const evaluation *e, podsim_output **out, podsim_error *err) {
    const podsim_output_spec spec = {
        .path = e->path.text, .force = e->spec->force, .resume = e->is_kept};
    *out = NULL;
    return *e->path.text ? podsim_output_claim(&spec, out, err) : PODSIM_OK;
}

static podsim_status keep_prediction(const evaluation *e, podsim_prediction *prediction,
                                     podsim_error *err) {
    podsim_output *output;
    PODSIM_TRY(claim(e, &output, err));
    podsim_status status = podsim_prediction_commit(prediction, output, err);
    podsim_output_release(output);
    return status;
}

static podsim_status diagnose(const evaluation *e, podsim_timeline *timeline, podsim_error *err) {
    PODSIM_TRY(podsim_timeline_diagnose(timeline, e->config, err));
    const podsim_finding findings[] = {podsim_findings_placement(&timeline->findings),
                                       podsim_findings_faults(&timeline->findings),
                                       podsim_findings_batch(&timeline->findings)};
    for (size_t i = 0; i < PODSIM_COUNT_OF(findings); i++)
        if (*findings[i].text) PODSIM_APPEND_TEXT(e->point->findings, "; %s", findings[i].text);
    return PODSIM_OK;
}

static podsim_status price(const evaluation *e, podsim_arena *arena, podsim_error *err) {
    podsim_prediction prediction;
    podsim_error cause;
    e->point->outcome = podsim_prediction_make(e->config, &prediction, &cause)
                            ? podsim_outcome_of_error(&cause)
                            : podsim_outcome_of_step(prediction.timeline, arena);
    bool keeps = *e->path.text && !e->spec->train && e->point->outcome.is_feasible;
    podsim_status status = e->point->outcome.is_feasible && podsim_sweep_diagnoses_all(e->spec)
                               ? diagnose(e, prediction.timeline, err)
                               : PODSIM_OK;
    if (!status && keeps) status = keep_prediction(e, &prediction, err);
    podsim_prediction_release(&prediction);
    return status;
}

static uint64_t add_to_hash(uint64_t hash, uint64_t part) {
    return XXH3_64bits_withSeed(&part, sizeof part, hash);
}

static uint64_t hash_data(const podsim_run *run) {
    const podsim_model *model = run->training.model;
    uint64_t hash = 0;
    for (int use = 0; use < run->dataset_count; use++)
        hash = add_to_hash(hash, run->datasets[use].hash);
    for (int32_t i = 0; run->loaded.values && i < model->variable_count; i++)
        hash = add_to_hash(hash, podsim_variable_digest(run->loaded, model->variables[i]));
    return hash;
}

/* A kept run has its own copy of the starting values, while new points read the file. */
static podsim_status check_starting_values(const evaluation *e, const podsim_run *kept,
                                           podsim_error *err) {
    if (!kept->loaded.values) return PODSIM_OK;
    uint64_t hash;
    PODSIM_TRY(podsim_point_hash_data(e->spec->grid, e->point->index, &hash, err));
    if (hash == hash_data(kept)) return PODSIM_OK;
    return PODSIM_FAIL(
        err, PODSIM_EINPUT,
        "model.init.file has changed since %.300s began; restore it, or delete that result",
        e->path.text);
}

/* `stored` is the result to go on from, or zeroed. */
static podsim_status take_steps(const evaluation *e, const podsim_watcher *watcher,
                                podsim_output *output, const podsim_result *stored,
                                podsim_error *err) {
    podsim_status status;
    podsim_run *run;
    podsim_resumption resumed = {0};
    podsim_ending ending;
    const podsim_run_options options = {
        .stored = stored->file, .resume = stored->file, .quiet = true};
    PODSIM_CHECK(podsim_run_create(e->config, podsim_comm_alone(), &options, &run, err));
    if (stored->file) {
        PODSIM_CHECK(podsim_replay_check_resumption(stored, run, &resumed, err));
        PODSIM_CHECK(check_starting_values(e, run, err));
    }
    PODSIM_CHECK(
        podsim_loop_run(run, output, &resumed, e->spec->start_seconds, watcher, &ending, err));
    e->point->is_finished = ending == PODSIM_ENDED_COMPLETE;
    const podsim_evaluation *result = &run->evaluations[PODSIM_MODE_INFERENCE];
    e->point->score =
        (podsim_point_score){.is_known = e->point->is_finished,
                             .on_evaluation_data = podsim_data_has_evaluation(e->config),
                             .loss = result->loss,
                             .accuracy = result->accuracy,
                             .data_hash = hash_data(run)};
done:
    podsim_run_destroy(run);
    return status;
}

static podsim_status train(const evaluation *e, const podsim_watcher *watcher, podsim_error *err) {
    podsim_status status;
    podsim_output *output;
    podsim_result stored = {0};
    PODSIM_CHECK(claim(e, &output, err));
    if (e->is_kept) {
        PODSIM_CHECK(podsim_stored_run_open(e->path.text, podsim_comm_alone(), &stored, err));
        PODSIM_CHECK(podsim_stored_run_check(&stored, e->config, false, err));
    }
    status = take_steps(e, watcher, output, &stored, err);
    if (status && !(output && status == PODSIM_EIO)) {
        e->point->outcome = podsim_outcome_of_error(err);
        status = PODSIM_OK;
    }
done:
    podsim_result_close(&stored);
    podsim_output_release(output);
    return status;
}

podsim_status podsim_point_evaluate(const podsim_sweep_spec *spec, const podsim_watcher *watcher,
                                    podsim_point *point, podsim_arena *arena, podsim_error *err) {
    evaluation e = {spec, point, .path = podsim_point_result_path(spec->grid, point->index)};
    e.is_kept = spec->resume && access(e.path.text, F_OK) == 0;
    bool needs_training = spec->train && (!point->score.is_known || (*e.path.text && !e.is_kept));
    podsim_status status = PODSIM_OK;
    podsim_error cause;
    point->is_finished = true;
    if (podsim_sweep_grid_configure(spec->grid, point->index, &e.config, &cause)) {
        point->outcome = podsim_outcome_of_error(&cause);
    } else {
        status = price(&e, arena, err);
        if (!status && needs_training && point->outcome.is_feasible)
            status = train(&e, watcher, err);
    }
    podsim_config_destroy(e.config);
    return status;
}

podsim_status podsim_point_hash_data(const podsim_sweep_grid *grid, int64_t index, uint64_t *out,
                                     podsim_error *err) {
    podsim_status status;
    podsim_config *config = NULL;
    podsim_run *run = NULL;
    const podsim_run_options options = {.quiet = true};
    PODSIM_CHECK(podsim_sweep_grid_configure(grid, index, &config, err));
    PODSIM_CHECK(podsim_run_create(config, podsim_comm_alone(), &options, &run, err));
    *out = hash_data(run);
done:
    podsim_run_destroy(run);
    podsim_config_destroy(config);
    return status;
}

podsim_status podsim_point_diagnose(const podsim_sweep_spec *spec, podsim_point *point,
                                    podsim_error *err) {
    podsim_status status;
    evaluation e = {.spec = spec, .point = point};
    podsim_prediction prediction = {0};
    PODSIM_CHECK(podsim_sweep_grid_configure(spec->grid, point->index, &e.config, err));
    PODSIM_CHECK(podsim_prediction_make(e.config, &prediction, err));
    status = diagnose(&e, prediction.timeline, err);
done:
    podsim_prediction_release(&prediction);
    podsim_config_destroy(e.config);
    return status;
}
