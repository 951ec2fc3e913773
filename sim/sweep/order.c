#include "sim/sweep/order.h"

#include <float.h>

#include "sim/sweep/columns.h"
#include "sim/sweep/fold.h"
#include "sim/text/arena_format.h"

typedef struct {
    const podsim_sweep_grid *grid;
    const podsim_point *points;
    podsim_ranking *ranking;
    podsim_sweep_candidate *candidates;
    int64_t count;
} ordering;

static const char *keep(podsim_ranking *ranking, const char *text) {
    return podsim_arena_text(&ranking->arena, text);
}

static const char **label_point(const ordering *o, int64_t index) {
    const char **labels = PODSIM_NEW(&o->ranking->arena, const char *, o->grid->axis_count);
    for (int32_t axis = 0; labels && axis < o->grid->axis_count; axis++)
        labels[axis] = podsim_arena_take_text(&o->ranking->arena,
                                              podsim_sweep_grid_label(o->grid, index, axis));
    return labels;
}

static const char *name_data(const podsim_point_score *score) {
    return score->on_evaluation_data ? "evaluation" : "training";
}

static podsim_sweep_row figures_of(const podsim_point *point) {
    const podsim_outcome *outcome = &point->outcome;
    const podsim_step_totals *totals = &outcome->totals;
    double rate = totals->examples ? (double)totals->examples / totals->seconds : NAN;
    double millions_an_hour = podsim_outcome_work(outcome) / totals->seconds * 3600 / 1e6;
    return (podsim_sweep_row){
        .step_seconds = totals->seconds,
        .compute_seconds = totals->compute_seconds,
        .communication_seconds = totals->communication_seconds,
        .waiting_seconds = totals->waiting_seconds,
        .bubble_seconds = totals->bubble_seconds,
        .examples_per_second = rate,
        .examples_per_chip_second = rate / outcome->chips,
        .chips = outcome->chips,
        .replicas = outcome->replicas,
        .global_batch = (double)totals->examples,
        .hbm_bytes = podsim_memory_total(totals->memory),
        .tokens_per_second = outcome->outlook.tokens_per_second,
        .mfu = outcome->outlook.mfu,
        .microbatches = outcome->microbatches,
        .days = outcome->outlook.days,
        .cost = outcome->outlook.cost,
        .unit_cost = outcome->price > 0 ? outcome->price / millions_an_hour : NAN,
        .loss = point->score.loss,
        .accuracy = point->score.accuracy,
        .evaluated_on = name_data(&point->score),
        .pod = outcome->pod.text,
    };
}

static podsim_sweep_candidate *add_candidate(ordering *o, const podsim_point *point) {
    podsim_sweep_candidate *own = &o->candidates[o->count++];
    *own = (podsim_sweep_candidate){.point = point};
    if (point->outcome.is_feasible) own->row = figures_of(point);
    own->row.settings = label_point(o, point->index);
    return own;
}

/* The sample standard deviation, which one value does not have. */
static double deviation(const double *values, int64_t count, double mean) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++) squares += (values[i] - mean) * (values[i] - mean);
    return count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
}

/* values[] is room for a figure of each row. */
static void average(const podsim_ranking *ranking, podsim_sweep_row *rows, int64_t count,
                    double *values, podsim_sweep_row *mean) {
    const podsim_sweep_columns columns = podsim_ranking_columns(ranking);
    for (size_t c = 0; c < columns.count; c++) {
        const podsim_sweep_column *column = columns.items[c];
        if (column->needs & PODSIM_NEEDS_MEAN) continue;
        double excess = 0; /* Over the first, so that equal values are their own mean exactly. */
        for (int64_t i = 0; i < count; i++) {
            values[i] = *podsim_sweep_figure(&rows[i], column->offset);
            excess += values[i] - values[0];
        }
        double figure = *podsim_sweep_figure(mean, column->offset) =
            values[0] + excess / (double)count;
        if (column->deviation)
            *podsim_sweep_figure(mean, column->deviation) = deviation(values, count, figure);
    }
    mean->points = (double)count;
    for (int64_t i = 0; i < count; i++) {
        if (strcmp(rows[i].evaluated_on, mean->evaluated_on) != 0) mean->evaluated_on = "both";
        if (strcmp(rows[i].pod, mean->pod) != 0) mean->pod = "several pods";
    }
}

