/* Builds a run. Whatever can be refused is refused here, before the first step. */
#include <podsim/internal/text.h>

#include "sim/host/host.h"
#include "sim/predict/placing.h"
#include "sim/ranks/agreement.h"
#include "sim/result/host.h"
#include "sim/text/terminal.h"
#include "sim/timing/record.h"
#include "sim/train/checkpoint.h"
#include "sim/train/origin.h"

static bool warns(const podsim_run *run, const podsim_run_options *options) {
    return podsim_comm_rank(run->comm) == 0 && !options->quiet;
}

static podsim_status price_step(podsim_run *run, const podsim_run_options *options,
                                podsim_error *err) {
    PODSIM_TRY(options->stored ? podsim_machine_read(options->stored, &run->machine, err)
                               : podsim_machine_create(run->config, &run->machine, err));
    if (!options->stored) PODSIM_TRY(podsim_machine_place_for_step(run->machine, run->config, err));
    PODSIM_TRY(podsim_training_describe(run->config, run->machine, options->stored,
                                        warns(run, options) ? podsim_print_warning : NULL,
                                        &run->training, err));
    PODSIM_TRY(podsim_timeline_restore(run->machine, &run->training.workload,
                                       run->config->collectives.algorithm, options->stored,
                                       &run->timeline, err));
    if (!options->stored) PODSIM_TRY(podsim_timeline_diagnose(run->timeline, run->config, err));
    const podsim_assignment *assignment = run->machine->assignment;
    return podsim_hosting_init(&run->hosting, run->comm, assignment->replica_count,
                               assignment->cores_per_replica, assignment->cores, err);
}

static podsim_status measure_data(const podsim_run *run, double *bytes, podsim_error *err) {
    *bytes = 0;
    for (int use = 0; use < run->dataset_count; use++) {
        podsim_data_info info;
        PODSIM_TRY(podsim_data_probe(run->config, (podsim_data_use)use, &info, err));
        *bytes += podsim_data_bytes(run->config, &info, run->comm);
    }
    return PODSIM_OK;
}

/* Of so many bytes and the history. */
static podsim_status check_memory(const podsim_run *run, double bytes, podsim_error *err) {
    return podsim_host_check_memory(run->comm, bytes, run->history.arena.bytes,
                                    "use fewer replicas or steps, a smaller "
                                    "data.per_replica_batch, model or dataset, or ranks on more "
                                    "hosts; podsim predict gives the time without values",
                                    err);
}

static podsim_status load_data(podsim_run *run, podsim_h5_file *stored, podsim_error *err) {
    const podsim_model *model = run->training.model;
    for (int use = 0; use < run->dataset_count; use++)
        PODSIM_TRY(podsim_dataset_load(run->config, run->comm, (podsim_data_use)use,
                                       &run->datasets[use], err));
    if (stored) PODSIM_TRY(podsim_run_check_data(run, stored, err));
    for (int use = 0; use < run->dataset_count; use++) {
        podsim_dataset *dataset = &run->datasets[use];
        if (use > 0) PODSIM_TRY(podsim_dataset_check_alike(run->datasets, dataset, err));
        PODSIM_TRY(podsim_dataset_fit_labels(dataset, model->frame.loss,
                                             podsim_model_classes(model), err));
    }
    PODSIM_TRY(podsim_data_order_init(&run->evaluation_order,
                                      run->datasets[run->dataset_count - 1].info.examples, false, 0,
                                      err));
    return podsim_data_order_init(&run->order, run->datasets->info.examples,
                                  run->config->data.shuffle, (uint64_t)run->config->seed, err);
}

/* A feature that is not finite is not refused: loss scaling may skip its step, or the run may never
 * reach it. */
static void warn_of_features(const podsim_run *run) {
    podsim_error found;
    for (int use = 0; use < run->dataset_count; use++)
        if (podsim_dataset_check_features(&run->datasets[use], &found))
            podsim_warn("%s", found.message);
}

