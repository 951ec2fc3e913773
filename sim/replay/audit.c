#include "sim/replay/audit.h"

#include <float.h>

#include <podsim/internal/text.h>

#include "sim/text/units.h"
#include "sim/train/checkpoint.h"

/* A few units in float32's last place: what another order of sums can do within one step. */
static const double one_step_tolerance = 1e-6;
/* The first loss comes before any update, so only one pass of 16-bit roundings can move it. */
static const double first_loss_tolerance = 1e-3;
/* Drift builds up over many steps. A gap this many times the largest before it is not drift. */
static const double drift_growth = 10;

podsim_status podsim_audit_init(podsim_audit *audit, const podsim_run *run, podsim_h5_file *file,
                                podsim_audit_rules rules, podsim_error *err) {
    *audit = (podsim_audit){.file = file,
                            .rules = rules,
                            .tolerance = rules.tolerance,
                            .scales_loss = run->trainer->spec.loss_scale == 0,
                            .same_bits = true,
                            .same_hashes = true};
    PODSIM_TRY(podsim_history_init(&audit->stored, run->training.model, run->comm,
                                   run->config->steps, err));
    return podsim_history_read(&audit->stored, file, run->config->steps, err);
}

void podsim_audit_release(podsim_audit *audit) {
    podsim_history_release(&audit->stored);
}

static void note(podsim_audit *a, int64_t step, const char *tensor, double gap) {
    a->differs = true;
    a->step = step;
    a->gap = gap;
    snprintf(a->tensor, sizeof a->tensor, "%s", tensor);
}

/* Whether a step, or with -1 the end, comes after the runs' variables may have drifted apart. */
static bool may_drift(const podsim_audit *a, int64_t step) {
    return podsim_audit_may_drift(a) && (step < 0 || step > a->drift_step);
}

static podsim_difference compare(podsim_audit *a, podsim_dtype dtype, const void *stored,
                                 const void *computed, int64_t count) {
    podsim_difference exact = {0}, loose = {.absolute_tolerance = a->tolerance,
                                            .relative_tolerance = a->tolerance};
    podsim_difference_add(&exact, dtype, stored, computed, count);
    a->same_bits &= exact.differing == 0;
    if (exact.differing) podsim_difference_add(&loose, dtype, stored, computed, count);
    return loose;
}

static void compare_number(podsim_audit *a, int64_t step, const char *name, double stored,
                           double computed) {
    podsim_difference difference = compare(a, PODSIM_FLOAT64, &stored, &computed, 1);
    if (a->differs || !difference.differing) return;
    note(a, step, name, difference.largest.gap);
    snprintf(a->detail, sizeof a->detail, "stored %s, recomputed %s, a difference of %.3g",
             podsim_format_exact(stored).text, podsim_format_exact(computed).text, a->gap);
}

/* For a number that no order of sums affects. */
static void compare_exact(podsim_audit *a, int64_t step, const char *name, double stored,
                          double computed) {
    double tolerance = a->tolerance;
    if (a->rules.allows_drift) a->tolerance = 4 * DBL_EPSILON;
    compare_number(a, step, name, stored, computed);
    a->tolerance = tolerance;
}

/* For a number that depends on the steps in which a gradient overflowed. */
static void compare_scaling(podsim_audit *a, int64_t step, const char *name, double stored,
                            double computed) {
    if (stored != computed && may_drift(a, step) && a->scales_loss)
        a->has_drifted = true;
    else
        compare_exact(a, step, name, stored, computed);
}

static double step_tolerance(const podsim_audit *a, int64_t step, bool is_same_update) {
    const podsim_audit_rules *rules = &a->rules;
    if ((rules->follows_hashes && is_same_update) || (rules->doubts_sums && !a->has_same_update))
        return one_step_tolerance;
    if (!rules->allows_drift) return rules->tolerance;
    return step == 0 ? first_loss_tolerance : fmax(rules->tolerance, drift_growth * a->loss_drift);
}

