#include "sim/sweep/sweep.h"

#include <time.h>

#include "sim/sweep/outcome.h"

enum { PROGRESS_SECONDS = 5 };

/* Points are dealt in rounds, each starting one rank later than the last. Otherwise two ranks would
 * each get one value of a two-valued setting, however unequal their costs. */
static int rank_of(int64_t point, int ranks) {
    return (int)((point + point / ranks) % ranks);
}

static podsim_outcome evaluate(const podsim_grid *grid, int64_t point, bool train) {
    podsim_config *config = NULL;
    podsim_error err;
    podsim_outcome outcome = podsim_grid_configure(grid, point, &config, &err)
                                 ? podsim_outcome_of_error(&err)
                                 : podsim_outcome_evaluate(config, train);
    podsim_config_destroy(config);
    return outcome;
}

/* Fills outcomes[round]. Rank 0 speaks for all, which go at about its pace. */
static void evaluate_share(const podsim_comm *comm, const podsim_grid *grid, bool train,
                           podsim_outcome *outcomes) {
    int own_rank = podsim_comm_rank(comm), ranks = podsim_comm_size(comm);
    time_t spoke = time(NULL);
    for (int64_t point = 0; point < grid->point_count; point++) {
        if (rank_of(point, ranks) != own_rank) continue;
        if (own_rank == 0 && time(NULL) - spoke >= PROGRESS_SECONDS) {
            fprintf(stderr, "point %s of %s\n", podsim_format_count(point + 1).text,
                    podsim_format_count(grid->point_count).text);
            spoke = time(NULL);
        }
        outcomes[point / ranks] = evaluate(grid, point, train);
    }
}

/* Collective. Gives rank 0 everyone's share, as outcomes[rank][round]. */
static void gather(podsim_comm *comm, podsim_outcome *outcomes, int64_t rounds) {
    int64_t bytes = rounds * (int64_t)sizeof *outcomes;
    if (podsim_comm_rank(comm) > 0) {
        podsim_comm_send(comm, 0, outcomes, bytes);
        return;
    }
    for (int from = 1; from < podsim_comm_size(comm); from++)
        podsim_comm_receive(comm, from, outcomes + from * rounds, bytes);
}

typedef struct {
    int64_t point;
    const podsim_outcome *outcome;
    double cost; /* The lowest wins. */
} entrant;

/* Of equally fast points, the better has fewer chips, and then less communication to hide. */
static int by_cost(const void *left, const void *right) {
    const entrant *a = left, *b = right;
    if (a->cost != b->cost) return a->cost < b->cost ? -1 : 1;
    if (a->outcome->chips != b->outcome->chips)
        return a->outcome->chips < b->outcome->chips ? -1 : 1;
    double more_hidden = a->outcome->totals.hidden_seconds - b->outcome->totals.hidden_seconds;
    if (more_hidden != 0) return more_hidden < 0 ? -1 : 1;
    return a->point < b->point ? -1 : 1;
}

static const char *keep(podsim_ranking *ranking, const char *text) {
    return podsim_arena_text(&ranking->arena, text);
}

static const char **label_point(podsim_ranking *ranking, const podsim_grid *grid, int64_t point) {
    const char **labels = PODSIM_NEW(&ranking->arena, const char *, grid->axis_count);
    for (int32_t axis = 0; labels && axis < grid->axis_count; axis++) {
        const podsim_node *value = podsim_grid_value(grid, point, axis);
        char *text =
            value->kind == PODSIM_NODE_SCALAR ? strdup(value->text) : podsim_node_text(value);
        labels[axis] = keep(ranking, text);
        free(text);
        if (!labels[axis]) return NULL;
    }
    return labels;
}

static podsim_sweep_row figures_of(const podsim_outcome *outcome) {
    const podsim_step_totals *totals = &outcome->totals;
    double rate = (double)totals->examples / totals->seconds;
    return (podsim_sweep_row){
        .step_seconds = totals->seconds,
        .compute_seconds = totals->compute_seconds,
        .communication_seconds = totals->communication_seconds,
        .waiting_seconds = totals->waiting_seconds,
        .examples_per_second = rate,
        .examples_per_chip_second = rate / outcome->chips,
        .chips = outcome->chips,
        .replicas = outcome->replicas,
        .global_batch = (double)totals->examples,
        .hbm_bytes = podsim_memory_total(totals->memory),
        .loss = outcome->loss,
        .accuracy = outcome->accuracy,
    };
}