static podsim_status create_trainer(podsim_run *run, bool keep_tensors, podsim_error *err) {
    const podsim_config *config = run->config;
    podsim_trainer_spec spec = {.tasks = run->training.tasks,
                                .step = run->training.workload.step,
                                .schedule = run->timeline->schedule,
                                .hosting = &run->hosting,
                                .rule = {.momentum = config->optimizer.momentum,
                                         .beta_1 = config->optimizer.beta_1,
                                         .beta_2 = config->optimizer.beta_2,
                                         .epsilon = config->optimizer.epsilon,
                                         .trust = config->optimizer.trust,
                                         .weight_decay = config->model.weight_decay},
                                .loss_scale = fmax(run->training.workload.derived.loss_scale, 0),
                                .keep_tensors = keep_tensors};
    return podsim_trainer_create(&spec, &run->trainer, err);
}

/* Allocations succeed beyond what the host can back, so their sum is checked before any is used.
 * The tensors are checked first, which spares a run that is far too large from compiling its plans.
 */
static podsim_status allocate(podsim_run *run, bool keep_tensors, podsim_error *err) {
    const podsim_training *training = &run->training;
    double data_bytes;
    PODSIM_TRY(measure_data(run, &data_bytes, err));
    double tensor_bytes = podsim_network_bytes(training->tasks, &run->hosting, keep_tensors);
    PODSIM_TRY(check_memory(run, tensor_bytes + data_bytes, err));
    podsim_status status = create_trainer(run, keep_tensors, err);
    if (!status)
        status =
            podsim_history_init(&run->history, training->model, run->comm, run->config->steps, err);
    PODSIM_TRY(check_memory(run, podsim_trainer_bytes(run->trainer) + data_bytes, err));
    return status;
}

static podsim_status prepare(podsim_run *run, const podsim_run_options *options,
                             podsim_error *err) {
    run->dataset_count = 1 + podsim_data_has_evaluation(run->config);
    podsim_status status = price_step(run, options, err);
    if (!status) status = allocate(run, options->keep_tensors, err);
    PODSIM_TRY(podsim_host_agree(run->comm, status, err)); /* The ranks load the data together. */
    PODSIM_TRY(load_data(run, options->stored, err));
    if (warns(run, options)) warn_of_features(run);
    return PODSIM_OK;
}

static podsim_status load_group(podsim_run *run, podsim_h5_file *file, const char *group, bool warn,
                                podsim_error *err) {
    run->loaded = podsim_shares_allocate(run->training.model, &run->arena);
    if (!run->loaded.values) return PODSIM_OUT_OF_MEMORY(err);
    podsim_checkpoint_part part = podsim_checkpoint_variables(run->loaded, group);
    if (run->config->model.init.partial) {
        PODSIM_TRY(podsim_checkpoint_draw(run->loaded, (uint64_t)run->config->seed, err));
        PODSIM_TRY(podsim_checkpoint_read_matching(&part, file, warn, err));
    } else if (podsim_checkpoint_read_part(&part, file, err)) {
        if (!podsim_checkpoint_read_matching(&part, file, false, &(podsim_error){0}))
            PODSIM_APPEND_TEXT(err->message,
                               "; to load only what fits, add model.init.partial=true");
        return err->status;
    }
    podsim_shares_copy(run->loaded, run->trainer->state.variables);
    return warn ? podsim_checkpoint_warn_of_unused(&part, file, err) : PODSIM_OK;
}

static podsim_status load_starting_values(podsim_run *run, const podsim_run_options *options,
                                          podsim_error *err) {
    const podsim_model_config *model = &run->config->model;
    if (!model->init.file)
        return podsim_checkpoint_draw(run->trainer->state.variables, (uint64_t)run->config->seed,
                                      err);
    if (options->stored) return load_group(run, options->stored, "/init", false, err);
    podsim_h5_file *file;
    podsim_status status = podsim_h5_open(model->init.file, &file, err);
    if (!status) {
        const char *usual = podsim_h5_has(file, "/variables") ? "/variables"
                            : podsim_h5_has(file, "/init")    ? "/init"
                                                              : "";
        status = load_group(run, file, model->init.group ? model->init.group : usual,
                            warns(run, options), err);
    }
    podsim_h5_close(file);
    return status ? podsim_error_blame(err, "model.init.file") : PODSIM_OK;
}

static podsim_status find_start(podsim_run *run, const podsim_run_options *options,
                                podsim_error *err) {
    if (podsim_comm_rank(run->comm) != 0) return PODSIM_OK;
    if (options->from) return podsim_origin_take(run, options->from, err);
    PODSIM_TRY(options->stored && podsim_origin_is_stored(options->stored)
                   ? podsim_origin_restore(run, options->stored, err)
                   : load_starting_values(run, options, err));
    return options->resume ? podsim_run_restore(run, options->stored, err) : PODSIM_OK;
}