void podsim_audit_add_step(podsim_audit *audit, const podsim_run *run) {
    const podsim_model *model = run->training.model;
    int64_t step = run->history.count - 1;
    podsim_step_record stored = audit->stored.steps[step], computed = run->history.steps[step];
    size_t first = (size_t)(step * model->variable_count);
    if (audit->same_hashes) audit->drift_step = step;
    audit->same_hashes &= memcmp(audit->stored.digests + first, run->history.digests + first,
                                 (size_t)model->variable_count * sizeof(uint64_t)) == 0;
    /* A step that leaves the variables alone says nothing of how it rounded. */
    bool is_same_update = audit->same_hashes && !computed.skipped && computed.learning_rate != 0;
    if (!audit->differs) audit->tolerance = step_tolerance(audit, step, is_same_update);
    compare_number(audit, step, "/steps/loss", stored.loss, computed.loss);
    audit->has_same_update |= is_same_update && !audit->differs;
    double size = 1 + fmax(fabs(stored.loss), fabs(computed.loss));
    audit->loss_drift = fmax(audit->loss_drift, fabs(stored.loss - computed.loss) / size);
    compare_exact(audit, step, "/steps/learning_rate", stored.learning_rate,
                  computed.learning_rate);
    compare_scaling(audit, step, "/steps/loss_scale", stored.loss_scale, computed.loss_scale);
    compare_scaling(audit, step, "/steps/skipped", stored.skipped, computed.skipped);
    for (int32_t i = 0; i < model->variable_count; i++) {
        int64_t at = step * model->variable_count + i;
        if (audit->stored.digests[at] == run->history.digests[at]) continue;
        audit->same_bits = false;
        if (audit->differs || audit->tolerance > 0) continue;
        note(audit, step, podsim_variable_dataset("/variables", model->variables[i]).text, NAN);
        snprintf(audit->detail, sizeof audit->detail, "its hash is not the stored one");
    }
}

static podsim_status compare_variable(podsim_audit *a, const podsim_checkpoint_part *part,
                                      const podsim_variable *variable, void *const room[2],
                                      podsim_error *err) {
    podsim_dtype carrier = part->shares.model->frame.carrier;
    podsim_dataset_name name = podsim_variable_dataset(part->group, variable);
    podsim_h5_shape shape = podsim_dataset_shape(-1, variable->layout.shape);
    PODSIM_TRY(podsim_h5_read(a->file, name.text, carrier, shape, room[0], err));
    podsim_shares_get(part->shares, variable, room[1]);
    podsim_difference difference =
        compare(a, carrier, room[0], room[1], podsim_h5_shape_count(&shape));
    podsim_difference_text amount = podsim_difference_format(&difference, &shape);
    if (a->differs && strcmp(a->tensor, name.text) == 0) {
        a->gap = difference.differing ? difference.largest.gap : 0;
        PODSIM_APPEND_TEXT(a->detail, "; at the end, %s",
                           difference.differing ? amount.text : "its values agree");
    } else if (difference.differing && may_drift(a, -1)) {
        a->has_drifted = true;
    } else if (!a->differs && difference.differing) {
        note(a, -1, name.text, difference.largest.gap);
        snprintf(a->detail, sizeof a->detail, "%s", amount.text);
    }
    return PODSIM_OK;
}

/* Against a dataset whose first axis counts steps, `stride` apart. */
static podsim_status compare_series(podsim_audit *a, const char *name, podsim_h5_shape shape,
                                    int64_t stride, const double *computed, bool drifts,
                                    podsim_error *err) {
    int64_t count = podsim_h5_shape_count(&shape);
    double *stored = calloc((size_t)count + 1, sizeof *stored);
    if (!stored) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = podsim_h5_read(a->file, name, PODSIM_FLOAT64, shape, stored, err);
    podsim_difference difference = compare(a, PODSIM_FLOAT64, stored, computed, status ? 0 : count);
    free(stored);
    if (a->differs || !difference.differing) return status;
    int64_t step = difference.first.offset / podsim_h5_shape_row_count(&shape) * stride;
    if (drifts && may_drift(a, step)) {
        a->has_drifted = true;
        return PODSIM_OK;
    }
    note(a, step, name, difference.largest.gap);
    snprintf(a->detail, sizeof a->detail, "%s", podsim_difference_format(&difference, &shape).text);
    return PODSIM_OK;
}