static podsim_status add_row(podsim_ranking *ranking, const podsim_grid *grid, entrant own,
                             const podsim_outcome *best, podsim_error *err) {
    podsim_sweep_row *row = &ranking->rows[ranking->feasible_count + ranking->infeasible_count];
    if (own.outcome->is_feasible) {
        *row = figures_of(own.outcome);
        row->reason = keep(ranking, podsim_outcome_explain(own.outcome, best).text);
        ranking->feasible_count++;
    } else {
        row->reason = keep(ranking, own.outcome->text);
        ranking->infeasible_count++;
    }
    row->settings = label_point(ranking, grid, own.point);
    return row->reason && row->settings ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

/* Returns whether the order is by rate, as it must be if a row could win by doing less work. */
static bool sort_entrants(entrant *entrants, int64_t count) {
    bool by_rate = false;
    int64_t batch = 0;
    for (entrant *own = entrants; own < entrants + count; own++) {
        if (!own->outcome->is_feasible) continue;
        by_rate |= batch && own->outcome->totals.examples != batch;
        batch = own->outcome->totals.examples;
    }
    for (entrant *own = entrants; own < entrants + count; own++) {
        podsim_sweep_row row = figures_of(own->outcome);
        own->cost = by_rate ? -row.examples_per_second : row.step_seconds;
        if (!own->outcome->is_feasible) own->cost = INFINITY;
    }
    qsort(entrants, (size_t)count, sizeof *entrants, by_cost);
    return by_rate;
}

/* When one cause stops every point, the fault lies in what they share. */
static podsim_status refuse_if_hopeless(const podsim_ranking *ranking, podsim_error *err) {
    if (ranking->feasible_count > 0) return PODSIM_OK;
    const char *cause = ranking->rows[0].reason;
    for (int64_t i = 1; i < ranking->infeasible_count; i++)
        if (strcmp(ranking->rows[i].reason, cause) != 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "no point of the sweep can run: %s", cause);
}

static podsim_status rank(podsim_ranking *ranking, const podsim_grid *grid,
                          const podsim_outcome *outcomes, int ranks, podsim_error *err) {
    entrant *entrants = PODSIM_NEW(&ranking->arena, entrant, grid->point_count);
    ranking->rows = PODSIM_NEW(&ranking->arena, podsim_sweep_row, grid->point_count);
    ranking->keys = PODSIM_NEW(&ranking->arena, const char *, grid->axis_count);
    if (!entrants || !ranking->rows || !ranking->keys) return PODSIM_OUT_OF_MEMORY(err);
    for (; ranking->key_count < grid->axis_count; ranking->key_count++)
        ranking->keys[ranking->key_count] = grid->axes[ranking->key_count].key;

    int64_t rounds = podsim_ceil_div(grid->point_count, ranks);
    for (int64_t point = 0; point < grid->point_count; point++)
        entrants[point] = (entrant){
            .point = point, .outcome = &outcomes[rank_of(point, ranks) * rounds + point / ranks]};
    ranking->by_rate = sort_entrants(entrants, grid->point_count);
    for (int64_t i = 0; i < grid->point_count; i++)
        PODSIM_TRY(add_row(ranking, grid, entrants[i], entrants[0].outcome, err));
    return refuse_if_hopeless(ranking, err);
}

podsim_status podsim_sweep_run(podsim_comm *comm, const podsim_grid *grid, bool train,
                               podsim_ranking *out, podsim_error *err) {
    *out = (podsim_ranking){.is_trained = train};
    int own_rank = podsim_comm_rank(comm), ranks = podsim_comm_size(comm);
    int64_t rounds = podsim_ceil_div(grid->point_count, ranks);
    podsim_outcome *outcomes =
        calloc((size_t)(own_rank == 0 ? ranks * rounds : rounds), sizeof *outcomes);
    podsim_status status =
        podsim_comm_agree(comm, outcomes ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err), err);
    if (outcomes && !status) {
        evaluate_share(comm, grid, train, outcomes);
        gather(comm, outcomes, rounds);
        if (own_rank == 0) status = rank(out, grid, outcomes, ranks, err);
    }
    free(outcomes);
    return podsim_comm_agree(comm, status, err);
}
