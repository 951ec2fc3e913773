#include "sim/train/origin.h"

#include <inttypes.h>
#include <limits.h>

#include "sim/result/settings.h"
#include "sim/train/checkpoint.h"
#include "sim/train/schedule.h"

struct podsim_origin {
    const char *path;
    int64_t position;
    podsim_state state;
};

static podsim_status create(podsim_run *run, const char *path, podsim_error *err) {
    struct podsim_origin *origin = run->origin = PODSIM_NEW(&run->arena, struct podsim_origin, 1);
    if (!origin) return PODSIM_OUT_OF_MEMORY(err);
    origin->path = podsim_arena_text(&run->arena, path);
    const podsim_state *own = &run->trainer->state;
    origin->state = podsim_state_allocate(run->training.model, own->slot_count, &run->arena);
    origin->state.loss_scale = own->loss_scale;
    return run->arena.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

/* Puts the run at its origin, whose state has been read. `group` holds the step and the position,
 * and `file` the steps before. */
static podsim_status start(podsim_run *run, podsim_h5_file *file, const char *group,
                           podsim_error *err) {
    struct podsim_origin *origin = run->origin;
    int64_t step;
    PODSIM_TRY(podsim_run_read_place(run, file, group, &step, err));
    origin->position = run->position;
    podsim_state_copy(&origin->state, &run->trainer->state);
    PODSIM_TRY(podsim_curve_read(&run->curve, file, err));
    while (run->curve.count && run->curve.items[run->curve.count - 1].step > step)
        run->curve.count--;
    run->curve_step = step;
    return podsim_history_inherit(&run->history, file, step, err);
}

static podsim_status refuse_variables(const podsim_result *earlier, const char *mismatch,
                                      const char *name, podsim_error *err) {
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "%s %s %s; to go on from a run the model must have the same variables, "
                       "whereas model.init.file can load some of them",
                       earlier->path, mismatch, name);
}

/* In the same order too, so that the columns of /steps/digests line up. */
static podsim_status check_variables(const podsim_model *model, const podsim_result *earlier,
                                     podsim_arena *arena, podsim_error *err) {
    podsim_h5_strings names;
    PODSIM_TRY(podsim_h5_load_strings(earlier->file, "/steps/digest_names", arena, &names, err));
    for (int32_t i = 0; i < model->variable_count; i++)
        if (!podsim_h5_has(earlier->file,
                           podsim_variable_dataset("/variables", model->variables[i]).text))
            return refuse_variables(earlier, "lacks the model's variable",
                                    podsim_variable_dataset("", model->variables[i]).text, err);
    for (int64_t i = 0; i < names.count; i++)
        if (i >= model->variable_count ||
            strcmp(names.items[i], podsim_variable_dataset("", model->variables[i]).text) != 0)
            return refuse_variables(
                earlier, "has a variable that the model lacks, or has elsewhere:", names.items[i],
                err);
    return PODSIM_OK;
}

static podsim_status read_state(podsim_run *run, const podsim_result *earlier,
                                const podsim_config *before, podsim_error *err) {
    podsim_state *state = &run->origin->state;
    const podsim_loss_scale initial = state->loss_scale;
    if (strcmp(before->optimizer.name, run->config->optimizer.name) != 0) {
        podsim_checkpoint_part part = podsim_checkpoint_variables(state->variables, "/variables");
        PODSIM_TRY(podsim_checkpoint_read_part(&part, earlier->file, err));
    } else {
        PODSIM_TRY(podsim_checkpoint_read(state, run->trainer->optimizer, "", earlier->file, err));
    }
    if (before->precision.loss_scale != PODSIM_LOSS_SCALE_DYNAMIC ||
        run->training.workload.derived.loss_scale != PODSIM_LOSS_SCALE_DYNAMIC)
        state->loss_scale = initial;
    return PODSIM_OK;
}

static podsim_status check_schedule(const podsim_run *run, podsim_error *err) {
    int64_t step = run->history.count;
    if (step == run->config->steps ||
        !podsim_schedule_ends_before(&run->config->optimizer, step + 1))
        return PODSIM_OK;
    return PODSIM_REFUSE(err, "optimizer.decay_steps",
                         "the rate has decayed to 0 by step %" PRId64 ", where this run begins; "
                         "the schedule counts the earlier steps too, so lengthen it",
                         step);
}

podsim_status podsim_origin_take(podsim_run *run, const podsim_result *earlier, podsim_error *err) {
    podsim_status status;
    podsim_config *before;
    char path[PATH_MAX];
    PODSIM_CHECK(podsim_result_read_config(earlier, &before, err));
    PODSIM_CHECK(check_variables(run->training.model, earlier, &run->arena, err));
    PODSIM_CHECK(create(run, realpath(earlier->path, path) ? path : earlier->path, err));
    PODSIM_CHECK(read_state(run, earlier, before, err));
    PODSIM_CHECK(start(run, earlier->file, "/state", err));
    status = check_schedule(run, err);
done:
    podsim_config_destroy(before);
    return status;
}

bool podsim_origin_is_stored(podsim_h5_file *file) {
    return podsim_h5_has(file, "/from/step");
}

podsim_status podsim_origin_restore(podsim_run *run, podsim_h5_file *file, podsim_error *err) {
    const char *path;
    PODSIM_TRY(podsim_h5_load_string(file, "/from/file", &run->arena, &path, err));
    PODSIM_TRY(create(run, path, err));
    PODSIM_TRY(
        podsim_checkpoint_read(&run->origin->state, run->trainer->optimizer, "/from", file, err));
    return start(run, file, "/from", err);
}

void podsim_origin_write(const podsim_run *run, podsim_h5_writer *writer) {
    const struct podsim_origin *origin = run->origin;
    if (!origin) return;
    podsim_h5_write_string(writer, "/from/file", origin->path,
                           "The result that this run went on from");
    podsim_h5_write_int(writer, "/from/step", run->history.inherited, NULL,
                        "The steps that it had taken");
    podsim_h5_write_int(writer, "/from/data_position", origin->position, NULL,
                        "The examples that it had taken");
    podsim_checkpoint_write(&origin->state, run->trainer->optimizer, "/from", writer);
}