static podsim_status compare_statistics(podsim_audit *a, const podsim_history *history,
                                        podsim_error *err) {
    for (int32_t i = 0; i < history->layer_count; i++) {
        const podsim_sampled_layer *sampled = &history->layers[i];
        podsim_h5_shape shape =
            PODSIM_H5_SHAPE(podsim_history_samples(history), sampled->groups, sampled->channels);
        int64_t stride = podsim_history_sample_stride(history);
        PODSIM_TRY(compare_series(a,
                                  podsim_layer_dataset("/batch_norm", sampled->layer, "mean").text,
                                  shape, stride, sampled->mean, true, err));
        PODSIM_TRY(
            compare_series(a, podsim_layer_dataset("/batch_norm", sampled->layer, "variance").text,
                           shape, stride, sampled->variance, true, err));
    }
    return PODSIM_OK;
}

static podsim_status compare_times(podsim_audit *a, const podsim_run *run, podsim_error *err) {
    const podsim_step_totals *step = &run->timeline->totals;
    const char *const totals[] = {"/step/seconds", "/step/compute_seconds",
                                  "/step/communication_seconds"};
    double seconds[] = {step->seconds, step->compute_seconds, step->communication_seconds};
    double tolerance = a->tolerance;
    for (size_t i = 0; a->rules.allows_new_price && i < PODSIM_COUNT_OF(totals); i++)
        PODSIM_TRY(podsim_h5_read_real(a->file, totals[i], &seconds[i], err));
    if (a->rules.allows_drift) a->tolerance = 0;
    if (fabs(seconds[0] - step->seconds) > 1e-9 * step->seconds) {
        a->stored_seconds = seconds[0];
        a->seconds = step->seconds;
    }
    int64_t steps = run->history.count;
    double *column = calloc((size_t)steps + 1, sizeof *column);
    podsim_status status = column ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
    for (size_t i = 0; !status && i < PODSIM_STEP_TIMES; i++) {
        podsim_history_list_seconds(&run->history, i, seconds[i], column);
        status = compare_series(a, podsim_step_time_names[i], PODSIM_H5_SHAPE(steps), 1, column,
                                false, err);
    }
    free(column);
    a->tolerance = tolerance;
    return status;
}

typedef struct {
    const char *name;
    double computed;
    void (*compare)(podsim_audit *a, int64_t step, const char *name, double stored,
                    double computed);
} scalar;

/* Those that the result has. */
static podsim_status compare_scalars(podsim_audit *a, const scalar *scalars, size_t count,
                                     podsim_error *err) {
    for (const scalar *one = scalars; one < scalars + count; one++) {
        double stored;
        if (!podsim_h5_has(a->file, one->name)) continue;
        PODSIM_TRY(podsim_h5_read_real(a->file, one->name, &stored, err));
        one->compare(a, -1, one->name, stored, one->computed);
    }
    return PODSIM_OK;
}

static podsim_status compare_counts(podsim_audit *a, const podsim_run *run, podsim_error *err) {
    const podsim_state *state = &run->trainer->state;
    const scalar counts[] = {
        {"/state/optimizer_step", (double)state->optimizer_step, compare_scaling},
        {"/state/loss_scale", state->loss_scale.scale, compare_scaling},
        {"/state/good_steps", (double)state->loss_scale.good_steps, compare_scaling},
        {"/state/data_position", (double)run->position, compare_exact},
        {"/copies/count", (double)run->copies.count, compare_exact},
        {"/copies/bytes", (double)run->copies.bytes, compare_exact}};
    return compare_scalars(a, counts, PODSIM_COUNT_OF(counts), err);
}

