/* The result of a sweep, fresh or from a file, and the forms that it takes. All calls are local. */
#pragma once

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "sim/text/json.h"
#include "sim/text/table.h"

/* Its figures are all doubles, so that one table of columns serves every form. */
typedef struct {
    const char **settings;    /* The value of each key, as --set reads it. */
    const char *reason;       /* For its place; or the cause, if it is infeasible. */
    const char *pod;          /* In words; NULL in a result of format 1. */
    const char *result;       /* The file that was kept of it. */
    const char *evaluated_on; /* "training" or "evaluation" data; or "both" in a mean. */
    double step_seconds, compute_seconds, communication_seconds, waiting_seconds, bubble_seconds;
    double examples_per_second, examples_per_chip_second;
    double chips, replicas, global_batch, hbm_bytes;
    double tokens_per_second, mfu, microbatches, days, cost, unit_cost;
    double loss, accuracy;
    double points, step_seconds_std, loss_std, accuracy_std; /* Of a mean. */
} podsim_sweep_row;

/* Of one trained point, whatever the rows are. */
typedef struct {
    const char *point; /* As podsim_sweep_grid_name gives it. */
    const char *evaluated_on;
    double loss, accuracy;
    uint64_t data_hash;
} podsim_sweep_score;

/* Rates rank the rows if a row could win by doing less work in a step. */
typedef enum {
    PODSIM_ORDER_STEP_SECONDS,
    PODSIM_ORDER_EXAMPLES_PER_SECOND,
    PODSIM_ORDER_TOKENS_PER_SECOND,
    PODSIM_ORDER_COST,
    PODSIM_ORDER_UNIT_COST
} podsim_sweep_order;

typedef struct {
    const char **keys;
    int64_t key_count;
    podsim_sweep_row *rows; /* The feasible ones, best first; then the rest, with no figures. */
    int64_t feasible_count, infeasible_count;
    podsim_sweep_order order;
    bool has_tokens;       /* The rows are of a transformer. */
    bool has_days;         /* And of a whole run of it. */
    bool has_bubbles;      /* Some row has a pipeline. */
    bool is_trained;       /* The rows have a loss and an accuracy. */
    bool has_results;      /* The rows name their files. */
    const char *mean_over; /* The key over whose values each row is a mean; or NULL. */
    int64_t leaders[3];    /* The points of the first rows, as far as there are any. Not stored. */
    int64_t finished_count, pending_count; /* Of points. */
    podsim_sweep_score *scores;
    int64_t score_count;
    podsim_arena arena;
} podsim_ranking;

void podsim_ranking_release(podsim_ranking *ranking); /* Accepts a zeroed one. */

/* What completes "ranked by". */
const char *podsim_ranking_rule(const podsim_ranking *ranking);
/* The data on which all rows were evaluated: "training" or "evaluation". NULL if they were not
 * trained, or if they differ. */
const char *podsim_ranking_data(const podsim_ranking *ranking);
/* Adds the figures that people see: their headings, and then those of at most `top` rows. */
void podsim_ranking_add_figures(const podsim_ranking *ranking, int64_t top, podsim_table *table);

/* For people: the rule, then at most `top` rows, then at most `top` infeasible points. */
podsim_status podsim_ranking_print(const podsim_ranking *ranking, int64_t top, FILE *out,
                                   podsim_error *err);
/* One table of all points. Infeasible ones come last, with no rank and no figures. */
podsim_status podsim_ranking_print_csv(const podsim_ranking *ranking, FILE *out, podsim_error *err);
podsim_status podsim_ranking_print_json(const podsim_ranking *ranking, FILE *out,
                                        podsim_error *err);
/* Adds `ranked_by`, `mean_over`, `pending`, `rows` and `infeasible` to a JSON object. */
void podsim_ranking_add_json(const podsim_ranking *ranking, json_t *object);

/* /sweep of a result. Release *out whatever the reader returns. */
void podsim_ranking_write(const podsim_ranking *ranking, podsim_h5_writer *writer);
podsim_status podsim_ranking_read(podsim_h5_file *file, podsim_ranking *out, podsim_error *err);
bool podsim_ranking_is_trained(podsim_h5_file *file);

enum { PODSIM_MAX_SWEEP_COLUMNS = 32 };
/* Those that a resumed sweep may no longer write. The list lies in `room`. */
podsim_names podsim_ranking_optional_datasets(const char *room[PODSIM_MAX_SWEEP_COLUMNS]);