/* Adds a row for each set of feasible points that differ only along the axis. */
static void add_means(ordering *o, int32_t axis) {
    const podsim_node *along = &o->grid->axes[axis];
    podsim_arena *arena = &o->ranking->arena;
    podsim_sweep_row *rows = PODSIM_NEW(arena, podsim_sweep_row, along->count);
    podsim_node *taken = PODSIM_NEW(arena, podsim_node, along->count);
    double *values = PODSIM_NEW(arena, double, along->count);
    int64_t stride = podsim_sweep_grid_stride(o->grid, axis);
    for (int64_t first = 0; first < o->grid->point_count && !arena->failed; first++) {
        if (podsim_sweep_grid_index_along(o->grid, first, axis) != 0) continue;
        podsim_node list = {.kind = PODSIM_NODE_LIST, .items = taken};
        podsim_sweep_candidate *mean = NULL;
        for (int32_t i = 0; i < along->count; i++) {
            const podsim_point *point = &o->points[first + i * stride];
            if (!point->is_finished || !point->outcome.is_feasible) continue;
            if (!mean) mean = add_candidate(o, point);
            rows[list.count] = figures_of(point);
            taken[list.count++] = along->items[i];
        }
        if (!mean || !mean->row.settings) continue;
        average(o->ranking, rows, list.count, values, &mean->row);
        mean->row.settings[axis] =
            podsim_arena_take_text(&o->ranking->arena, podsim_node_text(&list));
    }
}

static void add_point(ordering *o, const podsim_point *point, bool is_averaged) {
    if (is_averaged && point->outcome.is_feasible) return;
    podsim_sweep_candidate *own = add_candidate(o, point);
    if (o->ranking->has_results)
        own->row.result = keep(o->ranking, podsim_point_result_path(o->grid, point->index).text);
}

static void add_score(const ordering *o, int64_t index) {
    const podsim_point_score *score = &o->points[index].score;
    o->ranking->scores[o->ranking->score_count++] = (podsim_sweep_score){
        podsim_arena_take_text(&o->ranking->arena, podsim_sweep_grid_name(o->grid, index)),
        name_data(score), score->loss, score->accuracy, score->data_hash};
}

/* Of equally fast rows, the better has fewer chips, and then less communication to hide. */
static int by_cost(const void *left, const void *right) {
    const podsim_sweep_candidate *first = left, *second = right;
    const podsim_outcome *a = &first->point->outcome, *b = &second->point->outcome;
    if (first->cost != second->cost) return first->cost < second->cost ? -1 : 1;
    if (a->is_feasible && b->is_feasible) {
        if (a->chips != b->chips) return a->chips < b->chips ? -1 : 1;
        double more_hidden = a->totals.hidden_seconds - b->totals.hidden_seconds;
        if (more_hidden != 0) return more_hidden < 0 ? -1 : 1;
    }
    return first->point->index < second->point->index ? -1 : 1;
}

/* And with it the columns that the rows have. */
static void choose_order(const ordering *o) {
    podsim_ranking *ranking = o->ranking;
    const podsim_outcome *first = NULL;
    bool has_prices = false;
    for (const podsim_point *point = o->points; point < o->points + o->grid->point_count; point++) {
        const podsim_outcome *outcome = &point->outcome;
        if (!point->is_finished || !outcome->is_feasible) continue;
        if (!first) first = outcome;
        ranking->has_tokens |= outcome->tokens > 0;
        ranking->has_bubbles |= outcome->totals.bubble_seconds > 0;
        has_prices |= outcome->price > 0;
        ranking->has_days |= outcome->outlook.days > 0;
        if (outcome->tokens != first->tokens)
            ranking->order = PODSIM_ORDER_TOKENS_PER_SECOND;
        else if (outcome->totals.examples != first->totals.examples && outcome->tokens == 0)
            ranking->order = PODSIM_ORDER_EXAMPLES_PER_SECOND;
    }
    if (o->grid->base->sweep.rank == PODSIM_RANK_BY_COST && has_prices)
        ranking->order = ranking->has_days ? PODSIM_ORDER_COST : PODSIM_ORDER_UNIT_COST;
}

/* A chip without a price comes after all that have one. */
static double cost_of(const podsim_sweep_row *row, podsim_sweep_order order) {
    switch (order) {
    case PODSIM_ORDER_STEP_SECONDS: return row->step_seconds;
    case PODSIM_ORDER_EXAMPLES_PER_SECOND: return 1 / row->examples_per_second;
    case PODSIM_ORDER_TOKENS_PER_SECOND: return 1 / row->tokens_per_second;
    default: return fmin(order == PODSIM_ORDER_COST ? row->cost : row->unit_cost, DBL_MAX);
    }
}

static void sort_candidates(const ordering *o) {
    for (podsim_sweep_candidate *own = o->candidates; own < o->candidates + o->count; own++)
        own->cost =
            own->point->outcome.is_feasible ? cost_of(&own->row, o->ranking->order) : INFINITY;
    qsort(o->candidates, (size_t)o->count, sizeof *o->candidates, by_cost);
}

static double cost_of_point(const ordering *o, const podsim_point *point) {
    const podsim_sweep_row row = figures_of(point);
    return cost_of(&row, o->ranking->order);
}