/* A resumed run may have changed eval.every, so the two curves need not have the same steps. */
static podsim_status compare_curve(podsim_audit *a, const podsim_run *run, podsim_error *err) {
    podsim_curve stored = {0};
    podsim_status status = podsim_curve_read(&stored, a->file, err);
    for (int64_t i = 0; !status && i < stored.count; i++) {
        podsim_curve_point point = stored.items[i];
        const podsim_evaluation *computed = podsim_curve_at(&run->curve, point.step);
        if (!computed) continue;
        compare_number(a, point.step - 1, "/eval/curve/loss", point.evaluation.loss,
                       computed->loss);
        compare_number(a, point.step - 1, "/eval/curve/accuracy", point.evaluation.accuracy,
                       computed->accuracy);
    }
    free(stored.items);
    return status;
}

/* Finds an edit that is smaller than the tolerance. */
static podsim_status check_stored_hashes(podsim_audit *a, const podsim_model *model,
                                         podsim_error *err) {
    if (!a->rules.allows_drift || a->differs || a->stored.count == 0) return PODSIM_OK;
    podsim_checkpoint_part part =
        podsim_checkpoint_variables(podsim_shares_allocate(model, &a->stored.arena), "/variables");
    if (!part.shares.values) return PODSIM_OUT_OF_MEMORY(err);
    PODSIM_TRY(podsim_checkpoint_read_part(&part, a->file, err));
    const uint64_t *hashes = a->stored.digests + (a->stored.count - 1) * model->variable_count;
    for (int32_t i = 0; !a->differs && i < model->variable_count; i++) {
        if (podsim_variable_digest(part.shares, model->variables[i]) == hashes[i]) continue;
        note(a, -1, podsim_variable_dataset(part.group, model->variables[i]).text, NAN);
        snprintf(a->detail, sizeof a->detail, "it does not match the file's own hash of it");
    }
    return PODSIM_OK;
}

void podsim_audit_miss_divergence(podsim_audit *audit, int64_t step) {
    if (audit->differs) return;
    note(audit, step, "/state/divergence", INFINITY);
    snprintf(audit->detail, sizeof audit->detail, "the stored run diverged, and this one did not");
}

podsim_status podsim_audit_add_end(podsim_audit *audit, const podsim_run *run, podsim_error *err) {
    const podsim_model *model = run->training.model;
    podsim_status status;
    podsim_checkpoint_part parts[PODSIM_CHECKPOINT_PARTS];
    int count = podsim_checkpoint_parts(&run->trainer->state, run->trainer->optimizer, "", parts);
    void *room[] = {podsim_checkpoint_room(model), podsim_checkpoint_room(model)};
    PODSIM_CHECK(room[0] && room[1] ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err));
    PODSIM_CHECK(compare_statistics(audit, &run->history, err));
    PODSIM_CHECK(compare_times(audit, run, err));
    for (const podsim_checkpoint_part *part = parts; part < parts + count; part++)
        for (int32_t i = 0; i < part->variable_count; i++)
            PODSIM_CHECK(compare_variable(audit, part, model->variables[i], room, err));
    PODSIM_CHECK(compare_counts(audit, run, err));
    status = check_stored_hashes(audit, model, err);
done:
    free(room[0]);
    free(room[1]);
    return status;
}

podsim_status podsim_audit_add_evaluations(podsim_audit *audit, const podsim_run *run,
                                           podsim_error *err) {
    const podsim_evaluation *moving = &run->evaluations[PODSIM_MODE_INFERENCE],
                            *batch = &run->evaluations[PODSIM_MODE_BATCH_STATISTICS];
    const scalar scores[] = {{"/eval/loss", moving->loss, compare_number},
                             {"/eval/accuracy", moving->accuracy, compare_number},
                             {"/eval/batch_statistics/loss", batch->loss, compare_number},
                             {"/eval/batch_statistics/accuracy", batch->accuracy, compare_number}};
    if (audit->differs) return PODSIM_OK;
    /* These are of the stored variables, so they owe nothing to drift. */
    double grown = audit->tolerance;
    audit->tolerance = fmin(grown, audit->rules.tolerance);
    PODSIM_TRY(compare_scalars(audit, scores, 2 * (size_t)run->evaluation_count, err));
    if (audit->differs) return PODSIM_OK;
    audit->tolerance = grown;
    return compare_curve(audit, run, err);
}
