#include "sim/transformer/tuning.h"

#include "sim/transformer/step.h"
#include "topology/factors.h"

/* Twice the microbatches must take at most this part of the time. */
static const double WORTH_DOUBLING = 0.99;

static podsim_status check_fit(const podsim_transformer_job *job, bool *fits, podsim_error *err) {
    podsim_workload workload;
    podsim_memory_use peak = {0};
    podsim_status status = podsim_transformer_build(job, &workload, err);
    if (!status) status = podsim_step_peak_memory(workload.step, &peak, err);
    podsim_workload_release(&workload);
    *fits = podsim_memory_total(peak) <= podsim_machine_core_hbm_bytes(job->machine);
    return status;
}

static podsim_status price(const podsim_transformer_job *job, const char *algorithm,
                           double *seconds, podsim_error *err) {
    podsim_status status;
    podsim_workload workload;
    podsim_schedule *schedule = NULL;
    PODSIM_CHECK(podsim_transformer_build(job, &workload, err));
    PODSIM_CHECK(
        podsim_schedule_create(job->machine->planner, workload.step, algorithm, &schedule, err));
    *seconds = podsim_schedule_time(schedule)->seconds;
done:
    podsim_schedule_destroy(schedule);
    podsim_workload_release(&workload);
    return status;
}

/* A count of at least `least` that divides the sequences. If none is near, as with a prime number
 * of them, one that needs a little padding. */
static int64_t microbatches_from(int64_t sequences, int64_t least) {
    int64_t exact = podsim_divisor_from(sequences, least);
    for (int64_t count = least; count < exact / 2; count++)
        if ((podsim_round_up(sequences, count) - sequences) * PODSIM_PARTS_TO_ONE_WASTED <=
            sequences)
            return count;
    return exact;
}

/* `sequences` are a core's, before any padding for microbatches. */
static void cut(podsim_transformer_job *job, int64_t sequences, int64_t least) {
    job->microbatches = microbatches_from(sequences, least);
    podsim_sharding_cut(&job->sharding, job->microbatches);
}

/* The fewest microbatches from `least` on that fit, or else one for each sequence. */
static podsim_status cut_to_fit(podsim_transformer_job *job, int64_t sequences, int64_t least,
                                podsim_error *err) {
    for (bool fits = false; !fits;) {
        cut(job, sequences, least);
        if (job->microbatches >= sequences) break;
        PODSIM_TRY(check_fit(job, &fits, err));
        /* The next count to try is one that makes a microbatch smaller. */
        least = podsim_ceil_div(sequences, job->sharding.sequences / job->microbatches - 1);
    }
    return PODSIM_OK;
}

typedef struct {
    int32_t count;
    podsim_remat items[PODSIM_REMAT_AUTO];
} policies;

/* Whether one of the list keeps in HBM all that this policy does. That also makes the host's memory
 * a last resort. */
static bool is_outdone(podsim_remat remat, const policies *list) {
    for (int32_t i = 0; i < list->count; i++)
        if (list->items[i].saved && !(remat.saved & ~list->items[i].saved)) return true;
    return false;
}

/* The policies that fit and might be the fastest. */
static podsim_status list_contenders(podsim_transformer_job job, policies *list,
                                     podsim_error *err) {
    for (podsim_remat_policy policy = 0; policy < PODSIM_REMAT_AUTO; policy++) {
        job.remat = podsim_remat_of_policy(policy);
        if (is_outdone(job.remat, list) || (job.remat.offloaded && job.chip->host_bandwidth <= 0))
            continue;
        bool fits;
        PODSIM_TRY(check_fit(&job, &fits, err));
        if (fits) list->items[list->count++] = job.remat;
    }
    return PODSIM_OK;
}

/* The fastest policy that fits. If none does, the job keeps the one that it has. */
static podsim_status choose_remat(podsim_transformer_job *job, const char *algorithm,
                                  podsim_error *err) {
    policies contenders = {0};
    PODSIM_TRY(list_contenders(*job, &contenders, err));
    podsim_transformer_job trial = *job;
    double best_seconds = INFINITY, seconds = 0;
    for (int32_t i = 0; i < contenders.count; i++) {
        trial.remat = contenders.items[i];
        if (contenders.count > 1) PODSIM_TRY(price(&trial, algorithm, &seconds, err));
        if (seconds >= best_seconds) continue;
        best_seconds = seconds;
        job->remat = trial.remat;
    }
    return PODSIM_OK;
}

/* More microbatches shrink a pipeline's bubble and leave room to recompute less, but each gathers
 * the weights again. So their count doubles for as long as that pays. */
static podsim_status shrink_bubble(podsim_transformer_job *job, int64_t sequences,
                                   bool chooses_remat, const char *algorithm, podsim_error *err) {
    double best_seconds = 0, seconds;
    if (job->microbatches < sequences) PODSIM_TRY(price(job, algorithm, &best_seconds, err));
    while (job->microbatches < sequences) {
        podsim_transformer_job trial = *job;
        cut(&trial, sequences, 2 * job->microbatches);
        if (chooses_remat) PODSIM_TRY(choose_remat(&trial, algorithm, err));
        PODSIM_TRY(price(&trial, algorithm, &seconds, err));
        if (seconds > WORTH_DOUBLING * best_seconds) break;
        best_seconds = seconds;
        *job = trial;
    }
    return PODSIM_OK;
}

podsim_status podsim_transformer_tune(podsim_transformer_job *job, const char *algorithm,
                                      podsim_error *err) {
    const int64_t sequences = job->sharding.sequences,
                  stages = job->sharding.degrees[PODSIM_PARALLEL_STAGE];
    const bool chooses_microbatches = job->microbatches == PODSIM_UNSET,
               chooses_remat = !podsim_remat_keeps(job->remat, PODSIM_KEEPS_INPUT);
    if (chooses_remat) /* Start from the one that needs the least HBM. */
        job->remat = podsim_remat_of_policy(
            job->chip->host_bandwidth > 0 ? PODSIM_REMAT_OFFLOAD_INPUT : PODSIM_REMAT_FULL);
    if (chooses_microbatches)
        PODSIM_TRY(cut_to_fit(job, sequences,
                              stages > 1 ? PODSIM_MICROBATCHES_PER_STAGE * stages : 1, err));
    if (chooses_remat) PODSIM_TRY(choose_remat(job, algorithm, err));
    if (!chooses_microbatches || stages == 1) return PODSIM_OK;
    return shrink_bubble(job, sequences, chooses_remat, algorithm, err);
}
