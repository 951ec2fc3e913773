#include "sim/train/loop.h"

#include <signal.h>

#include <podsim/internal/compare.h>

#include "sim/host/host.h"
#include "sim/train/progress.h"

enum { TIMED_STEPS = 1024, PATIENCE_SECONDS = 2 };

/* When the first signal came, in whole seconds of the host's clock, plus one; or 0. */
static volatile sig_atomic_t signalled;

/* `timeout` and batch systems send a signal twice, to the process and to its group. One that comes
 * later is from a user who will not wait, and has its usual effect. */
static void note_signal(int number) {
    sig_atomic_t now = (sig_atomic_t)podsim_host_seconds() + 1;
    if (!signalled) signalled = now;
    if (now - signalled < PATIENCE_SECONDS) return;
    signal(number, SIG_DFL);
    raise(number);
}

void podsim_loop_catch_signals(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

podsim_ending podsim_loop_wish_to_end(const podsim_config *config, double start_seconds,
                                      double reserve_seconds) {
    if (signalled) return PODSIM_ENDED_BY_SIGNAL;
    double limit = config->output.max_time, exit_seconds = fmin(limit / 5, 1);
    return podsim_host_seconds() - start_seconds + reserve_seconds + exit_seconds >= limit
               ? PODSIM_ENDED_AT_TIME_LIMIT
               : PODSIM_ENDED_COMPLETE;
}

/* All but `run` and `status` is rank 0's. */
typedef struct {
    podsim_run *run;
    podsim_output *output;
    const podsim_resumption *resumed;
    const podsim_watcher *watcher;
    double start_seconds;
    podsim_progress progress;
    int64_t timed_steps;
    double step_seconds[TIMED_STEPS]; /* The latest, in a ring. */
    double slowest_step_seconds;
    podsim_ending ending; /* PODSIM_ENDED_COMPLETE while it runs. */
    podsim_error divergence;
    podsim_status status; /* Of the commits. */
    podsim_error *err;
} loop;

static double median_step_seconds(const loop *l) {
    double sorted[TIMED_STEPS];
    size_t count = (size_t)PODSIM_MIN(l->timed_steps, TIMED_STEPS);
    memcpy(sorted, l->step_seconds, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, podsim_compare_double);
    return count ? sorted[count / 2] : (double)NAN;
}

/* What one commit may have and a later one lack. Anything else that a commit lacks is a user's. */
static const char *const outdated[] = {"/eval",
                                       "/eval/examples",
                                       "/eval/loss",
                                       "/eval/accuracy",
                                       "/eval/batch_statistics",
                                       "/eval/batch_statistics/loss",
                                       "/eval/batch_statistics/accuracy",
                                       "/state/divergence",
                                       "/host/stopped_by"};

static void write_ending(const loop *l, podsim_h5_writer *writer) {
    if (l->divergence.status && !podsim_run_check_reads(l->run, &(podsim_error){0}))
        podsim_h5_write_string(writer, "/state/divergence", l->divergence.message,
                               "What was not finite in the step after the last stored one");
    else if (l->ending == PODSIM_ENDED_AT_TIME_LIMIT || l->ending == PODSIM_ENDED_BY_SIGNAL)
        podsim_h5_write_string(writer, "/host/stopped_by",
                               l->ending == PODSIM_ENDED_BY_SIGNAL ? "signal" : "time limit",
                               "Why the run stopped early");
}

static podsim_status write_content(podsim_h5_writer *writer, void *context, podsim_error *err) {
    const loop *l = context;
    const podsim_provenance *before = &l->resumed->provenance;
    (void)err;
    podsim_run_write(l->run, writer);
    write_ending(l, writer);
    if (podsim_release_is_other(before->first_release))
        podsim_h5_write_string(writer, "/host/first_podsim_version", before->first_release.text,
                               "The podsim that took the first steps");
    podsim_h5_write_real(writer, "/host/step_seconds", median_step_seconds(l), "s",
                         "Median real time of the latest steps");
    podsim_h5_write_string(writer, "/host/instruction_set", podsim_isa_name(podsim_isa_get()),
                           "The vector instructions that all ranks used");
    podsim_h5_write_int(writer, "/host/several_cpus", before->cpu != PODSIM_CPU_SAME, NULL,
                        "1 if its steps may have been taken on several kinds of processor");
    return PODSIM_OK;
}

/* After a commit has failed, the last good one is left alone. */
static void commit(loop *l, bool complete) {
    if (!l->output || l->status) return;
    podsim_commit content = {.kind = PODSIM_RESULT_RUN,
                             .complete = complete,
                             .config = l->run->config,
                             .derived = &l->run->training.workload.derived,
                             .ranks = podsim_comm_size(l->run->comm),
                             .content = write_content,
                             .context = l,
                             .earlier = l->resumed->file,
                             .outdated = PODSIM_NAMES(outdated)};
    l->status = podsim_output_commit(l->output, &content, l->err);
}

/* The ranks hear of a signal only in the next step, and mpirun may not wait for a slow one. */
static bool is_commit_due(const loop *l) {
    return podsim_output_commit_due(l->output, l->run->config->output.commit_interval) ||
           (signalled && l->slowest_step_seconds > podsim_output_commit_seconds(l->output));
}

/* Commits if it is time to, and says whether this rank wants to end. */
static int64_t poll(void *context) {
    loop *l = context;
    if (l->output && is_commit_due(l)) commit(l, false);
    if (l->status) return PODSIM_ENDED_BY_FAILURE;
    int64_t watched = l->watcher ? l->watcher->poll(l->watcher->context) : 0;
    if (!l->output) return PODSIM_MAX(watched, signalled ? PODSIM_ENDED_BY_SIGNAL : 0);
    /* The ranks stop only after one more step, and then commit. */
    double reserve = 2 * l->slowest_step_seconds + 2 * podsim_output_commit_seconds(l->output);
    podsim_ending own = podsim_loop_wish_to_end(l->run->config, l->start_seconds, reserve);
    return PODSIM_MAX(watched, (int64_t)own);
}

static podsim_status take_step(loop *l, int64_t *ending, podsim_error *err) {
    const podsim_history *history = &l->run->history;
    *ending = podsim_run_extend_curve(l->run, poll, l);
    if (*ending) return PODSIM_OK;
    *ending = poll(l);
    double start = podsim_host_seconds();
    PODSIM_TRY(podsim_run_step(l->run, ending, err));
    if (!l->output) return PODSIM_OK;
    double now = podsim_host_seconds();
    l->step_seconds[l->timed_steps++ % TIMED_STEPS] = now - start;
    l->slowest_step_seconds = fmax(l->slowest_step_seconds, now - start);
    if (!l->watcher)
        podsim_progress_update(&l->progress, history->count,
                               history->steps[history->count - 1].loss, now);
    return PODSIM_OK;
}

podsim_status podsim_loop_run(podsim_run *run, podsim_output *output,
                              const podsim_resumption *resumed, double start_seconds,
                              const podsim_watcher *watcher, podsim_ending *ending,
                              podsim_error *err) {
    loop l = {.run = run,
              .output = output,
              .resumed = resumed,
              .watcher = watcher,
              .start_seconds = start_seconds,
              .err = err};
    if (!resumed->file) commit(&l, false); /* A resumed file is valid as it is. */
    l.progress =
        podsim_progress_start(run->history.count, run->config->steps, podsim_host_seconds());

    int64_t end = podsim_comm_agree(run->comm, l.status, err) ? PODSIM_ENDED_BY_FAILURE : 0;
    l.status = end ? err->status : PODSIM_OK;
    while (!end && run->history.count < run->config->steps)
        if (take_step(&l, &end, &l.divergence)) end = PODSIM_ENDED_BY_FAILURE;
    if (!end) end = podsim_run_evaluate(run, poll, &l);
    podsim_progress_end(&l.progress);
    *ending = l.ending = (podsim_ending)end;
    commit(&l, end == PODSIM_ENDED_COMPLETE);

    PODSIM_TRY(podsim_comm_agree(run->comm, l.status, err));
    PODSIM_TRY(podsim_run_check_reads(run, err));
    if (l.divergence.status) *err = l.divergence;
    return l.divergence.status;
}