static bool differs_from_first_point(const ordering *o, const podsim_sweep_candidate *own) {
    return own->row.step_seconds_std > 0 || own->cost != cost_of_point(o, own->point);
}

/* A mean's reason compares its first point with the best mean's. That point is named unless both
 * stand for their means. */
static void name_explained_point(const ordering *o, const podsim_sweep_candidate *own, char *text,
                                 size_t size) {
    if (o->grid->mean_axis < 0 || !own->point->outcome.is_feasible) return;
    if (!differs_from_first_point(o, own) && !differs_from_first_point(o, o->candidates)) return;
    char *label = podsim_sweep_grid_label(o->grid, own->point->index, o->grid->mean_axis);
    snprintf(text, size, "with %s=%.64s, ", o->ranking->mean_over, label ? label : "");
    free(label);
}

static void fill_rows(const ordering *o) {
    podsim_ranking *ranking = o->ranking;
    const bool is_by_cost =
        ranking->order == PODSIM_ORDER_COST || ranking->order == PODSIM_ORDER_UNIT_COST;
    const bool lacks_prices = o->grid->base->sweep.rank == PODSIM_RANK_BY_COST && !is_by_cost;
    for (int64_t i = 0; i < o->count; i++) {
        const podsim_sweep_candidate *own = &o->candidates[i], *best = o->candidates;
        const podsim_outcome *outcome = &own->point->outcome;
        podsim_reason reason = {""};
        if (!outcome->is_feasible)
            PODSIM_APPEND_TEXT(reason.text, "%s", outcome->text);
        else if (is_by_cost)
            reason = podsim_outcome_explain_cost(outcome, &best->point->outcome,
                                                 cost_of_point(o, own->point) /
                                                     cost_of_point(o, best->point));
        else
            reason = podsim_outcome_explain(outcome, &best->point->outcome);
        if (lacks_prices && i == 0 && outcome->is_feasible)
            PODSIM_APPEND_TEXT(reason.text, "; to rank by cost, set chip.price");
        if (own->tie_count > 0)
            PODSIM_APPEND_TEXT(reason.text, "; ties with %d more", own->tie_count);
        char text[sizeof reason + sizeof own->point->findings] = "";
        name_explained_point(o, own, text, sizeof text);
        PODSIM_APPEND_TEXT(text, "%s%s", reason.text,
                           outcome->is_feasible ? own->point->findings : "");
        if (i < (int64_t)PODSIM_COUNT_OF(ranking->leaders)) ranking->leaders[i] = own->point->index;
        ranking->rows[i] = own->row;
        ranking->rows[i].reason = keep(ranking, text);
        if (outcome->is_feasible) ranking->rows[i].pod = keep(ranking, own->row.pod);
        ranking->feasible_count += outcome->is_feasible;
        ranking->infeasible_count += !outcome->is_feasible;
    }
}

podsim_status podsim_order_points(const podsim_sweep_spec *spec, const podsim_point *points,
                                  podsim_ranking *out, podsim_error *err) {
    const podsim_sweep_grid *grid = spec->grid;
    bool is_averaged = grid->mean_axis >= 0;
    *out = (podsim_ranking){.is_trained = spec->train,
                            .has_results = grid->base->sweep.keep && !is_averaged,
                            .mean_over = is_averaged ? grid->axes[grid->mean_axis].key : NULL};
    ordering o = {grid, points, out,
                  PODSIM_NEW(&out->arena, podsim_sweep_candidate, grid->point_count), 0};
    out->rows = PODSIM_NEW(&out->arena, podsim_sweep_row, grid->point_count);
    out->scores = PODSIM_NEW(&out->arena, podsim_sweep_score, grid->point_count);
    out->keys = PODSIM_NEW(&out->arena, const char *, grid->axis_count);
    if (!o.candidates || !out->rows || !out->scores || !out->keys) return PODSIM_OUT_OF_MEMORY(err);
    for (; out->key_count < grid->axis_count; out->key_count++)
        out->keys[out->key_count] = grid->axes[out->key_count].key;

    for (int64_t index = 0; index < grid->point_count; index++) {
        if (points[index].score.is_known) add_score(&o, index);
        if (points[index].is_finished) add_point(&o, &points[index], is_averaged);
        out->finished_count += points[index].is_finished;
    }
    out->pending_count = grid->point_count - out->finished_count;
    choose_order(&o);
    if (is_averaged) add_means(&o, grid->mean_axis);
    sort_candidates(&o);
    if (grid->base->sweep.fold && !out->arena.failed)
        o.count = podsim_candidates_fold(grid, o.candidates, o.count, &out->arena);
    fill_rows(&o);
    return out->arena.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}