/* A stored run's settings were valid, so a shape mismatch means that the data has changed. */
static podsim_status blame_changed_data(podsim_h5_file *stored, podsim_error *err) {
    if (!stored || strcmp(err->setting, "data.shape") != 0) return err->status;
    err->status = PODSIM_EFAILED;
    err->setting[0] = '\0';
    return podsim_error_prefix(
        err, "the data has changed since %s was written: ", podsim_h5_path(stored));
}

/* A stored run keeps its instruction set, and so its rounding, if every rank has that. */
static podsim_status choose_isa(const podsim_config *config, podsim_comm *comm,
                                podsim_h5_file *stored, podsim_error *err) {
    if (!stored || config->instruction_set)
        return podsim_host_agree_on_isa(comm, config->instruction_set, err);
    podsim_host_name name;
    PODSIM_TRY(podsim_comm_agree(
        comm, podsim_host_read_name(stored, "/host/instruction_set", &name, err), err));
    podsim_comm_broadcast(comm, 0, &name, sizeof name);
    if (*name.text && !podsim_host_agree_on_isa(comm, name.text, &(podsim_error){0}))
        return PODSIM_OK;
    return podsim_host_agree_on_isa(comm, NULL, err);
}

/* A rank with another stored result may have no evaluation data, so every rank compares both. */
static podsim_status compare_ranks(const podsim_run *run, podsim_error *err) {
    for (int use = 0; use < (int)PODSIM_COUNT_OF(run->datasets); use++) {
        const podsim_dataset *data = &run->datasets[use];
        const char *title = use < run->dataset_count ? podsim_dataset_title(data) : "data.eval";
        PODSIM_TRY(podsim_ranks_agree_on_data(run->comm, title, data->hash, err));
    }
    return podsim_ranks_agree_on_machine(run->comm, run->config, run->machine, err);
}

static podsim_status set_up(podsim_run *run, const podsim_run_options *options, podsim_error *err) {
    podsim_comm *comm = run->comm;
    PODSIM_TRY(choose_isa(run->config, comm, options->stored, err));
    podsim_status status = prepare(run, options, err);
    if (status) status = blame_changed_data(options->stored, err);
    PODSIM_TRY(podsim_host_agree(comm, status, err));
    PODSIM_TRY(compare_ranks(run, err));
    PODSIM_TRY(podsim_comm_agree(comm, find_start(run, options, err), err));
    podsim_comm_broadcast(comm, 0, &run->position, sizeof run->position);
    podsim_comm_broadcast(comm, 0, &run->history.count, sizeof run->history.count);
    podsim_comm_broadcast(comm, 0, &run->curve_step, sizeof run->curve_step);
    podsim_trainer_begin(run->trainer);
    return PODSIM_OK;
}

podsim_status podsim_run_create(const podsim_config *config, podsim_comm *comm,
                                const podsim_run_options *options, podsim_run **out,
                                podsim_error *err) {
    podsim_status status;
    podsim_run *run = calloc(1, sizeof *run);
    *out = NULL;
    if (!run) return podsim_comm_agree(comm, PODSIM_OUT_OF_MEMORY(err), err);
    *run = (podsim_run){.comm = comm, .config = config};
    PODSIM_CHECK(podsim_comm_agree(comm, PODSIM_OK, err));
    PODSIM_CHECK(set_up(run, options, err));
    *out = run;
done:
    if (status) podsim_run_destroy(run);
    return status;
}

void podsim_run_destroy(podsim_run *run) {
    if (!run) return;
    podsim_history_release(&run->history);
    free(run->curve.items);
    podsim_trainer_destroy(run->trainer);
    podsim_data_order_release(&run->order);
    podsim_data_order_release(&run->evaluation_order);
    for (int use = 0; use < run->dataset_count; use++) podsim_dataset_release(&run->datasets[use]);
    podsim_hosting_release(&run->hosting);
    podsim_timeline_destroy(run->timeline);
    podsim_training_release(&run->training);
    podsim_machine_destroy(run->machine);
    podsim_arena_release(run->arena);
    free(run);
}
