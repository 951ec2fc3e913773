#include "sim/transformer/tuning.h"

#include "sim/transformer/step.h"
#include "topology/factors.h"

/* Another count of microbatches must take at most this part of the time. */
static const double WORTH_CHANGING = 0.99;

typedef struct {
    const char *algorithm;
    int64_t sequences; /* A core's, before any padding for microbatches. */
    bool chooses_remat;
} search;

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

/* The fewest microbatches from `least` on that fit, or else one for each sequence. */
static podsim_status cut_to_fit(podsim_transformer_job *job, int64_t sequences, int64_t least,
                                podsim_error *err) {
    for (bool fits = false; !fits;) {
        job->microbatches = microbatches_from(sequences, least);
        podsim_sharding_cut(&job->sharding, job->microbatches);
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

/* The fewest microbatches from `least` on that fit, and then the remat policy if that is open. */
static podsim_status choose_from(podsim_transformer_job *job, const search *s, int64_t least,
                                 podsim_error *err) {
    if (s->chooses_remat) /* Start from the one that needs the least HBM. */
        job->remat = podsim_remat_of_policy(
            job->chip->host_bandwidth > 0 ? PODSIM_REMAT_OFFLOAD_INPUT : PODSIM_REMAT_FULL);
    if (job->chooses_microbatches) PODSIM_TRY(cut_to_fit(job, s->sequences, least, err));
    return s->chooses_remat ? choose_remat(job, s->algorithm, err) : PODSIM_OK;
}

/* Multiplies the microbatches by `factor` for as long as that beats the job's `best_seconds`. */
static podsim_status scale_while_faster(podsim_transformer_job *job, const search *s, double factor,
                                        double *best_seconds, podsim_error *err) {
    for (;;) {
        podsim_transformer_job trial = *job;
        double seconds;
        int64_t least = (int64_t)(factor * (double)job->microbatches);
        least = PODSIM_MIN(PODSIM_MAX(least, 1), s->sequences);
        if (least == job->microbatches) return PODSIM_OK;
        PODSIM_TRY(choose_from(&trial, s, least, err));
        if (trial.microbatches == job->microbatches) return PODSIM_OK;
        PODSIM_TRY(price(&trial, s->algorithm, &seconds, err));
        if (seconds > WORTH_CHANGING * *best_seconds) return PODSIM_OK;
        *best_seconds = seconds;
        *job = trial;
    }
}

podsim_status podsim_transformer_tune(podsim_transformer_job *job, const char *algorithm,
                                      podsim_error *err) {
    const int64_t stages = job->sharding.degrees[PODSIM_PARALLEL_STAGE];
    const search s = {.algorithm = algorithm,
                      .sequences = job->sharding.sequences,
                      .chooses_remat = !podsim_remat_keeps(job->remat, PODSIM_KEEPS_INPUT)};
    PODSIM_TRY(choose_from(job, &s, stages > 1 ? PODSIM_MICROBATCHES_PER_STAGE * stages : 1, err));
    if (!job->chooses_microbatches || stages == 1) return PODSIM_OK;

    /* More microbatches shrink a pipeline's bubble and leave room to recompute less, but each
     * gathers the weights again. */
    const int64_t first = job->microbatches;
    double seconds;
    PODSIM_TRY(price(job, algorithm, &seconds, err));
    PODSIM_TRY(scale_while_faster(job, &s, 2, &seconds, err));
    return job->microbatches == first ? scale_while_faster(job, &s, 0.5, &seconds, err) : PODSIM_OK;
}
